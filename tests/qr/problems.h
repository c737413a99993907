/* Seeded least-squares problems. Their arrays belong to `arena`; check its status afterwards. */
#ifndef CELLWISE_TESTS_QR_PROBLEMS_H
#define CELLWISE_TESTS_QR_PROBLEMS_H

#include "cellwise/sparse.h"
#include "core/arena.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Weighted differences between the neighbours of a grid. Its rank is one short. */
cw_csr problem_gradient(cw_arena *arena, int32_t side, int32_t dimensions);

/* The Jacobian of bundle adjustment: two rows for each view of a point, with 3 entries for the
 * point and 6 for the camera. A point is seen by `views` cameras, from a stretch of `reach`. */
cw_csr problem_bundle(cw_arena *arena, int32_t cameras, int32_t points, int32_t views,
                      int32_t reach);

/* Twice as many rows as columns, each with `per_row` entries at random within a band. */
cw_csr problem_banded(cw_arena *arena, int32_t columns, int32_t band, int32_t per_row);

#ifdef __cplusplus
}
#endif

#endif
