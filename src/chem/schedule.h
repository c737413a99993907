/* The right-hand side and the Jacobian are polynomials in a cell's items: the number 1, then its
 * species, then its first slots. A schedule lays their evaluation out for a back end:
 *
 *   1. each distinct product of items becomes a further item;
 *   2. each sum is cut into pieces, and pieces of like length run side by side in a slice, each
 *      giving an item in the place of the species and slots; a next level adds up the pieces of
 *      the long sums;
 *   3. each output is one coefficient times one item. */
#ifndef CELLWISE_CHEM_SCHEDULE_H
#define CELLWISE_CHEM_SCHEDULE_H

#include "core/arena.h"

enum {
  CW_ITEM_ONE = 0,
  CW_FIRST_SPECIES_ITEM = 1,
  CW_FIRST_SUM_ITEM = 1,
  CW_MAX_FACTORS = 4,
  CW_MAX_LEVELS = 12,
  CW_MAX_PIECE = 64
};

/* Items in falling order, so that any CW_ITEM_ONE come last. */
typedef struct {
  int32_t factors[CW_MAX_FACTORS];
} cw_monomial;

typedef struct {
  double coefficient;
  int32_t output;
  int32_t source; /* a monomial; within the scheduler, an item */
} cw_term;

typedef struct {
  int32_t species, slots;
  int32_t monomial_count;
  const cw_monomial *monomials;
  int32_t outputs;
  int32_t term_count;
  const cw_term *terms; /* by output */
} cw_polynomials;

typedef struct {
  int32_t width; /* pieces in a slice */
  int32_t piece; /* the most terms in a piece; from 8 to CW_MAX_PIECE */
  int32_t banks; /* so many neighbours should read items that differ modulo this; at most 32 */
} cw_schedule_shape;

typedef struct {
  int32_t species, slots;
  int32_t first_product, items;
  const cw_monomial *products;
  int32_t products_end[CW_MAX_FACTORS + 1]; /* [k]: how many have at most k factors */
  int32_t levels;
  int32_t level_starts[CW_MAX_LEVELS + 1]; /* in slices */
  const int32_t *slice_starts;             /* in terms, which go [step][piece] within a slice */
  int32_t first_output, outputs;           /* the outputs' terms follow those of the slices */
  const double *coefficients;
  const int32_t *sources;
} cw_schedule;

CW_BEGIN_API

/* The schedule's arrays are host memory of `arena`. */
cw_status cw_schedule_build(cw_arena *arena, const cw_polynomials *polynomials,
                            cw_schedule_shape shape, cw_schedule *schedule);

CW_END_API

#endif
