/* The scaled system on which a team iterates.
 *
 * It solves (L A R) y = L b, with x = R y. For BiCGStab R = W^-1, and L = W D^-1 with Jacobi or W
 * without, so that the residual's length is one of the two norms. CG needs symmetry, and has
 * |L| = R = |D|^-1/2, or 1. Powers of two bring L b and both norms near 1, so that no dot product
 * overflows or underflows for want of scaling. */
#ifndef CELLWISE_BATCH_KRYLOV_SYSTEM_H
#define CELLWISE_BATCH_KRYLOV_SYSTEM_H

#include "batch/krylov_cell.h"
#include "core/unit.h"

/* The powers of two by which y and the two norms are scaled. */
typedef struct {
  cw_lanes y;
  cw_lanes norms[CW_NORMS];
} cw_units;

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

#endif
