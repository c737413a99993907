// The records of plan/bundles.h, which are narrow if the tile is on chip. The includer supplies the
// lanes first.
#ifndef CELLWISE_DEVICE_BATCH_RECORDS_CUH
#define CELLWISE_DEVICE_BATCH_RECORDS_CUH

#include "batch/tile.h"
#include "device/batch/copies.cuh"

struct cw_record_of_slots {
  uint32_t words[CW_FIELDS];
};

CW_TEAM cw_record_of_slots cw_fetch_slots(const cw_tile *tile, const char *records, int32_t at) {
  const uint4 *from = reinterpret_cast<const uint4 *>(records) + (tile->on_chip ? at : 2 * at);
  const uint4 low = __ldg(from);
  const uint4 high = tile->on_chip ? uint4{} : __ldg(from + 1);
  return {{low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w}};
}

CW_TEAM cw_lanes *cw_slot_in(const cw_tile *tile, const cw_record_of_slots *record, int field) {
  if (!tile->on_chip) return &CW_SLOT(int(record->words[field]));
  return cw::look_up<cw_lanes>(tile->address, tile->pitch, record->words[field / 2], field % 2);
}

#endif
