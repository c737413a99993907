/* Plain KLU on every cell, in threads: the baseline for timings. */
#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "reference/columns.h"

struct cw_klu {
  cw_columns columns;
  int64_t cells;
  int32_t threads;
  klu_numeric **factors; /* NULL for a singular cell */
  double *gathered;      /* one cell's values in column order, for each thread */
};

cw_status cw_klu_create(const cw_plan_info *pattern, int64_t cells, int32_t threads, cw_klu **klu) {
  cw_klu *made = *klu = calloc(1, sizeof **klu);
  if (!made) return CW_FAIL(CW_ERROR_MEMORY, "out of host memory for KLU");
  cw_status status = cw_columns_create(pattern, &made->columns);
  if (status == CW_OK) {
    cw_arena *arena = &made->columns.arena;
    made->cells = cells;
    made->threads = cw_reference_threads(threads, cells);
    made->factors = CW_NEW(arena, klu_numeric *, cells);
    made->gathered = CW_NEW(arena, double, (int64_t)made->threads * pattern->entries);
    status = arena->status;
  }
  if (status == CW_OK) return CW_OK;
  cw_klu_destroy(made);
  *klu = NULL;
  return status;
}

void cw_klu_destroy(cw_klu *klu) {
  if (!klu) return;
  klu_common common;
  klu_defaults(&common);
  for (int64_t cell = 0; klu->factors && cell < klu->cells; cell++)
    klu_free_numeric(&klu->factors[cell], &common);
  cw_columns_free(&klu->columns);
  free(klu);
}

cw_status cw_klu_setup(cw_klu *klu, const double *values) {
  const cw_columns *a = &klu->columns;
  int exhausted = 0;
#pragma omp parallel num_threads(klu->threads) reduction(| : exhausted)
  {
    klu_common common;
    klu_defaults(&common);
    double *gathered = klu->gathered + (int64_t)omp_get_thread_num() * a->entries;
#pragma omp for schedule(static)
    for (int64_t cell = 0; cell < klu->cells; cell++) {
      for (int32_t k = 0; k < a->entries; k++)
        gathered[k] = values[cell * a->entries + a->sources[k]];
      klu_numeric **factors = &klu->factors[cell];
      if (*factors && klu_refactor(a->starts, a->rows, gathered, a->analysis, *factors, &common))
        continue;
      klu_free_numeric(factors, &common);
      *factors = klu_factor(a->starts, a->rows, gathered, a->analysis, &common);
      exhausted |= common.status < KLU_OK;
    }
  }
  return exhausted ? CW_FAIL(CW_ERROR_MEMORY, "out of host memory for KLU's factors") : CW_OK;
}

cw_status cw_klu_solve(cw_klu *klu, const double *b, double *x) {
  const int32_t species = klu->columns.species;
#pragma omp parallel num_threads(klu->threads)
  {
    klu_common common;
    klu_defaults(&common);
#pragma omp for schedule(static)
    for (int64_t cell = 0; cell < klu->cells; cell++) {
      double *answer = memmove(x + cell * species, b + cell * species, species * sizeof *x);
      if (klu_solve(klu->columns.analysis, klu->factors[cell], species, 1, answer, &common))
        continue;
      for (int32_t i = 0; i < species; i++) answer[i] = NAN;
    }
  }
  return CW_OK;
}
