// Applying a bundle's block on the tensor cores, to a strip of 16 columns C at a time. V and T lie
// in shared memory. Each warp holds a quarter of the rows in registers and forms C' - C' V T V'. A
// product leaves its result laid out as the next one needs its left factor, so the warps meet only
// to add up C' V.
#include "device/qr/operations.cuh"

namespace cw::qr {
namespace {

constexpr int kWarps = 4;
constexpr int kThreads = kWarps * kWarp;
constexpr int kEdge = 8;
constexpr int kStrip = 2 * kEdge;
constexpr int kPieces = kPanel / kEdge;
constexpr int kStride = kPanel + 4;
static_assert(kWarps * kEdge == kPanel);

// A lane's share of a 16 by 8 matrix: lane 4g + q holds entry [g + 8h][2q + e] at [h][e].
using Piece = double[2][2];

struct Shared {
  double v[CW_QR_HEIGHT][kStride];
  double t[kPanel][kStride];  // negated
  double2 partial[kWarps][kPieces][2][kWarp];
  int64_t rows[CW_QR_HEIGHT];  // where each starts, or -1
};

// sum += a B, where lane 4g + q holds B[2q][g] and B[2q + 1][g].
__device__ __forceinline__ void multiply_add(Piece &sum, const Piece &a, const double (&b)[2]) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+d"(sum[0][0]), "+d"(sum[0][1]), "+d"(sum[1][0]), "+d"(sum[1][1])
      : "d"(a[0][0]), "d"(a[1][0]), "d"(a[0][1]), "d"(a[1][1]), "d"(b[0]), "d"(b[1]));
#elif __CUDA_ARCH__ >= 800
#pragma unroll
  for (int k = 0; k < 4; k++)
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(sum[k % 2][0]), "+d"(sum[k % 2][1])
        : "d"(a[k % 2][k / 2]), "d"(b[k / 2]));
#else
  const int lane = threadIdx.x % kWarp;
#pragma unroll 1
  for (int q = 0; q < 4; q++)
    for (int k = 0; k < 2; k++) {
      const double left[] = {__shfl_sync(kAllLanes, a[0][k], lane / 4 * 4 + q),
                             __shfl_sync(kAllLanes, a[1][k], lane / 4 * 4 + q)};
      for (int e = 0; e < 2; e++) {
        const double right = __shfl_sync(kAllLanes, b[k], (lane % 4 * 2 + e) * 4 + q);
        for (int h = 0; h < 2; h++) sum[h][e] = fma(left[h], right, sum[h][e]);
      }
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

// The rows that are worked on: a bundle's, and then zeros.
__device__ __forceinline__ int padded_height(const cw_qr_bundle &bundle) {
  return bundle.height <= 64 ? 64 : (bundle.height <= 128 ? 128 : CW_QR_HEIGHT);
}

__device__ void load_block(Shared &shared, const cw_qr_view &view, const cw_qr_bundle &bundle,
                           bool transpose) {
  const double *block = view.blocks + bundle.block;
  const int height = padded_height(bundle);
  constexpr int kPairs = kPanel / 2;
  for (int i = kPanel + threadIdx.x / kPairs; i < height; i += kThreads / kPairs) {
    const int j = threadIdx.x % kPairs * 2;
    if (i < bundle.height && j < bundle.width)
      fetch_pair(&shared.v[i][j], block + i * bundle.width + j);
    else
      shared.v[i][j] = shared.v[i][j + 1] = 0;
  }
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

// sum += a times the 8 by 8 part of `matrix` at [i][j], or its transpose.
template <bool kTransposed>
__device__ __forceinline__ void multiply(Piece &sum, const Piece &a,
                                         const double (*matrix)[kStride], int i, int j) {
  const int outer = shuffled(threadIdx.x % kWarp / 4);
  double b[2];
#pragma unroll
  for (int e = 0; e < 2; e++) {
    const int inner = shuffled(threadIdx.x % 4 * 2 + e);
    b[e] = kTransposed ? matrix[i + outer][j + inner] : matrix[i + inner][j + outer];
  }
  multiply_add(sum, a, b);
}

__device__ __forceinline__ void add_across_warps(Shared &shared, Piece (&sums)[kPieces]) {
  const int lane = threadIdx.x % kWarp;
  __syncthreads();
#pragma unroll
  for (int k = 0; k < 2 * kPieces; k++)
    shared.partial[threadIdx.x / kWarp][k / 2][k % 2][lane] =
        make_double2(sums[k / 2][k % 2][0], sums[k / 2][k % 2][1]);
  __syncthreads();
#pragma unroll
  for (int k = 0; k < 2 * kPieces; k++) {
    double2 sum = shared.partial[0][k / 2][k % 2][lane];
#pragma unroll
    for (int warp = 1; warp < kWarps; warp++) {
      const double2 part = shared.partial[warp][k / 2][k % 2][lane];
      sum.x += part.x, sum.y += part.y;
    }
    sums[k / 2][k % 2][0] = sum.x, sums[k / 2][k % 2][1] = sum.y;
  }
}

// A warp's rows of a strip: eight from each group of kPanel.
template <int kGroups>
struct Strip {
  Piece c[kGroups];

  static __device__ int first_row(int group) {
    return group * kPanel + threadIdx.x / kWarp * kEdge;
  }

  // Calls act(value, whether it stands for an entry, where that lies) for each value.
  template <class Act>
  __device__ __forceinline__ void visit(const Shared &shared, int begin, int end, Act act) {
#pragma unroll
    for (int k = 0; k < 2 * kGroups; k++) {
      const int64_t row = shared.rows[first_row(k / 2) + shuffled(threadIdx.x % 4 * 2 + k % 2)];
#pragma unroll
      for (int h = 0; h < 2; h++) {
        const int j = begin + threadIdx.x % kWarp / 4 + h * kEdge;
        act(c[k / 2][h][k % 2], row >= 0 && j < end, row + j);
      }
    }
  }

  __device__ __forceinline__ void load(const Shared &shared, double *matrix, int begin, int end) {
    visit(shared, begin, end,
          [=](double &value, bool exists, int64_t at) { value = exists ? matrix[at] : 0; });
  }

  __device__ __forceinline__ void store(const Shared &shared, double *matrix, int begin, int end) {
    visit(shared, begin, end, [=](double &value, bool exists, int64_t at) {
      if (exists) matrix[at] = value;
    });
  }

  __device__ __forceinline__ void reflect(Shared &shared) {
    Piece cv[kPieces] = {};
    Piece cvt[kPieces] = {};
#pragma unroll
    for (int g = 0; g < kGroups; g++)
#pragma unroll
      for (int p = 0; p < kPieces; p++)
        multiply<false>(cv[p], c[g], shared.v, first_row(g), p * kEdge);
    add_across_warps(shared, cv);
#pragma unroll
    for (int k = 0; k < kPieces; k++)
#pragma unroll
      for (int p = 0; p < kPieces; p++)
        multiply<false>(cvt[p], cv[k], shared.t, k * kEdge, p * kEdge);
#pragma unroll
    for (int p = 0; p < kPieces; p++)
#pragma unroll
      for (int g = 0; g < kGroups; g++)
        multiply<true>(c[g], cvt[p], shared.v, first_row(g), p * kEdge);
  }
};

// Each strip is on its way while the one before it is reflected.
template <int kGroups>
__device__ __forceinline__ void apply_block(Shared &shared, double *matrix, int begin, int end) {
  Strip<kGroups> next;
  next.load(shared, matrix, begin, end);
  await_fetches();
#pragma unroll 1
  for (; begin < end; begin += kStrip) {
    Strip<kGroups> strip = next;
    if (begin + kStrip < end) next.load(shared, matrix, begin + kStrip, end);
    strip.reflect(shared);
    strip.store(shared, matrix, begin, end);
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
  __syncthreads();
  await_turn();
  if (!origins) load_block(shared, view, bundle, transpose);
  double *matrix = origins ? vectors : view.work;
  switch (padded_height(bundle) / kPanel) {
    case 2: return apply_block<2>(shared, matrix, tile.begin, tile.end);
    case 4: return apply_block<4>(shared, matrix, tile.begin, tile.end);
    default: return apply_block<CW_QR_HEIGHT / kPanel>(shared, matrix, tile.begin, tile.end);
  }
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
