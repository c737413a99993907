/* Products of general sparse matrices over a semiring, computed only where a mask has entries. */
#ifndef CELLWISE_MASKED_H
#define CELLWISE_MASKED_H

#include <stdbool.h>

#include "cellwise/sparse.h"

CW_BEGIN_API

/* MIN and MAX pass over NaN. OR takes nonzero as true and gives 0 or 1. */
typedef enum { CW_PLUS = 0, CW_MIN, CW_MAX, CW_OR } cw_monoid;

/* The sum, then the product. PAIR is always 1, so PLUS_PAIR counts. Integers wrap modulo 2^64;
 * floats are combined in double and rounded once. */
typedef enum {
  CW_PLUS_TIMES = 0,
  CW_MIN_PLUS,
  CW_MAX_PLUS,
  CW_MAX_MIN,
  CW_OR_AND,
  CW_PLUS_PAIR
} cw_semiring;

/* All zeros are the defaults. */
typedef struct {
  cw_semiring semiring;
  bool transpose_a;
  bool transpose_b;
  bool valued_mask; /* leave out the mask's stored zeros */
} cw_masked_options;

/* C<M> = op(A) op(B). C has an entry wherever M has one and the dot product has at least one term.
 * A, B and C have one type, M any; all share a context. `options` may be NULL.
 *
 * The memory that it takes follows the mask's entries, however large A and B are. A B' is the
 * fastest form, since the others transpose their operands a panel at a time. */
cw_status cw_masked_product(const cw_sparse *a, const cw_sparse *b, const cw_sparse *mask,
                            const cw_masked_options *options, cw_sparse **c);

/* Combines all stored values into `result`: one value of the matrix's type, in host memory. With no
 * entries that is the monoid's identity. */
cw_status cw_sparse_reduce(const cw_sparse *matrix, cw_monoid monoid, void *result);

/* The undirected graph of a square matrix, as an int64 pattern L that holds each edge once. An edge
 * is an entry of A + A' off the diagonal; with `valued`, stored zeros make none. Vertices are
 * renumbered by rising degree and L is upper triangular, which keeps its rows short. */
cw_status cw_sparse_orient(const cw_sparse *matrix, bool valued, cw_sparse **edges);

/* The number of triangles in that graph: the sum of C<L> = L L' over PLUS_PAIR. */
cw_status cw_count_triangles(const cw_sparse *matrix, bool valued, int64_t *triangles);

/* "plus-times", "min-plus", "max-plus", "max-min", "or-and" or "plus-pair". */
const char *cw_semiring_name(cw_semiring semiring);

CW_END_API

#endif
