#include "support/allocations.h"

#include <atomic>
#include <cerrno>

#include "core/error.h"
#include "support/support.h"

#ifdef CELLWISE_CUDA
#include <cuda_runtime_api.h>
#endif

namespace {

std::atomic<int64_t> made;
std::atomic<int64_t> made_bytes;
std::atomic<int64_t> live;
std::atomic<int64_t> doomed = -1;

// Counts an allocation, and says whether it may go ahead.
bool admit(size_t bytes) {
  made_bytes += static_cast<int64_t>(bytes);
  return made++ != doomed;
}

void *note(void *memory) {
  live += memory != nullptr;
  return memory;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap option sets these names.
extern "C" {
void *__real_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t bytes);
int __real_posix_memalign(void **memory, size_t alignment, size_t bytes);
void __real_free(void *memory);

void *__wrap_malloc(size_t bytes) {
  return admit(bytes) ? note(__real_malloc(bytes)) : nullptr;
}

void *__wrap_calloc(size_t count, size_t size) {
  return admit(count * size) ? note(__real_calloc(count, size)) : nullptr;
}

void *__wrap_realloc(void *memory, size_t bytes) {
  if (!memory) return __wrap_malloc(bytes);
  return admit(bytes) ? __real_realloc(memory, bytes) : nullptr;
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t bytes) {
  const int error = admit(bytes) ? __real_posix_memalign(memory, alignment, bytes) : ENOMEM;
  live += error == 0;
  return error;
}

void __wrap_free(void *memory) {
  live -= memory != nullptr;
  __real_free(memory);
}

#ifdef CELLWISE_CUDA
#define WRAP_CUDA(allocate, release)                                                 \
  cudaError_t __real_##allocate(void **memory, size_t bytes);                        \
  cudaError_t __real_##release(void *memory);                                        \
  cudaError_t __wrap_##allocate(void **memory, size_t bytes) {                       \
    const cudaError_t error =                                                        \
        admit(bytes) ? __real_##allocate(memory, bytes) : cudaErrorMemoryAllocation; \
    live += error == cudaSuccess;                                                    \
    return error;                                                                    \
  }                                                                                  \
  cudaError_t __wrap_##release(void *memory) {                                       \
    live -= memory != nullptr;                                                       \
    return __real_##release(memory);                                                 \
  }
WRAP_CUDA(cudaMalloc, cudaFree)
WRAP_CUDA(cudaMallocHost, cudaFreeHost)
#endif
}
// NOLINTEND(bugprone-reserved-identifier)

int64_t test::allocations() {
  return made;
}

int64_t test::allocated_bytes() {
  return made_bytes;
}

int64_t test::live_allocations() {
  return live;
}

void test::fail_each_allocation(const std::function<cw_status()> &job) {
  ASSERT_OK(job());  // lets the runtimes make their one-time allocations
  for (int64_t turn = 0;; turn++) {
    const int64_t live_before = live;
    cw_set_error("none");
    doomed = made + turn;
    const cw_status status = job();
    const bool failed = made > doomed.exchange(-1);
    ASSERT_EQ(live, live_before) << "leak after failing allocation " << turn;
    if (!failed) {
      ASSERT_GT(turn, 0) << "the job allocates nothing";
      ASSERT_OK(status);
      return;
    }
    ASSERT_EQ(status, CW_ERROR_MEMORY) << "allocation " << turn << ": " << cw_last_error();
    ASSERT_THAT(cw_last_error(), testing::HasSubstr("memory"));
  }
}
