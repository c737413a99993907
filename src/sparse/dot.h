/* The dot product of one entry of the mask, valid as C and as CUDA. */
#ifndef CELLWISE_SPARSE_DOT_H
#define CELLWISE_SPARSE_DOT_H

#include "sparse/semiring.h"

/* Indices in rising order, perhaps with repeats; or, with no list, all below `count`. */
typedef struct {
  const int32_t *listed;
  int32_t count;
} cw_selection;

/* The vectors whose dot products are wanted: the rows of a matrix, or its columns. */
typedef struct {
  cw_csr csr;
  bool by_columns;
  cw_selection selection; /* if it has a list, the vector that each row holds */
} cw_operand;

/* All in the back end's memory. A structural mask has no values. */
typedef struct {
  cw_operand a, b;
  cw_csr mask;
  cw_semiring semiring;
  cw_type type;
} cw_product;

/* For each entry of the mask, whether it has had any term, and if so their sum. */
typedef struct {
  int32_t *kept;
  cw_scalar *values;
} cw_sums;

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

/* The last place of an index in a selection, or `count` if it is not there. */
CW_INLINE int32_t cw_place_in(cw_selection selection, int32_t index) {
  if (!selection.listed) return index;
  const int32_t place = cw_last_up_to(selection.listed, 0, selection.count, index);
  return selection.listed[place] == index ? place : selection.count;
}

/* The two rows of mask entry k, less the entries before the later of their first columns. */
CW_INLINE cw_spans cw_spans_of(const cw_product *product, int32_t row, int32_t k) {
  const cw_csr *a = &product->a.csr, *b = &product->b.csr, *mask = &product->mask;
  const cw_spans none = {0, 0, 0, 0};
  if (cw_is_zero(mask, k)) return none;
  const int32_t i = cw_place_in(product->a.selection, row);
  const int32_t j = cw_place_in(product->b.selection, mask->column_indices[k]);
  cw_spans spans = {a->row_starts[i], a->row_starts[i + 1], b->row_starts[j], b->row_starts[j + 1]};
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
  const cw_side a = {product->a.csr.column_indices, product->a.csr.values, spans.a, spans.a_end};
  const cw_side b = {product->b.csr.column_indices, product->b.csr.values, spans.b, spans.b_end};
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

/* Adds a part of mask entry k's dot product to its sum. */
CW_INLINE void cw_add_dot(cw_semiring semiring, cw_type type, cw_dot dot, cw_sums sums, int32_t k) {
  if (dot.terms == 0) return;
  const cw_scalar part = semiring == CW_PLUS_PAIR ? cw_whole(type, dot.terms) : dot.sum;
  sums.values[k] =
      sums.kept[k] ? cw_combine(cw_sum_of(semiring), type, sums.values[k], part) : part;
  sums.kept[k] = 1;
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

/* Element `inner` of one of an operand's vectors, as a side of one entry or none. */
CW_INLINE cw_side cw_element_of(const cw_operand *operand, int32_t vector, int32_t inner) {
  const cw_csr *csr = &operand->csr;
  const int32_t k =
      operand->by_columns ? cw_find_entry(csr, inner, vector) : cw_find_entry(csr, vector, inner);
  const cw_side side = {csr->column_indices, csr->values, k, k + (k >= 0)};
  return side;
}

/* Adds to the sum of mask entry k the term at `inner` of its dot product, if there is one. */
CW_INLINE void cw_add_outer_term(const cw_product *product, int32_t inner, cw_sums sums,
                                 int32_t k) {
  const cw_csr *mask = &product->mask;
  if (cw_is_zero(mask, k)) return;
  const cw_pair pair = {cw_element_of(&product->a, cw_row_of(mask, k), inner),
                        cw_element_of(&product->b, mask->column_indices[k], inner)};
  const bool meet = cw_length(pair.shorter) > 0 && cw_length(pair.longer) > 0;
  cw_dot dot = cw_empty_dot(product->semiring, product->type);
  cw_add_term(product->semiring, product->type, &pair, pair.shorter.first, pair.longer.first, meet,
              &dot);
  cw_add_dot(product->semiring, product->type, dot, sums, k);
}

#endif
