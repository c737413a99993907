/* The scalar side of BiCGStab and CG: their coefficients, breakdown and the stopping rule. The
 * block-local solvers and the whole-GPU ones share it. Valid as C and as CUDA.
 *
 *   cw_krylov_start, then until the phase is CW_FINISHED:
 *     r = b - A x;  cw_krylov_judge;  shadow = p = r
 *     while the phase is CW_ITERATING:
 *       v = A p;  cw_krylov_alpha;  r -= alpha v
 *       BiCGStab only:  t = A r;  cw_krylov_omega
 *       x += alpha p + omega r;  r -= omega t;  cw_krylov_beta;  p = r + beta (p - omega v)
 *
 * A is already scaled and preconditioned. For CG, omega is 0, and the shadow is p for alpha and r
 * for beta. Out of their phase the steps do nothing and give 0, and x must be left alone.
 *
 * `norms` are the squares of the residual's two norms, the plain and the Jacobi one, in either
 * order. The recurrence only suggests when to stop; the recomputed residual decides. */
#ifndef CELLWISE_BATCH_KRYLOV_H
#define CELLWISE_BATCH_KRYLOV_H

#include <float.h>
#include <math.h>

#include "cellwise/solver.h"
#include "core/numeric.h"

enum { CW_NORMS = 2, CW_FRUITLESS_RESTARTS = 3 };

typedef enum { CW_ITERATING, CW_CHECKING, CW_FINISHED } cw_krylov_phase;

typedef struct {
  double goals[CW_NORMS];
  double rho, alpha, omega;
  double shadow_norm; /* squared */
  double best;        /* the least sum of the norms at a restart */
  int32_t iterations;
  int32_t limit;
  int32_t fruitless;
  cw_krylov_phase phase;
  cw_cell_status status; /* until the end, what to report if restarts do not help */
} cw_krylov;

CW_INLINE bool cw_is_finite(double value) {
  return fabs(value) <= DBL_MAX;
}

/* The coefficients need not be correctly rounded, and a GPU is much faster if they are not. */
CW_INLINE double cw_quotient(double a, double b) {
#ifdef __CUDA_ARCH__
  double inverse;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(b));
  const double error = fma(-b, inverse, 1.0);
  inverse = fma(inverse, fma(error, error, error), inverse);
  return fma(fma(-b, a * inverse, a), inverse, a * inverse);
#else
  return a / b;
#endif
}

/* The squared goal for a norm whose square is `of_b` for b. */
CW_INLINE double cw_krylov_goal(double of_b, double tolerance, double absolute_tolerance) {
  return fmax(of_b * tolerance * tolerance, absolute_tolerance * absolute_tolerance);
}

CW_INLINE void cw_krylov_start(cw_krylov *k, const double goals[CW_NORMS], int32_t limit) {
  k->goals[0] = goals[0];
  k->goals[1] = goals[1];
  k->rho = k->alpha = k->omega = k->shadow_norm = 0;
  k->best = DBL_MAX;
  k->iterations = k->fruitless = 0;
  k->limit = limit;
  k->phase = CW_CHECKING;
  k->status = CW_CELL_STAGNATED;
}

CW_INLINE bool cw_krylov_meets(const cw_krylov *k, const double norms[CW_NORMS]) {
  return norms[0] <= k->goals[0] && norms[1] <= k->goals[1];
}

CW_INLINE void cw_krylov_pause(cw_krylov *k, cw_cell_status suspected) {
  k->phase = CW_CHECKING;
  k->status = suspected;
}

/* Takes the recomputed residual, with r . r, and finishes or restarts. */
CW_INLINE void cw_krylov_judge(cw_krylov *k, const double norms[CW_NORMS], double r_r) {
  if (k->phase != CW_CHECKING) return;
  const double sum = norms[0] + norms[1];
  k->fruitless = sum < k->best / 4 ? 0 : k->fruitless + 1;
  k->best = fmin(k->best, sum);
  k->rho = k->shadow_norm = r_r;
  k->phase = CW_FINISHED;
  if (!cw_is_finite(sum))
    k->status = k->iterations == 0 ? CW_CELL_NOT_FINITE : CW_CELL_BREAKDOWN;
  else if (cw_krylov_meets(k, norms))
    k->status = CW_CELL_SOLVED;
  else if (k->iterations >= k->limit)
    k->status = CW_CELL_ITERATION_LIMIT;
  else if (k->fruitless < CW_FRUITLESS_RESTARTS)
    k->phase = CW_ITERATING;
}

CW_INLINE double cw_krylov_alpha(cw_krylov *k, cw_method method, double shadow_v) {
  if (k->phase != CW_ITERATING) return 0;
  k->alpha = cw_quotient(k->rho, shadow_v);
  if (cw_is_finite(k->alpha) && (method == CW_METHOD_CG ? k->alpha > 0 : k->alpha != 0))
    return k->alpha;
  cw_krylov_pause(k, CW_CELL_BREAKDOWN);
  return 0;
}

/* Where t is nearly orthogonal to r, the omega that minimises the residual is so small that rho
 * loses its digits; so it is kept to what a cosine of 0.7 would give (Sleijpen and van der Vorst).
 * t is 0 when the half step was exact, and omega is then 0 too. */
CW_INLINE double cw_krylov_omega(cw_krylov *k, double t_r, double t_t, double r_r) {
  if (k->phase != CW_ITERATING) return 0;
  const double least_squared = 0.49 * r_r * t_t;
  const double omega =
      cw_quotient(t_r * t_r < least_squared ? copysign(sqrt(least_squared), t_r) : t_r, t_t);
  return k->omega = cw_is_finite(omega) ? omega : 0;
}

/* Ends an iteration. BiCGStab restarts once r is orthogonal to the shadow to working precision. */
CW_INLINE double cw_krylov_beta(cw_krylov *k, cw_method method, const double norms[CW_NORMS],
                                double shadow_r, double r_r) {
  if (k->phase != CW_ITERATING) return 0;
  const bool cg = method == CW_METHOD_CG;
  const double beta =
      cg ? cw_quotient(shadow_r, k->rho) : cw_quotient(shadow_r * k->alpha, k->rho * k->omega);
  const bool lost = !cg && shadow_r * shadow_r <= 0x1p-108 * k->shadow_norm * r_r;
  k->rho = shadow_r;
  if (++k->iterations >= k->limit || cw_krylov_meets(k, norms))
    cw_krylov_pause(k, CW_CELL_STAGNATED);
  else if (lost || !cw_is_finite(beta))
    cw_krylov_pause(k, CW_CELL_BREAKDOWN);
  return k->phase == CW_ITERATING ? beta : 0;
}

#endif
