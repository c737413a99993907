// Choosing the hot columns of a matrix whose columns are scattered, as those of a power-law graph.
//
// Each scattered element of x costs a trip to the L2 cache, and those trips then set the speed. So
// every multiprocessor keeps the most used elements in its shared memory.
#ifndef CELLWISE_DEVICE_SPARSE_HOT_CUH
#define CELLWISE_DEVICE_SPARSE_HOT_CUH

#include "device/sparse/tile.cuh"

namespace cw::sparse {

constexpr int32_t kMostHot = 7680;  // more would leave too little of the L1 cache
constexpr int kLeastHotShare = 8;   // they must save one trip in this many

// The entry that a thread looks at, with a thread for each place in each tile; or -1 if there is
// none, or its tile is coded.
__device__ __forceinline__ int32_t listed_entry(const cw_tiling &tiling) {
  const cw_tile_label &label = tiling.labels[thread_index() / kTileSize];
  const int place = int(thread_index() % kTileSize);
  return (label.kinds & kCoded) || place >= label.entries ? -1 : label.entry + place;
}

static __global__ void count_uses(cw_tiling tiling, int32_t *uses) {
  const int32_t entry = listed_entry(tiling);
  if (entry >= 0) atomicAdd(&uses[tiling.csr.column_indices[entry]], 1);
}

static __global__ void name_hot(cw_tiling tiling, int32_t *names) {
  const int64_t k = thread_index();
  if (k < tiling.hot_count) names[tiling.hot_columns[k]] = ~int32_t(k);
}

static __global__ void rename_columns(cw_tiling tiling, const int32_t *names, int32_t *listed) {
  const int32_t entry = listed_entry(tiling);
  if (entry >= 0) listed[entry] = names[tiling.csr.column_indices[entry]];
}

// How many of the last `most` columns to keep on chip, given their rising numbers of uses. Each
// costs one trip for every multiprocessor.
inline int32_t count_hot(const int32_t *uses, int32_t most, int32_t multiprocessors,
                         int32_t entries) {
  int32_t count = 0;
  int64_t saved = 0;
  while (count < most && uses[most - 1 - count] > multiprocessors)
    saved += uses[most - ++count] - multiprocessors;
  return saved * kLeastHotShare > entries ? count : 0;
}

inline cw_status plan_hot_columns(cw_arena *arena, cw_tiling &tiling) {
  const cw_context *context = arena->context;
  const cw_csr &csr = tiling.csr;
  const cw_device_info &card = context->card;
  tiling.listed_columns = csr.column_indices;
  const int64_t room =
      (card.shared_bytes_per_block * 3 / 4 - int64_t(shared_bytes(kMostThreads, 0))) /
      int64_t(sizeof(double));
  const int32_t most = int32_t(cw_min(room, kMostHot));
  // The L1 cache holds a short x anyway, and a very wide matrix would need too many counters.
  if (most <= 0 || csr.columns <= 2 * most || csr.columns > csr.entries) return CW_OK;

  Scratch scratch(context);
  Sorter sorter;
  CW_TRY(sorter.reserve(&scratch, csr.columns));
  const Shape places = {tiling.tiles, kTileSize};
  CW_TRY(cw_zero(context, sorter.keys, csr.columns * sizeof(int32_t)));
  CW_TRY(launch(context, count_uses, places, tiling, sorter.keys));
  CW_TRY(count_off(context, sorter.items, csr.columns));
  CW_TRY(sorter.sort(csr.columns, csr.rows));
  const auto *uses = static_cast<int32_t *>(
      cw_arena_copy(&scratch, CW_HOST, sorter.keys + csr.columns - most, most, sizeof(int32_t)));
  CW_TRY(scratch.status);
  const int32_t count = count_hot(uses, most, card.multiprocessors, csr.entries);
  if (count == 0) return CW_OK;

  auto *listed = take<int32_t>(arena, csr.entries);
  tiling.hot_columns = static_cast<int32_t *>(
      cw_arena_copy(arena, CW_DEVICE, sorter.items + csr.columns - count, count, sizeof(int32_t)));
  CW_TRY(arena->status);
  tiling.hot_count = count;
  tiling.listed_columns = listed;
  int32_t *names = sorter.spare_items;
  CW_TRY(count_off(context, names, csr.columns));
  CW_TRY(launch(context, name_hot, each(count), tiling, names));
  CW_TRY(launch(context, rename_columns, places, tiling, names, listed));
  return cw_context_synchronize(context);
}

}  // namespace cw::sparse

#endif
