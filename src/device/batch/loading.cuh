// How a block brings its tile's values to their slots. The includer supplies the lanes first.
#ifndef CELLWISE_DEVICE_BATCH_LOADING_CUH
#define CELLWISE_DEVICE_BATCH_LOADING_CUH

#include "device/batch/records.cuh"
// This needs the records.
#include "batch/factor_tile.h"

namespace {

// Where a member's lanes have one entry.
using Sources = const double *[CW_LANES];

// A whole record's loads start before any is used, since nothing else in the block can go on until
// they end. read(sources, wanted) gives one entry.
template <class Read>
__device__ __forceinline__ void load_entries(const cw_lu_job *job, const cw_tile *tile, Read read) {
  const cw_view *view = &job->systems.arrays[CW_VALUES];
  const int64_t step = tile->members * view->strides.entry;
  Sources from;
  cw_lanes factor;
  CW_EACH_LANE (l) {
    from[l] = cw_at(view, cw_min(tile->cell + l, job->systems.cells - 1), tile->rank);
    factor[l] = cw_factor_of(&job->systems, tile->cell + l);
  }
  CW_ROLLED
  for (int at = tile->rank, left = view->length - at; left > 0; at += tile->members) {
    const cw_record_of_slots record = cw_fetch_slots(tile, job->loads, at);
    cw_lanes values[CW_FIELDS];
    bool wanted[CW_FIELDS];
    CW_EACH_FIELD (k) {
      wanted[k] = k == 0 || left > 0;
      values[k] = read(from, wanted[k]);
      CW_EACH_LANE (l) from[l] += step;
      left -= tile->members;
    }
    CW_EACH_FIELD (k) {
      cw_lanes *slot = cw_slot_in(tile, &record, k);
      if (wanted[k]) *slot = factor * values[k];
    }
  }
}

// Whether one access can fetch an entry for both of this member's lanes.
__device__ __forceinline__ bool lanes_adjoin(const cw_lu_job *job, const cw_tile *tile) {
  const cw_view *view = &job->systems.arrays[CW_VALUES];
  return view->strides.cell == 1 && view->strides.entry % 2 == 0 && CW_LANES == 2 &&
         uintptr_t(view->data) % sizeof(cw_lanes) == 0 && tile->cell + 1 < job->systems.cells;
}

}  // namespace

CW_TEAM void cw_load_values(const cw_lu_job *job, const cw_tile *tile) {
  if (lanes_adjoin(job, tile))
    load_entries(job, tile, [](const Sources &from, bool wanted) {
      const double2 pair = cw::load_pair_if(wanted, from[0]);
      cw_lanes value;
      CW_EACH_LANE (l) value[l] = l == 0 ? pair.x : pair.y;
      return value;
    });
  else
    load_entries(job, tile, [](const Sources &from, bool wanted) {
      cw_lanes value;
      CW_EACH_LANE (l) value[l] = cw::load_if(wanted, from[l]);
      return value;
    });
}

#endif
