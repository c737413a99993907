/* Sparse QR beside its peers: bench_qr SOLVER[,SOLVER...] PROBLEM... */
#include <colamd.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cellwise/qr.h"
#include "core/error.h"
#include "cusolver.h"
#include "qr/problems.h"
#include "qr/spqr.h"

void openblas_set_num_threads(int threads);

static const char usage[] =
    "usage: bench_qr SOLVER[,SOLVER...] PROBLEM...\n"
    "solvers:  cuda[:BUDGET_MIB]  cpu[:THREADS]  spqr:THREADS  cusolver:MOST_SECONDS\n"
    "problems: grid:SIDE:DIMENSIONS  bundle:CAMERAS:POINTS:VIEWS:REACH  "
    "band:COLUMNS:BAND:PER_ROW\n";

enum { MOST_NUMBERS = 4, REPEATS = 3 };

typedef struct {
  cw_csr a;
  double *b;
  double *x;
} problem;

/* Whether `word` is `name`, and if so the numbers that follow it after colons. */
static bool is(const char *word, const char *name, int32_t *numbers) {
  if (strncmp(word, name, strlen(name)) != 0) return false;
  char *rest = (char *)word + strlen(name);
  for (int k = 0; k < MOST_NUMBERS; k++)
    numbers[k] = *rest == ':' ? (int32_t)strtol(rest + 1, &rest, 10) : 0;
  return true;
}

static cw_status generate(cw_arena *arena, const char *word, problem *p) {
  int32_t n[MOST_NUMBERS];
  if (is(word, "grid", n) && n[0] > 1 && n[1] > 0)
    p->a = problem_gradient(arena, n[0], n[1]);
  else if (is(word, "bundle", n) && n[2] > 0 && n[2] <= n[3] && n[3] <= n[0])
    p->a = problem_bundle(arena, n[0], n[1], n[2], n[3]);
  else if (is(word, "band", n) && n[2] > 0 && 2 * n[2] <= n[1] && n[1] <= n[0])
    p->a = problem_banded(arena, n[0], n[1], n[2]);
  else
    return CW_FAIL(CW_ERROR_ARGUMENT, "%s is no problem\n%s", word, usage);
  p->b = CW_NEW(arena, double, p->a.rows);
  p->x = CW_NEW(arena, double, p->a.columns);
  CW_TRY(arena->status);
  for (int32_t i = 0; i < p->a.rows; i++) p->b[i] = 1 + i % 7;
  printf("%s: %d by %d, %d entries\n", word, p->a.rows, p->a.columns, p->a.entries);
  return CW_OK;
}

static void report(const problem *p, double analysis, double numeric) {
  printf("analysis %7.3f s  numeric %8.4f s  residual %.10g", analysis, numeric,
         residual_norm(&p->a, p->b, p->x));
}

static int by_total(const void *a, const void *b) {
  const double *first = a;
  const double *second = b;
  return (first[0] + first[1] > second[0] + second[1]) -
         (first[0] + first[1] < second[0] + second[1]);
}

static int64_t free_device_bytes(void) {
  cw_device_info card;
  return cw_device_describe(0, &card) == CW_OK ? card.free_bytes : 0;
}

/* The values and b start in pageable host memory, and x ends there. */
static cw_status time_ours(const problem *p, const cw_sparse *matrix, int64_t budget, cw_qr **qr) {
  const int64_t free_before = free_device_bytes();
  const double start = omp_get_wtime();
  CW_TRY(cw_qr_analyze(matrix, &(cw_qr_options){.budget = budget}, qr));
  const double analysis = omp_get_wtime() - start;
  double times[REPEATS][2];
  for (int k = 0; k < REPEATS; k++) {
    const double before = omp_get_wtime();
    CW_TRY(cw_qr_factor(*qr, p->a.values));
    times[k][0] = omp_get_wtime() - before;
    CW_TRY(cw_qr_solve(*qr, 1, p->b, p->x));
    times[k][1] = omp_get_wtime() - before - times[k][0];
  }
  const double first = times[0][0] + times[0][1];
  qsort(times, REPEATS, sizeof *times, by_total);
  const double *median = times[REPEATS / 2];
  cw_qr_info info;
  cw_qr_describe(*qr, &info);
  report(p, analysis, median[0] + median[1]);
  printf("  rank %d  %.1f Gflop\n", info.rank, info.flops / 1e9);
  printf("%16sfirst run %.4f s  solve %.4f s  %d fronts  %d stages  %ld steps\n", "", first,
         median[1], info.fronts, info.stages, (long)info.steps);
  printf("%16sMiB: factors %ld  least budget %ld  peak %ld  gone from the card %ld", "",
         (long)(info.factor_bytes >> 20), (long)(info.least_bytes >> 20),
         (long)(info.peak_bytes >> 20), (long)((free_before - free_device_bytes()) >> 20));
  return CW_OK;
}

static cw_status run_ours(const problem *p, cw_context_options options, int64_t budget) {
  cw_context *context = NULL;
  cw_sparse *matrix = NULL;
  cw_qr *qr = NULL;
  cw_status status = cw_context_create(&options, &context);
  if (status == CW_OK) status = cw_sparse_create_csr(context, &p->a, &matrix);
  if (status == CW_OK) status = time_ours(p, matrix, budget, &qr);
  cw_qr_destroy(qr);
  cw_sparse_destroy(matrix);
  cw_context_destroy(context);
  return status;
}

static cw_status run_spqr(const problem *p, int threads) {
  spqr_outcome outcome;
  openblas_set_num_threads(threads);
  if (!spqr_solve(&p->a, p->b, p->x, &outcome)) return CW_FAIL(CW_ERROR_MEMORY, "SPQR failed");
  report(p, outcome.analysis_seconds, outcome.numeric_seconds);
  printf("  rank %ld  %.1f Gflop", (long)outcome.rank, outcome.flops / 1e9);
  return CW_OK;
}

#ifdef WITH_CUSOLVER
/* The same matrix with its columns in COLAMD's order. */
static cw_status reorder(cw_arena *arena, const cw_csr *a, cw_sparse **ordered) {
  const size_t room = colamd_recommended(a->entries, a->rows, a->columns);
  int32_t *rows = CW_NEW(arena, int32_t, (int64_t)room);
  int32_t *order = CW_NEW(arena, int32_t, a->columns + 1);
  int32_t *places = CW_NEW(arena, int32_t, a->columns);
  CW_TRY(arena->status);
  for (int32_t k = 0; k < a->entries; k++) order[a->column_indices[k]]++;
  for (int32_t j = 0; j < a->columns; j++) order[j + 1] += order[j];
  for (int32_t i = a->rows - 1; i >= 0; i--)
    for (int32_t k = a->row_starts[i]; k < a->row_starts[i + 1]; k++)
      rows[--order[a->column_indices[k]]] = i;
  int outcome[COLAMD_STATS];
  CW_REQUIRE(colamd(a->rows, a->columns, (int)room, rows, order, NULL, outcome), "COLAMD failed");
  for (int32_t j = 0; j < a->columns; j++) places[order[j]] = j;
  int32_t *columns = rows;
  for (int32_t k = 0; k < a->entries; k++) columns[k] = places[a->column_indices[k]];
  cw_csr csr = *a;
  csr.column_indices = columns;
  return cw_sparse_create_csr(arena->context, &csr, ordered);
}

static void time_cusolver(problem p, const cw_sparse *ordered, int most_seconds) {
  double analysis = 0;
  double numeric = 0;
  cw_sparse_describe(ordered, &p.a);
  const char *refusal = cusolver_solve(&p.a, p.b, p.x, most_seconds, &analysis, &numeric);
  if (refusal)
    fputs(refusal, stdout);
  else
    report(&p, analysis, numeric);
}

static cw_status run_cusolver(const problem *p, int most_seconds) {
  cw_context *cpu = NULL;
  CW_TRY(cw_context_create(&(cw_context_options){.backend = CW_BACKEND_CPU}, &cpu));
  cw_arena arena = {.context = cpu};
  cw_sparse *ordered = NULL;
  const cw_status status = reorder(&arena, &p->a, &ordered);
  if (status == CW_OK) time_cusolver(*p, ordered, most_seconds);
  cw_sparse_destroy(ordered);
  cw_arena_free(&arena);
  cw_context_destroy(cpu);
  return status;
}
#endif

static cw_status run_solver(const problem *p, const char *word) {
  int32_t n[MOST_NUMBERS];
  memset(p->x, 0, p->a.columns * sizeof(double));
  if (is(word, "cuda", n))
    return run_ours(p, (cw_context_options){.backend = CW_BACKEND_CUDA}, (int64_t)n[0] << 20);
  if (is(word, "cpu", n))
    return run_ours(p, (cw_context_options){.backend = CW_BACKEND_CPU, .threads = n[0]}, 0);
  if (is(word, "spqr", n) && n[0] > 0) return run_spqr(p, n[0]);
#ifdef WITH_CUSOLVER
  if (is(word, "cusolver", n) && n[0] > 0) return run_cusolver(p, n[0]);
#endif
  return CW_FAIL(CW_ERROR_ARGUMENT, "no such solver in this build\n%s", usage);
}

static cw_status run_problem(cw_arena *arena, const char *solvers, const char *word) {
  problem p;
  CW_TRY(generate(arena, word, &p));
  for (const char *solver = solvers; *solver; solver += *solver == ',') {
    const int length = (int)strcspn(solver, ",");
    printf("  %-14.*s", length, solver);
    CW_TRY(run_solver(&p, solver));
    putchar('\n');
    fflush(stdout);
    solver += length;
  }
  return CW_OK;
}

int main(int count, char **words) {
  cw_status status = count > 2 ? CW_OK : CW_FAIL(CW_ERROR_ARGUMENT, "%s", usage);
  for (int k = 2; k < count && status == CW_OK; k++) {
    cw_arena arena = {0};
    status = run_problem(&arena, words[1], words[k]);
    cw_arena_free(&arena);
  }
  if (status != CW_OK) fprintf(stderr, "%s\n", cw_last_error());
  return status != CW_OK;
}
