/* The kernels' shapes, from the pattern's counts and the card's limits. */
#include <math.h>

#include "core/context.h"
#include "device/batch/kernels.h"
#include "plan/plan.h"

enum {
  BLOCK_OVERHEAD = 1024 + 512, /* shared memory that CUDA and the tallies take */
  MOST_BLOCKS = 32,            /* per multiprocessor */
  ITERATION_OVERHEAD = 8,      /* the time of the sums and scalar steps, counted in pieces */
  BLOCKS_WANTED = 4,
  TILES_AHEAD = 24,            /* earlier prefetches are evicted before they are used */
  MOST_PREFETCHED = 100 << 10, /* bytes of a tile; larger ones load faster without */
  SOLVE_BYTES = 16 << 10,      /* of x, for each warp */
};

static int32_t blocks_that_fit(const cw_device_info *card, int64_t bytes) {
  return (int32_t)cw_min(MOST_BLOCKS,
                         card->shared_bytes_per_multiprocessor / (bytes + BLOCK_OVERHEAD));
}

/* Wide tiles read the tables less often and meet fewer bank conflicts; narrow ones let several
 * blocks share a multiprocessor, so that one computes while another loads. */
static int32_t choose_tile(const cw_device_info *card, int64_t bytes_per_cell) {
  int32_t tile = CW_WIDEST_TILE;
  while (tile > CW_FACTOR_LANES && blocks_that_fit(card, tile * bytes_per_cell) < BLOCKS_WANTED)
    tile /= 2;
  return blocks_that_fit(card, tile * bytes_per_cell) > 0 ? tile : 1;
}

/* The cells that a warp solves together. Four fill a sector of species-major vectors, but their x
 * must leave room for enough warps. */
static int32_t choose_solved_cells(const cw_plan *plan, int32_t tile) {
  int32_t cells = (int32_t)cw_max(tile, 4);
  while (cells > 2 && cells * plan->pattern.species * sizeof(double) > SOLVE_BYTES) cells /= 2;
  return cells;
}

static cw_lu_shape shape_lu(const cw_context *context, const cw_plan *plan, int32_t slots) {
  const cw_device_info *card = &context->card;
  const int64_t bytes_per_cell = slots * (int64_t)sizeof(double);
  const bool on_chip = blocks_that_fit(card, bytes_per_cell) > 0;
  const int32_t tile = on_chip ? choose_tile(card, bytes_per_cell) : CW_OFF_CHIP_TILE;
  const int32_t blocks = on_chip ? blocks_that_fit(card, tile * bytes_per_cell) : 1;
  const int32_t warps = (int32_t)cw_max(1, CW_FACTOR_THREADS / CW_WARP / blocks);
  const int32_t size = CW_WARP * (int32_t)cw_min(tile, CW_FACTOR_LANES) / tile;
  const int32_t teams = blocks * card->multiprocessors;
  return (cw_lu_shape){
      .tile = tile,
      .members = warps * size,
      .bundles = {warps, size, on_chip},
      .tiles_ahead = tile * bytes_per_cell <= MOST_PREFETCHED ? TILES_AHEAD : 0,
      .solve_width = CW_WARP / choose_solved_cells(plan, tile),
      .rescue_teams = 8 * card->multiprocessors,
      .crowd = {.teams = teams, .scratch_bytes = on_chip ? 0 : tile * bytes_per_cell}};
}

static int32_t tile_for(const cw_lu_job *job, int64_t cells) {
  (void)cells;
  return job->shape.tile;
}

static cw_krylov_shape shape_krylov(const cw_context *context, const cw_pattern *pattern) {
#define CW_CLASS(pieces, rows, threads) {threads, pieces, rows},
  static const cw_piece_shape classes[] = {CW_KRYLOV_CLASSES(CW_CLASS)};
  const int32_t pieces = cw_count_pieces(pattern);
  const int32_t n = pattern->species;
  cw_krylov_shape best = {0};
  double least = INFINITY;
  for (int32_t k = 0; k < (int32_t)(sizeof classes / sizeof *classes); k++) {
    cw_piece_shape shape = classes[k];
    shape.threads = (int32_t)cw_round_up(
        cw_max(cw_divide_up(pieces, shape.pieces), cw_divide_up(n, shape.rows)), CW_WARP);
    const int64_t bytes = (cw_shared_lanes(shape) + pattern->given) * (int64_t)sizeof(double);
    const int64_t blocks =
        cw_min(classes[k].threads / shape.threads, blocks_that_fit(&context->card, bytes));
    const int32_t warps = shape.threads / CW_WARP;
    const double time =
        blocks > 0 ? (ITERATION_OVERHEAD + warps + shape.pieces + shape.rows) / (double)blocks
                   : INFINITY;
    if (time < least) least = time, best = (cw_krylov_shape){shape, {0}, k + 1};
  }
  if (best.kernel) return best;
  const cw_piece_shape shape = {
      CW_KRYLOV_THREADS, (int32_t)cw_round_up(cw_divide_up(pieces, CW_KRYLOV_THREADS), CW_PIECE),
      (int32_t)cw_divide_up(n, CW_KRYLOV_THREADS)};
  const int64_t bytes = (cw_kept_lanes(shape) + cw_shared_lanes(shape)) * (int64_t)sizeof(double);
  return (cw_krylov_shape){shape, {context->card.multiprocessors, bytes, 0}, 0};
}

const cw_batch_backend cw_cuda_batch = {shape_lu,      tile_for,     cw_cuda_factor, cw_cuda_rescue,
                                        cw_cuda_solve, shape_krylov, cw_cuda_iterate};
