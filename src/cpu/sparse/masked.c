/* The masked product on the CPU: threads take batches of the mask's entries. */
#include "sparse/masked.h"

#include "core/error.h"
#include "cpu/sparse/threads.h"

enum { MOST_PER_BATCH = 256, LEAST_BATCHES = 8 };

CW_INLINE cw_dot dot_of(cw_semiring semiring, cw_type type, const cw_pair *pair) {
  const cw_bucket bucket = cw_bucket_of(*pair);
  if (bucket == CW_BUCKET_DENSE) return cw_dot_by_lookup(semiring, type, pair, true, 0, 1);
  if (cw_length(pair->longer) / CW_SKEW > cw_length(pair->shorter))
    return cw_dot_by_lookup(semiring, type, pair, false, 0, 1);
  return cw_dot_by_merging(semiring, type, pair);
}

CW_INLINE void multiply_batch(cw_semiring semiring, cw_type type, const cw_product *product,
                              int32_t first, int32_t end, cw_sums sums) {
  const cw_csr *mask = &product->mask;
  int32_t row = cw_row_of(mask, first);
  for (int32_t k = first; k < end; k++) {
    while (mask->row_starts[row + 1] <= k) row++;
    const cw_pair pair = cw_pair_of(product, cw_spans_of(product, row, k));
    cw_add_dot(semiring, type, dot_of(semiring, type, &pair), sums, k);
  }
}

static cw_status reserve(cw_arena *arena, int32_t mask_entries, void **workspace) {
  (void)arena, (void)mask_entries;
  *workspace = NULL;
  return CW_OK;
}

/* Rows may be long, so even a small mask is worth all threads, in small batches. */
static cw_status add_dots(const cw_context *context, const cw_product *product, cw_sums sums,
                          void *workspace) {
  (void)workspace;
  const int32_t entries = product->mask.entries;
  const int threads = cw_threads_for(
      context, 16 * (int64_t)entries + product->a.csr.entries + product->b.csr.entries);
  const int32_t batch = (int32_t)cw_min(MOST_PER_BATCH, 1 + entries / (LEAST_BATCHES * threads));
#pragma omp parallel for schedule(dynamic) num_threads(threads)
  for (int32_t first = 0; first < entries; first += batch) {
    const int32_t end = (int32_t)cw_min(first + batch, entries);
    if (product->semiring == CW_PLUS_PAIR)
      multiply_batch(CW_PLUS_PAIR, product->type, product, first, end, sums);
    else if (product->semiring == CW_PLUS_TIMES && product->type == CW_DOUBLE)
      multiply_batch(CW_PLUS_TIMES, CW_DOUBLE, product, first, end, sums);
    else
      multiply_batch(product->semiring, product->type, product, first, end, sums);
  }
  return CW_OK;
}

static cw_status add_outer(const cw_context *context, const cw_product *product, int32_t inner,
                           cw_sums sums) {
#pragma omp parallel for num_threads(cw_threads_for(context, product->mask.entries))
  for (int32_t k = 0; k < product->mask.entries; k++) cw_add_outer_term(product, inner, sums, k);
  return CW_OK;
}

static cw_status compact(cw_arena *arena, const cw_product *product, cw_sums sums, cw_csr *c) {
  const cw_csr *mask = &product->mask;
  int32_t entries = 0;
  for (int32_t k = 0; k < mask->entries; k++) entries += sums.kept[k];
  int32_t *starts = CW_NEW(arena, int32_t, mask->rows + 1);
  int32_t *columns = cw_arena_take(arena, CW_HOST, entries, sizeof *columns);
  void *values = cw_arena_take(arena, CW_HOST, entries, cw_type_size(product->type));
  CW_TRY(arena->status);
  for (int32_t row = 0, place = 0; row < mask->rows; starts[++row] = place) {
    for (int32_t k = mask->row_starts[row]; k < mask->row_starts[row + 1]; k++) {
      if (!sums.kept[k]) continue;
      columns[place] = mask->column_indices[k];
      cw_store(product->type, values, place++, sums.values[k]);
    }
  }
  *c = (cw_csr){mask->rows, mask->columns, entries, starts, columns, values, product->type};
  return CW_OK;
}

const cw_masked_operations cw_cpu_masked = {reserve, add_dots, add_outer, compact};
