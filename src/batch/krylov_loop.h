/* A team iterates on one cell in each of its lanes, with the recurrences of krylov.h. */
#ifndef CELLWISE_BATCH_KRYLOV_LOOP_H
#define CELLWISE_BATCH_KRYLOV_LOOP_H

#include "batch/krylov_system.h"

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
