// CW_LANES cells side by side in one thread, as the includer defines.
#ifndef CELLWISE_DEVICE_BATCH_LANES_CUH
#define CELLWISE_DEVICE_BATCH_LANES_CUH

#include <cmath>

#include "batch/team.h"
#include "device/launch.cuh"

namespace {

template <class T>
struct alignas(sizeof(T) * CW_LANES) Lanes {
  T at[CW_LANES];
  __device__ T &operator[](int lane) { return at[lane]; }
  __device__ T operator[](int lane) const { return at[lane]; }
};

using cw_lanes = Lanes<double>;
using cw_marks = Lanes<int32_t>;

// Defines a function that works lane by lane; `formula` gives lane k.
#define CW_BY_LANE(Result, declaration, formula)  \
  __device__ __forceinline__ Result declaration { \
    Result result;                                \
    CW_EACH_LANE (k) result[k] = (formula);       \
    return result;                                \
  }

template <class T>
CW_BY_LANE(Lanes<T>, operator+(Lanes<T> a, Lanes<T> b), a[k] + b[k])
template <class T>
CW_BY_LANE(Lanes<T>, operator-(Lanes<T> a, Lanes<T> b), a[k] - b[k])
template <class T>
CW_BY_LANE(Lanes<T>, operator*(Lanes<T> a, Lanes<T> b), a[k] * b[k])
template <class T>
CW_BY_LANE(Lanes<T>, operator/(Lanes<T> a, Lanes<T> b), a[k] / b[k])
template <class T>
CW_BY_LANE(Lanes<T>, operator-(Lanes<T> a), -a[k])
template <class T>
CW_BY_LANE(Lanes<T>, operator-(Lanes<T> a, int32_t b), a[k] - b)
template <class T>
CW_BY_LANE(Lanes<T>, operator>>(Lanes<T> a, int by), a[k] >> by)
template <class T>
CW_BY_LANE(Lanes<T>, cw_greater(Lanes<T> a, Lanes<T> b), max(a[k], b[k]))
template <class T>
CW_BY_LANE(Lanes<T>, cw_lesser(Lanes<T> a, Lanes<T> b), min(a[k], b[k]))
template <class T>
CW_BY_LANE(Lanes<T>, cw_abs(Lanes<T> a), fabs(a[k]))
template <class T>
CW_BY_LANE(Lanes<T>, cw_reciprocal(Lanes<T> a), 1 / a[k])
template <class T>
CW_BY_LANE(Lanes<T>, cw_fma(Lanes<T> a, Lanes<T> b, Lanes<T> c), fma(a[k], b[k], c[k]))
template <class T>
CW_BY_LANE(Lanes<T>, cw_where(Lanes<T> nonzero, Lanes<T> then, Lanes<T> otherwise),
           nonzero[k] != 0 ? then[k] : otherwise[k])
template <class T>
CW_BY_LANE(cw_marks, cw_marks_of(Lanes<T> a), __double2hiint(a[k]) & INT32_MAX)
template <class T>
CW_BY_LANE(cw_marks, cw_all_marks(T value), value)
template <class T>
CW_BY_LANE(cw_lanes, cw_all(T value), double(value))

template <class T>
__device__ __forceinline__ T cw_mark(Lanes<T> marks, int lane) {
  return marks[lane];
}

}  // namespace

#endif
