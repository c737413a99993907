/* The program dealt to the workers that factor a tile together: the warps of a CUDA block, or one
 * CPU thread. A bundle is a set of like operations that one worker does at once. */
#ifndef CELLWISE_PLAN_BUNDLES_H
#define CELLWISE_PLAN_BUNDLES_H

#include "plan/program.h"

typedef struct {
  int32_t workers;
  int32_t size;  /* operations per bundle */
  int32_t width; /* the most operations between two barriers */
  int32_t banks; /* so many neighbours in a bundle run fastest if their slots differ modulo this */
} cw_bundle_shape;

typedef struct __attribute__((aligned(4))) {
  uint16_t barriers; /* to pass before the bundle */
  uint16_t terms;    /* the most that any of its operations uses */
} cw_bundle;

/* The bundles go round the workers in turn, so that each has time to fetch its next one. A worker's
 * last bundle is idle and holds only its closing barriers. */
typedef struct {
  int32_t count;
  const cw_bundle *bundles;
  const cw_instruction *operations; /* `size` for each bundle */
} cw_bundles;

cw_status cw_deal_bundles(const cw_program *program, cw_bundle_shape shape, cw_arena *arena,
                          cw_bundles *bundles);

#endif
