#include "qr/groups.h"

#include <string.h>

void cw_groups_fill(cw_groups groups, const int32_t *keys, int32_t count, int32_t range) {
  memset(groups.starts, 0, (range + 1) * sizeof(int32_t));
  for (int32_t i = 0; i < count; i++)
    if (keys[i] >= 0) groups.starts[keys[i]]++;
  for (int32_t g = 0; g < range; g++) groups.starts[g + 1] += groups.starts[g];
  for (int32_t i = count - 1; i >= 0; i--)
    if (keys[i] >= 0) groups.items[--groups.starts[keys[i]]] = i;
}

cw_groups cw_groups_make(cw_arena *arena, const int32_t *keys, int32_t count, int32_t range) {
  const cw_groups groups = {CW_NEW(arena, int32_t, range + 1), CW_NEW(arena, int32_t, count)};
  if (arena->status == CW_OK) cw_groups_fill(groups, keys, count, range);
  return groups;
}
