/* C(i, j) = row i of A times row j of B, for one entry of the mask; valid as C and as CUDA. */
#ifndef CELLWISE_SPARSE_DOT_H
#define CELLWISE_SPARSE_DOT_H

#include "sparse/semiring.h"

/* C<M> = A B', with all three in the back end's memory. A structural mask has no values. */
typedef struct {
  cw_csr a, b, mask;
  cw_semiring semiring;
  cw_type type;
} cw_product;

/* The entries of A and of B that can meet. */
typedef struct {
  int32_t a, a_end;
  int32_t b, b_end;
} cw_spans;

/* One operand's part of them. */
typedef struct {
  const int32_t *columns;
  const void *values;
  int32_t first, end;
} cw_side;

/* Every semiring's product commutes, so the sides go by length. */
typedef struct {
  cw_side shorter, longer;
} cw_pair;

typedef struct {
  cw_scalar sum;
  int32_t terms;
} cw_dot;

typedef enum {
  CW_BUCKET_EMPTY,  /* no terms, or masked out */
  CW_BUCKET_SHORT,  /* both short: merge them */
  CW_BUCKET_DENSE,  /* the longer has no gaps: index it */
  CW_BUCKET_SKEWED, /* short against long: search the longer */
  CW_BUCKET_LONG,   /* both long: merge them */
  CW_BUCKET_HUGE,   /* worth cutting into slices */
  CW_BUCKETS
} cw_bucket;

enum { CW_SHORT_LENGTH = 16, CW_SKEW = 4, CW_HUGE_LENGTH = 8192 };

/* The two rows of mask entry k, less the entries before the later of their first columns. */
CW_INLINE cw_spans cw_spans_of(const cw_product *product, int32_t row, int32_t k) {
  const cw_csr *a = &product->a, *b = &product->b, *mask = &product->mask;
  const cw_spans none = {0, 0, 0, 0};
  if (!cw_nonzero(mask->type, cw_load(mask->type, mask->values, k))) return none;
  const int32_t column = mask->column_indices[k];
  cw_spans spans = {a->row_starts[row], a->row_starts[row + 1], b->row_starts[column],
                    b->row_starts[column + 1]};
  if (spans.a == spans.a_end || spans.b == spans.b_end) return none;
  const int32_t a_first = a->column_indices[spans.a], b_first = b->column_indices[spans.b];
  if (a_first < b_first) spans.a = cw_lower_bound(a->column_indices, spans.a, spans.a_end, b_first);
  if (b_first < a_first) spans.b = cw_lower_bound(b->column_indices, spans.b, spans.b_end, a_first);
  return spans;
}

CW_INLINE int32_t cw_length(cw_side side) {
  return side.end - side.first;
}

CW_INLINE cw_pair cw_pair_of(const cw_product *product, cw_spans spans) {
  const cw_side a = {product->a.column_indices, product->a.values, spans.a, spans.a_end};
  const cw_side b = {product->b.column_indices, product->b.values, spans.b, spans.b_end};
  const bool swap = cw_length(a) > cw_length(b);
  const cw_pair pair = {swap ? b : a, swap ? a : b};
  return pair;
}

CW_INLINE bool cw_has_no_gaps(cw_side side) {
  return side.columns[side.end - 1] - side.columns[side.first] == cw_length(side) - 1;
}

CW_INLINE cw_bucket cw_bucket_of(cw_pair pair) {
  const int32_t shorter = cw_length(pair.shorter), longer = cw_length(pair.longer);
  if (shorter == 0) return CW_BUCKET_EMPTY;
  if (longer <= CW_SHORT_LENGTH) return CW_BUCKET_SHORT;
  if (shorter >= CW_HUGE_LENGTH) return CW_BUCKET_HUGE;
  if (cw_has_no_gaps(pair.longer)) return CW_BUCKET_DENSE;
  return shorter <= CW_SHORT_LENGTH || longer > CW_SKEW * shorter ? CW_BUCKET_SKEWED
                                                                  : CW_BUCKET_LONG;
}

/* The functions below take the semiring and type apart from the product, so that a caller that
 * names constants gets code for them alone. */

CW_INLINE cw_dot cw_empty_dot(cw_semiring semiring, cw_type type) {
  const cw_dot dot = {cw_neutral(cw_sum_of(semiring), type), 0};
  return dot;
}

CW_INLINE cw_scalar cw_value_of(cw_semiring semiring, cw_type type, cw_dot dot) {
  return semiring == CW_PLUS_PAIR ? cw_whole(type, dot.terms) : dot.sum;
}

/* Adds the term of two entries if their columns `meet`. */
CW_INLINE void cw_add_term(cw_semiring semiring, cw_type type, const cw_pair *pair, int32_t shorter,
                           int32_t longer, bool meet, cw_dot *dot) {
  dot->terms += meet;
  if (semiring == CW_PLUS_PAIR || !meet) return;
  const cw_scalar term = cw_multiply(semiring, type, cw_load(type, pair->shorter.values, shorter),
                                     cw_load(type, pair->longer.values, longer));
  dot->sum = cw_combine(cw_sum_of(semiring), type, dot->sum, term);
}

CW_INLINE cw_dot cw_dot_by_merging(cw_semiring semiring, cw_type type, const cw_pair *pair) {
  cw_dot dot = cw_empty_dot(semiring, type);
  int32_t i = pair->shorter.first, j = pair->longer.first;
  while (i < pair->shorter.end && j < pair->longer.end) {
    const int32_t left = pair->shorter.columns[i], right = pair->longer.columns[j];
    cw_add_term(semiring, type, pair, i, j, left == right, &dot);
    i += left <= right;
    j += right <= left;
  }
  return dot;
}

/* The terms of every `step`-th entry of the shorter side, from its `member`-th on. Each is looked
 * up in the longer side: by a search, or directly if that is `dense`. */
CW_INLINE cw_dot cw_dot_by_lookup(cw_semiring semiring, cw_type type, const cw_pair *pair,
                                  bool dense, int32_t member, int32_t step) {
  const cw_side longer = pair->longer;
  cw_dot dot = cw_empty_dot(semiring, type);
  for (int32_t i = pair->shorter.first + member; i < pair->shorter.end; i += step) {
    const int32_t column = pair->shorter.columns[i];
    if (dense) {
      const uint32_t offset = (uint32_t)(column - longer.columns[longer.first]);
      const bool meet = offset < (uint32_t)cw_length(longer);
      cw_add_term(semiring, type, pair, i, meet ? longer.first + (int32_t)offset : 0, meet, &dot);
    } else {
      const int32_t j = cw_last_up_to(longer.columns, longer.first, longer.end, column);
      cw_add_term(semiring, type, pair, i, j, longer.columns[j] == column, &dot);
    }
  }
  return dot;
}

#endif
