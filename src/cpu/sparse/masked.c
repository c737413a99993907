/* C<M> = A B' on the CPU: threads take batches of the mask's entries, each by its bucket's method.
 */
#include "sparse/masked.h"

#include "core/error.h"
#include "cpu/sparse/threads.h"

enum { BATCH = 256 };

CW_INLINE cw_dot dot_of(cw_semiring semiring, cw_type type, const cw_pair *pair) {
  const cw_bucket bucket = cw_bucket_of(*pair);
  if (bucket == CW_BUCKET_DENSE) return cw_dot_by_lookup(semiring, type, pair, true, 0, 1);
  if (cw_length(pair->longer) / CW_SKEW > cw_length(pair->shorter))
    return cw_dot_by_lookup(semiring, type, pair, false, 0, 1);
  return cw_dot_by_merging(semiring, type, pair);
}

/* Writes the values of one batch, and whether each is an entry of C. */
CW_INLINE void multiply_batch(cw_semiring semiring, cw_type type, const cw_product *product,
                              int32_t first, cw_scalar *values, bool *kept) {
  const cw_csr *mask = &product->mask;
  int32_t row = cw_row_of(mask, first);
  for (int32_t k = first; k < cw_min(first + BATCH, mask->entries); k++) {
    while (mask->row_starts[row + 1] <= k) row++;
    const cw_pair pair = cw_pair_of(product, cw_spans_of(product, row, k));
    const cw_dot dot = dot_of(semiring, type, &pair);
    values[k] = cw_value_of(semiring, type, dot);
    kept[k] = dot.terms > 0;
  }
}

static void multiply_all(const cw_product *product, int threads, cw_scalar *values, bool *kept) {
#pragma omp parallel for schedule(dynamic) num_threads(threads)
  for (int32_t first = 0; first < product->mask.entries; first += BATCH) {
    if (product->semiring == CW_PLUS_PAIR)
      multiply_batch(CW_PLUS_PAIR, product->type, product, first, values, kept);
    else if (product->semiring == CW_PLUS_TIMES && product->type == CW_DOUBLE)
      multiply_batch(CW_PLUS_TIMES, CW_DOUBLE, product, first, values, kept);
    else
      multiply_batch(product->semiring, product->type, product, first, values, kept);
  }
}

static cw_status compact(cw_arena *arena, const cw_product *product, const cw_scalar *all,
                         const bool *kept, cw_csr *c) {
  const cw_csr *mask = &product->mask;
  int32_t entries = 0;
  for (int32_t k = 0; k < mask->entries; k++) entries += kept[k];
  int32_t *starts = CW_NEW(arena, int32_t, mask->rows + 1);
  int32_t *columns = cw_arena_take(arena, CW_HOST, entries, sizeof *columns);
  void *values = cw_arena_take(arena, CW_HOST, entries, cw_type_size(product->type));
  CW_TRY(arena->status);
  for (int32_t row = 0, place = 0; row < mask->rows; starts[++row] = place) {
    for (int32_t k = mask->row_starts[row]; k < mask->row_starts[row + 1]; k++) {
      if (!kept[k]) continue;
      columns[place] = mask->column_indices[k];
      cw_store(product->type, values, place++, all[k]);
    }
  }
  *c = (cw_csr){mask->rows, mask->columns, entries, starts, columns, values, product->type};
  return CW_OK;
}

static cw_status multiply(cw_arena *arena, const cw_product *product, cw_csr *c) {
  const int32_t entries = product->mask.entries;
  cw_scalar *values = cw_arena_take(arena, CW_HOST, entries, sizeof *values);
  bool *kept = cw_arena_take(arena, CW_HOST, entries, sizeof *kept);
  CW_TRY(arena->status);
  multiply_all(product, cw_threads_for(arena->context, 16 * (int64_t)entries), values, kept);
  CW_TRY(compact(arena, product, values, kept, c));
  cw_arena_release(arena, values);
  cw_arena_release(arena, kept);
  return CW_OK;
}

static cw_status reduce(const cw_context *context, const cw_csr *csr, cw_monoid monoid,
                        cw_scalar *parts, int32_t count) {
  const int64_t share = cw_divide_up(csr->entries, count);
#pragma omp parallel for num_threads(cw_threads_for(context, csr->entries))
  for (int part = 0; part < count; part++)
    parts[part] = cw_fold(monoid, csr->type, csr->values, part * share,
                          cw_min((part + 1) * share, csr->entries), 1);
  return CW_OK;
}

const cw_masked_operations cw_cpu_masked = {multiply, reduce};
