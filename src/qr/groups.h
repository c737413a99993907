/* Grouping items by a small key: the one sort that the analysis needs. */
#ifndef CELLWISE_QR_GROUPS_H
#define CELLWISE_QR_GROUPS_H

#include "core/arena.h"

/* Group g is items[starts[g]] up to items[starts[g + 1]], in ascending order. */
typedef struct {
  int32_t *starts;
  int32_t *items;
} cw_groups;

/* Puts each item i < count in group keys[i] < range, or in none if that is negative. `groups` has
 * room for range + 1 starts. */
void cw_groups_fill(cw_groups groups, const int32_t *keys, int32_t count, int32_t range);
/* The same, in new arrays. It does nothing once the arena has failed. */
cw_groups cw_groups_make(cw_arena *arena, const int32_t *keys, int32_t count, int32_t range);

#endif
