#include "cpu/sparse/group.h"

#include <omp.h>

#include "sparse/entries.h"

/* A counting sort. Each thread reads the whole list and moves the entries of its own rows, which
 * needs no counts per thread. */
void cw_group_by_row(const cw_coo *coo, int threads, int32_t *bounds, cw_entry_key *keys) {
  for (int32_t k = 0; k < coo->entries; k++) bounds[coo->row_indices[k] + 2]++;
  for (int32_t i = 0; i < coo->rows; i++) bounds[i + 2] += bounds[i + 1];
  int32_t *next = bounds + 1;
#pragma omp parallel num_threads(threads)
  {
    const int32_t share = (int32_t)cw_divide_up(next[coo->rows], omp_get_num_threads());
    const int32_t first = cw_lower_bound(next, 0, coo->rows, share * omp_get_thread_num());
    const int32_t end = cw_lower_bound(next, 0, coo->rows, share * (omp_get_thread_num() + 1));
#pragma omp barrier
    for (int32_t k = 0; k < coo->entries; k++) {
      const int32_t row = coo->row_indices[k];
      if (row >= first && row < end)
        keys[next[row]++] = (cw_entry_key)coo->column_indices[k] << 32 | k;
    }
  }
}
