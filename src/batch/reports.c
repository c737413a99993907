/* What became of each cell. */
#include <inttypes.h>
#include <string.h>

#include "batch/solver.h"
#include "core/error.h"

enum { STATUSES_AT_ONCE = 1 << 14, REPORTS_AT_ONCE = 1 << 10 };

static cw_status wait_for(const cw_solver *solver) {
  CW_REQUIRE(solver, "the solver is NULL");
  CW_REQUIRE(solver->engine, "there is nothing to report before a successful set-up");
  return cw_context_synchronize(&solver->engine->context);
}

static cw_status read_statuses(const cw_engine *engine, int64_t first, int64_t count,
                               uint8_t *statuses) {
  const uint8_t *kept = engine->solved ? engine->solve_statuses : engine->setup_statuses;
  if (kept) return cw_copy(&engine->context, statuses, kept + first, count);
  memset(statuses, CW_CELL_SOLVED, count);
  return CW_OK;
}

static cw_status report(const cw_engine *engine, int64_t first, int64_t count,
                        const uint8_t *statuses, cw_cell_report *reports) {
  cw_cell_progress progress[REPORTS_AT_ONCE];
  const bool iterated = engine->solved && engine->progress;
  if (iterated)
    CW_TRY(cw_copy(&engine->context, progress, engine->progress + first, count * sizeof *progress));
  for (int64_t k = 0; k < count; k++)
    reports[k] = (cw_cell_report){first + k, statuses[k], iterated ? progress[k].iterations : 0,
                                  iterated ? progress[k].residual : 0};
  return CW_OK;
}

cw_status cw_solver_report(cw_solver *solver, int64_t first, int64_t count,
                           cw_cell_report *reports) {
  CW_TRY(wait_for(solver));
  const int64_t cells = solver->engine->systems.cells;
  CW_REQUIRE(first >= 0 && count >= 0 && count <= cells - first,
             "%" PRId64 " cells from cell %" PRId64 " on are outside the batch of %" PRId64, count,
             first, cells);
  CW_REQUIRE(reports || count == 0, "the array that is to receive the reports is NULL");
  for (int64_t done = 0; done < count; done += REPORTS_AT_ONCE) {
    uint8_t statuses[REPORTS_AT_ONCE];
    const int64_t taken = cw_min(REPORTS_AT_ONCE, count - done);
    CW_TRY(read_statuses(solver->engine, first + done, taken, statuses));
    CW_TRY(report(solver->engine, first + done, taken, statuses, reports + done));
  }
  return CW_OK;
}

/* Adds the failures among a few cells to the list. */
static cw_status list_failures(const cw_engine *engine, int64_t first, int64_t cells,
                               const uint8_t *statuses, int64_t capacity, cw_cell_report *failures,
                               int64_t *count) {
  cw_cell_report reports[REPORTS_AT_ONCE];
  bool reported = false;
  for (int64_t k = 0; k < cells; k++) {
    if (!cw_has_failed(statuses[k]) || ++*count > capacity) continue;
    if (!reported) CW_TRY(report(engine, first, cells, statuses, reports));
    reported = true;
    failures[*count - 1] = reports[k];
  }
  return CW_OK;
}

cw_status cw_solver_failures(cw_solver *solver, int64_t capacity, cw_cell_report *failures,
                             int64_t *count) {
  CW_REQUIRE(count, "the pointer that is to receive the count is NULL");
  *count = 0;
  CW_REQUIRE(capacity == 0 || (capacity > 0 && failures),
             "a capacity of %" PRId64 " needs an array of that many reports", capacity);
  CW_TRY(wait_for(solver));
  const cw_engine *engine = solver->engine;
  if (engine->signals->failed_call != engine->call) return CW_OK;
  for (int64_t first = 0; first < engine->systems.cells; first += STATUSES_AT_ONCE) {
    uint8_t statuses[STATUSES_AT_ONCE];
    const int64_t cells = cw_min(STATUSES_AT_ONCE, engine->systems.cells - first);
    CW_TRY(read_statuses(engine, first, cells, statuses));
    for (int64_t k = 0; k < cells; k += REPORTS_AT_ONCE)
      CW_TRY(list_failures(engine, first + k, cw_min(REPORTS_AT_ONCE, cells - k), statuses + k,
                           capacity, failures, count));
  }
  return CW_OK;
}

const char *cw_cell_status_name(cw_cell_status status) {
  static const char *const names[] = {"solved",          "rescued",   "not finite", "singular",
                                      "iteration limit", "breakdown", "stagnated"};
  return (unsigned)status <= CW_CELL_STAGNATED ? names[status] : "unknown";
}
