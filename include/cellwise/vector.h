/* Arithmetic on a batch's vectors and matrices, for integrators.
 *
 * A queue collects element-wise operations and runs them together, so that each array crosses the
 * memory bus once, in one launch. They may run at any call, and have all run after a flush. Until
 * then the caller must not touch or free their arrays. Arrays lie in the context's space, and two
 * of them are either the same or disjoint. One thread at a time may use a queue. */
#ifndef CELLWISE_VECTOR_H
#define CELLWISE_VECTOR_H

#include <stdint.h>

#include "cellwise/context.h"
#include "cellwise/plan.h"
#include "cellwise/solver.h"

CW_BEGIN_API

typedef struct cw_queue cw_queue;
typedef struct cw_blocks cw_blocks;

/* Element k of cell c lies at c * elements + k, or at k * cells + c. */
typedef enum { CW_CELL_MAJOR = 0, CW_SPECIES_MAJOR } cw_layout;

typedef enum {
  CW_FORMULA_CONSTANT = 0, /* z = a */
  CW_FORMULA_SCALE,        /* z = a x */
  CW_FORMULA_SHIFT,        /* z = x + a */
  CW_FORMULA_ABSOLUTE,     /* z = |x| */
  CW_FORMULA_INVERSE,      /* z = 1 / x */
  CW_FORMULA_COMPARE,      /* z = 1 where |x| >= a, else 0 */
  CW_FORMULA_SUM,          /* z = a x + b y */
  CW_FORMULA_PRODUCT,      /* z = x y */
  CW_FORMULA_QUOTIENT,     /* z = x / y */
  CW_FORMULA_INVERSE_OR,   /* z = 1 / x where x is not 0, else y */
  CW_FORMULA_VIOLATION     /* z = 1 where x breaks the constraint y, else 0: y = 2, 1, -1 or -2 asks
                              for x > 0, x >= 0, x <= 0 or x < 0 */
} cw_formula;

/* Members that the formula does not name are ignored. */
typedef struct {
  cw_formula formula;
  double *z;
  double a;
  const double *x;
  double b;
  const double *y;
} cw_operation;

/* A NaN among the terms makes any of these NaN. */
typedef enum {
  CW_REDUCE_DOT = 0,       /* sum of x y */
  CW_REDUCE_SQUARES,       /* sum of (x y)^2 */
  CW_REDUCE_ABSOLUTE_SUM,  /* sum of |x| */
  CW_REDUCE_ABSOLUTE_MAX,  /* largest |x| */
  CW_REDUCE_ZEROS,         /* how many x are 0 */
  CW_REDUCE_MIN,           /* least x */
  CW_REDUCE_MIN_QUOTIENT,  /* least x / y where y is not 0; infinity if there is none */
  CW_REDUCE_WORST_CELL_RMS /* the largest, over cells, of the root mean square of x y */
} cw_reduction_kind;

typedef struct {
  cw_reduction_kind kind;
  const double *x;
  const double *y;
  const double *mask; /* if not NULL, a term counts only where this is positive */
} cw_reduction;

typedef struct {
  double value;
  int64_t cell; /* for CW_REDUCE_WORST_CELL_RMS, the first cell that has this value */
} cw_reduced;

/* The strides of a packed batch with `elements` numbers per cell. */
cw_strides cw_layout_strides(cw_layout layout, int64_t cells, int64_t elements);

/* A queue for arrays of `cells` times `elements` numbers. No later call on it allocates. */
cw_status cw_queue_create(const cw_context *context, int64_t cells, int32_t elements,
                          cw_layout layout, cw_queue **queue);
/* Drops the operations that have not run. */
void cw_queue_destroy(cw_queue *queue);

cw_status cw_queue_push(cw_queue *queue, const cw_operation *operation);
/* Says that the caller will overwrite `z` after the next flush, so that it need not be computed. */
void cw_queue_discard(cw_queue *queue, const double *z);
/* Runs the operations; on a GPU, queues them on the context's stream. */
cw_status cw_queue_flush(cw_queue *queue);
/* Reduces the arrays as the operations leave them, and waits for the result. This is no flush. The
 * result's bits are the same on every run and with any number of threads. */
cw_status cw_queue_reduce(cw_queue *queue, const cw_reduction *reduction, cw_reduced *result);

/* Arithmetic on `cells` matrices of the plan's pattern, whose values are packed in `layout`. On a
 * GPU these calls are queued on the context's stream. */
cw_status cw_blocks_create(const cw_context *context, const cw_plan *plan, int64_t cells,
                           cw_layout layout, cw_blocks **blocks);
void cw_blocks_destroy(cw_blocks *blocks);
/* Adds `shift` to the diagonal entries that the pattern has. */
cw_status cw_blocks_shift(const cw_blocks *blocks, double shift, double *values);
/* y = (scale A + shift I) x, for distinct vectors in `layout`. */
cw_status cw_blocks_multiply(const cw_blocks *blocks, double scale, const double *values,
                             double shift, cw_layout layout, const double *x, double *y);

CW_END_API

#endif
