/* The records of plan/bundles.h, as the CPU reads them. The includer supplies the lanes first. */
#ifndef CELLWISE_CPU_BATCH_RECORDS_H
#define CELLWISE_CPU_BATCH_RECORDS_H

#include "batch/tile.h"

typedef const int32_t *cw_record_of_slots;

CW_TEAM cw_record_of_slots cw_fetch_slots(const cw_tile *tile, const char *records, int32_t at) {
  (void)tile;
  return (const int32_t *)records + (int64_t)at * CW_FIELDS;
}

CW_TEAM cw_lanes *cw_slot_in(const cw_tile *tile, const cw_record_of_slots *record, int field) {
  return tile->slots + (*record)[field];
}

#endif
