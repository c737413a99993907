/* Fifteen minutes of a mechanism under one CVODE, by each way of using the plugin, beside KLU:
 *
 *   bench_cvode MECHANISM HOST_CELLS [DEVICE_CELLS...] */
#include <inttypes.h>

#include "boxes.h"

typedef effort integrator(const boxes *, const cw_sundials_options *, double *);

/* Prints a row, and gives its time per cell. */
static double measure(const char *name, integrator *integrate, const boxes *problem,
                      const cw_sundials_options *options, double klu) {
  const cw_layout layout = options ? options->layout : CW_CELL_MAJOR;
  double *state = varied_state(problem, 1, layout);
  const effort spent = integrate(problem, options, state);
  free(state);
  const double per_cell = spent.seconds / (double)problem->cells;
  const cw_backend backend = !options           ? CW_BACKEND_CPU
                             : options->context ? cw_context_backend(options->context)
                                                : CW_BACKEND_AUTO;
  printf("%-14s %-5s %-9s %8" PRId64 " %6ld %9.2f %13.1f %8.1fx\n", name, cw_backend_name(backend),
         options ? cw_method_name(options->solver.method) : "klu", problem->cells, spent.steps,
         1e6 * per_cell, 1e9 * per_cell / (double)spent.steps, options ? klu / per_cell : 1);
  fflush(stdout);
  return per_cell;
}

static void measure_batches(const boxes *problem, const cw_context *context, double klu) {
  for (cw_method method = CW_METHOD_LU; method <= CW_METHOD_BICGSTAB; method++) {
    cw_sundials_options options = {.context = context, .solver = {.method = method}};
    measure("cell-major", integrate_batch, problem, &options, klu);
    options.layout = CW_SPECIES_MAJOR;
    measure("species-major", integrate_batch, problem, &options, klu);
    options.layout = CW_CELL_MAJOR;
    options.asynchronous = true;
    if (cw_context_backend(context) == CW_BACKEND_CUDA)
      measure("asynchronous", integrate_batch, problem, &options, klu);
  }
}

int main(int argc, char **argv) {
  require(argc > 2, "reading MECHANISM HOST_CELLS [DEVICE_CELLS...]");
  cw_mechanism *mechanism = NULL;
  CHECK(cw_mechanism_read(1, (const char *[]){argv[1]}, NULL, &mechanism));
  double *conditions = default_conditions(mechanism);
  boxes problem = {mechanism,  conditions,   strtoll(argv[2], NULL, 10),
                   .end = 900, .rtol = 1e-4, .atol = 1};
  printf("%-14s %-5s %-9s %8s %6s %9s %13s %9s\n", "data", "on", "method", "cells", "steps",
         "us/cell", "ns/cell/step", "speed-up");

  cw_context *context = NULL;
  CHECK(cw_context_create(&(cw_context_options){.backend = CW_BACKEND_CPU}, &context));
  const double klu = measure("sparse", integrate_sparse, &problem, NULL, 0);
  const cw_sundials_options drop_in = {.solver = {.method = CW_METHOD_LU}};
  measure("sparse", integrate_sparse, &problem, &drop_in, klu);
  measure_batches(&problem, context, klu);
  cw_context_destroy(context);

  for (int k = 3; k < argc; k++) {
    CHECK(cw_context_create(&(cw_context_options){.backend = CW_BACKEND_CUDA}, &context));
    problem.cells = strtoll(argv[k], NULL, 10);
    measure_batches(&problem, context, klu);
    cw_context_destroy(context);
  }
  free(conditions);
  cw_mechanism_destroy(mechanism);
  return 0;
}
