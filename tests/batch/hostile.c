#include "batch/hostile.h"

#include <math.h>

#include "core/arena.h"
#include "core/error.h"

enum { MOST = 60, MOST_CONDITION = 1000 };

/* Each row has a strong entry, in the column that a permutation gives. */
typedef struct {
  int32_t n, entries;
  int32_t strong[MOST];
  int32_t rows[MOST * MOST], columns[MOST * MOST];
} pattern;

typedef double square[MOST][MOST];

static double uniform(uint64_t *state) {
  uint64_t z = *state += 0x9E3779B97F4A7C15U;
  z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9U;
  z = (z ^ z >> 27) * 0x94D049BB133111EBU;
  return (double)((z ^ z >> 31) >> 11) * 0x1p-53;
}

static double either_sign(uint64_t *state) {
  return 2 * uniform(state) - 1;
}
static int32_t below(uint64_t *state, int32_t limit) {
  return (int32_t)(uniform(state) * limit);
}

static void draw_pattern(uint64_t *state, bool singular, pattern *p) {
  const int32_t n = p->n = 2 + (int32_t)((MOST - 1) * pow(uniform(state), 2));
  const double density = pow(n, -uniform(state));
  const double diagonals = uniform(state) < 0.7 ? 1 : uniform(state);
  for (int32_t i = 0; i < n; i++) p->strong[i] = i;
  for (int32_t swaps = (int32_t)pow(2 * n, either_sign(state)); swaps > 0; swaps--) {
    int32_t *one = &p->strong[below(state, n)];
    int32_t *other = &p->strong[below(state, n)];
    const int32_t kept = *one;
    *one = *other, *other = kept;
  }
  p->entries = 0;
  for (int32_t i = 0; i < n; i++) {
    for (int32_t j = 0; j < n; j++) {
      const bool needed = j == p->strong[i] || (singular && j == p->strong[(i + 1) % n]);
      if (needed || uniform(state) < (i == j ? diagonals : density))
        p->rows[p->entries] = i, p->columns[p->entries++] = j;
    }
  }
}

static double norm_of(int32_t n, square a) {
  double most = 0;
  for (int32_t i = 0; i < n; i++) {
    double sum = 0;
    for (int32_t j = 0; j < n; j++) sum += fabs(a[i][j]);
    if (!(sum <= most)) most = isnan(sum) ? INFINITY : sum;
  }
  return most;
}

/* In the infinity norm, by Gauss-Jordan inversion, which uses `a` up. */
static double condition_of(int32_t n, square a) {
  const double norm = norm_of(n, a);
  for (int32_t k = 0; k < n; k++) {
    int32_t best = k;
    for (int32_t i = k; i < n; i++) best = fabs(a[i][k]) > fabs(a[best][k]) ? i : best;
    for (int32_t j = 0; j < n; j++) {
      const double kept = a[k][j];
      a[k][j] = a[best][j], a[best][j] = kept;
    }
    const double pivot = a[k][k];
    if (pivot == 0) return INFINITY;
    a[k][k] = 1;
    for (int32_t j = 0; j < n; j++) a[k][j] /= pivot;
    for (int32_t i = 0; i < n; i++) {
      const double times = a[i][k];
      if (i == k || times == 0) continue;
      a[i][k] = 0;
      for (int32_t j = 0; j < n; j++) a[i][j] -= times * a[k][j];
    }
  }
  return norm * norm_of(n, a);
}

/* Draws B again and again, with ever stronger strong entries, until it is well conditioned. */
static void draw_regular(uint64_t *state, const pattern *p, double *values) {
  const double tiny_share = uniform(state) < 0.4 ? 0 : pow(p->n, -uniform(state));
  const double tiniest = 20 * pow(uniform(state), 2);
  double strength = pow(8, uniform(state)) / 2;
  square a;
  do {
    for (int32_t i = 0; i < p->n; i++)
      for (int32_t j = 0; j < p->n; j++) a[i][j] = 0;
    for (int32_t e = 0; e < p->entries; e++) {
      const int32_t i = p->rows[e];
      const int32_t j = p->columns[e];
      double value = either_sign(state);
      if (j == p->strong[i])
        value = copysign(strength * (0.5 + uniform(state)), value);
      else if (uniform(state) < (i == j ? tiny_share : tiny_share / 4))
        value *= uniform(state) < 0.15 ? 0 : pow(10, -tiniest * uniform(state));
      a[i][j] = values[e] = value;
    }
    strength *= 1.5;
  } while (condition_of(p->n, a) > MOST_CONDITION);
}

/* Whole numbers of mixed sizes, with each row's strong entry making it sum to zero against signs.
 */
static void draw_singular(uint64_t *state, const pattern *p, double *values) {
  double signs[MOST];
  double sums[MOST] = {0};
  const double bits = 40 * uniform(state);
  for (int32_t j = 0; j < p->n; j++) signs[j] = copysign(1, either_sign(state));
  for (int32_t e = 0; e < p->entries; e++) {
    values[e] =
        round(10 * either_sign(state) * exp2(uniform(state) < 0.3 ? bits * uniform(state) : 0));
    if (p->columns[e] != p->strong[p->rows[e]])
      sums[p->rows[e]] += values[e] * signs[p->columns[e]];
  }
  for (int32_t e = 0; e < p->entries; e++)
    if (p->columns[e] == p->strong[p->rows[e]])
      values[e] = -sums[p->rows[e]] * signs[p->columns[e]];
}

/* `y` is D2 x*. Singular cells are scaled by powers of two, so that they stay exactly singular. */
static void draw_cell(uint64_t *state, const pattern *p, hostile_recipe recipe, double *values,
                      double *b, double *y, double *d2) {
  (recipe.singular ? draw_singular : draw_regular)(state, p, values);
  const double bits = uniform(state) < 0.2 ? 0 : recipe.decades * log2(10);
  double d1[MOST];
  long double sums[MOST] = {0};
  for (int32_t i = 0; i < 2 * p->n; i++) {
    const double power = bits * either_sign(state);
    (i % 2 ? d1 : d2)[i / 2] = exp2(recipe.singular ? round(power) : power);
    y[i / 2] = either_sign(state);
  }
  for (int32_t e = 0; e < p->entries; e++) {
    sums[p->rows[e]] += (long double)values[e] * y[p->columns[e]];
    values[e] *= d1[p->rows[e]] * d2[p->columns[e]];
  }
  for (int32_t i = 0; i < p->n; i++) b[i] = (double)(d1[i] * sums[i]);
}

static void score_cell(int32_t n, cw_cell_status status, bool singular, const double *x,
                       const double *y, const double *d2, hostile_score *score) {
  score->cells++;
  score->rescued += status == CW_CELL_RESCUED;
  score->failed += status >= CW_CELL_NOT_FINITE;
  if (status >= CW_CELL_NOT_FINITE) return;
  double error = 0;
  double size = 0;
  for (int32_t i = 0; i < n; i++) {
    error = fmax(error, isfinite(x[i]) ? fabs(d2[i] * x[i] - y[i]) : INFINITY);
    size = fmax(size, fabs(y[i]));
  }
  score->wrong += singular || error > 1e-9 * size;
  score->worst = fmax(score->worst, error / size);
}

static cw_status solve_and_score(const cw_context *context, cw_solver *solver, const pattern *p,
                                 hostile_recipe recipe, cw_arena *arena, hostile_score *score) {
  const int64_t n = p->n;
  const int64_t cells = recipe.cells;
  double *a = CW_NEW(arena, double, cells * p->entries);
  double *x = CW_NEW(arena, double, cells *n);
  double *y = CW_NEW(arena, double, cells *n);
  double *d2 = CW_NEW(arena, double, cells *n);
  cw_cell_report *reports = CW_NEW(arena, cw_cell_report, cells);
  CW_TRY(arena->status);
#pragma omp parallel for num_threads(cw_context_threads(context)) if (cells > 500)
  for (int64_t c = 0; c < cells; c++)
    draw_cell(&(uint64_t){recipe.seed << 32 ^ c << 8}, p, recipe, a + c * p->entries, x + c * n,
              y + c * n, d2 + c * n);
  CW_TRY(cw_solver_setup(solver, &(cw_matrices){.cells = cells, .a = a}));
  CW_TRY(cw_solver_solve(solver, &(cw_vectors){.b = x, .x = x}));
  CW_TRY(cw_solver_report(solver, 0, cells, reports));
  for (int64_t c = 0; c < cells; c++)
    score_cell(p->n, reports[c].status, recipe.singular, x + c * n, y + c * n, d2 + c * n, score);
  return CW_OK;
}

cw_status try_hostile_batch(const cw_context *context, hostile_recipe recipe,
                            hostile_score *score) {
  pattern p;
  draw_pattern(&(uint64_t){recipe.seed}, recipe.singular, &p);
  cw_plan *plan = NULL;
  cw_solver *solver = NULL;
  cw_arena arena = {0};
  cw_status status = cw_plan_create_coo(p.n, p.entries, p.rows, p.columns, 0, &plan);
  if (status == CW_OK) status = cw_solver_create(context, plan, NULL, &solver);
  if (status == CW_OK) status = solve_and_score(context, solver, &p, recipe, &arena, score);
  cw_arena_free(&arena);
  cw_solver_destroy(solver);
  cw_plan_destroy(plan);
  return status;
}
