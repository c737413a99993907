// CW_LANES cells side by side in one thread, as the includer defines.
#ifndef CELLWISE_DEVICE_BATCH_LANES_CUH
#define CELLWISE_DEVICE_BATCH_LANES_CUH

#include <cmath>

#include "batch/team.h"
#include "device/launch.cuh"

namespace {

template <class T, int kLanes>
struct alignas(sizeof(T) * kLanes) Lanes {
  T at[kLanes];
  __device__ T &operator[](int lane) { return at[lane]; }
  __device__ T operator[](int lane) const { return at[lane]; }
};

template <int kLanes>
using Values = Lanes<double, kLanes>;
template <int kLanes>
using Marks = Lanes<int32_t, kLanes>;

using cw_lanes = Values<CW_LANES>;
using cw_marks = Marks<CW_LANES>;
// A thread has registers for only one cell's block of the tail.
#define CW_TAIL_LANES 1
using cw_tail_lanes = Values<CW_TAIL_LANES>;
using cw_tail_marks = Marks<CW_TAIL_LANES>;

// -1 / u by the steps of CUDA's own reciprocal, without its branch for extreme values: so the lanes
// overlap.
__device__ __forceinline__ double invert(double u) {
  double y;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(u));
  y = __hiloint2double(__double2hiint(y), __double2hiint(u) + 0x300402);
  const double error = fma(-u, y, 1.0);
  y = fma(y, fma(error, error, error), y);
  return fma(-y, fma(-u, y, 1.0), -y);
}

// Defines a function that works on N lanes; `formula` gives lane k.
#define CW_BY_LANE(Result, declaration, formula)       \
  template <int N = CW_LANES>                          \
  __device__ __forceinline__ Result declaration {      \
    Result result;                                     \
    CW_UNROLL                                          \
    for (int k = 0; k < N; k++) result[k] = (formula); \
    return result;                                     \
  }

CW_BY_LANE(Values<N>, cw_all(double value), value)
CW_BY_LANE(Values<N>, operator+(Values<N> a, Values<N> b), a[k] + b[k])
CW_BY_LANE(Values<N>, operator-(Values<N> a, Values<N> b), a[k] - b[k])
CW_BY_LANE(Values<N>, operator*(Values<N> a, Values<N> b), a[k] * b[k])
CW_BY_LANE(Values<N>, operator/(Values<N> a, Values<N> b), a[k] / b[k])
CW_BY_LANE(Values<N>, operator-(Values<N> a), -a[k])
CW_BY_LANE(Values<N>, cw_abs(Values<N> a), fabs(a[k]))
CW_BY_LANE(Values<N>, cw_reciprocal(Values<N> a), 1 / a[k])
CW_BY_LANE(Values<N>, cw_invert(Values<N> u), invert(u[k]))
CW_BY_LANE(Values<N>, cw_fma(Values<N> a, Values<N> b, Values<N> c), fma(a[k], b[k], c[k]))
CW_BY_LANE(Values<N>, cw_where(Values<N> nonzero, Values<N> then, Values<N> otherwise),
           nonzero[k] != 0 ? then[k] : otherwise[k])

CW_BY_LANE(Marks<N>, cw_all_marks(int32_t value), value)
CW_BY_LANE(Marks<N>, cw_marks_of(Values<N> a), __double2hiint(a[k]) & INT32_MAX)
CW_BY_LANE(Marks<N>, operator+(Marks<N> a, Marks<N> b), a[k] + b[k])
CW_BY_LANE(Marks<N>, operator-(Marks<N> a, Marks<N> b), a[k] - b[k])
CW_BY_LANE(Marks<N>, operator+(Marks<N> a, int32_t b), a[k] + b)
CW_BY_LANE(Marks<N>, operator-(Marks<N> a, int32_t b), a[k] - b)
CW_BY_LANE(Marks<N>, operator-(Marks<N> a), -a[k])
CW_BY_LANE(Marks<N>, operator>>(Marks<N> a, int by), a[k] >> by)
CW_BY_LANE(Marks<N>, cw_greater(Marks<N> a, Marks<N> b), max(a[k], b[k]))
CW_BY_LANE(Marks<N>, cw_lesser(Marks<N> a, Marks<N> b), min(a[k], b[k]))

template <int N>
__device__ __forceinline__ int32_t cw_mark(Marks<N> marks, int lane) {
  return marks[lane];
}

}  // namespace

#endif
