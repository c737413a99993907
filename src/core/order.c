#include "core/order.h"

#include <stdlib.h>

static int compare_keys(const void *left, const void *right) {
  const int64_t a = *(const int64_t *)left;
  const int64_t b = *(const int64_t *)right;
  return (a > b) - (a < b);
}

static int compare_reals(const void *left, const void *right) {
  const double a = *(const double *)left;
  const double b = *(const double *)right;
  return (a > b) - (a < b);
}

void cw_sort_keys(int64_t *keys, int64_t count) {
  qsort(keys, count, sizeof *keys, compare_keys);
}

void cw_sort_reals(double *values, int64_t count) {
  qsort(values, count, sizeof *values, compare_reals);
}

double cw_median(double *values, int64_t count) {
  cw_sort_reals(values, count);
  return (values[(count - 1) / 2] + values[count / 2]) / 2;
}
