// Sorts, scans, sums and loops that the general sparse kernels share.
#ifndef CELLWISE_DEVICE_SPARSE_PRIMITIVES_CUH
#define CELLWISE_DEVICE_SPARSE_PRIMITIVES_CUH

#include "core/arena.h"
#include "device/launch.cuh"

namespace cw::sparse {

constexpr int kLoopThreads = 256;

// One thread for each of `count` items.
inline Shape each(int64_t count) {
  return {cw_divide_up(count, kLoopThreads), kLoopThreads};
}

__device__ __forceinline__ int64_t thread_index() {
  return int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
}

__device__ __forceinline__ int lane_index() {
  return int(threadIdx.x % kWarp);
}

// The sum over each aligned group of `Lanes` lanes, with the same bits in all of them.
template <int Lanes = kWarp>
__device__ __forceinline__ double lane_sum(double value) {
  for (int distance = Lanes / 2; distance > 0; distance /= 2)
    value += __shfl_xor_sync(kAllLanes, value, distance);
  return value;
}

template <class T>
T *take(cw_arena *arena, int64_t count) {
  return static_cast<T *>(cw_arena_take(arena, CW_DEVICE, count, sizeof(T)));
}

// An arena that lasts for a scope.
struct Scratch : cw_arena {
  explicit Scratch(const cw_context *owner) : cw_arena{} { context = owner; }
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;
  ~Scratch() { cw_arena_free(this); }
};

// Room to sort non-negative keys, each with an item. A sort swaps the arrays with their spares,
// which are free for other uses between sorts. Each array has one element over its capacity.
struct Sorter {
  int32_t *keys, *items, *spare_keys, *spare_items;

  cw_status reserve(cw_arena *arena, int32_t capacity);
  // A stable sort of the first `count` pairs, whose keys are at most `largest_key`.
  cw_status sort(int32_t count, int32_t largest_key);

 private:
  const cw_context *context_;
  void *workspace_;
  size_t workspace_bytes_;
};

// Writes 0, 1, 2, ...
cw_status count_off(const cw_context *context, int32_t *numbers, int32_t count);

// Replaces `count` numbers by the sums of those before them, and puts their total both in the
// element that follows and, after a wait, in `total` on the host.
cw_status count_up(const cw_context *context, int32_t *numbers, int32_t count, int32_t *total);

}  // namespace cw::sparse

#endif
