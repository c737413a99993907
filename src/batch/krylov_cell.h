/* One cell in each lane, as an iterating team holds it, and its products and norms.
 *
 * The includer supplies the lanes first, and the two functions declared here afterwards. */
#ifndef CELLWISE_BATCH_KRYLOV_CELL_H
#define CELLWISE_BATCH_KRYLOV_CELL_H

#include "batch/backend.h"
#include "batch/krylov.h"
#include "batch/team.h"

enum { CW_MOST_SUMS = 4, CW_LARGEST_GROUP = 4, CW_EXTRAS_AT_ONCE = 4 };

/* One member's view. Its k-th item of the first four arrays is at k * pitch; if `shape` is known at
 * compile time, they can live in registers. */
typedef struct {
  cw_lanes *vectors;
  cw_lanes *matrix;
  const uint32_t *columns;
  const uint32_t *pieces;
  int32_t pitch;
  cw_piece_shape shape;
  int32_t group; /* pieces that are multiplied at once; it divides their number */
  cw_method method;
  int32_t first_extra, end_extra;

  /* These the team shares, by rows; cw_lay_out_shared lays them out. */
  cw_lanes *operand;
  cw_lanes *right;
  cw_lanes *target;
  cw_lanes *sums;
  bool on_chip; /* they are in a GPU's shared memory */

  const cw_lanes *values; /* the caller's */
  int64_t value_pitch;
  int64_t cell; /* of the first lane */
} cw_cell;

/* Replaces each of `count` sums by its total over the team, the same in every member. */
CW_TEAM void cw_add_up(cw_lanes *sums, int count, int turn);

/* &array[cw_half(word, half)], for an array that the team shares. */
CW_TEAM cw_lanes *cw_look_up(const cw_cell *c, cw_lanes *array, uint32_t word, int half);

CW_TEAM void cw_lay_out_shared(const cw_pieces *pieces, cw_lanes *shared, cw_cell *c) {
  const int32_t rows = c->shape.rows * c->shape.threads;
  c->operand = shared;
  c->right = shared + rows;
  c->target = shared + 2 * rows;
  c->sums = shared + 3 * rows;
  c->first_extra = pieces->extra_starts[cw_rank()];
  c->end_extra = pieces->extra_starts[cw_rank() + 1];
}

#define CW_EACH_ROW(k) \
  CW_UNROLL            \
  for (int32_t k = 0; (k) < c->shape.rows; (k)++)
#define CW_EACH_PIECE(q) \
  CW_UNROLL              \
  for (int32_t q = 0; (q) < c->shape.pieces; (q)++)
#define CW_EACH_IN_PIECE(e, q) \
  CW_UNROLL                    \
  for (int32_t e = (q)*CW_PIECE; (e) < ((q) + 1) * CW_PIECE; (e)++)
#define CW_MINE(vector, k) c->vectors[((k)*CW_KEPT + (vector)) * c->pitch]
#define CW_AT_COLUMN(array, e) *cw_look_up(c, array, c->columns[(e) / 2 * c->pitch], (e) % 2)
#define CW_PLACE(k) ((k)*c->shape.threads + cw_rank())

/* Adds the group of pieces from `first` on to `sum`, and files the sums that they complete. */
CW_TEAM cw_lanes cw_multiply_group(const cw_cell *c, int32_t first, cw_lanes sum) {
  cw_lanes parts[CW_LARGEST_GROUP];
  CW_UNROLL
  for (int32_t k = 0; k < c->group; k++) {
    parts[k] = k == 0 ? sum : cw_all(0);
    CW_EACH_IN_PIECE (e, first + k)
      parts[k] = cw_fma(c->matrix[e * c->pitch], CW_AT_COLUMN(c->operand, e), parts[k]);
  }
  CW_UNROLL
  for (int32_t k = 0; k < c->group; k++) {
    const uint32_t piece = c->pieces[(first + k) * c->pitch];
    sum = k == 0 ? parts[0] : sum + parts[k];
    cw_lanes *file =
        cw_look_up(c, c->sums, piece, CW_SUM_HALF); /* found first, to spare a branch */
    if (piece < (uint32_t)CW_NO_SUM << 16) *file = sum, sum = cw_all(0);
  }
  return sum;
}

CW_TEAM void cw_multiply(const cw_cell *c, int from, int to) {
  CW_EACH_ROW (k) c->operand[CW_PLACE(k)] = CW_MINE(from, k);
  cw_barrier();
  cw_lanes sum = cw_all(0);
  CW_UNROLL
  for (int32_t q = 0; q < c->shape.pieces; q += c->group) sum = cw_multiply_group(c, q, sum);
  cw_barrier();
  CW_EACH_ROW (k)
    CW_MINE(to, k) = cw_fma(CW_MINE(CW_OWN, k), CW_MINE(from, k), c->sums[CW_PLACE(k)]);
  CW_ROLLED
  for (int32_t first = c->first_extra; first < c->end_extra; first += CW_EXTRAS_AT_ONCE) {
    cw_lanes extras[CW_EXTRAS_AT_ONCE];
    CW_UNROLL
    for (int32_t k = 0; k < CW_EXTRAS_AT_ONCE; k++)
      extras[k] = first + k < c->end_extra ? c->sums[first + k] : cw_all(0);
    CW_MINE(to, 0) = CW_MINE(to, 0) + ((extras[0] + extras[1]) + (extras[2] + extras[3]));
  }
}

CW_TEAM cw_lanes cw_dot(const cw_cell *c, int one, int other) {
  cw_lanes sum = cw_all(0);
  CW_EACH_ROW (k) sum = cw_fma(CW_MINE(one, k), CW_MINE(other, k), sum);
  return sum;
}

CW_TEAM cw_lanes cw_weighted(const cw_cell *c, int norm, int32_t k) {
  if (norm == 0 && c->method == CW_METHOD_BICGSTAB) return CW_MINE(CW_R, k);
  return CW_MINE(CW_NORM_0 + norm, k) * CW_MINE(CW_R, k);
}

/* The residual's two squared norms, and its product with another vector. */
CW_TEAM void cw_measure(const cw_cell *c, int other, cw_lanes sums[CW_NORMS + 1], int turn) {
  CW_UNROLL
  for (int norm = 0; norm < CW_NORMS; norm++) {
    sums[norm] = cw_all(0);
    CW_EACH_ROW (k)
      sums[norm] = cw_fma(cw_weighted(c, norm, k), cw_weighted(c, norm, k), sums[norm]);
  }
  sums[CW_NORMS] = cw_dot(c, other, CW_R);
  cw_add_up(sums, CW_NORMS + 1, turn);
}

#endif
