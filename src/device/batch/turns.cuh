// How the warps of a block take their turns at the bundles. The includer supplies the lanes first.
#ifndef CELLWISE_DEVICE_BATCH_TURNS_CUH
#define CELLWISE_DEVICE_BATCH_TURNS_CUH

#include "device/batch/kernels.h"
#include "device/batch/records.cuh"
// This needs the records.
#include "batch/factor_tile.h"

namespace {

constexpr int kAhead = 3;  // the bundles whose instructions are on their way
constexpr int kHeaders = CW_WARP / kAhead * kAhead;
static_assert(kHeaders <= CW_SPARE_BUNDLES && sizeof(cw_bundle) == sizeof(unsigned));

// A cw_bundle in one register.
struct Header {
  unsigned word;
  __device__ unsigned barriers() const { return word & 0xFFFF; }
  __device__ unsigned count() const { return word >> 16 & 0xFF; }
  __device__ int kind() const { return int(word >> 24); }
};

// One warp on its way through its bundles. Each lane holds the header of a coming one.
struct Worker {
  const cw_tile *tile;
  unsigned place;  // this thread's, in a bundle
  cw_marks *losses;
  cw_lanes held;
  unsigned headers;
  Header next;

  __device__ __forceinline__ void look_at(int lane) {
    next = {__shfl_sync(cw::kAllLanes, headers, lane)};
  }

  __device__ __forceinline__ void take_turn(int lane, cw_lanes *const *fields, int terms) {
    const Header now = next;
    CW_ROLLED
    for (unsigned waits = now.barriers(); waits > 0; waits--) __syncthreads();
    look_at(lane + 1);
    if (place < now.count()) cw_apply(tile, fields, terms, now.kind(), &held, losses);
  }
};

}  // namespace

CW_TEAM cw_lanes cw_read_in_turn(const cw_tile *tile, const cw_lanes *slot) {
  if (!tile->on_chip) return *slot;
  cw_lanes value;
#if CW_LANES == 2
  asm volatile("ld.volatile.shared.v2.f64 {%0, %1}, [%2];"
               : "=d"(value[0]), "=d"(value[1])
               : "r"(unsigned(__cvta_generic_to_shared(slot)))
               : "memory");
#else
  value[0] = *static_cast<const volatile double *>(slot->at);
#endif
  return value;
}

// A warp finds a bundle's slots and asks for a later one before it waits for its turn.
CW_TEAM void cw_run_bundles(const cw_lu_job *job, const cw_tile *tile, cw_marks *losses) {
  const int size = CW_WARP / tile->pitch;
  const int first = int(threadIdx.x / CW_WARP) * job->bundles.count;
  Worker worker = {tile, unsigned(tile->rank & (size - 1)), losses, cw_all(0), 0, {}};
  const int64_t bytes = cw_record_bytes({0, size, tile->on_chip});
  const char *instruction = job->bundles.instructions + (first * size + worker.place) * bytes;
  cw_record_of_slots records[kAhead];
  const auto fetch = [&](int k) {
    records[k] = cw_fetch_slots(tile, instruction, 0);
    instruction += size * bytes;
  };
  CW_EACH_IN_BATCH (k, kAhead) fetch(k);
  CW_ROLLED
  for (int header = first + int(threadIdx.x % CW_WARP);; header += kHeaders) {
    worker.headers = __ldg(reinterpret_cast<const unsigned *>(job->bundles.bundles) + header);
    worker.look_at(0);
    CW_ROLLED
    for (int lane = 0; lane < kHeaders; lane += kAhead) {
      CW_EACH_IN_BATCH (k, kAhead) {
        cw_lanes *fields[CW_FIELDS];
        CW_EACH_FIELD (field) fields[field] = cw_slot_in(tile, &records[k], field);
        fetch(k);
        const int terms = worker.next.kind() & CW_TERMS_MASK;  // each number has straight code
        if (terms == 3) {
          worker.take_turn(lane + k, fields, 3);
        } else if (terms == 2) {
          worker.take_turn(lane + k, fields, 2);
        } else if (terms == 1) {
          worker.take_turn(lane + k, fields, 1);
        } else {
          const bool last = worker.next.count() == 0;
          worker.take_turn(lane + k, fields, 0);
          if (last) return;
        }
      }
    }
  }
}

#endif
