/* Times the kinetics beside their memory floors:
 *
 *   bench_chem cpu|cuda CELLS MECHANISM...
 *
 * A floor is the least traffic over the measured copy bandwidth. Each call has a new time. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "chem/mechanism.h"
#include "core/error.h"
#include "core/order.h"

enum { SAMPLES = 5, COPY_BYTES = 1 << 28 };

typedef struct {
  cw_arena arena;
  double bytes_per_ns;
  cw_kinetics *kinetics;
  int64_t cells;
  double *conditions, *output;
  cw_state state;
} bench;

typedef cw_status job(bench *b);

static cw_status copy(bench *b) {
  return cw_copy(b->arena.context, b->output, b->conditions, COPY_BYTES);
}

static cw_status copy_on_threads(bench *b) {
#pragma omp parallel for
  for (size_t i = 0; i < COPY_BYTES / sizeof(double); i++) b->output[i] = b->conditions[i] + 1;
  return CW_OK;
}

static cw_status set_conditions(bench *b) {
  return cw_kinetics_set_conditions(b->kinetics, b->cells, b->conditions, b->state.strides);
}

static cw_status rhs(bench *b) {
  b->state.time += 1;
  return cw_kinetics_rhs(b->kinetics, &b->state, b->output, b->state.strides);
}

static cw_status jacobian(bench *b) {
  b->state.time += 1;
  return cw_kinetics_jacobian(b->kinetics, &b->state, b->output, b->state.strides);
}

/* The median time of a call, in ns. Calls are queued back to back, for 0.5 ms or more a sample. */
static cw_status measure(bench *b, job *call, double *ns) {
  double samples[SAMPLES];
  for (int taken = -1, calls = 1; taken < SAMPLES;) {
    const double start = omp_get_wtime();
    for (int i = 0; i < calls; i++) CW_TRY(call(b));
    CW_TRY(cw_context_synchronize(b->arena.context));
    const double sample = 1e9 * (omp_get_wtime() - start);
    if (sample < 5e5) {
      calls *= 4;
      continue;
    }
    if (taken >= 0) samples[taken] = sample / calls;
    taken++;
  }
  *ns = cw_median(samples, SAMPLES);
  return CW_OK;
}

/* An array of the back end, of values from 250 to 300, which suit any condition. */
static double *filled(bench *b, int64_t count) {
  const cw_context *context = b->arena.context;
  double seed[1021];
  int64_t done = cw_min(count, sizeof seed / sizeof *seed);
  for (int64_t i = 0; i < done; i++) seed[i] = 275 + 25 * sin((double)i);
  double *array = cw_arena_take(&b->arena, cw_context_space(context), count, sizeof *array);
  if (array) b->arena.status = cw_copy(context, array, seed, done * sizeof *array);
  for (; done < count && b->arena.status == CW_OK; done *= 2)
    b->arena.status =
        cw_copy(context, array + done, array, cw_min(done, count - done) * sizeof *array);
  return array;
}

static cw_status measure_bandwidth(bench *b) {
  b->conditions = filled(b, COPY_BYTES / sizeof(double));
  b->output = filled(b, COPY_BYTES / sizeof(double));
  CW_TRY(b->arena.status);
  double ns = 0;
  CW_TRY(measure(b, cw_context_space(b->arena.context) == CW_HOST ? copy_on_threads : copy, &ns));
  b->bytes_per_ns = 2.0 * COPY_BYTES / ns;
  cw_arena_free(&b->arena);
  printf(
      "%lld cells; copy %.0f GB/s; ns per cell, and its ratio to the floor with the stored "
      "values / with one rate constant per reaction\n",
      (long long)b->cells, b->bytes_per_ns);
  return CW_OK;
}

static cw_status print_layout(bench *b, const cw_mechanism *mechanism, bool by_cell) {
  const cw_mechanism_info *info = &mechanism->info;
  b->state.strides = by_cell ? (cw_strides){0} : (cw_strides){1, b->cells};
  double ns = 0;
  CW_TRY(measure(b, set_conditions, &ns));
  printf("  %-13s conditions %8.2f", by_cell ? "cell-major" : "species-major",
         ns / (double)b->cells);
  for (cw_target target = 0; target < CW_TARGETS; target++) {
    const cw_polynomials *p = &mechanism->polynomials[target];
    CW_TRY(measure(b, target == CW_RHS ? rhs : jacobian, &ns));
    ns /= (double)b->cells;
    const double values = ns * b->bytes_per_ns / sizeof(double);
    printf("   %s %8.2f (%.2f / %.2f)", target == CW_RHS ? "rhs" : "jacobian", ns,
           values / (p->species + p->slots + p->outputs),
           values / (p->species + info->reactions + p->outputs));
  }
  printf("\n");
  return CW_OK;
}

static cw_status print_mechanism(bench *b, const char *path, const cw_mechanism *mechanism) {
  const cw_mechanism_info *info = &mechanism->info;
  printf("%s: %d species, %d reactions, %d stored values, %d Jacobian entries\n", path,
         info->species, info->reactions, mechanism->polynomials[CW_RHS].slots, info->entries);
  b->state = (cw_state){.time = 36000, .y = filled(b, b->cells * info->species)};
  b->conditions = filled(b, b->cells * info->conditions);
  b->output = filled(b, b->cells * info->entries);
  CW_TRY(b->arena.status);
  CW_TRY(cw_kinetics_create(b->arena.context, mechanism, &b->kinetics));
  CW_TRY(print_layout(b, mechanism, true));
  return print_layout(b, mechanism, false);
}

static cw_status print_file(bench *b, const char *path) {
  cw_mechanism *mechanism = NULL;
  CW_TRY(cw_mechanism_read(1, &path, &(cw_mechanism_options){.diurnal = true}, &mechanism));
  const cw_status status = print_mechanism(b, path, mechanism);
  cw_kinetics_destroy(b->kinetics);
  b->kinetics = NULL;
  cw_arena_free(&b->arena);
  cw_mechanism_destroy(mechanism);
  return status;
}

int main(int argc, char **argv) {
  bench b = {.cells = argc > 3 ? strtoll(argv[2], NULL, 10) : 0};
  if (b.cells < 1) {
    fputs("usage: bench_chem cpu|cuda CELLS MECHANISM...\n", stderr);
    return 2;
  }
  const cw_context_options options = {.backend = strcmp(argv[1], "cuda") == 0 ? CW_BACKEND_CUDA
                                                                              : CW_BACKEND_CPU};
  cw_context *context = NULL;
  cw_status status = cw_context_create(&options, &context);
  b.arena.context = context;
  if (status == CW_OK) status = measure_bandwidth(&b);
  for (int i = 3; i < argc && status == CW_OK; i++) status = print_file(&b, argv[i]);
  if (status != CW_OK) fprintf(stderr, "%s\n", cw_last_error());
  cw_arena_free(&b.arena);
  cw_context_destroy(context);
  return status != CW_OK;
}
