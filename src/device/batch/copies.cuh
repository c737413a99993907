// Copies that do not hold up the thread that asks for them.
#ifndef CELLWISE_DEVICE_BATCH_COPIES_CUH
#define CELLWISE_DEVICE_BATCH_COPIES_CUH

#include "device/launch.cuh"

namespace cw {

// From device memory to shared memory; finish_copies must follow.
__device__ __forceinline__ void start_copy(double *shared, const double *global) {
#if __CUDA_ARCH__ >= 800
  asm volatile(
      "cp.async.ca.shared.global [%0], [%1], 8;" ::"r"(unsigned(__cvta_generic_to_shared(shared))),
      "l"(global)
      : "memory");
#else
  *shared = *global;
#endif
}

__device__ __forceinline__ void finish_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

// Asks for one sector, or for a run of values, to be brought into the L2 cache.
__device__ __forceinline__ void prefetch([[maybe_unused]] const double *global) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(global));
#endif
}

__device__ __forceinline__ void prefetch([[maybe_unused]] const double *global,
                                         [[maybe_unused]] int count) {
#if __CUDA_ARCH__ >= 900
  const int skipped = int(reinterpret_cast<uintptr_t>(global) / sizeof(double) % 2);
  const int bytes = (count - skipped) / 2 * 16;
  if (bytes > 0)
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(global + skipped), "r"(bytes));
#endif
}

}  // namespace cw

#endif
