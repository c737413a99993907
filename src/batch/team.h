/* A team works on one cell, or one tile of cells: a CUDA block, or a single CPU thread. Code that
 * is written with these few words is valid as C and as CUDA, and serves both back ends. */
#ifndef CELLWISE_BATCH_TEAM_H
#define CELLWISE_BATCH_TEAM_H

#include <stdbool.h>
#include <string.h>

#include "core/numeric.h"

#ifdef __CUDACC__

#define CW_TEAM static __device__ __forceinline__
#define CW_UNROLL _Pragma("unroll")
#define CW_ROLLED _Pragma("unroll 1")
#define CW_AT_ONCE(loads) (loads)
/* Before a function that serves lanes of any width. */
#define CW_ANY_WIDTH template <class cw_lanes, class cw_marks = void>

CW_TEAM int32_t cw_rank(void) {
  return (int32_t)threadIdx.x;
}
CW_TEAM int32_t cw_members(void) {
  return (int32_t)blockDim.x;
}
CW_TEAM void cw_barrier(void) {
  __syncthreads();
}
CW_TEAM uint64_t cw_greatest_in_warp(unsigned long long mine) {
#if __CUDA_ARCH__ >= 800
  const uint64_t high = __reduce_max_sync(~0U, (unsigned)(mine >> 32));
  return high << 32 | __reduce_max_sync(~0U, mine >> 32 == high ? (unsigned)mine : 0);
#else
  for (int distance = 16; distance > 0; distance /= 2) {
    const unsigned long long other = __shfl_xor_sync(~0U, mine, distance);
    mine = other > mine ? other : mine;
  }
  return mine;
#endif
}
/* Of a tile, for something on which all members that hold a cell agree. */
CW_TEAM bool cw_any_cell(bool mine) {
  return __any_sync(~0U, mine);
}
/* These two are barriers as well. */
CW_TEAM bool cw_anyone(bool mine) {
  return __syncthreads_or(mine);
}
CW_TEAM uint64_t cw_greatest(uint64_t mine) {
  __shared__ uint64_t of_warps[32];
  mine = cw_greatest_in_warp(mine);
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = mine;
  __syncthreads();
  mine = threadIdx.x % 32 < blockDim.x / 32 ? of_warps[threadIdx.x % 32] : 0;
  __syncthreads();
  return cw_greatest_in_warp(mine);
}
/* Updates that members may make at once. An increase gives the value before it. */
CW_TEAM int32_t cw_increase(int32_t *value, int32_t by) {
  return atomicAdd(value, by);
}
CW_TEAM void cw_raise(int32_t *value, int32_t to) {
  atomicMax(value, to);
}
/* The next number from a counter that all teams share. */
CW_TEAM int32_t cw_draw(int32_t *counter) {
  return atomicAdd(counter, 1);
}

#else

#define CW_TEAM CW_INLINE
#define CW_UNROLL _Pragma("GCC unroll 8")
#define CW_ROLLED
#define CW_AT_ONCE(loads) 1
#define CW_ANY_WIDTH

CW_TEAM int32_t cw_rank(void) {
  return 0;
}
CW_TEAM int32_t cw_members(void) {
  return 1;
}
CW_TEAM void cw_barrier(void) {}
CW_TEAM bool cw_any_cell(bool mine) {
  return mine;
}
CW_TEAM bool cw_anyone(bool mine) {
  return mine;
}
CW_TEAM uint64_t cw_greatest(uint64_t mine) {
  return mine;
}
CW_TEAM int32_t cw_increase(int32_t *value, int32_t by) {
  return (*value += by) - by;
}
CW_TEAM void cw_raise(int32_t *value, int32_t to) {
  *value = to > *value ? to : *value;
}
CW_TEAM int32_t cw_draw(int32_t *counter) {
  return __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
}

#endif

/* Loops over this member's share of `from` to `to` - 1. */
#define CW_SHARE(i, from, to) for (int32_t i = (from) + cw_rank(); (i) < (to); (i) += cw_members())

/* Memory is slow to answer a GPU, so loops that would wait for one load after another go in batches
 * of CW_AT_ONCE(size), whose loads all start before the first is used. */
#define CW_EACH_IN_BATCH(k, size) \
  CW_UNROLL                       \
  for (int32_t k = 0; (k) < CW_AT_ONCE(size); (k)++)

/* Loops over the cells that a member holds side by side. */
#define CW_EACH_LANE(k) \
  CW_UNROLL             \
  for (int32_t k = 0; (k) < CW_LANES; (k)++)

/* Reads a table; past its `length`, gives its last item. */
CW_TEAM int32_t cw_constant(const int32_t *table, int32_t at, int32_t length) {
  return table[at < length - 1 ? at : length - 1];
}

/* Tables pack two 16-bit numbers in a word. */
CW_INLINE int32_t cw_half(uint32_t word, int half) {
  return (int32_t)(word >> 16 * half & 0xFFFF);
}

/* An integer that rises with |value|, and is greatest for NaN. */
CW_TEAM uint64_t cw_size_bits(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits & INT64_MAX;
}

CW_TEAM double cw_from_bits(uint64_t bits) {
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

/* A fixed number that looks random, of either sign, and between 1/2 and 1 in size. */
CW_TEAM double cw_noise(uint32_t seed) {
  seed = (seed + 1) * 0x9E3779B1U;
  seed = (seed ^ seed >> 15) * 0x85EBCA6BU;
  seed = (seed ^ seed >> 13) * 0xC2B2AE35U;
  return (seed >> 31 ? 0x1p-32 : -0x1p-32) * (seed | 0x80000000U);
}

#endif
