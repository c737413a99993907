// Quick ways to reach shared memory, and copies that do not hold up the thread that asks for them.
#ifndef CELLWISE_DEVICE_BATCH_COPIES_CUH
#define CELLWISE_DEVICE_BATCH_COPIES_CUH

#include "batch/team.h"
#include "device/launch.cuh"

namespace cw {

// The address of a place in dynamic shared memory, in a form that the compiler keeps in a register.
__device__ __forceinline__ unsigned address_of(const void *shared) {
#ifdef __CUDA_ARCH__
  auto address = unsigned(__cvta_generic_to_shared(shared));
  asm("" : "+r"(address));
  return address;
#else
  return unsigned(static_cast<const char *>(shared) - dynamic_shared<char>());
#endif
}

// The item that one half of a word names, in an array whose items are under 256 bytes apart. This
// takes one instruction, so it is done on the spot, and only the word needs a register.
template <class T>
__device__ __forceinline__ T *look_up(unsigned address, int pitch, unsigned word, int half) {
  const unsigned bytes = pitch * sizeof(T);
#ifdef __CUDA_ARCH__
  asm volatile("dp2a.lo.u32.u32 %0, %1, %2, %0;"
               : "+r"(address)
               : "r"(word), "r"(bytes << 8 * half));
  return static_cast<T *>(__cvta_shared_to_generic(address));
#else
  return reinterpret_cast<T *>(dynamic_shared<char>() + address + bytes * cw_half(word, half));
#endif
}

// For data that are read once, and so should leave the first-level cache to the tables.
__device__ __forceinline__ double load_once(const double *from) {
#ifdef __CUDA_ARCH__
  double value;
  asm("ld.global.nc.L1::no_allocate.f64 %0, [%1];" : "=d"(value) : "l"(from));
  return value;
#else
  return *from;
#endif
}

// These give nothing of use unless `wanted`. They take no branch, so that many can be under way,
// and have the rest of the line fetched too.
#if __CUDA_ARCH__ >= 750
#define CW_LOAD_IF "{ .reg .pred p; setp.ne.s32 p, %3, 0; @p ld.global.L2::128B"
#else
#define CW_LOAD_IF "{ .reg .pred p; setp.ne.s32 p, %3, 0; @p ld.global"
#endif

__device__ __forceinline__ double load_if(bool wanted, const double *from) {
  double value;
  asm volatile(CW_LOAD_IF ".f64 %0, [%2]; }" : "=d"(value) : "n"(0), "l"(from), "r"(int(wanted)));
  return value;
}

__device__ __forceinline__ double2 load_pair_if(bool wanted, const double *from) {
  double2 pair;
  asm volatile(CW_LOAD_IF ".v2.f64 {%0, %1}, [%2]; }"
               : "=d"(pair.x), "=d"(pair.y)
               : "l"(from), "r"(int(wanted)));
  return pair;
}

// Has a range of device memory brought to the second-level cache, on cards that can.
__device__ __forceinline__ void prefetch([[maybe_unused]] const void *from,
                                         [[maybe_unused]] unsigned bytes) {
#if __CUDA_ARCH__ >= 900
  const uintptr_t start = (uintptr_t(from) + 15) / 16 * 16;
  const unsigned whole = unsigned(uintptr_t(from) + bytes - start) / 16 * 16;
  if (whole > 0)
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(start), "r"(whole));
#endif
}

// From device memory to shared memory; finish_copies must follow.
__device__ __forceinline__ void start_copy(double *shared, const double *global) {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], 8;" ::"r"(
                   unsigned(__cvta_generic_to_shared(shared))),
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

}  // namespace cw

#endif
