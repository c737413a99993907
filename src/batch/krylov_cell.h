/* A team iterates on one cell in each of its lanes, with the recurrences of krylov.h.
 *
 * It solves (L A R) y = L b, with x = R y. For BiCGStab R = W^-1, and L = W D^-1 with Jacobi or W
 * without, so that the residual's length is one of the two norms. CG needs symmetry, and has
 * |L| = R = |D|^-1/2, or 1. Powers of two bring L b and both norms near 1, so that no dot product
 * overflows or underflows for want of scaling.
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

/* The powers of two by which y and the two norms are scaled. */
typedef struct {
  cw_lanes y;
  cw_lanes norms[CW_NORMS];
} cw_units;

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
    if (cw_half(piece, CW_SUM_HALF) == CW_NO_SUM) continue;
    *cw_look_up(c, c->sums, piece, CW_SUM_HALF) = sum;
    sum = cw_all(0);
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

CW_TEAM cw_lanes cw_fetch(const cw_krylov_job *job, const cw_cell *c, int array, int32_t species,
                          double otherwise) {
  const cw_view *view = &job->systems.arrays[array];
  cw_lanes value = cw_all(otherwise);
  if (view->data && species != CW_ABSENT)
    CW_EACH_LANE (l) value[l] = *cw_at(view, cw_min(c->cell + l, job->systems.cells - 1), species);
  return value;
}

CW_TEAM cw_lanes cw_value_of(const cw_cell *c, int32_t entry, cw_lanes factor) {
  return entry == CW_ABSENT ? cw_all(0) : factor * c->values[entry * c->value_pitch];
}

/* Fetches the caller's vectors: b to r, the weights to p and the guess to y. */
CW_TEAM void cw_fetch_vectors(const cw_krylov_job *job, const cw_cell *c) {
  CW_EACH_ROW (k) {
    const int32_t species = job->pieces.rows[CW_PLACE(k)].species;
    CW_MINE(CW_R, k) = cw_fetch(job, c, CW_B, species, 0);
    CW_MINE(CW_P, k) = cw_fetch(job, c, CW_WEIGHTS, species, 1);
    CW_MINE(CW_Y, k) = job->systems.guess ? cw_fetch(job, c, CW_X, species, 0) : cw_all(0);
  }
}

/* Finds row k of L and R and of the norms' weights. L waits in `sums`. A zero on the diagonal
 * counts as one in D. */
CW_TEAM void cw_scale_row(const cw_krylov_job *job, const cw_cell *c, int32_t k, cw_lanes factor) {
  const cw_piece_row row = job->pieces.rows[CW_PLACE(k)];
  const cw_lanes one = cw_all(1);
  const cw_lanes a = cw_value_of(c, row.diagonal, factor) + cw_all(cw_shift_of(&job->systems));
  const cw_lanes d = cw_where(a, a, one);
  const cw_lanes inverse = cw_reciprocal(d);
  const cw_lanes w = CW_MINE(CW_P, k);
  cw_lanes left = one;
  cw_lanes right = one;
  if (c->method == CW_METHOD_BICGSTAB) {
    left = job->jacobi ? w * inverse : w;
    right = cw_reciprocal(w);
    CW_MINE(CW_NORM_1, k) = job->jacobi ? d : inverse;
  } else {
    if (job->jacobi)
      CW_EACH_LANE (l) right[l] = sqrt(fabs(inverse[l]));
    if (job->jacobi) left = inverse / right;
    CW_MINE(CW_NORM_0, k) = w / left;
    CW_MINE(CW_NORM_1, k) = w / left * inverse;
  }
  CW_MINE(CW_OWN, k) = left * a * right;
  CW_MINE(CW_R, k) = left * CW_MINE(CW_R, k);
  if (job->systems.guess) CW_MINE(CW_Y, k) = CW_MINE(CW_Y, k) / right;
  c->right[CW_PLACE(k)] = right;
  c->sums[CW_PLACE(k)] = row.species == CW_ABSENT ? cw_all(0) : left;
}

/* Gives this member's part of a sum that is 0 if the scaled matrix is finite. */
CW_TEAM cw_lanes cw_scale_system(const cw_krylov_job *job, const cw_cell *c) {
  cw_lanes factor = cw_all(0);
  cw_lanes check = cw_all(0);
  CW_EACH_LANE (l) factor[l] = cw_factor_of(&job->systems, c->cell + l);
  CW_EACH_ROW (k) {
    cw_scale_row(job, c, k, factor);
    check = cw_fma(CW_MINE(CW_OWN, k), cw_all(0), check);
  }
  cw_barrier();
  CW_EACH_PIECE (q) {
    const cw_lanes left = *cw_look_up(c, c->sums, c->pieces[q * c->pitch], CW_ROW_HALF);
    CW_EACH_IN_PIECE (e, q) {
      const cw_lanes a =
          cw_value_of(c, cw_constant(job->pieces.entries, CW_PLACE(e), INT32_MAX), factor);
      c->matrix[e * c->pitch] = left * a * CW_AT_COLUMN(c->right, e);
      check = cw_fma(c->matrix[e * c->pitch], cw_all(0), check);
    }
  }
  return check;
}

/* The power of two that brings `size` near 1. It is NaN if `size` is not finite, or has
 * underflowed although b is not zero. */
CW_TEAM double cw_unit_for(double size, double size_of_b) {
  if (size == 0 && size_of_b == 0) return 1;
  if (!(size >= 0x1p-1040 && size <= DBL_MAX)) return NAN;
  const int64_t exponent = cw_min(cw_size_bits(size) >> 52, 2044);
  return cw_from_bits((uint64_t)(2045 - exponent) << 52);
}

/* Forms the scaled system, with its right-hand side in `target` and in r. */
CW_TEAM cw_units cw_prepare(const cw_krylov_job *job, const cw_cell *c) {
  enum { OF_B = CW_NORMS, OF_TARGET };
  cw_lanes sizes[CW_MOST_SUMS] = {cw_all(0), cw_all(0), cw_all(0), cw_all(0)};
  CW_EACH_ROW (k) sizes[OF_B] = sizes[OF_B] + cw_abs(CW_MINE(CW_R, k));
  sizes[OF_TARGET] = cw_scale_system(job, c);
  CW_EACH_ROW (k) {
    sizes[0] = sizes[0] + cw_abs(cw_weighted(c, 0, k));
    sizes[1] = sizes[1] + cw_abs(cw_weighted(c, 1, k));
    sizes[OF_TARGET] = sizes[OF_TARGET] + cw_abs(CW_MINE(CW_R, k));
  }
  cw_add_up(sizes, CW_MOST_SUMS, 0);
  cw_units units = {cw_all(0), {cw_all(0), cw_all(0)}};
  CW_EACH_LANE (l) {
    units.y[l] = cw_unit_for(sizes[OF_TARGET][l], sizes[OF_B][l]);
    units.norms[0][l] = cw_unit_for(sizes[0][l], sizes[OF_B][l]);
    units.norms[1][l] = cw_unit_for(sizes[1][l], sizes[OF_B][l]);
  }
  const cw_lanes back = cw_reciprocal(units.y);
  CW_EACH_ROW (k) {
    c->target[CW_PLACE(k)] = CW_MINE(CW_R, k) = CW_MINE(CW_R, k) * units.y;
    CW_MINE(CW_Y, k) = cw_where(sizes[OF_B], CW_MINE(CW_Y, k) * units.y, cw_all(0));
    if (c->method == CW_METHOD_CG)
      CW_MINE(CW_NORM_0, k) = CW_MINE(CW_NORM_0, k) * (units.norms[0] * back);
    CW_MINE(CW_NORM_1, k) = CW_MINE(CW_NORM_1, k) * (units.norms[1] * back);
  }
  return units;
}

CW_TEAM void cw_step(const cw_cell *c, cw_krylov states[CW_LANES]) {
  const bool cg = c->method == CW_METHOD_CG;
  cw_lanes sums[CW_NORMS + 1];
  cw_lanes alpha = cw_all(0);
  cw_lanes omega = cw_all(0);
  cw_lanes beta = cw_all(0);

  cw_multiply(c, CW_P, CW_V);
  sums[0] = cw_dot(c, cg ? CW_P : CW_SHADOW, CW_V);
  cw_add_up(sums, 1, 0);
  CW_EACH_LANE (l) alpha[l] = cw_krylov_alpha(&states[l], c->method, sums[0][l]);
  CW_EACH_ROW (k) CW_MINE(CW_R, k) = cw_fma(-alpha, CW_MINE(CW_V, k), CW_MINE(CW_R, k));

  if (!cg) {
    cw_multiply(c, CW_R, CW_T);
    sums[0] = cw_dot(c, CW_T, CW_R);
    sums[1] = cw_dot(c, CW_T, CW_T);
    sums[2] = cw_dot(c, CW_R, CW_R);
    cw_add_up(sums, 3, 0);
    CW_EACH_LANE (l) omega[l] = cw_krylov_omega(&states[l], sums[0][l], sums[1][l], sums[2][l]);
  }
  CW_EACH_ROW (k) { /* alpha is 0 just in the lanes that have stopped */
    const cw_lanes y = cw_fma(alpha, CW_MINE(CW_P, k), CW_MINE(CW_Y, k));
    CW_MINE(CW_Y, k) =
        cw_where(alpha, cg ? y : cw_fma(omega, CW_MINE(CW_R, k), y), CW_MINE(CW_Y, k));
    if (!cg) CW_MINE(CW_R, k) = cw_fma(-omega, CW_MINE(CW_T, k), CW_MINE(CW_R, k));
  }

  cw_measure(c, cg ? CW_R : CW_SHADOW, sums, 1);
  CW_EACH_LANE (l) {
    const double norms[CW_NORMS] = {sums[0][l], sums[1][l]};
    beta[l] = cw_krylov_beta(&states[l], c->method, norms, sums[CW_NORMS][l], sums[0][l]);
  }
  CW_EACH_ROW (k) {
    const cw_lanes p = cg ? CW_MINE(CW_P, k) : cw_fma(-omega, CW_MINE(CW_V, k), CW_MINE(CW_P, k));
    CW_MINE(CW_P, k) = cw_fma(beta, p, CW_MINE(CW_R, k));
  }
}

CW_TEAM bool cw_any_in_phase(const cw_krylov states[CW_LANES], cw_krylov_phase phase) {
  bool found = false;
  CW_EACH_LANE (l) found |= states[l].phase == phase;
  return found;
}

/* Writes x and the cell's report. `plain` is the scaled ||W r||, squared. */
CW_TEAM void cw_deliver(const cw_krylov_job *job, const cw_cell *c, const cw_krylov *states,
                        const cw_units *units, cw_lanes plain, cw_lanes plain_unit) {
  const cw_lanes back = cw_reciprocal(units->y);
  cw_lanes check = cw_all(0);
  CW_EACH_ROW (k) {
    CW_MINE(CW_Y, k) = CW_MINE(CW_Y, k) * c->right[CW_PLACE(k)] * back;
    check = cw_fma(CW_MINE(CW_Y, k), cw_all(0), check);
  }
  CW_EACH_LANE (l) {
    const int64_t cell = c->cell + l;
    if (cell >= job->systems.cells) continue;
    const bool overflowed = cw_anyone(check[l] != 0) && !cw_has_failed(states[l].status);
    const cw_cell_status status = overflowed ? CW_CELL_NOT_FINITE : states[l].status;
    CW_EACH_ROW (k) {
      const int32_t species = job->pieces.rows[CW_PLACE(k)].species;
      if (species != CW_ABSENT)
        *cw_at(&job->systems.arrays[CW_X], cell, species) =
            cw_has_failed(status) ? NAN : CW_MINE(CW_Y, k)[l];
    }
    if (cw_rank() != 0) continue;
    cw_record(&job->outcome, cell, status);
    job->progress[cell].residual = sqrt(plain[l]) / plain_unit[l];
    job->progress[cell].iterations = states[l].iterations;
  }
}

/* Follows cw_fetch_vectors. */
CW_TEAM void cw_iterate_cell(const cw_krylov_job *job, const cw_cell *c) {
  const cw_systems *systems = &job->systems;
  const cw_units units = cw_prepare(job, c);
  cw_krylov states[CW_LANES];
  cw_lanes sums[CW_NORMS + 1];
  cw_measure(c, CW_R, sums, 1);
  CW_EACH_LANE (l) {
    double goals[CW_NORMS];
    CW_UNROLL
    for (int norm = 0; norm < CW_NORMS; norm++)
      goals[norm] = cw_krylov_goal(sums[norm][l], systems->tolerance,
                                   systems->absolute_tolerance * units.norms[norm][l]);
    cw_krylov_start(&states[l], goals, job->max_iterations);
  }
  for (bool from_zero = !systems->guess;; from_zero = false) {
    if (!from_zero) {
      cw_multiply(c, CW_Y, CW_R);
      CW_EACH_ROW (k) CW_MINE(CW_R, k) = c->target[CW_PLACE(k)] - CW_MINE(CW_R, k);
      cw_measure(c, CW_R, sums, 0);
    }
    CW_EACH_LANE (l) {
      const double norms[CW_NORMS] = {sums[0][l], sums[1][l]};
      cw_krylov_judge(&states[l], norms, sums[CW_NORMS][l]);
    }
    if (!cw_any_in_phase(states, CW_ITERATING)) break;
    CW_EACH_ROW (k) CW_MINE(CW_SHADOW, k) = CW_MINE(CW_P, k) = CW_MINE(CW_R, k);
    while (cw_any_in_phase(states, CW_ITERATING)) cw_step(c, states);
  }
  const bool second = c->method == CW_METHOD_BICGSTAB && job->jacobi;
  cw_deliver(job, c, states, &units, second ? sums[1] : sums[0],
             second ? units.norms[1] : units.norms[0]);
}

#endif
