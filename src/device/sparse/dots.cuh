// The kernels of the masked product: one source for every bucket, semiring and type.
//
// A team of threads takes one dot product at a time. Its size and method follow from the bucket.
#ifndef CELLWISE_DEVICE_SPARSE_DOTS_CUH
#define CELLWISE_DEVICE_SPARSE_DOTS_CUH

#include "device/sparse/primitives.cuh"
#include "sparse/dot.h"

namespace cw::sparse {

constexpr int kDotThreads = 256;

// Some consecutive entries of the mask, sorted into buckets.
struct Slab {
  const cw_spans *spans;
  const int32_t *order;          // the entries, bucket by bucket
  const int32_t *bucket_starts;  // in `order`
  cw_sums sums;
};

struct Algebra {
  cw_semiring semiring;
  cw_type type;
};

// Combines the parts that each aligned group of `Lanes` lanes holds.
template <int Lanes>
__device__ __forceinline__ cw_dot join_lanes(Algebra algebra, cw_dot dot) {
  for (int distance = Lanes / 2; distance > 0; distance /= 2) {
    dot.terms += __shfl_xor_sync(kAllLanes, dot.terms, distance);
    if (algebra.semiring == CW_PLUS_PAIR) continue;
    const cw_scalar other = cw_integer(__shfl_xor_sync(kAllLanes, dot.sum.integer, distance));
    dot.sum = cw_combine(cw_sum_of(algebra.semiring), algebra.type, dot.sum, other);
  }
  return dot;
}

// The same for a team of any size up to the block; its first thread gets the result.
template <int Team>
__device__ __forceinline__ cw_dot join(Algebra algebra, cw_dot dot) {
  if constexpr (Team <= kWarp) {
    return join_lanes<Team>(algebra, dot);
  } else {
    constexpr int kWarps = Team / kWarp;
    __shared__ cw_dot parts[kWarps];
    dot = join_lanes<kWarp>(algebra, dot);
    __syncthreads();
    if (lane_index() == 0) parts[threadIdx.x / kWarp] = dot;
    __syncthreads();
    return join_lanes<kWarps>(algebra, parts[lane_index() % kWarps]);
  }
}

// A warp merges two long sides. It holds 32 columns of each, matches them by a search through its
// registers, and moves on in the side whose 32 end first.
__device__ __forceinline__ cw_dot merge_in_warp(Algebra algebra, const cw_pair &pair) {
  const auto load = [](const cw_side &side, int32_t k, int32_t padding) {
    return k < side.end ? side.columns[k] : padding;
  };
  constexpr int32_t kPastLeft = INT32_MAX - 1, kPastRight = INT32_MAX;
  const int lane = lane_index();
  cw_dot dot = cw_empty_dot(algebra.semiring, algebra.type);
  int32_t i = pair.shorter.first, j = pair.longer.first;
  int32_t left = load(pair.shorter, i + lane, kPastLeft);
  int32_t right = load(pair.longer, j + lane, kPastRight);
  int32_t next_left = load(pair.shorter, i + kWarp + lane, kPastLeft);
  int32_t next_right = load(pair.longer, j + kWarp + lane, kPastRight);
  while (i < pair.shorter.end && j < pair.longer.end) {
    int place = 0;
#pragma unroll
    for (int half = kWarp / 2; half > 0; half /= 2)
      if (__shfl_sync(kAllLanes, right, place + half) <= left) place += half;
    const bool meet = __shfl_sync(kAllLanes, right, place) == left;
    cw_add_term(algebra.semiring, algebra.type, &pair, i + lane, j + place, meet, &dot);
    if (__ballot_sync(kAllLanes, left < right) >> (kWarp - 1)) {
      i += kWarp;
      left = next_left;
      next_left = load(pair.shorter, i + kWarp + lane, kPastLeft);
    } else {
      j += kWarp;
      right = next_right;
      next_right = load(pair.longer, j + kWarp + lane, kPastRight);
    }
  }
  return dot;
}

// One of `slices` equal parts of the shorter side, with the part of the longer that it can meet.
__device__ __forceinline__ cw_pair slice_of(cw_pair pair, int slice, int slices) {
  cw_side &shorter = pair.shorter, &longer = pair.longer;
  const int64_t length = cw_length(shorter);
  shorter.end = shorter.first + int32_t(length * (slice + 1) / slices);
  shorter.first += int32_t(length * slice / slices);
  longer.first =
      cw_last_up_to(longer.columns, longer.first, longer.end, shorter.columns[shorter.first]);
  longer.end =
      cw_last_up_to(longer.columns, longer.first, longer.end, shorter.columns[shorter.end - 1]) + 1;
  return pair;
}

template <cw_bucket Bucket, int Team>
__device__ __forceinline__ cw_dot part_of_dot(Algebra algebra, const cw_pair &pair) {
  const int member = int(threadIdx.x % Team);
  if constexpr (Bucket == CW_BUCKET_SHORT) {
    return cw_dot_by_merging(algebra.semiring, algebra.type, &pair);
  } else if constexpr (Bucket == CW_BUCKET_LONG) {
    return merge_in_warp(algebra, pair);
  } else if constexpr (Bucket == CW_BUCKET_HUGE) {
    const cw_pair slice = slice_of(pair, member / kWarp, Team / kWarp);
    const bool dense = cw_has_no_gaps(slice.longer);
    if (!dense && cw_length(slice.longer) / CW_SKEW <= cw_length(slice.shorter))
      return merge_in_warp(algebra, slice);
    return cw_dot_by_lookup(algebra.semiring, algebra.type, &slice, dense, lane_index(), kWarp);
  } else {
    return cw_dot_by_lookup(algebra.semiring, algebra.type, &pair, Bucket == CW_BUCKET_DENSE,
                            member, Team);
  }
}

// Counting reads no values, which is worth an instance of its own.
template <cw_bucket Bucket, int Team, bool Counting>
__global__ void __launch_bounds__(Team > kDotThreads ? Team : kDotThreads)
    multiply_bucket(cw_product product, Slab slab) {
  const Algebra algebra = {Counting ? CW_PLUS_PAIR : product.semiring, product.type};
  const int32_t end = slab.bucket_starts[Bucket + 1];
  const int32_t teams = int32_t(gridDim.x * blockDim.x / Team);
  for (int32_t k = slab.bucket_starts[Bucket] + int32_t(thread_index() / Team);
       __any_sync(kAllLanes, k < end); k += teams) {
    const int32_t entry = k < end ? slab.order[k] : 0;
    const cw_pair pair = cw_pair_of(&product, k < end ? slab.spans[entry] : cw_spans{});
    const cw_dot dot = join<Team>(algebra, part_of_dot<Bucket, Team>(algebra, pair));
    if (k < end && threadIdx.x % Team == 0)
      cw_add_dot(algebra.semiring, algebra.type, dot, slab.sums, entry);
  }
}

}  // namespace cw::sparse

#endif
