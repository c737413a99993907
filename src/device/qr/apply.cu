// Applying a bundle's block on the tensor cores. V and T lie in shared memory. A warp holds eight
// columns C in registers and forms C' - C' V T V'. Each product leaves its result laid out as the
// next one needs its left factor, so nothing passes between lanes or warps.
#include "device/qr/operations.cuh"

namespace cw::qr {
namespace {

constexpr int kThreads = 4 * kWarp;
constexpr int kEdge = 8;  // of one product's result
constexpr int kTiles = kPanel / kEdge;
constexpr int kGroups = CW_QR_HEIGHT / kPanel;
constexpr int kStride = kPanel + 4;

struct Shared {
  double v[CW_QR_HEIGHT][kStride];
  double t[kPanel][kStride];   // negated
  int64_t rows[CW_QR_HEIGHT];  // where each starts, or -1
};

// Lane 4g + q holds A[g][q] and B[q][g], and adds (A B)[g][2q] and the next entry to `sum`.
__device__ __forceinline__ void multiply_add(double (&sum)[2], double a, double b) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
      : "+d"(sum[0]), "+d"(sum[1])
      : "d"(a), "d"(b));
#else
  const int lane = threadIdx.x % kWarp;
  for (int k = 0; k < 4; k++) {
    const double left = __shfl_sync(kAllLanes, a, lane / 4 * 4 + k);
    for (int e = 0; e < 2; e++)
      sum[e] = fma(left, __shfl_sync(kAllLanes, b, (lane % 4 * 2 + e) * 4 + k), sum[e]);
  }
#endif
}

// Starts copying two values to shared memory.
__device__ __forceinline__ void fetch_pair(double *to, const double *from) {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
               :
               : "r"(unsigned(__cvta_generic_to_shared(to))), "l"(from));
#else
  to[0] = from[0], to[1] = from[1];
#endif
}

__device__ __forceinline__ void await_fetches() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" : : : "memory");
#endif
  __syncthreads();
}

// The row or reflection that index n of a product stands for. With kStride, this order keeps reads
// both along and across V clear of bank conflicts.
__device__ __forceinline__ int shuffled(int n) {
  return n ^ (n >> 2);
}

// Unpacks a block, padded with zeros to whole groups of rows.
__device__ void load_block(Shared &shared, const cw_qr_view &view, const cw_qr_bundle &bundle,
                           bool transpose) {
  const double *block = view.blocks + bundle.block;
  const int height = (bundle.height + kPanel - 1) / kPanel * kPanel;
  constexpr int kPairs = kPanel / 2;
  for (int i = kPanel + threadIdx.x / kPairs; i < height; i += kThreads / kPairs) {
    const int j = threadIdx.x % kPairs * 2;
    if (i < bundle.height && j < bundle.width)
      fetch_pair(&shared.v[i][j], block + i * bundle.width + j);
    else
      shared.v[i][j] = shared.v[i][j + 1] = 0;
  }
  constexpr int kWarps = kThreads / kWarp;
  double top[kPanel / kWarps];
  const int j = threadIdx.x % kWarp;
#pragma unroll
  for (int k = 0; k < kPanel / kWarps; k++) {
    const int i = k * kWarps + threadIdx.x / kWarp;
    top[k] = i < bundle.height && j < bundle.width ? block[i * bundle.width + j] : 0;
  }
#pragma unroll
  for (int k = 0; k < kPanel / kWarps; k++) {
    const int i = k * kWarps + threadIdx.x / kWarp;
    shared.v[i][j] = j < i ? top[k] : j == i;
    (transpose ? shared.t[i][j] : shared.t[j][i]) = j < i ? 0 : -top[k];
  }
}

// sums += left * right, for kPanel rows of `right`, or of its transpose.
template <bool kTransposed>
__device__ __forceinline__ void multiply(double (&sums)[kTiles][2], const double (&left)[kTiles][2],
                                         const double (*right)[kStride]) {
  const int lane = threadIdx.x % kWarp;
#pragma unroll
  for (int k = 0; k < 2 * kTiles; k++) {
    const int inner = k / 2 * kEdge + shuffled(lane % 4 * 2 + k % 2);
#pragma unroll
    for (int tile = 0; tile < kTiles; tile++) {
      const int outer = tile * kEdge + shuffled(lane / 4);
      multiply_add(sums[tile], left[k / 2][k % 2],
                   kTransposed ? right[outer][inner] : right[inner][outer]);
    }
  }
}

// Calls visit(value, entry) for each of a lane's values in one group that stands for an entry.
template <class Visit>
__device__ __forceinline__ void visit_group(const Shared &shared, int group, double *column,
                                            double (&values)[kTiles][2], Visit visit) {
#pragma unroll
  for (int k = 0; k < 2 * kTiles; k++) {
    const int64_t row =
        shared.rows[group * kPanel + k / 2 * kEdge + shuffled(threadIdx.x % 4 * 2 + k % 2)];
    if (column && row >= 0) visit(values[k / 2][k % 2], column[row]);
  }
}

__device__ __forceinline__ void apply_block(const Shared &shared, int height, double *matrix,
                                            int begin, int end) {
  for (int strip = begin + threadIdx.x / kWarp * kEdge; strip < end;
       strip += kThreads / kWarp * kEdge) {
    const int j = strip + threadIdx.x % kWarp / 4;
    double *column = j < end ? matrix + j : nullptr;
    double c[kGroups][kTiles][2] = {};
    double cv[kTiles][2] = {};
    double cvt[kTiles][2] = {};
#pragma unroll
    for (int g = 0; g < kGroups; g++)
      if (g * kPanel < height)
        visit_group(shared, g, column, c[g], [](double &value, double &entry) { value = entry; });
#pragma unroll
    for (int g = 0; g < kGroups; g++)
      if (g * kPanel < height) multiply<false>(cv, c[g], shared.v + g * kPanel);
    multiply<false>(cvt, cv, shared.t);
#pragma unroll
    for (int g = 0; g < kGroups; g++) {
      if (g * kPanel >= height) continue;
      multiply<true>(c[g], cvt, shared.v + g * kPanel);
      visit_group(shared, g, column, c[g], [](double &value, double &entry) { entry = value; });
    }
  }
}

// A block of threads takes a tile of a front or, given `origins`, a bundle's rows of the vectors.
__global__ void __launch_bounds__(kThreads, 2)
    apply_blocks(cw_qr_view view, int begin, const int32_t *origins, double *vectors, int count,
                 bool transpose) {
  Shared &shared = *dynamic_shared<Shared>();
  const int index = begin + blockIdx.x;
  const cw_qr_tile tile = origins ? cw_qr_tile{index, 0, count} : view.tiles[index];
  const cw_qr_bundle bundle = view.bundles[tile.bundle];
  int64_t rows[CW_QR_HEIGHT / kThreads];
#pragma unroll
  for (int k = 0; k < CW_QR_HEIGHT / kThreads; k++) {
    const int i = k * kThreads + threadIdx.x;
    rows[k] = i < bundle.height ? view.slots[bundle.slots + i] : -1;
  }
  if (origins) load_block(shared, view, bundle, transpose);  // it was finished long ago
#pragma unroll
  for (int k = 0; k < CW_QR_HEIGHT / kThreads; k++) {
    if (rows[k] >= 0)
      rows[k] = origins ? int64_t(origins[bundle.origins + rows[k]]) * count
                        : bundle.panel + rows[k] * bundle.stride;
    shared.rows[k * kThreads + threadIdx.x] = rows[k];
  }
  await_turn();
  if (!origins) load_block(shared, view, bundle, transpose);
  await_fetches();
  apply_block(shared, bundle.height, origins ? vectors : view.work, tile.begin, tile.end);
}

}  // namespace

cw_status update(const cw_context *context, const cw_qr_view *view, cw_qr_range tiles) {
  return launch_early(context, apply_blocks, {tiles.end - tiles.begin, kThreads, sizeof(Shared)},
                      *view, tiles.begin, nullptr, nullptr, 0, true);
}

cw_status reflect(const cw_context *context, const cw_qr_view *view, cw_qr_range bundles,
                  const cw_qr_system *system, bool transpose) {
  return launch_early(context, apply_blocks,
                      {bundles.end - bundles.begin, kThreads, sizeof(Shared)}, *view, bundles.begin,
                      system->origins, system->by_row, system->count, transpose);
}

}  // namespace cw::qr
