#include "plan/sort.h"

#include <string.h>

void cw_sort_by_key(int32_t count, const int32_t *items, const int32_t *keys, int32_t range,
                    int32_t *starts, int32_t *sorted) {
  memset(starts, 0, (range + 1) * sizeof *starts);
  for (int32_t item = 0; item < count; item++) starts[keys[item]]++;
  for (int32_t key = 0; key < range; key++) starts[key + 1] += starts[key];
  for (int32_t at = count - 1; at >= 0; at--) {
    const int32_t item = items ? items[at] : at;
    sorted[--starts[keys[item]]] = item;
  }
}
