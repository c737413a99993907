/* POLLU, Verwer's 20-species air-pollution problem, for an hour in many differing cells:
 *
 *   pollu [CELLS [KLU_CELLS [MECHANISM]]]
 *
 * Runs CVODE with KLU on an even sample of the cells, then with cellwise on all of them. Exits with
 * 1 unless the answers agree with each other and, in cell 0, with the published one. */
#include <inttypes.h>
#include <math.h>

#include "boxes.h"

enum { SPECIES = 20, NO = 1 };

static const double rtol = 1e-6;
static const double agreement = 1e-4;

/* In ppm: the initial NO, the absolute tolerance, and the state after 60 minutes as given in the
 * University of Bari's Test Set for IVP Solvers. */
static const double initial_no = 0.2;
static const double atol_ppm = 1e-14;
static const double published[SPECIES] = {
    5.646255480022769e-02, 1.342484130422339e-01, 4.139734331099427e-09, 5.523140207484359e-03,
    2.018977262302196e-07, 1.464541863493966e-07, 7.784249118997964e-02, 3.245075353396018e-01,
    7.494013383880406e-03, 1.622293157301561e-08, 1.135863833257075e-08, 2.230505975721359e-03,
    2.087162882798630e-04, 1.396921016840158e-05, 8.964884856898295e-03, 4.352846369330103e-18,
    6.899219696263405e-03, 1.007803037365946e-04, 1.772146513969984e-06, 5.682943292316392e-05};

/* The larger of `worst` and a cell's largest relative difference; NaN stays. */
static double widen(double worst, const double *cell, const double *reference, double unit) {
  for (int k = 0; k < SPECIES; k++) {
    const double difference = fabs(cell[k] / (reference[k] * unit) - 1);
    if (difference > worst || isnan(difference)) worst = difference;
  }
  return worst;
}

static bool report(const char *name, int64_t cells, effort spent, double klu_per_cell,
                   double from_klu, double from_published) {
  const double per_cell = spent.seconds / (double)cells;
  printf("%-16s %9" PRId64 " %6ld %9.3f %9.2f %8.1fx %10.1e %10.1e\n", name, cells, spent.steps,
         spent.seconds, 1e6 * per_cell, klu_per_cell / per_cell, from_klu, from_published);
  return from_klu < agreement && from_published < agreement;
}

static int64_t count_from(const char *text) {
  char *end = NULL;
  const int64_t count = strtoll(text, &end, 10);
  if (*end == '\0' && count > 0 && count <= 20000000) return count;
  fprintf(stderr, "usage: pollu [CELLS [KLU_CELLS [MECHANISM]]], with 1 to 20000000 cells\n");
  exit(2);
}

int main(int argc, char **argv) {
  cw_context *context = NULL;
  CHECK(cw_context_create(NULL, &context));
  const cw_backend backend = cw_context_backend(context);
  const int64_t cells = argc > 1                     ? count_from(argv[1])
                        : backend == CW_BACKEND_CUDA ? 100000
                                                     : 10000;
  const int64_t every = (cells - 1) / (argc > 2 ? count_from(argv[2]) : 2000) + 1;

  cw_mechanism *mechanism = NULL;
  cw_mechanism_info info;
  CHECK(cw_mechanism_read(1, (const char *[]){argc > 3 ? argv[3] : POLLU_FILE}, NULL, &mechanism));
  cw_mechanism_describe(mechanism, &info);
  require(info.species == SPECIES, "finding POLLU's 20 species");
  const double ppm = info.initial[NO] / initial_no;
  double *conditions = default_conditions(mechanism);
  const boxes grid = {mechanism,   conditions,   cells,
                      .end = 3600, .rtol = rtol, .atol = atol_ppm * ppm};
  boxes sample = grid;
  sample.cells = (cells - 1) / every + 1;

  printf("%-16s %9s %6s %9s %9s %9s %10s %10s\n", "solver", "cells", "steps", "seconds", "us/cell",
         "speed-up", "vs KLU", "published");
  double *by_klu = varied_state(&sample, every, CW_CELL_MAJOR);
  const effort klu = integrate_sparse(&sample, NULL, by_klu);
  const double klu_per_cell = klu.seconds / (double)sample.cells;
  bool agreed =
      report("klu, one core", sample.cells, klu, klu_per_cell, 0, widen(0, by_klu, published, ppm));

  for (cw_method method = CW_METHOD_LU; method <= CW_METHOD_BICGSTAB; method++) {
    const cw_sundials_options options = {.context = context, .solver = {.method = method}};
    double *state = varied_state(&grid, 1, CW_CELL_MAJOR);
    const effort spent = integrate_batch(&grid, &options, state);
    double from_klu = 0;
    for (int64_t k = 0; k < sample.cells; k++)
      from_klu = widen(from_klu, state + k * every * SPECIES, by_klu + k * SPECIES, 1);
    char name[32];
    snprintf(name, sizeof name, "%s, %s", cw_method_name(method), cw_backend_name(backend));
    agreed &= report(name, cells, spent, klu_per_cell, from_klu, widen(0, state, published, ppm));
    free(state);
  }
  printf("The largest relative differences are %s %g.\n", agreed ? "under" : "NOT ALL under",
         agreement);

  free(by_klu);
  free(conditions);
  cw_mechanism_destroy(mechanism);
  cw_context_destroy(context);
  return agreed ? 0 : 1;
}
