/* The masked product on the CPU: threads take batches of the mask's entries. */
#include "sparse/masked.h"

#include <string.h>

#include "core/error.h"
#include "cpu/sparse/threads.h"

enum { MOST_PER_BATCH = 256, LEAST_BATCHES = 8 };

enum { BLOCK = 4 };
typedef int32_t block __attribute__((vector_size(BLOCK * sizeof(int32_t))));

/* A merge that only counts, and so can match a block of each side with the other's at once. */
static cw_dot count_by_merging(cw_type type, cw_pair pair) {
  cw_side *a = &pair.shorter, *b = &pair.longer;
  block counts = {0};
  while (cw_length(*a) >= BLOCK && cw_length(*b) >= BLOCK) {
    const int32_t *left = a->columns + a->first, *right = b->columns + b->first;
    block columns;
    memcpy(&columns, left, sizeof columns);
    for (int k = 0; k < BLOCK; k++) counts -= columns == right[k];
    a->first += BLOCK * (left[BLOCK - 1] <= right[BLOCK - 1]);
    b->first += BLOCK * (right[BLOCK - 1] <= left[BLOCK - 1]);
  }
  cw_dot dot = cw_dot_by_merging(CW_PLUS_PAIR, type, &pair);
  for (int k = 0; k < BLOCK; k++) dot.terms += counts[k];
  return dot;
}

CW_INLINE cw_dot dot_of(cw_semiring semiring, cw_type type, const cw_pair *pair) {
  const cw_bucket bucket = cw_bucket_of(*pair);
  if (bucket == CW_BUCKET_DENSE) return cw_dot_by_lookup(semiring, type, pair, true, 0, 1);
  const bool counting = semiring == CW_PLUS_PAIR;
  if (cw_length(pair->longer) / (counting ? BLOCK * CW_SKEW : CW_SKEW) > cw_length(pair->shorter))
    return cw_dot_by_lookup(semiring, type, pair, false, 0, 1);
  return counting ? count_by_merging(type, *pair) : cw_dot_by_merging(semiring, type, pair);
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
