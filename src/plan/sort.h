#ifndef CELLWISE_PLAN_SORT_H
#define CELLWISE_PLAN_SORT_H

#include <stdint.h>

/* A stable counting sort of the items 0 to count - 1 by their keys, which lie in [0, range).
 * `items` gives their present order, or is NULL for the natural one. The items with key k end up in
 * sorted[starts[k]] to sorted[starts[k + 1] - 1]. */
void cw_sort_by_key(int32_t count, const int32_t *items, const int32_t *keys, int32_t range,
                    int32_t *starts, int32_t *sorted);

#endif
