/* The body of the CPU's kernels. The includer defines CW_LANES, and CW_KERNELS to name them. */
#include "cpu/batch/kernels.h"
#include "cpu/batch/lanes.h"
#include "cpu/batch/records.h"
#include "cpu/batch/tray.h"
/* These two need the lanes. */
#include "batch/krylov_loop.h"
#include "batch/settle.h"

enum { FACTORS_AHEAD = 8192 / sizeof(cw_lanes) };

CW_TEAM void cw_load_values(const cw_lu_job *job, const cw_tile *tile) {
  const cw_systems *systems = &job->systems;
  cw_lanes factor = cw_all(0);
  CW_EACH_LANE (l) factor[l] = cw_factor_of(systems, tile->cell + l);
  cw_read_cells(&systems->arrays[CW_VALUES], tile->cell, systems->cells, factor, job->entry_slots,
                tile->slots);
}

CW_TEAM cw_lanes cw_read_in_turn(const cw_tile *tile, const cw_lanes *slot) {
  (void)tile;
  return *slot;
}

CW_TEAM void apply_bundle(const cw_tile *tile, const cw_lu_job *job, int32_t at, int terms,
                          cw_lanes *held, cw_marks *losses) {
  const cw_bundle bundle = job->bundles.bundles[at];
#pragma GCC unroll 4
  for (int k = 0; k < CW_CPU_BUNDLE; k++) {
    const cw_record_of_slots record =
        cw_fetch_slots(tile, job->bundles.instructions, at * CW_CPU_BUNDLE + k);
    if (k == bundle.count) break;
    cw_lanes *fields[CW_FIELDS];
    CW_EACH_FIELD (field) fields[field] = cw_slot_in(tile, &record, field);
    cw_apply(tile, fields, terms, bundle.kind, &held[k], losses);
  }
}

CW_TEAM void cw_run_bundles(const cw_lu_job *job, const cw_tile *tile, cw_marks *losses) {
  cw_lookahead ahead =
      cw_look_at(&job->systems.arrays[CW_VALUES], tile->cell + CW_LANES, job->systems.cells);
  cw_lanes held[CW_CPU_BUNDLE] = {{0}};
  for (int32_t at = 0; job->bundles.bundles[at].count > 0; at++) {
    for (int k = 0; k < 3; k++) cw_fetch_ahead(&ahead);
    switch (job->bundles.bundles[at].kind & CW_TERMS_MASK) {
      case 0: apply_bundle(tile, job, at, 0, held, losses); break;
      case 1: apply_bundle(tile, job, at, 1, held, losses); break;
      case 2: apply_bundle(tile, job, at, 2, held, losses); break;
      default: apply_bundle(tile, job, at, CW_TERMS, held, losses);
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
  const cw_lu_job *whole = lu_job;
  cw_lu_job job = *whole;
  cw_tally tallies[CW_LANES];
  cw_tray tray = cw_tray_for(&whole->systems, from, to, scratch);
  cw_tile tile = {.slots = cw_after_tray(&tray),
                  .pitch = 1,
                  .tallies = tallies,
                  .members = 1,
                  .bypass = job.systems.cells * job.stream.length * 8 > job.shape.cached_bytes};
  tile.diagonal = tile.slots + job.slots;
  while (cw_fill_tray(&tray, &job.systems)) {
    job.first = whole->first + tray.first;
    for (tile.cell = 0; tile.cell < tray.count; tile.cell += CW_LANES) {
      tile.factors = factors_of(&job, tile.cell);
      if (cw_factor_tile(&job, &tile)) cw_settle_tile(&job, &tile);
    }
  }
  cw_finish_bypass();
}

/* x needs room for a zero after its last row. */
CW_TEAM void substitute(const cw_lu_job *job, int64_t cell, cw_lanes *x) {
  const cw_lanes *factors = factors_of(job, cell);
  const cw_update *updates = job->stream.updates;
  const int32_t length = job->stream.length;
  const int32_t zero = job->stream.rows;
  for (int32_t i = job->pattern.species; i <= zero; i++) x[i] = cw_all(0);
  cw_lookahead ahead = cw_look_at(&job->systems.arrays[CW_B], cell + CW_LANES, job->systems.cells);
  while (ahead.left > 0) cw_fetch_ahead(&ahead);
#pragma GCC unroll 4
  for (int32_t place = 0; place < length; place++) {
    const cw_update update = updates[place];
    __builtin_prefetch(factors + place + FACTORS_AHEAD, 0, 2);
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
  const cw_lu_job *whole = lu_job;
  cw_lu_job job = *whole;
  cw_tray tray = cw_tray_for(&whole->systems, from, to, scratch);
  cw_lanes *x = cw_after_tray(&tray);
  while (cw_fill_tray(&tray, &job.systems)) {
    job.first = whole->first + tray.first;
    job.outcome.statuses = whole->outcome.statuses + tray.first;
    for (int64_t cell = 0; cell < tray.count; cell += CW_LANES) {
      cw_read_cells(&job.systems.arrays[CW_B], cell, tray.count, cw_all(1), NULL, x);
      substitute(&job, cell, x);
      deliver(&job, cell, cw_min(CW_LANES, tray.count - cell), x);
    }
    cw_empty_tray(&tray, &job.systems);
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
  cw_read_cells(&job->systems.arrays[CW_VALUES], cell, job->systems.cells, cw_all(1), NULL, values);
  cw_fetch_vectors(job, &c);
  cw_iterate_cell(job, &c);
}

static void iterate(const void *krylov_job, int64_t from, int64_t to, void *scratch) {
  const cw_krylov_job *whole = krylov_job;
  cw_krylov_job job = *whole;
  cw_tray tray = cw_tray_for(&whole->systems, from, to, scratch);
  cw_lanes *lanes = cw_after_tray(&tray);
  while (cw_fill_tray(&tray, &job.systems)) {
    job.outcome.statuses = whole->outcome.statuses + tray.first;
    job.progress = whole->progress + tray.first;
    for (int64_t cell = 0; cell < tray.count; cell += CW_LANES) {
      if (job.method == CW_METHOD_CG)
        iterate_by(CW_METHOD_CG, &job, cell, lanes);
      else
        iterate_by(CW_METHOD_BICGSTAB, &job, cell, lanes);
    }
    cw_empty_tray(&tray, &job.systems);
  }
}

const cw_cpu_kernels CW_KERNELS = {CW_LANES, factor, solve, iterate};
