// NVIDIA's batched solvers, on as many cells as keep the card busy for a moment.
#define DISABLE_CUSOLVER_DEPRECATED
#include <cublas_v2.h>
#include <cusolverSp.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

#include "workload.h"

namespace {

void succeed(int status) {
  if (status == 0) return;
  std::fprintf(stderr, "bench_batch: a peer failed with status %d\n", status);
  std::exit(EXIT_FAILURE);
}

// The arrays of one peer, on the device.
class Bench {
 public:
  Bench(const workload *work, const cw_context *gpu, int64_t cells)
      : work_(work), how_{gpu, cells, CW_DEVICE}, arena_{gpu} {}
  Bench(const Bench &) = delete;
  ~Bench() { cw_arena_free(&arena_); }

  double *repeat(const double *few, int64_t length) {
    return repeat_cells(work_, &how_, few, length, &arena_);
  }

  template <class T>
  T *upload(const std::vector<T> &values) {
    void *copy = cw_arena_copy(&arena_, CW_DEVICE, static_cast<const void *>(values.data()),
                               int64_t(values.size()), sizeof(T));
    require(arena_.status);
    return static_cast<T *>(copy);
  }

  double **pointers(double *array, int64_t length) {
    std::vector<double *> each(how_.cells);
    for (int64_t cell = 0; cell < how_.cells; cell++) each[cell] = array + cell * length;
    return upload(each);
  }

  template <class Call>
  double nanoseconds(const Call &call) const {
    const auto run = [](const void *argument) { (*static_cast<const Call *>(argument))(); };
    return median_seconds(how_.context, run, &call) * 1e9 / double(how_.cells);
  }

 private:
  const workload *work_;
  trial how_;
  cw_arena arena_;
};

}  // namespace

// Both calls work in place, so each is timed with a copy of its input, less that copy's time.
timing time_cublas(const workload *work, const cw_context *gpu) {
  const cw_batch_folder &batch = work->batch;
  const int n = batch.species;
  const int64_t square = int64_t(n) * n;
  const int cells = int(std::clamp<int64_t>(int64_t(2e8) / square, 1, 20000));
  std::vector<double> dense(batch.cells * square);
  for (int64_t cell = 0; cell < batch.cells; cell++)
    for (int e = 0; e < batch.entries; e++)
      dense[cell * square + batch.columns[e] * n + batch.rows[e]] =
          batch.values[cell * batch.entries + e];
  Bench bench(work, gpu, cells);
  const double *a = bench.repeat(dense.data(), square);
  const double *b = bench.repeat(batch.rhs, n);
  double *lu = bench.repeat(dense.data(), square);
  double *x = bench.repeat(batch.rhs, n);
  double **lus = bench.pointers(lu, square);
  double **xs = bench.pointers(x, n);
  int *pivots = bench.upload(std::vector<int>(size_t(cells) * n));
  int *statuses = bench.upload(std::vector<int>(cells));
  cublasHandle_t handle = nullptr;
  succeed(cublasCreate(&handle));
  const auto copy_a = [&] { require(cw_copy(gpu, lu, a, sizeof(double) * cells * square)); };
  const auto copy_b = [&] { require(cw_copy(gpu, x, b, sizeof(double) * cells * n)); };
  timing result = {-bench.nanoseconds(copy_a), -bench.nanoseconds(copy_b)};
  result.setup += bench.nanoseconds([&] {
    copy_a();
    succeed(cublasDgetrfBatched(handle, n, lus, n, pivots, statuses, cells));
  });
  result.solve += bench.nanoseconds([&] {
    int status = 0;
    copy_b();
    succeed(cublasDgetrsBatched(handle, CUBLAS_OP_N, n, 1, lus, n, pivots, xs, n, &status, cells));
  });
  cublasDestroy(handle);
  return result;
}

timing time_cusolver(const workload *work, const cw_context *gpu) {
  const cw_batch_folder &batch = work->batch;
  const int n = batch.species;
  const int entries = batch.entries;
  const int cells = int(std::clamp<int64_t>(int64_t(2e8) / n / n, 1, 20000));
  std::vector<int> order(entries);
  std::iota(order.begin(), order.end(), 0);
  const auto place = [&](int e) { return std::pair(batch.rows[e], batch.columns[e]); };
  std::sort(order.begin(), order.end(),
            [&](int one, int other) { return place(one) < place(other); });
  std::vector<int> starts(n + 1);
  std::vector<int> columns(entries);
  std::vector<double> values(batch.cells * entries);
  for (int at = 0; at < entries; at++) {
    starts[batch.rows[order[at]] + 1]++;
    columns[at] = batch.columns[order[at]];
    for (int64_t cell = 0; cell < batch.cells; cell++)
      values[cell * entries + at] = batch.values[cell * entries + order[at]];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Bench bench(work, gpu, cells);
  const int *row_starts = bench.upload(starts);
  const int *indices = bench.upload(columns);
  const double *a = bench.repeat(values.data(), entries);
  const double *b = bench.repeat(batch.rhs, n);
  double *x = bench.repeat(batch.rhs, n);

  cusolverSpHandle_t handle = nullptr;
  cusparseMatDescr_t general = nullptr;
  csrqrInfo_t info = nullptr;
  size_t internal = 0;
  size_t bytes = 0;
  succeed(cusolverSpCreate(&handle));
  succeed(cusparseCreateMatDescr(&general));
  succeed(cusolverSpCreateCsrqrInfo(&info));
  succeed(
      cusolverSpXcsrqrAnalysisBatched(handle, n, n, entries, general, row_starts, indices, info));
  succeed(cusolverSpDcsrqrBufferInfoBatched(handle, n, n, entries, general, a, row_starts, indices,
                                            cells, info, &internal, &bytes));
  void *workspace = nullptr;
  require(cw_allocate(gpu, CW_DEVICE, bytes, &workspace));
  const double solve = bench.nanoseconds([&] {
    succeed(cusolverSpDcsrqrsvBatched(handle, n, n, entries, general, a, row_starts, indices, b, x,
                                      cells, info, workspace));
  });
  cw_free(gpu, CW_DEVICE, workspace);
  cusolverSpDestroyCsrqrInfo(info);
  cusparseDestroyMatDescr(general);
  cusolverSpDestroy(handle);
  return {0, solve};
}
