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

constexpr int kRun = 8;                  // entries for each lane
constexpr int kTileSize = kRun * kWarp;  // the most entries, and the most rows
constexpr int kNarrowBits = 3;           // of a place in a window
constexpr int kWideBits = kNarrowBits + 8;
constexpr int kMostThreads = 1024;

constexpr int kLongSplit = 128;  // a row of more tiles than this

enum TileKind : uint32_t {
  kCoded = 1,         // its columns are read from its code
  kWide = 2,          // and its windows are wide
  kFull = 4,          // nearly; it may read a whole tile's values, and ignores those past its end
  kEndsSplit = 8,     // its first row began in an earlier tile
  kLeavesSplit = 16,  // its last entries belong to a row that a later tile ends
};
constexpr int kKindBits = 5;

}  // namespace cw::sparse

// A tile's columns in one or two bytes each, if they fall into 32 windows. The first byte holds a
// window's number, then the low bits of the place in it. Wide windows need the second for the high
// bits. Lane l finds the bytes of entries l, l + 32, ... in one word.
struct alignas(16) cw_tile_code {
  int32_t offsets[cw::kWarp];  // from a first byte to its column, for each window
  unsigned long long first_bytes[cw::kWarp];
  unsigned long long second_bytes[cw::kWarp];
};

// What a warp needs to know first of a tile.
struct alignas(16) cw_tile_label {
  int32_t row;
  int32_t entry;
  uint16_t rows;  // that end here
  uint16_t entries;
  uint32_t kinds;  // and above them its place on the path, since tiles run in another order
  // For lane l, bit k says that a sum ends with entry 8 l + k, and bit 8 + k that row l + 32 k has
  // entries here.
  uint16_t marks[cw::kWarp];
};

namespace cw::sparse {

cw_status plan_tiling(cw_arena *arena, const cw_csr *csr, cw_tiling *tiling);

// Where an entry's product lies in shared memory: neither order of access meets a bank conflict.
__host__ __device__ constexpr int slot_of(int entry) {
  return entry + (entry >> 4);
}

// The shared memory of a block that calls multiply_tiles.
inline size_t shared_bytes(int threads, int32_t hot_count) {
  return (threads / kWarp * slot_of(kTileSize) + hot_count) * sizeof(double);
}

// Reads data that is used once, leaving the caches to x.
template <class T>
__device__ __forceinline__ T stream(const T *address) {
  return __ldcs(address);
}

// A label as one lane holds it.
struct Tile {
  int32_t index, row = 0, entry = 0;
  uint32_t sizes = 0, kinds = 0, marks = 0;

  __device__ Tile(const cw_tiling &tiling, int number) : index(number) {
    if (!lies_in(tiling)) return;
    const cw_tile_label *label = tiling.labels + index;
    const int4 words = __ldg(reinterpret_cast<const int4 *>(label));
    row = words.x;
    entry = words.y;
    sizes = words.z;
    kinds = words.w;
    marks = __ldg(label->marks + lane_index());
  }
  __device__ bool lies_in(const cw_tiling &tiling) const {
    return uint32_t(index) < uint32_t(tiling.tiles);
  }
  __device__ int place() const { return int(kinds >> kKindBits); }
  __device__ int rows() const { return int(sizes & 0xFFFFU); }
  __device__ int entries() const { return int(sizes >> 16); }
};

// These three give a lane what belongs to entries lane, lane + 32, ... Past the tile's end they
// give any number.
__device__ __forceinline__ void load_values(const cw_tiling &tiling, const Tile &tile,
                                            double (&values)[kRun]) {
  const auto *all = static_cast<const double *>(tiling.csr.values);
  const int32_t first = tile.entry + lane_index();
  if (tile.kinds & kFull) {
#pragma unroll
    for (int k = 0; k < kRun; k++) values[k] = stream(all + first + k * kWarp);
    return;
  }
  const int left = all ? tile.entries() - lane_index() : 0;
#pragma unroll
  for (int k = 0; k < kRun; k++) values[k] = k * kWarp < left ? stream(all + first + k * kWarp) : 1;
}

__device__ __forceinline__ int byte_of(unsigned long long word, int k) {
  return int(__byte_perm(uint32_t(word >> k / 4 * 32), 0, 0x4440 + k % 4));
}

__device__ __forceinline__ void gather_coded(const cw_tile_code &code, bool wide, const double *x,
                                             double (&factors)[kRun]) {
  const int32_t offset = stream(code.offsets + lane_index());
  const auto firsts = stream(code.first_bytes + lane_index());
  const auto seconds = wide ? stream(code.second_bytes + lane_index()) : 0;
#pragma unroll
  for (int k = 0; k < kRun; k++) {
    const int first = byte_of(firsts, k), place = first + (byte_of(seconds, k) << kNarrowBits);
    factors[k] = x[__shfl_sync(kAllLanes, offset, first >> kNarrowBits) + place];
  }
}

__device__ __forceinline__ void gather_listed(const cw_tiling &tiling, const Tile &tile,
                                              const double *x, const double *hot,
                                              double (&factors)[kRun]) {
  const int32_t *listed = tiling.listed_columns + tile.entry + lane_index();
  const int left = tile.entries() - lane_index();
  int32_t columns[kRun];
#pragma unroll
  for (int k = 0; k < kRun; k++) columns[k] = k * kWarp < left ? stream(listed + k * kWarp) : 0;
#pragma unroll
  for (int k = 0; k < kRun; k++)
    factors[k] = columns[k] >= 0 && k * kWarp < left ? x[columns[k]] : 0;
  if (tiling.hot_count == 0) return;
#pragma unroll
  for (int k = 0; k < kRun; k++)
    if (columns[k] < 0) factors[k] = hot[~columns[k]];
}

__device__ __forceinline__ int count_earlier_lanes(uint32_t ballot) {
  return __popc(ballot & ((1U << lane_index()) - 1));
}

// Leaves the tile's sums in the first slots, in order.
__device__ __forceinline__ void sum_rows(double (&products)[kRun], uint32_t ends, double *slots) {
  const int lane = lane_index();
  __syncwarp();
#pragma unroll
  for (int k = 0; k < kRun; k++) slots[slot_of(lane) + slot_of(k * kWarp)] = products[k];
  __syncwarp();
#pragma unroll
  for (int k = 0; k < kRun; k++) products[k] = slots[slot_of(lane * kRun) + k];
  __syncwarp();

  double *first = slots;
#pragma unroll
  for (int bit = 1; bit <= kRun; bit *= 2)
    first += bit * count_earlier_lanes(__ballot_sync(kAllLanes, __popc(ends) & bit));
  double *next = first;
  double open = 0;
#pragma unroll
  for (int k = 0; k < kRun; k++) {
    open += products[k];
    if (ends >> k & 1) {
      *next++ = open;
      open = 0;
    }
  }

  // A lane's open sum reaches back to the nearest lane in which a sum ends.
  const uint32_t ending = __ballot_sync(kAllLanes, ends != 0) | 1U;
  const int reach = __clz(int(ending << (kWarp - 1 - lane)));
  for (int distance = 1; __any_sync(kAllLanes, distance <= reach); distance *= 2) {
    const double earlier = __shfl_up_sync(kAllLanes, open, distance);
    if (distance <= reach) open += earlier;
  }
  const double carried = __shfl_up_sync(kAllLanes, open, 1);
  if (lane > 0 && ends != 0) *first += carried;
  __syncwarp();
}

template <class Finish>
__device__ __forceinline__ void finish_rows(const cw_tiling &tiling, const Tile &tile,
                                            const double *sums, Finish &finish) {
  uint32_t filled = tile.marks >> kRun;
#pragma unroll 1
  for (int first = 0; first < tile.rows(); first += kWarp, filled >>= 1) {
    const uint32_t ballot = __ballot_sync(kAllLanes, filled & 1);
    const double sum = filled & 1 ? sums[count_earlier_lanes(ballot)] : 0;
    sums += __popc(ballot);
    const int row = first + lane_index();
    if (row == 0 && (tile.kinds & kEndsSplit))
      tiling.heads[tile.place()] = sum;
    else if (row < tile.rows())
      finish(tile.row + row, sum);
  }
  if ((tile.kinds & kLeavesSplit) && lane_index() == 0) tiling.tails[tile.place()] = *sums;
}

// Calls finish(row, sum) for the rows that are not split. The direction changes no sum.
template <class Finish>
__device__ __forceinline__ void multiply_tiles(const cw_tiling &tiling, const double *x,
                                               bool backwards, Finish &finish) {
  const int warp = int(threadIdx.x / kWarp), warps = int(blockDim.x / kWarp);
  double *slots = dynamic_shared<double>() + warp * slot_of(kTileSize);
  double *hot = dynamic_shared<double>() + warps * slot_of(kTileSize);
  const int first = int(blockIdx.x) * warps + warp, stride = int(gridDim.x) * warps;
  Tile next(tiling, backwards ? tiling.tiles - 1 - first : first);
  if (tiling.hot_count > 0) {
    for (int k = int(threadIdx.x); k < tiling.hot_count; k += int(blockDim.x))
      hot[k] = x[tiling.hot_columns[k]];
    __syncthreads();
  }
  while (next.lies_in(tiling)) {
    const Tile tile = next;
    next = Tile(tiling, tile.index + (backwards ? -stride : stride));
    double products[kRun], factors[kRun];
    load_values(tiling, tile, products);
    if (tile.kinds & kCoded)
      gather_coded(tiling.codes[tile.index], tile.kinds & kWide, x, factors);
    else
      gather_listed(tiling, tile, x, hot, factors);
#pragma unroll
    for (int k = 0; k < kRun; k++) products[k] *= factors[k];
    sum_rows(products, tile.marks & 0xFFU, slots);
    finish_rows(tiling, tile, slots, finish);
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

constexpr int kSplitLanes = 4;  // share a split row, unless it is long and takes a block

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
