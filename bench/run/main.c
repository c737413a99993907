/* Whole runs beside one CVODE and KLU per cell; docs/run.md gives the method.
 *
 *   bench_run saprc99|ts1 FOLDER CELLS SAMPLED BACKEND:SOLVER:RTOL[:GROUP[:STREAMS]]...
 *
 * "leftovers" are the seconds spent on cells that large groups gave up.
 * FOLDER holds the mechanism's files. The grid is left in ./grid.csv, to time `cellwise run` on. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "run/sample.h"

enum { MOST_POLLUTANTS = 20, PATH_BYTES = 4096 };

static const double BASELINE_RTOL = 1e-4;
static const double REFERENCE_RTOL = 1e-9;
static const double TRACE_MOLECULES = 1e4;

typedef struct {
  const char *name;
  const char *mechanism;
  const char *conditions; /* may be NULL */
  const char *supplied[3][2];
  const char *pollutants[MOST_POLLUTANTS];
} scenario;

static const scenario scenarios[] = {
    {.name = "saprc99",
     .mechanism = "saprc99.def",
     .pollutants = {"NO", "NO2", "HONO", "SO2", "HCHO", "CCHO", "ETHENE", "ISOPRENE", "ALK1",
                    "ALK2", "ALK3", "ALK4", "ALK5", "ARO1", "ARO2", "OLE1", "OLE2", "TERP"}},
    {.name = "ts1",
     .mechanism = "ts1.json",
     .conditions = "initial_conditions.csv",
     .supplied = {{"USER.usr_CO_OH", "1.4e5"}, {"USER.usr_DMS_OH", "1.2e6"}}, /* m3/mol/s */
     .pollutants = {"NO", "NO2", "CO", "SO2", "CH2O", "CH3CHO", "ISOP", "C2H4", "C3H6", "C2H6",
                    "C3H8", "BIGALK", "BIGENE", "BENZENE", "TOLUENE", "XYLENES", "MTERP"}}};

typedef struct {
  cw_mechanism *mechanism;
  char conditions[PATH_BYTES];
  cw_tables tables;
  cw_run_options options;
  cw_sample reference;
  double baseline_seconds; /* per cell */
  double baseline_error;
  cw_arena arena;
} bench;

/* Cells in no order: 250 to 310 K, any time of day, pollutants at 0.05 to 10 times the files'. */
static cw_status write_grid(const scenario *chosen, const cw_grid *base, int64_t cells) {
  FILE *file = fopen("grid.csv", "w");
  CW_REQUIRE(file, "cannot write grid.csv");
  fputs("cell,temperature,time_offset", file);
  for (const char *const *name = chosen->pollutants; *name; name++) fprintf(file, ",%s", *name);
  unsigned short seed[3] = {1, 2, 3};
  for (int cell = 0; cell < cells; cell++) {
    fprintf(file, "\n%d,%.2f", cell, 250 + 60 * erand48(seed));
    fprintf(file, ",%.0f", 86400 * erand48(seed));
    const double pollution = 0.05 * pow(200, erand48(seed));
    for (const char *const *name = chosen->pollutants; *name; name++)
      fprintf(file, ",%.6g",
              pollution * base->y[cw_mechanism_find_species(base->mechanism, *name)]);
  }
  CW_REQUIRE(fclose(file) == 0, "cannot write grid.csv");
  return CW_OK;
}

static cw_status load(bench *state, const scenario *chosen, const char *folder, int64_t cells) {
  char path[PATH_BYTES];
  snprintf(path, sizeof path, "%s/%s", folder, chosen->mechanism);
  CW_TRY(cw_mechanism_read(1, (const char *[]){path}, &(cw_mechanism_options){.diurnal = true},
                           &state->mechanism));
  cw_tables *tables = &state->tables;
  *tables = (cw_tables){.mechanism = state->mechanism, .threads = 1};
  if (chosen->conditions) {
    snprintf(state->conditions, sizeof state->conditions, "%s/%s", folder, chosen->conditions);
    CW_TRY(cw_tables_read(tables, state->conditions));
  }
  for (int i = 0; chosen->supplied[i][0]; i++)
    CW_TRY(cw_tables_set(tables, chosen->supplied[i][0], chosen->supplied[i][1]));
  state->options = (cw_run_options){.end = 8 * 900,
                                    .every = 900,
                                    .restart = true,
                                    .atol = 1 / cw_mechanism_unit_size(state->mechanism, 298, 1e5)};
  cw_grid base;
  cw_status status = cw_grid_create(tables, 1, (cw_share){0, 1}, &base);
  if (status == CW_OK) status = cw_grid_apply(&base, 0);
  if (status == CW_OK) status = write_grid(chosen, &base, cells);
  cw_arena_free(&base.arena);
  return status == CW_OK ? cw_tables_read(tables, "grid.csv") : status;
}

/* The GPU integrates the whole grid; the CPU only the sampled cells. */
static cw_status measure(bench *state, const char *trial, cw_run_options options) {
  cw_sample sample;
  CW_TRY(cw_sample_like(&state->reference, &state->arena, &sample));
  cw_sample_cost cost;
  CW_TRY(
      cw_sample_run(&state->tables, options, options.backend == CW_BACKEND_CUDA, &sample, &cost));
  const double cells = (double)cost.cells;
  const double error = cw_sample_error(&sample, &state->reference, TRACE_MOLECULES * options.atol);
  if (state->baseline_seconds == 0) {
    state->baseline_seconds = cost.seconds / cells;
    state->baseline_error = error;
  }
  printf("%-28s %7.0f %8.3f %8.1f %8.2f %9.2e%c %6.0f %6.0f %6.0f %6.0f %9.3f\n", trial, cells,
         cost.seconds, 1e6 * cost.seconds / cells, state->baseline_seconds * cells / cost.seconds,
         error, error <= state->baseline_error ? ' ' : '!', (double)cost.effort.steps / cells,
         (double)cost.effort.solves / cells, (double)cost.effort.setups / cells,
         (double)cost.effort.jacobians / cells, cost.seconds_on_leftovers);
  fflush(stdout);
  cw_arena_release(&state->arena, sample.values);
  return CW_OK;
}

static cw_status run_trial(bench *state, const char *trial) {
  cw_run_options options = state->options;
  char backend[8];
  char solver[16];
  int group = 0;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion)
  CW_REQUIRE(sscanf(trial, "%7[a-z]:%15[a-z]:%lf:%d:%d", backend, solver, &options.rtol, &group,
                    &options.streams) >= 3,
             "%s is not BACKEND:SOLVER:RTOL", trial);
  options.group = group;
  options.backend = strcmp(backend, "cuda") == 0 ? CW_BACKEND_CUDA : CW_BACKEND_CPU;
  for (; strcmp(solver, cw_run_solver_name(options.solver)) != 0; options.solver++)
    CW_REQUIRE(options.solver < CW_RUN_KLU, "there is no solver %s", solver);
  return measure(state, trial, options);
}

static cw_status run_all(bench *state, int count, char **words) {
  CW_REQUIRE(count >= 5,
             "usage: bench_run saprc99|ts1 FOLDER CELLS SAMPLED BACKEND:SOLVER:RTOL...");
  const scenario *chosen = &scenarios[strcmp(words[1], scenarios[0].name) != 0];
  const int64_t cells = strtol(words[3], NULL, 10);
  const int64_t sampled = strtol(words[4], NULL, 10);
  CW_REQUIRE(strcmp(words[1], chosen->name) == 0, "there is no scenario %s", words[1]);
  CW_REQUIRE(cells > 0 && sampled > 0, "CELLS and SAMPLED must be positive");
  CW_TRY(load(state, chosen, words[2], cells));

  cw_run_options options = state->options;
  options.rtol = REFERENCE_RTOL;
  options.backend = CW_BACKEND_CPU;
  cw_run *run = NULL;
  CW_TRY(cw_run_create(&state->tables, &options, &run));
  cw_sample_create(cw_run_describe(run), sampled, &state->arena, &state->reference);
  printf("%s, %d threads; ! marks an error above the baseline's\n", chosen->name,
         cw_run_describe(run)->options.threads);
  cw_run_destroy(run);
  CW_TRY(state->arena.status);
  cw_sample_cost cost;
  CW_TRY(cw_sample_run(&state->tables, options, false, &state->reference, &cost));

  printf("%-28s %7s %8s %8s %8s %9s  %6s %6s %6s %6s %9s\n", "run", "cells", "seconds", "us/cell",
         "speed-up", "error", "steps", "solves", "setups", "Jac.", "leftovers");
  options = state->options;
  options.solver = CW_RUN_KLU;
  options.rtol = BASELINE_RTOL;
  CW_TRY(measure(state, "baseline", options));
  for (int i = 5; i < count; i++) CW_TRY(run_trial(state, words[i]));
  return CW_OK;
}

int main(int count, char **words) {
  bench state = {0};
  const cw_status status = run_all(&state, count, words);
  if (status != CW_OK) fprintf(stderr, "bench_run: %s\n", cw_last_error());
  cw_arena_free(&state.arena);
  cw_arena_free(&state.tables.arena);
  cw_mechanism_destroy(state.mechanism);
  return status == CW_OK ? 0 : 2;
}
