/* The program dealt to the workers that factor a tile together: the warps of a CUDA block, or one
 * CPU thread. A bundle is a set of like instructions that one worker does at once. */
#ifndef CELLWISE_PLAN_BUNDLES_H
#define CELLWISE_PLAN_BUNDLES_H

#include "plan/program.h"

/* Tables of slots are read CW_FIELDS at a time. An instruction is such a record: its target, its
 * pivot, and the two factors of each term. Unused terms name the zero slot, and an unused pivot the
 * slot that holds -1. */
enum { CW_TARGET, CW_PIVOT, CW_FACTORS, CW_FIELDS = 8, CW_TERMS = (CW_FIELDS - CW_FACTORS) / 2 };

typedef struct {
  int32_t workers;
  int32_t size; /* instructions per bundle */
  bool narrow;  /* fields are int16_t, and not int32_t */
} cw_bundle_shape;

/* A bundle's kind is the most terms that any of its instructions uses, plus these flags. A sum that
 * does not end goes on in the same place of the worker's next bundle. */
enum { CW_TERMS_MASK = 3, CW_STARTS = 4, CW_ENDS = 8, CW_SCALES = 16, CW_INVERTS = 32 };

typedef struct __attribute__((aligned(4))) {
  uint16_t barriers; /* to pass before the bundle */
  uint8_t count;     /* of its instructions */
  uint8_t kind;
} cw_bundle;

enum { CW_SPARE_BUNDLES = 32 };

/* A barrier comes before each step, and before each worker's last bundle, which is empty. A worker
 * may read CW_SPARE_BUNDLES past that. */
typedef struct {
  int32_t count;            /* the room for each worker */
  const cw_bundle *bundles; /* worker after worker */
  const char *instructions; /* `size` for each bundle */
} cw_bundles;

CW_INLINE int64_t cw_record_bytes(cw_bundle_shape shape) {
  return CW_FIELDS * (shape.narrow ? 2 : 4);
}

cw_status cw_deal_bundles(const cw_program *program, cw_bundle_shape shape, cw_arena *arena,
                          cw_bundles *bundles);

/* Deals a list of slots in turn to a team's members, who have a record for each CW_FIELDS of their
 * turns. Zeros pad the records, of which there are cw_count_records. */
cw_status cw_deal_slots(const int32_t *slots, int32_t count, int32_t members, cw_bundle_shape shape,
                        cw_arena *arena, const char **records);

CW_INLINE int64_t cw_count_records(int32_t slots, int32_t members) {
  return cw_round_up(slots, CW_FIELDS * members) / CW_FIELDS;
}

#endif
