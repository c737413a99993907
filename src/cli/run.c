/* cellwise run: a mechanism's concentrations over time, in every cell of a grid. */
#include <inttypes.h>
#include <math.h>
#include <omp.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "core/numeric.h"
#include "run/recorder.h"

enum { MOST_REPEATS = 4096, MOST_STREAMS = 64, NAMED_FAILURES = 20, COMPARED_PER_THREAD = 64 };

/* The values of an option that may be given again and again. */
typedef struct {
  int32_t count;
  const char *item[MOST_REPEATS];
} word_list;

static struct {
  const char *start, *end, *every;
  const char *temperature, *pressure;
  word_list conditions, assignments, ignored, species;
  const char *plot;
  int solver;
  int64_t streams;
  bool compare;
  cw_mechanism_options mechanism;
  cw_run_options run;
} settings;

typedef struct {
  cli_call *call;
  cw_ranks ranks;
  cw_mechanism *mechanism;
  cw_mechanism_info info;
  cw_tables tables;
  cw_run *run;
  cw_recorder recorder;
} job;

static cw_status append(word_list *list, const char *word) {
  CW_REQUIRE(list->count < MOST_REPEATS, "an option can have at most %d values", MOST_REPEATS);
  list->item[list->count++] = word;
  return CW_OK;
}

/* Cuts the command line's own copy of the text at its commas. */
static cw_status append_names(word_list *list, const char *text) {
  for (char *rest = (char *)text, *name; (name = strsep(&rest, ","));)
    if (*name) CW_TRY(append(list, name + strspn(name, " ")));
  return CW_OK;
}

static cw_status add_conditions(const char *path) {
  return append(&settings.conditions, path);
}

static cw_status add_assignment(const char *text) {
  CW_REQUIRE(strchr(text, '='), "--set takes NAME=VALUE, not \"%s\"", text);
  return append(&settings.assignments, text);
}

static cw_status add_ignored(const char *names) {
  return append_names(&settings.ignored, names);
}

static cw_status add_species(const char *names) {
  return append_names(&settings.species, names);
}

static const cli_option options[] = {
    {"start", "S", "the first time: seconds, or 15min, 2h, 1d (KPP's TSTART, or 0)",
     .text = &settings.start},
    {"end", "S", "the last time (KPP's TEND)", .text = &settings.end},
    {"every", "S", "the time between outputs (KPP's DT, or the whole run)",
     .text = &settings.every},
    {"conditions", "FILE", "values for each cell, as CSV or NetCDF; may be repeated",
     .each = add_conditions},
    {"ignore", "NAME,...", "columns of the conditions to pass over", .each = add_ignored},
    {"cells", "N", "repeat the conditions' cells to N", .count = &settings.run.cells},
    {"temperature", "K", "for cells that the conditions give none", .text = &settings.temperature},
    {"pressure", "PA", "likewise", .text = &settings.pressure},
    {"set", "NAME=VALUE", "likewise, a species or input: O3=40ppb, 'TUV_J_*=1e-4'",
     .each = add_assignment},
    {"diurnal", NULL, "scale constant photolysis rates by KPP's SUN",
     .flag = &settings.mechanism.diurnal},
    {"restart", NULL, "restart CVODE at each output, as a host model would",
     .flag = &settings.run.restart},
    {"rtol", "R", "relative tolerance (1e-4)", .positive = &settings.run.rtol},
    {"atol", "A", "absolute tolerance, in the mechanism's unit (rtol times 1e4 molecules/cm3)",
     .positive = &settings.run.atol},
    {"max-steps", "N", "give a cell up after N steps without an output (100000)",
     .count = &settings.run.max_steps},
    {"solver", "lu|bicgstab|klu", "klu is the baseline: one CVODE and KLU per cell (lu)",
     .choice = &settings.solver},
    {"group", "N", "cells that share a CVODE (auto)", .count = &settings.run.group},
    {"streams", "N", "groups in flight on a GPU (auto)", .count = &settings.streams},
    {"species", "NAME,...", "the species to write and to plot (all)", .each = add_species},
    {"plot", "FILE", "draw them over time, with their spread: .png|.svg|.pdf",
     .text = &settings.plot},
    {"compare", NULL, "run sampled cells with KLU too, and report the speed-up",
     .flag = &settings.compare},
    {0}};

static cw_status choose_times(const cw_mechanism_info *info, cw_run_options *run) {
  run->start = isnan(info->start) ? 0 : info->start;
  run->end = info->end;
  run->every = info->step;
  if (settings.start) CW_TRY(cw_parse_seconds(settings.start, &run->start));
  if (settings.end) CW_TRY(cw_parse_seconds(settings.end, &run->end));
  if (settings.every) CW_TRY(cw_parse_seconds(settings.every, &run->every));
  CW_REQUIRE(!isnan(run->end), "run needs --end S, since the mechanism gives no time");
  if (isnan(run->every)) run->every = run->end > run->start ? run->end - run->start : 1;
  return CW_OK;
}

/* The ranks on a machine divide its cores and its GPUs. */
static void share_machine(job *work, cw_run_options *run) {
  cw_context_options *given = &work->call->context_options;
  const cw_ranks *ranks = &work->ranks;
  if (given->threads == 0)
    given->threads = (int32_t)cw_min(
        omp_get_max_threads(), ranks->node_count > 1
                                   ? cw_max(sysconf(_SC_NPROCESSORS_ONLN) / ranks->node_count, 1)
                                   : INT32_MAX);
  run->threads = given->threads;
  run->backend = given->backend;
  run->device = given->device;
  run->share = (cw_share){ranks->rank, ranks->count};
  run->ranks = &work->ranks;
  int32_t gpus = 0;
  if (ranks->node_count == 1 || run->backend == CW_BACKEND_CPU || cw_device_count(&gpus) != CW_OK)
    return;
  gpus = (int32_t)cw_max(gpus - given->device, 1);
  run->device += ranks->node_rank % gpus;
  run->tenants = (int32_t)cw_divide_up(ranks->node_count, gpus);
}

static cw_status assign(job *work, const char *name, const char *value) {
  if (!value) return CW_OK;
  if (work->ranks.rank == 0 && cw_tables_overrule(&work->tables, name))
    cli_warn("%s=%s holds only where the conditions give no value", name, value);
  return cw_tables_set(&work->tables, name, value);
}

static void warn_of_omissions(const cw_tables *tables) {
  if (*tables->unused) cli_warn("the mechanism has no use for these: %s", tables->unused);
  for (const cw_table *table = tables->first; table; table = table->next) {
    int64_t row = 0;
    const char *name = cw_table_find_gap(tables, table, &row);
    if (name)
      cli_warn("%s: empty fields, such as %s of cell %.0f, take the value given for all cells",
               table->source, name, table->cells[row]);
  }
}

static cw_status read_tables(job *work, int32_t threads) {
  cw_tables *tables = &work->tables;
  *tables = (cw_tables){.mechanism = work->mechanism,
                        .threads = threads,
                        .ignored = settings.ignored.count,
                        .ignored_names = settings.ignored.item};
  for (int32_t i = 0; i < settings.conditions.count; i++)
    CW_TRY(cw_tables_read(tables, settings.conditions.item[i]));
  if (work->ranks.rank == 0) warn_of_omissions(tables);
  CW_TRY(assign(work, "temperature", settings.temperature));
  CW_TRY(assign(work, "pressure", settings.pressure));
  for (int32_t i = 0; i < settings.assignments.count; i++) {
    char *equals = strrchr(settings.assignments.item[i], '=');
    *equals = '\0';
    CW_TRY(assign(work, settings.assignments.item[i], equals + 1));
  }
  return CW_OK;
}

static cw_status select_species(job *work, cw_selection *selection) {
  const word_list *names = &settings.species;
  const int32_t count = names->count ? names->count : work->info.species;
  int32_t *chosen = CW_NEW(&work->call->arena, int32_t, count);
  CW_TRY(work->call->arena.status);
  for (int32_t i = 0; i < count; i++) {
    chosen[i] = names->count ? cw_mechanism_find_species(work->mechanism, names->item[i]) : i;
    CW_REQUIRE(chosen[i] >= 0, "--species: the mechanism has no variable species '%s'",
               names->item[i]);
    for (int32_t before = 0; names->count && before < i; before++)
      CW_REQUIRE(chosen[before] != chosen[i], "--species names %s twice", names->item[i]);
  }
  *selection = (cw_selection){count, chosen};
  return CW_OK;
}

static bool prints_results(const cli_call *call) {
  return !call->output && !call->json && !settings.plot && !settings.compare;
}

static cw_status prepare(job *work) {
  cli_call *call = work->call;
  cw_run_options run = settings.run;
  run.solver = settings.solver;
  run.streams = (int32_t)cw_min(settings.streams, MOST_STREAMS);
  run.progress = work->ranks.rank == 0 ? stderr : NULL;
  share_machine(work, &run);
  call->context_options = (cw_context_options){.backend = CW_BACKEND_CPU, .threads = run.threads};
  CW_TRY(cli_open_context(call)); /* for the files */
  CW_TRY(cw_mechanism_read(call->operand_count, (const char *const *)call->operands,
                           &settings.mechanism, &work->mechanism));
  cw_mechanism_describe(work->mechanism, &work->info);
  CW_TRY(choose_times(&work->info, &run));
  work->recorder =
      (cw_recorder){.context = call->context,
                    .writes = call->output || prints_results(call),
                    .path = call->output,
                    .plot_path = settings.plot,
                    .sampled = settings.compare ? COMPARED_PER_THREAD * run.threads : 0};
  CW_TRY(select_species(work, &work->recorder.species));
  CW_TRY(read_tables(work, run.threads));
  return cw_run_create(&work->tables, &run, &work->run);
}

static void report_failures(job *work, const cw_grid *grid) {
  json_t *cells = json_array();
  for (int64_t cell = 0; cell < grid->total; cell++) {
    const cw_fate fate = work->recorder.fates[cell];
    if (!fate.cause) continue;
    work->call->failed = true;
    json_array_append_new(cells, json_integer(cw_grid_number(grid, cell)));
    if (json_array_size(cells) > NAMED_FAILURES) continue;
    char cause[256];
    cw_grid_explain(grid, fate, cause, sizeof cause);
    cli_warn("cell %" PRId64 " failed at %.9g s: %s", cw_grid_number(grid, cell), fate.time, cause);
  }
  if (json_array_size(cells) > NAMED_FAILURES)
    cli_warn("%zu more cells failed; --json lists them all",
             json_array_size(cells) - NAMED_FAILURES);
  cli_report(work->call, "failed_cells", cells);
}

static void report(job *work, const cw_run_info *run, double seconds, int64_t steps) {
  cli_call *call = work->call;
  cli_report_text(call, "backend", cw_backend_name(run->options.backend));
  cli_report_text(call, "solver", cw_run_solver_name(run->options.solver));
  cli_report_integer(call, "cells", run->grid->total);
  cli_report_integer(call, "species", work->info.species);
  cli_report_text(call, "unit", work->info.unit);
  cli_report_real(call, "rtol", run->options.rtol);
  cli_report_real(call, "atol", run->options.atol);
  if (work->ranks.count > 1) cli_report_integer(call, "ranks", work->ranks.count);
  cli_report_integer(call, "threads", run->options.threads);
  cli_report_integer(call, "group", run->options.group);
  report_failures(work, run->grid);
  cli_report_integer(call, "steps", cw_divide_up(steps, run->grid->total));
  cli_report_real(call, "seconds", seconds);
}

/* Runs the sampled cells again on the CPU. */
static cw_status rerun(job *work, cw_run_solver solver, double rtol, cw_sample *sample,
                       cw_sample_cost *cost) {
  cw_run_options changed = cw_run_describe(work->run)->options;
  changed.solver = solver;
  changed.rtol = rtol;
  changed.backend = CW_BACKEND_CPU;
  changed.group = 0;
  CW_TRY(cw_sample_like(&work->recorder.sample, &work->call->arena, sample));
  return cw_sample_run(&work->tables, changed, false, sample, cost);
}

static cw_status compare(job *work, const cw_run_info *run, double seconds) {
  cli_call *call = work->call;
  const cw_sample *ours = &work->recorder.sample;
  const double rtol = run->options.rtol;
  const double trace = run->options.atol / rtol;
  cw_sample exact;
  cw_sample klu;
  cw_sample_cost cost;
  CW_TRY(rerun(work, CW_RUN_LU, fmax(rtol * 1e-4, 1e-13), &exact, &cost));
  CW_TRY(rerun(work, CW_RUN_KLU, rtol, &klu, &cost));
  const double klu_seconds = cost.seconds / (double)cost.cells * (double)run->grid->cells;
  cli_report_real(call, "worst_error", cw_sample_error(ours, &exact, trace));
  cli_report_integer(call, "klu_cells", klu.cells);
  cli_report_integer(call, "klu_steps", cw_divide_up(cost.effort.steps, cost.cells));
  cli_report_real(call, "klu_seconds", klu_seconds);
  cli_report_real(call, "klu_worst_error", cw_sample_error(&klu, &exact, trace));
  cli_report_real(call, "speed_up", round(100 * klu_seconds / seconds) / 100);
  return CW_OK;
}

static cw_status carry_out(job *work) {
  cw_ranks *ranks = &work->ranks;
  CW_TRY(cw_ranks_join(ranks));
  work->call->quiet = ranks->rank > 0;
  CW_TRY(cw_ranks_share_status(ranks, prepare(work)));
  CW_TRY(cw_record(&work->recorder, ranks, work->run));
  const cw_run_info *run = cw_run_describe(work->run);
  double seconds = run->seconds;
  int64_t steps = run->effort.steps;
  cw_ranks_largest(ranks, &seconds);
  cw_ranks_sum(ranks, &steps);
  if (ranks->rank > 0) return CW_OK;
  report(work, run, seconds, steps);
  work->call->quiet = prints_results(work->call);
  return settings.compare ? compare(work, run, seconds) : CW_OK;
}

static cw_status run_run(cli_call *call) {
  job work = {.call = call};
  const cw_status status = carry_out(&work);
  cw_recorder_free(&work.recorder);
  cw_run_destroy(work.run);
  cw_arena_free(&work.tables.arena);
  cw_mechanism_destroy(work.mechanism);
  return status;
}

const cli_command cli_run_command = {
    .name = "run",
    .operands = "MECHANISM...",
    .least_operands = 1,
    .most_operands = INT32_MAX,
    .summary = "Integrate a KPP, CAMP or MUSICA mechanism over a grid of cells",
    .details =
        "The conditions' columns are cell, an optional time, temperature, pressure, time_offset,\n"
        "species and inputs, each perhaps with a unit: \"O3 [ppb]\". Without --output, --plot,\n"
        "--compare or --json, the results go to standard output as CSV. Under mpirun the ranks\n"
        "divide the cells, and write one output.",
    .extensions = ".csv|.nc|.nc4|.cdf",
    .options = options,
    .run = run_run,
};
