// Householder QR of a bundle's panel, in registers. A warp holds four columns, and its lanes take
// the rows in turn. So sums stay within a warp, and a column costs one barrier: when its owner
// shows it to the others.
#include "device/qr/operations.cuh"
#include "qr/reflection.h"

namespace cw::qr {
namespace {

constexpr int kColumns = CW_QR_ALIGN;
constexpr int kThreads = kPanel / kColumns * kWarp;

struct alignas(16) Shared {
  double shown[2][CW_QR_HEIGHT];    // a column, below its diagonal
  double head[2];                   // and on it
  double products[kPanel][kPanel];  // [k][j] is v_k' times column j, as it was then
  double tau[kPanel];
  double scale[kPanel];
};

// Sums four values over the warp. The first two exchanges halve what each lane carries.
__device__ __forceinline__ void sum_four(double (&values)[kColumns], int lane) {
  const bool high = lane & 16;
  const bool odd = lane & 8;
  const double first =
      (high ? values[2] : values[0]) + __shfl_xor_sync(kAllLanes, high ? values[0] : values[2], 16);
  const double second =
      (high ? values[3] : values[1]) + __shfl_xor_sync(kAllLanes, high ? values[1] : values[3], 16);
  double sum = (odd ? second : first) + __shfl_xor_sync(kAllLanes, odd ? first : second, 8);
#pragma unroll
  for (int distance = 4; distance > 0; distance /= 2)
    sum += __shfl_xor_sync(kAllLanes, sum, distance);
#pragma unroll
  for (int j = 0; j < kColumns; j++) values[j] = __shfl_sync(kAllLanes, sum, 8 * j);
}

template <int kRows>
struct Panel {
  double a[kRows][kColumns];
  int lane = threadIdx.x % kWarp;
  int first = __shfl_sync(kAllLanes, threadIdx.x / kWarp * kColumns, 0);  // of this warp's columns

  __device__ void load(const cw_qr_view &view, const cw_qr_bundle &bundle) {
    int64_t rows[kRows];
#pragma unroll
    for (int r = 0; r < kRows; r++) {
      const int i = r * kWarp + lane;
      rows[r] = i < bundle.height && first < bundle.width ? view.slots[bundle.slots + i] : -1;
    }
    await_turn();
#pragma unroll
    for (int r = 0; r < kRows; r++) {
      const auto *from = reinterpret_cast<const double2 *>(view.work + bundle.panel +
                                                           rows[r] * bundle.stride + first);
      const double2 left = rows[r] < 0 ? double2{} : from[0];
      const double2 right = rows[r] < 0 ? double2{} : from[1];
      a[r][0] = left.x, a[r][1] = left.y, a[r][2] = right.x, a[r][3] = right.y;
    }
  }

  static __device__ void store(double *to, const double (&values)[kColumns]) {
    reinterpret_cast<double2 *>(to)[0] = make_double2(values[0], values[1]);
    reinterpret_cast<double2 *>(to)[1] = make_double2(values[2], values[3]);
  }

  // Reflects column k, which is the c-th of its owner's. Below the diagonal it stays unscaled.
  __device__ __forceinline__ void reflect(Shared &shared, int k, int c, double cut) {
    const bool owner = k - c == first;
    double *shown = shared.shown[c % 2];
    if (owner) {
#pragma unroll
      for (int r = 0; r < kRows; r++) shown[r * kWarp + lane] = r > 0 || lane > k ? a[r][c] : 0;
      if (lane == k) shared.head[c % 2] = a[0][c];
    }
    __syncthreads();

    const double head = shared.head[c % 2];
    double x[kRows];
    double squares = 0;
    double dots[kColumns] = {};
#pragma unroll
    for (int r = 0; r < kRows; r++) {
      x[r] = shown[r * kWarp + lane];
      squares = fma(x[r], x[r], squares);
#pragma unroll
      for (int j = 0; j < kColumns; j++) dots[j] = fma(x[r], a[r][j], dots[j]);
    }
    squares = warp_sum(squares);
    sum_four(dots, lane);
    const cw_qr_reflection h = cw_qr_reflect(head, fma(head, head, squares), cut);
    x[0] = lane == k ? head - h.beta : x[0];
#pragma unroll
    for (int j = 0; j < kColumns; j++)
      dots[j] = fma(dots[j], h.scale, __shfl_sync(kAllLanes, a[0][j], k));

    if (first + kColumns - 1 > k) {
#pragma unroll
      for (int j = 0; j < kColumns; j++) {
        const double weight = j > c || !owner ? -h.tau * h.scale * dots[j] : 0;
#pragma unroll
        for (int r = 0; r < kRows; r++) a[r][j] = fma(x[r], weight, a[r][j]);
      }
    }
    a[0][c] = owner && lane == k ? h.beta : a[0][c];
    if (lane == 0) store(&shared.products[k][first], dots);
    if (threadIdx.x == 0) shared.tau[k] = h.tau, shared.scale[k] = h.scale;
  }

  // Scales the columns to V, and puts T in the place of R. The inverse of T has 1 / tau on its
  // diagonal, and V'V above it.
  __device__ void form_block(const Shared &shared) {
    const double scale = lane < first + kColumns ? shared.scale[lane] : 0;
    double t[kColumns];
#pragma unroll
    for (int j = 0; j < kColumns; j++) t[j] = lane == first + j;
#pragma unroll 4
    for (int k = first + kColumns - 1; k >= 0; k--) {
      const double weight = lane < k ? -shared.products[k][lane] * scale * shared.tau[k] : 0;
#pragma unroll
      for (int j = 0; j < kColumns; j++) t[j] = fma(weight, __shfl_sync(kAllLanes, t[j], k), t[j]);
    }
#pragma unroll
    for (int j = 0; j < kColumns; j++) {
#pragma unroll
      for (int r = 0; r < kRows; r++) a[r][j] *= shared.scale[first + j];
      if (lane <= first + j) a[0][j] = t[j] * shared.tau[lane];
    }
  }

  __device__ void factor(Shared &shared, const cw_qr_view &view, const cw_qr_bundle &bundle,
                         cw_qr_cuts cuts) {
    const int64_t row = lane < bundle.width ? view.slots[bundle.slots + lane] : -1;
    load(view, bundle);
    const unsigned filled = __ballot_sync(kAllLanes, row >= 0);
    for (int group = 0; group < bundle.width; group += kColumns) {
#pragma unroll
      for (int c = 0; c < kColumns; c++) {
        const int k = group + c;
        reflect(shared, k, c, cw_qr_cut(&bundle, cuts, k, filled >> k & 1));
      }
    }
    __syncthreads();
    if (first >= bundle.width) return;

    double triangle[kColumns];
#pragma unroll
    for (int j = 0; j < kColumns; j++) triangle[j] = lane <= first + j ? a[0][j] : 0;
    if (row >= 0) store(view.work + bundle.panel + row * bundle.stride + first, triangle);
    if (first == 0 && lane < bundle.pivots) view.live[bundle.first + lane] = shared.tau[lane] != 0;
    form_block(shared);
#pragma unroll
    for (int r = 0; r < kRows; r++) {
      const int i = r * kWarp + lane;
      if (i < bundle.height) store(view.blocks + bundle.block + i * bundle.width + first, a[r]);
    }
  }
};

__global__ void __launch_bounds__(kThreads, 2)
    factor_bundles(cw_qr_view view, int begin, cw_qr_cuts cuts) {
  __shared__ Shared shared;
  const cw_qr_bundle bundle = view.bundles[begin + blockIdx.x];
  if (bundle.height <= 2 * kWarp)
    Panel<2>().factor(shared, view, bundle, cuts);
  else if (bundle.height <= 4 * kWarp)
    Panel<4>().factor(shared, view, bundle, cuts);
  else
    Panel<CW_QR_HEIGHT / kWarp>().factor(shared, view, bundle, cuts);
}

}  // namespace

cw_status factor(const cw_context *context, const cw_qr_view *view, cw_qr_range bundles,
                 cw_qr_cuts cuts) {
  return launch_early(context, factor_bundles, {bundles.end - bundles.begin, kThreads}, *view,
                      bundles.begin, cuts);
}

}  // namespace cw::qr
