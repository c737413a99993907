/* The body of the CPU's kernels. The includer defines CW_LANES, and CW_KERNELS to name them. */
#include "cpu/batch/kernels.h"
#include "cpu/batch/lanes.h"
/* These two need the lanes. */
#include "batch/factor_tile.h"
#include "batch/krylov_cell.h"

enum {
  CACHED_BYTES = 1 << 21, /* larger factors than a thread's cache holds are stored past it */
  FACTORS_AHEAD = 4096 / sizeof(cw_lanes),
};

CW_TEAM void cw_load_values(const cw_lu_job *job, const cw_tile *tile) {
  const cw_systems *systems = &job->systems;
  cw_lanes factor = cw_all(0);
  CW_EACH_LANE (l) factor[l] = cw_factor_of(systems, tile->cell + l);
  cw_read_cells(&systems->arrays[CW_VALUES], tile->cell, systems->cells, factor, tile->slots);
}

CW_TEAM cw_lanes cw_read_in_turn(const cw_tile *tile, const cw_lanes *slot) {
  (void)tile;
  return *slot;
}

CW_TEAM cw_lanes cw_invert(cw_lanes u) {
  return -1 / u;
}

CW_TEAM void apply_bundle(const cw_tile *tile, const cw_instruction *operations, int terms,
                          cw_marks *worst) {
  cw_lanes *slots = tile->slots;
#pragma GCC unroll 4
  for (int k = 0; k < CW_CPU_BUNDLE; k++) {
    const cw_instruction *one = &operations[k];
    if (one->target == CW_NO_SLOT) return;
    cw_operands operands = {.target = slots + one->target,
                            .used = {true, true, true},
                            .scales = one->pivot < CW_INVERT,
                            .inverts = one->pivot == CW_INVERT};
    if (operands.scales) operands.pivot = slots + one->pivot;
    for (int t = 0; t < terms; t++)
      for (int side = 0; side < 2; side++) operands.terms[t][side] = slots + one->terms[t][side];
    cw_apply(tile, &operands, terms, worst);
  }
}

CW_TEAM void cw_run_bundles(const cw_lu_job *job, const cw_tile *tile, cw_marks *worst) {
  const cw_bundles bundles = job->bundles;
  cw_lookahead ahead =
      cw_look_at(&job->systems.arrays[CW_VALUES], tile->cell + CW_LANES, job->systems.cells);
  for (int32_t at = 0; at < bundles.count; at++) {
    const cw_instruction *operations = bundles.operations + at * CW_CPU_BUNDLE;
    for (int k = 0; k < 3; k++) cw_fetch_ahead(&ahead);
    switch (bundles.bundles[at].terms) {
      case 0: apply_bundle(tile, operations, 0, worst); break;
      case 1: apply_bundle(tile, operations, 1, worst); break;
      case 2: apply_bundle(tile, operations, 2, worst); break;
      default: apply_bundle(tile, operations, CW_TERMS, worst);
    }
  }
}

CW_TEAM void cw_store_factor(const cw_tile *tile, cw_lanes *to, cw_lanes value) {
  if (tile->bypass)
    cw_bypass(to, value);
  else
    *to = value;
}

static cw_lanes *factors_of(const cw_lu_job *job, int64_t cell) {
  return (cw_lanes *)(job->factors + (job->first + cell) * job->stream.length);
}

static void factor(const void *lu_job, int64_t from, int64_t to, void *scratch) {
  const cw_lu_job job = *(const cw_lu_job *)lu_job; /* a copy, which no store can alias */
  for (int64_t cell = from; cell < to; cell += CW_LANES) {
    cw_tally tallies[CW_LANES];
    const cw_tile tile = {
        .slots = scratch,
        .factors = factors_of(&job, cell),
        .diagonal = (cw_lanes *)scratch + job.slots,
        .pitch = 1,
        .tallies = tallies,
        .cell = cell,
        .members = 1,
        .bypass = job.shape.tune[0] ? 0 : (to - from) * job.stream.length * 8 > CACHED_BYTES};
    cw_factor_tile(&job, &tile);
  }
  cw_finish_bypass();
}

/* x has a zero after its last row. */
CW_TEAM void substitute(const cw_lu_job *job, int64_t cell, int64_t next, cw_lanes *x, int hint) {
  const cw_lanes *factors = factors_of(job, cell);
  const cw_update *updates = job->stream.updates;
  const int32_t length = job->stream.length;
  const int32_t zero = job->pattern.species;
  const int32_t distance = job->shape.tune[2] ? job->shape.tune[2] : FACTORS_AHEAD;
  const cw_lanes *following = factors_of(job, next);
  cw_lookahead ahead = cw_look_at(&job->systems.arrays[CW_B], next, job->systems.cells);
  while (ahead.left > 0) cw_fetch_ahead(&ahead);
#pragma GCC unroll 4
  for (int32_t place = 0; place < length; place++) {
    const cw_update update = updates[place];
    const cw_lanes *later = place + distance < length ? factors + place + distance
                                                      : following + place + distance - length;
    if (hint == 0) __builtin_prefetch(later, 0, 3);
    if (hint == 1) __builtin_prefetch(later, 0, 2);
    if (hint == 2) __builtin_prefetch(later, 0, 0);
    x[update.row] = cw_fma(-factors[place], x[update.column],
                           x[update.row == update.column ? zero : update.row]);
  }
}

/* Writes x and the statuses, except of the rescued cells. */
CW_TEAM void deliver(const cw_lu_job *job, int64_t cell, int64_t count, cw_lanes *x) {
  const int32_t n = job->pattern.species;
  const cw_view *view = &job->systems.arrays[CW_X];
  const uint8_t *verdicts = job->verdicts + job->first + cell;
  cw_lanes zero_if_finite = cw_all(0);
  for (int32_t i = 0; i < n; i++) zero_if_finite += x[i] * 0;
  bool ordinary = count == CW_LANES;
  for (int l = 0; l < count; l++)
    ordinary &= verdicts[l] == CW_CELL_SOLVED && zero_if_finite[l] == 0;
  if (ordinary) cw_write_tile(view, cell, x);
  for (int l = 0; l < count; l++) {
    if (verdicts[l] == CW_CELL_RESCUED) continue;
    const int status = cw_status_after_solve(verdicts[l], zero_if_finite[l] == 0);
    cw_record(&job->outcome, cell + l, status);
    for (int32_t i = 0; i < n && cw_has_failed(status); i++) x[i][l] = NAN;
    if (!ordinary) cw_write_cell(view, cell + l, x, l);
  }
}

static void solve(const void *lu_job, int64_t from, int64_t to, void *scratch) {
  const cw_lu_job *job = lu_job;
  cw_lanes *x = scratch;
  x[job->pattern.species] = cw_all(0);
  const bool back = job->shape.tune[3] && job->outcome.call % 2;
  const int64_t step = back ? -CW_LANES : CW_LANES;
  for (int64_t cell = back ? (to - 1) / CW_LANES * CW_LANES : from; cell >= from && cell < to;
       cell += step) {
    const int64_t next = cell + step >= from && cell + step < to ? cell + step : cell;
    cw_read_cells(&job->systems.arrays[CW_B], cell, to, cw_all(1), x);
    if (job->shape.tune[1] == 0) substitute(job, cell, next, x, 0);
    if (job->shape.tune[1] == 1) substitute(job, cell, next, x, 1);
    if (job->shape.tune[1] == 2) substitute(job, cell, next, x, 2);
    if (job->shape.tune[1] == 3) substitute(job, cell, next, x, 3);
    deliver(job, cell, cw_min(CW_LANES, to - cell), x);
  }
}

/* A team of one already has the totals. */
CW_TEAM void cw_add_up(cw_lanes *sums, int count, int turn) {
  (void)sums, (void)count, (void)turn;
}

CW_TEAM cw_lanes *cw_look_up(const cw_cell *c, cw_lanes *array, uint32_t word, int half) {
  (void)c;
  return array + cw_half(word, half);
}

CW_TEAM void iterate_by(cw_method method, const cw_krylov_job *job, int64_t cell,
                        cw_lanes *scratch) {
  const cw_piece_shape shape = {1, job->pieces.shape.pieces, job->pieces.shape.rows};
  cw_lanes *values = scratch + cw_kept_lanes(shape) + cw_shared_lanes(shape);
  cw_cell c = {.vectors = scratch,
               .matrix = scratch + CW_KEPT * shape.rows,
               .columns = job->pieces.columns,
               .pieces = job->pieces.pieces,
               .pitch = 1,
               .shape = shape,
               .group = 1,
               .method = method,
               .values = values,
               .value_pitch = 1,
               .cell = cell};
  cw_lay_out_shared(&job->pieces, scratch + cw_kept_lanes(shape), &c);
  cw_read_cells(&job->systems.arrays[CW_VALUES], cell, job->systems.cells, cw_all(1), values);
  cw_fetch_vectors(job, &c);
  cw_iterate_cell(job, &c);
}

static void iterate(const void *krylov_job, int64_t from, int64_t to, void *scratch) {
  const cw_krylov_job job = *(const cw_krylov_job *)krylov_job;
  for (int64_t cell = from; cell < to; cell += CW_LANES) {
    if (job.method == CW_METHOD_CG)
      iterate_by(CW_METHOD_CG, &job, cell, scratch);
    else
      iterate_by(CW_METHOD_BICGSTAB, &job, cell, scratch);
  }
}

const cw_cpu_kernels CW_KERNELS = {CW_LANES, factor, solve, iterate};
