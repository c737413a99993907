#include "cusolver.h"

#define DISABLE_CUSOLVER_DEPRECATED
#include <cusolverSp.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <memory>
#include <string>

namespace {

std::string overdue;

void give_up(int) {
  _exit(write(STDOUT_FILENO, overdue.data(), overdue.size()) < 0);
}

// Times `job`, and ends the process with `message` if it takes too long.
template <class Job>
double time_within(int most_seconds, const std::string &message, Job job) {
  overdue = message + " over " + std::to_string(most_seconds) + " s\n";
  fflush(stdout);
  signal(SIGALRM, give_up);
  alarm(most_seconds);
  const auto start = std::chrono::steady_clock::now();
  job();
  alarm(0);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

using Buffer = std::unique_ptr<void, cudaError_t (*)(void *)>;

Buffer allocate(size_t bytes) {
  void *memory = nullptr;
  cudaMalloc(&memory, bytes);
  return {memory, cudaFree};
}

template <class T>
T *upload(const Buffer &buffer, const T *values, size_t count) {
  cudaMemcpy(buffer.get(), values, count * sizeof(T), cudaMemcpyHostToDevice);
  return static_cast<T *>(buffer.get());
}

struct Peer {
  cusolverSpHandle_t handle = nullptr;
  cusparseMatDescr_t general = nullptr;
  csrqrInfo_t info = nullptr;

  Peer() {
    cusolverSpCreate(&handle);
    cusparseCreateMatDescr(&general);
    cusolverSpCreateCsrqrInfo(&info);
  }
  Peer(const Peer &) = delete;
  ~Peer() {
    cusolverSpDestroyCsrqrInfo(info);
    cusparseDestroyMatDescr(general);
    cusolverSpDestroy(handle);
  }
};

}  // namespace

const char *cusolver_solve(const cw_csr *a, const double *b, double *x, int most_seconds,
                           double *analysis_seconds, double *numeric_seconds) {
  const int m = a->rows, n = a->columns, entries = a->entries;
  const auto *values = static_cast<const double *>(a->values);
  const Peer peer;
  const Buffer buffers[] = {allocate((m + 1) * sizeof(int)), allocate(entries * sizeof(int)),
                            allocate(entries * sizeof(double)), allocate(m * sizeof(double)),
                            allocate(n * sizeof(double))};
  const int *starts = upload(buffers[0], a->row_starts, m + 1);
  const int *indices = upload(buffers[1], a->column_indices, entries);
  size_t kept_bytes = 0, work_bytes = 0;
  cusolverStatus_t status = CUSOLVER_STATUS_SUCCESS;
  *analysis_seconds = time_within(most_seconds, "analysis", [&] {
    status = cusolverSpXcsrqrAnalysisBatched(peer.handle, m, n, entries, peer.general, starts,
                                             indices, peer.info);
    if (status != CUSOLVER_STATUS_SUCCESS) return;
    status = cusolverSpDcsrqrBufferInfoBatched(peer.handle, m, n, entries, peer.general,
                                               static_cast<double *>(buffers[2].get()), starts,
                                               indices, 1, peer.info, &kept_bytes, &work_bytes);
  });
  if (status == CUSOLVER_STATUS_ALLOC_FAILED) return "refused: out of memory in its analysis";
  if (status != CUSOLVER_STATUS_SUCCESS) return "refused by its analysis";
  const Buffer work = allocate(work_bytes);
  if (!work) return "refused: out of memory";
  const std::string analysed = "analysis " + std::to_string(*analysis_seconds) + " s  numeric";
  *numeric_seconds = time_within(most_seconds, analysed, [&] {
    status = cusolverSpDcsrqrsvBatched(
        peer.handle, m, n, entries, peer.general, upload(buffers[2], values, entries), starts,
        indices, upload(buffers[3], b, m), static_cast<double *>(buffers[4].get()), 1, peer.info,
        work.get());
    cudaMemcpy(x, buffers[4].get(), n * sizeof(double), cudaMemcpyDeviceToHost);
  });
  if (status != CUSOLVER_STATUS_SUCCESS) return "refused by its factorisation";
  return nullptr;
}
