// Solving with R or R'. A block of threads takes one front and one vector, a panel of pivots at a
// time: all warps gather the right-hand side and the triangle, and the first one solves.
#include "device/qr/operations.cuh"

namespace cw::qr {
namespace {

struct Triangle {
  double r[kPanel][kPanel + 1];
  double x[kPanel];

  // Turns the right-hand side in x into the solution. A dead column gets 0.
  template <bool kTransposed>
  __device__ double solve(int size, int lane) {
    const double diagonal = lane < size ? r[lane][lane] : 0;
    const double inverse = diagonal == 0 ? 0 : 1 / diagonal;
    double value = lane < size ? x[lane] * inverse : 0;
#pragma unroll
    for (int step = 0; step < kPanel; step++) {
      const int k = kTransposed ? step : kPanel - 1 - step;
      const bool waiting = kTransposed ? lane > k && lane < size : lane < k && k < size;
      const double weight = waiting ? (kTransposed ? r[k][lane] : r[lane][k]) * inverse : 0;
      value = fma(-weight, __shfl_sync(kAllLanes, value, k), value);
    }
    return x[lane] = value;
  }
};

struct Task {
  cw_qr_front front;
  const double *r;
  int64_t count;
  int vector;
  int lane = threadIdx.x % kWarp;
  int warp = threadIdx.x / kWarp;
  int warps = blockDim.x / kWarp;

  __device__ Task(const cw_qr_system &s, int begin)
      : front(s.fronts[s.by_level[begin + blockIdx.x / s.count]]),
        r(s.r + front.r),
        count(s.count),
        vector(blockIdx.x % s.count) {}

  __device__ const double *row(int k) const { return r + int64_t(k) * front.width; }
};

// Sums row[j] x[columns[j]] over a warp, with many loads in flight.
__device__ __forceinline__ double dot(const double *row, const int32_t *columns, const double *x,
                                      int64_t stride, int begin, int end) {
  constexpr int kAtOnce = 8;
  double sum = 0;
  for (int j = begin; j < end; j += kAtOnce * kWarp) {
    double entries[kAtOnce];
    int places[kAtOnce];
#pragma unroll
    for (int k = 0; k < kAtOnce; k++) {
      const bool inside = j + k * kWarp < end;
      entries[k] = inside ? row[j + k * kWarp] : 0;
      places[k] = columns[inside ? j + k * kWarp : j];
    }
#pragma unroll
    for (int k = 0; k < kAtOnce; k++) sum = fma(entries[k], x[places[k] * stride], sum);
  }
  return warp_sum(sum);
}

// Starts bringing some rows of R into the cache, shared among the warps but the first.
__device__ __forceinline__ void prefetch(const Task &t, int first, int size) {
#if __CUDA_ARCH__ > 0
  constexpr int kLine = 16;
  for (int k = t.warp - 1; k >= 0 && k < size; k += t.warps - 1)
    for (int j = first + t.lane * kLine; j < t.front.width; j += kWarp * kLine)
      asm volatile("prefetch.global.L2 [%0];" : : "l"(t.row(first + k) + j));
#else
  (void)t, (void)first, (void)size;
#endif
}

__global__ void __launch_bounds__(1024) substitute_back(cw_qr_system s, int begin) {
  __shared__ Triangle triangle;
  const Task t(s, begin);
  const int32_t *columns = s.columns + t.front.columns;
  double *x = s.by_column + t.vector;
  await_turn();
  for (int first = (t.front.pivots - 1) / kPanel * kPanel; first >= 0; first -= kPanel) {
    const int size = min(kPanel, t.front.pivots - first);
    for (int k = t.warp; k < size; k += t.warps) {
      const double *row = t.row(first + k);
      const int source = s.pivot_rows[t.front.first + first + k];
      const double near = t.lane < size ? row[first + t.lane] : 0;
      const double given = source < 0 ? 0 : s.by_row[source * t.count + t.vector];
      const double sum = dot(row, columns, x, t.count, first + size + t.lane, t.front.width);
      triangle.r[k][t.lane] = near;
      if (t.lane == 0) triangle.x[k] = given - sum;
    }
    __syncthreads();
    if (first > 0) prefetch(t, first - kPanel, kPanel);
    if (t.warp == 0) {
      const double value = triangle.solve<false>(size, t.lane);
      if (t.lane < size) x[(t.front.first + first + t.lane) * t.count] = value;
    }
    __syncthreads();
  }
}

// Each front leaves in by_place what its pivots add to its later columns, for the fronts above.
__global__ void __launch_bounds__(1024) substitute_forward(cw_qr_system s, int begin) {
  __shared__ Triangle triangle;
  const Task t(s, begin);
  double *sums = s.by_place + t.front.columns * t.count + t.vector;
  await_turn();
  for (int first = 0; first < t.front.pivots; first += kPanel) {
    const int size = min(kPanel, t.front.pivots - first);
    for (int k = t.warp; k < size; k += t.warps) {
      const int column = t.front.first + first + k;
      if (t.lane < size) triangle.r[k][t.lane] = t.row(first + k)[first + t.lane];
      double sum = first > 0 && t.lane == 0 ? sums[(first + k) * t.count] : 0;
      for (int p = s.share_starts[column] + t.lane; p < s.share_starts[column + 1]; p += kWarp)
        sum += s.by_place[s.shares[p] * t.count + t.vector];
      sum = warp_sum(sum);
      if (t.lane == 0) triangle.x[k] = s.by_column[column * t.count + t.vector] - sum;
    }
    __syncthreads();
    prefetch(t, first, size);
    if (t.warp == 0) {
      const double value = triangle.solve<true>(size, t.lane);
      const int target = t.lane < size ? s.pivot_rows[t.front.first + first + t.lane] : -1;
      if (target >= 0) s.by_row[target * t.count + t.vector] = value;
    }
    __syncthreads();
    for (int j = first + size + threadIdx.x; j < t.front.width; j += blockDim.x) {
      double sum = first > 0 ? sums[j * t.count] : 0;
#pragma unroll 8
      for (int k = 0; k < size; k++) sum = fma(t.row(first + k)[j], triangle.x[k], sum);
      sums[j * t.count] = sum;
    }
    __syncthreads();
  }
}

}  // namespace

cw_status substitute(const cw_context *context, const cw_qr_system *system, cw_qr_range fronts,
                     bool transpose) {
  const int64_t blocks = int64_t(fronts.end - fronts.begin) * system->count;
  const int threads = blocks > 4 * context->card.multiprocessors ? 128 : 1024;
  return launch_early(context, transpose ? substitute_forward : substitute_back, {blocks, threads},
                      *system, fronts.begin);
}

}  // namespace cw::qr
