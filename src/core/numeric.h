/* Small arithmetic helpers, valid as C and as CUDA. */
#ifndef CELLWISE_CORE_NUMERIC_H
#define CELLWISE_CORE_NUMERIC_H

#include <stdint.h>

/* Marks a function that both back ends compile. */
#ifdef __CUDACC__
#define CW_INLINE static __host__ __device__ __forceinline__
#else
#define CW_INLINE static inline __attribute__((always_inline))
#endif

CW_INLINE int64_t cw_min(int64_t a, int64_t b) {
  return a < b ? a : b;
}
CW_INLINE int64_t cw_max(int64_t a, int64_t b) {
  return a > b ? a : b;
}
CW_INLINE int64_t cw_divide_up(int64_t a, int64_t b) {
  return (a + b - 1) / b;
}
CW_INLINE int64_t cw_round_up(int64_t a, int64_t b) {
  return cw_divide_up(a, b) * b;
}

#endif
