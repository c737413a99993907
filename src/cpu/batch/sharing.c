#include "cpu/batch/sharing.h"

enum {
  SHARED_WORK = 20000,  /* less does not pay for waking the other threads */
  PIECE_WORK = 1 << 15, /* nor less than this for handing out a piece */
  MOST_PIECES = 32,     /* in a share */
  COUNTER_BYTES = 128,  /* the start of a team's scratch memory counts the pieces taken from it */
};

cw_crowd cw_cpu_crowd(int32_t threads, int64_t kernel_bytes, int64_t work) {
  return (cw_crowd){threads, COUNTER_BYTES + cw_round_up(kernel_bytes, COUNTER_BYTES), work};
}

int32_t cw_threads_for(cw_crowd crowd, int64_t cells) {
  return cells > 2 && (double)cells * (double)crowd.work >= SHARED_WORK ? crowd.teams : 1;
}

static char *scratch_of(const cw_pass *pass, int64_t team) {
  return pass->scratch + team * pass->crowd.scratch_bytes;
}

static int64_t *counter_of(const cw_pass *pass, int64_t team) {
  return (int64_t *)scratch_of(pass, team);
}

/* The cells are cut into grains, and those evenly into `pieces` pieces for each of the teams. */
typedef struct {
  int64_t grain, grains;
  int64_t teams, pieces;
} cuts;

static cuts cut(const cw_pass *pass, int32_t threads) {
  const int64_t share = pass->cells / threads;
  cuts c = {.grain = share >= 8 * CW_TRAY_CELLS ? CW_TRAY_CELLS : pass->lanes};
  c.grains = cw_divide_up(pass->cells, c.grain);
  c.teams = cw_min(threads, c.grains);
  const int64_t least = cw_max(c.grain, PIECE_WORK / pass->crowd.work);
  c.pieces = cw_max(1, cw_min(share / least, MOST_PIECES));
  return c;
}

static void do_piece(const cw_pass *pass, const cuts *c, int64_t owner, int64_t turn,
                     int64_t team) {
  const int64_t piece = owner * c->pieces + (pass->backwards ? c->pieces - 1 - turn : turn);
  const int64_t all = c->teams * c->pieces;
  const int64_t from = c->grains * piece / all * c->grain;
  const int64_t to = cw_min(c->grains * (piece + 1) / all * c->grain, pass->cells);
  pass->kernel(pass->job, from, to, scratch_of(pass, team) + COUNTER_BYTES);
}

/* A team's first piece is its own in any case. */
static void work(const cw_pass *pass, const cuts *c, int64_t team) {
  do_piece(pass, c, team, 0, team);
  for (int64_t k = 0; k < c->teams && c->pieces > 1; k++) {
    const int64_t owner = (team + k) % c->teams;
    int64_t *taken = counter_of(pass, owner);
    while (__atomic_load_n(taken, __ATOMIC_RELAXED) < c->pieces) {
      const int64_t turn = __atomic_fetch_add(taken, 1, __ATOMIC_RELAXED);
      if (turn < c->pieces) do_piece(pass, c, owner, turn, team);
    }
  }
}

void cw_share_pass(const cw_pass *pass) {
  const int32_t threads = cw_threads_for(pass->crowd, pass->cells);
  const cuts c = cut(pass, threads);
  for (int64_t team = 0; team < c.teams && c.pieces > 1; team++) *counter_of(pass, team) = 1;
  if (c.teams == 1) {
    work(pass, &c, 0);
    return;
  }
#pragma omp parallel for num_threads(threads) schedule(static)
  for (int64_t team = 0; team < c.teams; team++) work(pass, &c, team);
}
