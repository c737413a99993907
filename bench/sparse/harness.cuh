// What the parts of the benchmark share: the context, owners of its objects, and clocks.
#ifndef CELLWISE_BENCH_SPARSE_HARNESS_CUH
#define CELLWISE_BENCH_SPARSE_HARNESS_CUH

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <memory>
#include <vector>

#include "cellwise/cellwise.h"
#include "device/sparse/primitives.cuh"

namespace bench {

inline void require(bool condition, const char *complaint) {
  if (condition) return;
  std::fprintf(stderr, "bench_sparse: %s\n", complaint);
  std::exit(1);
}

inline int disagreements = 0;

inline void check(bool agreed, const char *complaint) {
  if (!agreed) std::printf("WRONG: %s\n", complaint);
  disagreements += !agreed;
}

inline void must(cw_status status) {
  require(status == CW_OK, cw_last_error());
}

inline void must(cudaError_t error) {
  require(error == cudaSuccess, cudaGetErrorString(error));
}

// It works on CUDA's default stream, as the peers do.
inline const cw_context *gpu() {
  static cw_context *context = nullptr;
  cw_context_options options = {};
  options.backend = CW_BACKEND_CUDA;
  if (!context) must(cw_context_create(&options, &context));
  return context;
}

struct Destroy {
  void operator()(cw_sparse *matrix) const { cw_sparse_destroy(matrix); }
};
using Matrix = std::unique_ptr<cw_sparse, Destroy>;

inline cw_csr describe(const Matrix &matrix) {
  cw_csr csr;
  cw_sparse_describe(matrix.get(), &csr);
  return csr;
}

template <class T>
struct Buffer {
  T *data = nullptr;

  explicit Buffer(int64_t count) { must(cudaMalloc(&data, count * sizeof(T))); }
  Buffer(const Buffer &) = delete;
  ~Buffer() { cudaFree(data); }
};

// The wall time of a job and of the work that it queues.
inline double seconds(const std::function<void()> &job) {
  must(cw_context_synchronize(gpu()));
  const auto start = std::chrono::steady_clock::now();
  job();
  must(cw_context_synchronize(gpu()));
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// The median of `runs` runs, after one that is not timed.
inline double median_seconds(int runs, const std::function<void()> &job) {
  job();
  std::vector<double> times(runs);
  for (double &time : times) time = seconds(job);
  std::sort(times.begin(), times.end());
  return times[runs / 2];
}

inline void summarize(const char *title, const std::vector<double> &ratios) {
  if (ratios.empty()) return;
  double logarithms = 0;
  for (const double ratio : ratios) logarithms += std::log(ratio);
  std::printf("%s: geometric mean %.2fx, least %.2fx\n", title,
              std::exp(logarithms / double(ratios.size())),
              *std::min_element(ratios.begin(), ratios.end()));
}

}  // namespace bench

#endif
