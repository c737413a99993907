/* Sorting plain numbers, in place and in rising order. Reals must not be NaN. */
#ifndef CELLWISE_CORE_ORDER_H
#define CELLWISE_CORE_ORDER_H

#include <stdint.h>

void cw_sort_keys(int64_t *keys, int64_t count);
void cw_sort_reals(double *values, int64_t count);
/* Of at least one value. It leaves them sorted. */
double cw_median(double *values, int64_t count);

#endif
