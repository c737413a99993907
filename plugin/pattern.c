/* One cell's pattern, as found in a SUNDIALS matrix. */
#include "matrices.h"

cw_status cw_pattern_allocate(cw_pattern *pattern, bool by_column, int32_t species,
                              int64_t entries) {
  int32_t *starts = calloc(species + 1 + entries, sizeof *starts);
  NEED(starts);
  *pattern =
      (cw_pattern){.by_column = by_column, .starts = starts, .indices = starts + species + 1};
  return CW_OK;
}

cw_status cw_pattern_analyse(cw_pattern *pattern, int32_t species) {
  return (pattern->by_column ? cw_plan_create_csc : cw_plan_create_csr)(
      species, pattern->starts, pattern->indices, 0, &pattern->plan);
}

void cw_pattern_free(cw_pattern *pattern) {
  cw_plan_destroy(pattern->plan);
  free(pattern->starts);
  *pattern = (cw_pattern){0};
}

int32_t cw_absent_diagonal(const cw_plan *plan) {
  cw_plan_info info;
  cw_plan_describe(plan, &info);
  bool present[CW_MAX_SPECIES] = {false};
  for (int32_t k = 0; k < info.entries; k++)
    present[info.rows[k]] |= info.rows[k] == info.columns[k];
  for (int32_t species = 0; species < info.species; species++)
    if (!present[species]) return species;
  return -1;
}

void cw_reading_forget_pattern(cw_reading *reading) {
  cw_pattern_free(&reading->pattern);
  free(reading->gathered);
  reading->gathered = NULL;
}
