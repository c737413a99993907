// A x on the GPU, as device functions that hand each row's sum to the caller.
//
// A warp takes one tile of the merge path at a time. Its lanes read neighbouring entries, so that
// loads coalesce, and swap the products through shared memory, so that each lane holds a run of
// consecutive ones. A segmented scan over the runs gives every row's sum in a fixed order.
#ifndef CELLWISE_DEVICE_SPARSE_TILE_CUH
#define CELLWISE_DEVICE_SPARSE_TILE_CUH

#include "device/sparse/primitives.cuh"
#include "sparse/spmv.h"

namespace cw::sparse {

constexpr int kRun = 8;  // entries for each lane
constexpr int kTileSlots = kRun * kWarp;
constexpr int kTileEntries = kTileSlots - 1;  // so that a row's end fits in a byte
constexpr int kTileRows = 256;
constexpr int kWindows = 16;
constexpr int kWindowBits = 12;

}  // namespace cw::sparse

// A tile's columns in 16 bits each, where they fall into few windows: a window's number, then the
// place in it. Lane l finds the columns of entries l, l + 32, ... in one load.
struct alignas(16) cw_tile_code {
  uint32_t pairs[cw::kWarp][cw::sparse::kRun / 2];
  int32_t windows[cw::sparse::kWindows];
};

// What a warp needs to know first of a tile.
struct alignas(16) cw_tile_label {
  int32_t row;
  int32_t entry;
  uint16_t rows;  // that end here
  uint16_t entries;
  uint16_t coded;
  uint16_t ends_split;
  uint8_t last_of_row[cw::kWarp];  // a bit for each entry
};

namespace cw::sparse {

// Reads data that is used once, leaving the caches to x.
template <class T>
__device__ __forceinline__ T stream(const T *address) {
  return __ldcs(address);
}

// A label as one lane holds it.
struct Tile {
  int32_t row, entry;
  uint32_t sizes, kinds, last_of_row;

  __device__ Tile(const cw_tiling &tiling, int tile) {
    const cw_tile_label *label = tiling.labels + min(tile, tiling.tiles - 1);
    const int4 words = __ldg(reinterpret_cast<const int4 *>(label));
    row = words.x;
    entry = words.y;
    sizes = words.z;
    kinds = words.w;
    last_of_row = __ldg(label->last_of_row + lane_index());
  }
  __device__ int rows() const { return int(sizes & 0xFFFFU); }
  __device__ int entries() const { return int(sizes >> 16); }
  __device__ bool coded() const { return (kinds & 0xFFFFU) != 0; }
  __device__ bool ends_split() const { return kinds >> 16 != 0; }
};

// Where an entry's product lies in shared memory: neither order of access meets a bank conflict.
__device__ __forceinline__ int slot_of(int entry) {
  return entry ^ (entry >> 4 & (kRun - 1));
}

__device__ __forceinline__ void load_columns(const cw_tiling &tiling, int index, const Tile &tile,
                                             int32_t (&columns)[kRun]) {
  const int lane = lane_index();
  if (!tile.coded()) {
    const int32_t *from = tiling.csr.column_indices + tile.entry + lane;
#pragma unroll
    for (int k = 0; k < kRun; k++)
      columns[k] = k * kWarp + lane < tile.entries() ? stream(from + k * kWarp) : 0;
    return;
  }
  const cw_tile_code &code = tiling.codes[index];
  const uint4 packed = stream(reinterpret_cast<const uint4 *>(code.pairs[lane]));
  const int32_t window = stream(code.windows + lane % kWindows);
  const uint32_t pairs[] = {packed.x, packed.y, packed.z, packed.w};
#pragma unroll
  for (int k = 0; k < kRun; k++) {
    const uint32_t column = k % 2 ? pairs[k / 2] >> 16 : pairs[k / 2] & 0xFFFFU;
    columns[k] = __shfl_sync(kAllLanes, window, int(column >> kWindowBits)) +
                 int32_t(column % (1U << kWindowBits));
  }
}

// The products of entries lane, lane + 32, ..., and zeros past the tile's end.
__device__ __forceinline__ void load_products(const cw_tiling &tiling, int index, const Tile &tile,
                                              const double *x, double (&products)[kRun]) {
  const int left = tile.entries() - lane_index();
  const auto *values = static_cast<const double *>(tiling.csr.values);
#pragma unroll
  for (int k = 0; k < kRun; k++)
    products[k] =
        values && k * kWarp < left ? stream(values + tile.entry + lane_index() + k * kWarp) : 1;
  int32_t columns[kRun];
  load_columns(tiling, index, tile, columns);
  double factors[kRun];
#pragma unroll
  for (int k = 0; k < kRun; k++) factors[k] = k * kWarp < left ? x[columns[k]] : 0;
#pragma unroll
  for (int k = 0; k < kRun; k++) products[k] *= factors[k];
}

// Leaves each row's sum in the slot of its last entry. The last lane returns the sum of the entries
// that follow the last row's end.
__device__ __forceinline__ double sum_rows(double (&products)[kRun], uint32_t last_of_row,
                                           double *slots) {
  const int lane = lane_index();
  __syncwarp();
#pragma unroll
  for (int k = 0; k < kRun; k++) slots[slot_of(k * kWarp + lane)] = products[k];
  __syncwarp();
  double open = 0;
#pragma unroll
  for (int k = 0; k < kRun; k++) {
    products[k] = slots[slot_of(lane * kRun + k)];
    open = last_of_row >> k & 1 ? 0 : open + products[k];
  }

  // A lane's open sum reaches back to the nearest lane in which a row ends.
  const uint32_t ending = __ballot_sync(kAllLanes, last_of_row != 0) | 1U;
  const int reach = __clz(int(ending << (kWarp - 1 - lane)));
  for (int distance = 1; __any_sync(kAllLanes, distance <= reach); distance *= 2) {
    const double earlier = __shfl_up_sync(kAllLanes, open, distance);
    if (distance <= reach) open += earlier;
  }
  double sum = __shfl_up_sync(kAllLanes, open, 1);
  if (lane == 0) sum = 0;
#pragma unroll
  for (int k = 0; k < kRun; k++) {
    sum += products[k];
    if (last_of_row >> k & 1) {
      slots[slot_of(lane * kRun + k)] = sum;
      sum = 0;
    }
  }
  __syncwarp();
  return open;
}

template <class Finish>
__device__ __forceinline__ void multiply_tile(const cw_tiling &tiling, int index, const Tile &tile,
                                              const double *x, double *slots, Finish &finish) {
  const int lane = lane_index();
  const uint8_t *row_ends = tiling.row_ends + tile.row;
  int end = lane < tile.rows() ? __ldg(row_ends + lane) : 0;
  double products[kRun];
  load_products(tiling, index, tile, x, products);
  const double tail = sum_rows(products, tile.last_of_row, slots);
  if (lane == kWarp - 1 && tiling.split_count > 0) tiling.tails[index] = tail;

  for (int row = lane; row < tile.rows(); row += kWarp) {
    const int start = row > 0 ? __ldg(row_ends + row - 1) : 0;
    const double sum = end > start ? slots[slot_of(end - 1)] : 0;
    if (row + kWarp < tile.rows()) end = __ldg(row_ends + row + kWarp);
    if (row == 0 && tile.ends_split())
      tiling.heads[index] = sum;
    else
      finish(tile.row + row, sum);
  }
}

constexpr size_t slot_bytes(int threads) {
  return size_t(threads) * kRun * sizeof(double);
}

// Calls finish(row, sum) for the rows that are not split. Needs slot_bytes of shared memory.
template <class Finish>
__device__ __forceinline__ void multiply_tiles(const cw_tiling &tiling, const double *x,
                                               Finish &finish) {
  const int warp = int(threadIdx.x / kWarp), warps = int(blockDim.x / kWarp);
  double *slots = dynamic_shared<double>() + warp * kTileSlots;
  const int stride = int(gridDim.x) * warps;
  int index = int(blockIdx.x) * warps + warp;
  for (Tile next(tiling, index); index < tiling.tiles; index += stride) {
    const Tile tile = next;
    next = Tile(tiling, index + stride);
    multiply_tile(tiling, index, tile, x, slots, finish);
  }
}

// The sum of every `step`-th tail of a split row, from its `member`-th on.
__device__ __forceinline__ double sum_tails(const cw_tiling &tiling, const cw_split &split,
                                            int member, int step) {
  double sum = member == 0 ? tiling.heads[split.last] : 0;
#pragma unroll 8
  for (int tile = split.first + member; tile < split.last; tile += step) sum += tiling.tails[tile];
  return sum;
}

// The sum over a block, in all of its threads.
__device__ __forceinline__ double block_sum(double value) {
  __shared__ double sums[kWarp];
  value = lane_sum(value);
  __syncthreads();
  if (lane_index() == 0) sums[threadIdx.x / kWarp] = value;
  __syncthreads();
  return lane_sum(lane_index() < int(blockDim.x / kWarp) ? sums[lane_index()] : 0);
}

constexpr int kSplitLanes = 4;   // share a split row,
constexpr int kLongSplit = 128;  // unless it has more tiles than this, and takes a block

__device__ __forceinline__ bool is_long(const cw_split &split) {
  return split.last - split.first > kLongSplit;
}

// Calls finish(row, sum) for the split rows, once all blocks are through multiply_tiles. The long
// ones are the first in the list.
template <class Finish>
__device__ __forceinline__ void finish_splits(const cw_tiling &tiling, Finish &finish) {
  for (int k = int(blockIdx.x); k < tiling.long_splits; k += int(gridDim.x)) {
    const cw_split split = tiling.splits[k];
    const double sum = block_sum(sum_tails(tiling, split, int(threadIdx.x), int(blockDim.x)));
    if (threadIdx.x == 0) finish(split.row, sum);
  }
  const int member = lane_index() % kSplitLanes;
  for (int k = tiling.long_splits + int(thread_index() / kSplitLanes);
       __any_sync(kAllLanes, k < tiling.split_count);
       k += int(gridDim.x * blockDim.x / kSplitLanes)) {
    const bool busy = k < tiling.split_count;
    const cw_split split = busy ? tiling.splits[k] : cw_split{};
    const double sum =
        lane_sum<kSplitLanes>(busy ? sum_tails(tiling, split, member, kSplitLanes) : 0);
    if (busy && member == 0) finish(split.row, sum);
  }
}

}  // namespace cw::sparse

#endif
