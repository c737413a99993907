#include "reference/columns.h"

#include <omp.h>

#include "core/error.h"
#include "core/numeric.h"

cw_status cw_columns_create(const cw_plan_info *pattern, cw_columns *columns) {
  *columns = (cw_columns){.species = pattern->species, .entries = pattern->entries};
  int32_t *starts = columns->starts = CW_NEW(&columns->arena, int32_t, pattern->species + 2);
  columns->rows = CW_NEW(&columns->arena, int32_t, pattern->entries);
  columns->sources = CW_NEW(&columns->arena, int32_t, pattern->entries);
  CW_TRY(columns->arena.status);
  for (int32_t k = 0; k < pattern->entries; k++) starts[pattern->columns[k] + 2]++;
  for (int32_t j = 0; j < pattern->species; j++) starts[j + 2] += starts[j + 1];
  for (int32_t k = 0; k < pattern->entries; k++) {
    const int32_t place = starts[pattern->columns[k] + 1]++;
    columns->rows[place] = pattern->rows[k];
    columns->sources[place] = k;
  }
  klu_common common;
  klu_defaults(&common);
  columns->analysis = klu_analyze(pattern->species, starts, columns->rows, &common);
  if (columns->analysis) return CW_OK;
  CW_REQUIRE(common.status != KLU_INVALID, "KLU finds the pattern invalid");
  return CW_FAIL(CW_ERROR_MEMORY, "out of host memory in KLU's analysis");
}

void cw_columns_free(cw_columns *columns) {
  klu_common common;
  klu_defaults(&common);
  klu_free_symbolic(&columns->analysis, &common);
  cw_arena_free(&columns->arena);
}

int32_t cw_reference_threads(int32_t threads, int64_t cells) {
  return cw_max(1, cw_min(threads > 0 ? threads : omp_get_max_threads(), cells));
}
