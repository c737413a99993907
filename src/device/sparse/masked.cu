// The masked product on the GPU: sort the mask's entries into buckets, run a kernel on each bucket,
// and keep the entries that had terms. The mask goes through in slabs, which bounds the workspace.
#include "sparse/masked.h"

#include "device/sparse/dots.cuh"

namespace cw::sparse {
namespace {

constexpr int32_t kSlabEntries = 1 << 23;
constexpr int kSizeClasses = 32;

// Within a bucket the longest go first, and teams that share a warp get like amounts of work.
__global__ void classify(cw_product product, int32_t first, int32_t count, cw_spans *spans,
                         Sorter sorter) {
  const int32_t k = int32_t(thread_index());
  if (k >= count) return;
  const cw_spans found = cw_spans_of(&product, cw_row_of(&product.mask, first + k), first + k);
  const cw_pair pair = cw_pair_of(&product, found);
  spans[k] = found;
  sorter.keys[k] = cw_bucket_of(pair) * kSizeClasses + __clz(cw_length(pair.shorter) | 1);
  sorter.items[k] = k;
}

__global__ void find_buckets(const int32_t *keys, int32_t count, int32_t *starts) {
  starts[threadIdx.x] = cw_lower_bound(keys, 0, count, int32_t(threadIdx.x) * kSizeClasses);
}

template <cw_bucket Bucket, int Team>
cw_status run_bucket(const cw_context *context, const cw_product &product, const Slab &slab,
                     int32_t count) {
  constexpr int kThreads = Team > kDotThreads ? Team : kDotThreads;
  constexpr int kThreadsPerMultiprocessor = 16384;  // several waves, which evens out their ends
  const int64_t threads =
      cw_min(int64_t(count) * Team, context->card.multiprocessors * kThreadsPerMultiprocessor);
  const auto kernel = product.semiring == CW_PLUS_PAIR ? multiply_bucket<Bucket, Team, true>
                                                       : multiply_bucket<Bucket, Team, false>;
  return launch(context, kernel, {cw_divide_up(threads, kThreads), kThreads}, product, slab);
}

cw_status run_buckets(const cw_context *context, const cw_product &product, const Slab &slab) {
  int32_t starts[CW_BUCKETS + 1];
  CW_TRY(cw_copy(context, starts, slab.bucket_starts, sizeof starts));
  const auto size = [&](cw_bucket bucket) { return starts[bucket + 1] - starts[bucket]; };
  CW_TRY((run_bucket<CW_BUCKET_SHORT, 1>(context, product, slab, size(CW_BUCKET_SHORT))));
  CW_TRY((run_bucket<CW_BUCKET_DENSE, 16>(context, product, slab, size(CW_BUCKET_DENSE))));
  CW_TRY((run_bucket<CW_BUCKET_SKEWED, 8>(context, product, slab, size(CW_BUCKET_SKEWED))));
  CW_TRY((run_bucket<CW_BUCKET_LONG, kWarp>(context, product, slab, size(CW_BUCKET_LONG))));
  return run_bucket<CW_BUCKET_HUGE, 1024>(context, product, slab, size(CW_BUCKET_HUGE));
}

struct Workspace {
  Sorter sorter;
  cw_spans *spans;
  int32_t *bucket_starts;
};

cw_status reserve(cw_arena *arena, int32_t mask_entries, void **workspace) {
  const int32_t capacity = int32_t(cw_min(mask_entries, kSlabEntries));
  Workspace *made = CW_NEW(arena, Workspace, 1);
  CW_TRY(arena->status);
  *workspace = made;
  made->spans = take<cw_spans>(arena, capacity);
  made->bucket_starts = take<int32_t>(arena, CW_BUCKETS + 1);
  return made->sorter.reserve(arena, capacity);
}

cw_status add_dots(const cw_context *context, const cw_product *product, cw_sums sums,
                   void *workspace) {
  auto &[sorter, spans, starts] = *static_cast<Workspace *>(workspace);
  const int32_t entries = product->mask.entries;
  for (int32_t first = 0; first < entries; first += kSlabEntries) {
    const int32_t count = int32_t(cw_min(kSlabEntries, entries - first));
    CW_TRY(launch(context, classify, each(count), *product, first, count, spans, sorter));
    CW_TRY(sorter.sort(count, CW_BUCKETS * kSizeClasses - 1));
    CW_TRY(launch(context, find_buckets, {1, CW_BUCKETS + 1}, sorter.keys, count, starts));
    CW_TRY(run_buckets(context, *product,
                       {spans, sorter.items, starts, {sums.kept + first, sums.values + first}}));
  }
  return CW_OK;
}

__global__ void add_outer_terms(cw_product product, int32_t inner, cw_sums sums) {
  const int64_t k = thread_index();
  if (k < product.mask.entries) cw_add_outer_term(&product, inner, sums, int32_t(k));
}

cw_status add_outer(const cw_context *context, const cw_product *product, int32_t inner,
                    cw_sums sums) {
  return launch(context, add_outer_terms, each(product->mask.entries), *product, inner, sums);
}

__global__ void write_kept(cw_csr mask, const int32_t *places, const cw_scalar *all, cw_type type,
                           int32_t *starts, int32_t *columns, void *values) {
  const int64_t k = thread_index();
  if (k <= mask.rows) starts[k] = places[mask.row_starts[k]];
  if (k >= mask.entries || places[k] == places[k + 1]) return;
  columns[places[k]] = mask.column_indices[k];
  cw_store(type, values, places[k], all[k]);
}

cw_status compact(cw_arena *arena, const cw_product *product, cw_sums sums, cw_csr *c) {
  const cw_context *context = arena->context;
  const cw_csr &mask = product->mask;
  int32_t entries = 0;
  CW_TRY(count_up(context, sums.kept, mask.entries, &entries));
  auto *starts = take<int32_t>(arena, mask.rows + 1);
  auto *columns = take<int32_t>(arena, entries);
  void *values = cw_arena_take(arena, CW_DEVICE, entries, cw_type_size(product->type));
  CW_TRY(arena->status);
  CW_TRY(launch(context, write_kept, each(cw_max(mask.entries, mask.rows + 1)), mask, sums.kept,
                sums.values, product->type, starts, columns, values));
  *c = {mask.rows, mask.columns, entries, starts, columns, values, product->type};
  return cw_context_synchronize(context);
}

}  // namespace
}  // namespace cw::sparse

const cw_masked_operations cw_cuda_masked = {cw::sparse::reserve, cw::sparse::add_dots,
                                             cw::sparse::add_outer, cw::sparse::compact};
