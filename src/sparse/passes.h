/* CG and BiCGStab for one large system as a sequence of passes, valid as C and as CUDA.
 *
 * In a pass every row does cw_step_row, after a product with A if the step has an operand. The
 * rows' sums then go to cw_advance, which picks the next step. A back end only runs passes.
 *
 * r is the preconditioned residual. The weights enter the inner products and not the vectors. */
#ifndef CELLWISE_SPARSE_PASSES_H
#define CELLWISE_SPARSE_PASSES_H

#include "batch/krylov.h"
#include "core/unit.h"
#include "sparse/entries.h"

enum { CW_SUMS = 4, CW_AUDIT_PERIOD = 200 };

/* Each step, with the number of its sums. */
#define CW_STEPS(X)                                                 \
  X(CW_MEASURE, 4)      /* find the diagonal and the size of b */   \
  X(CW_AIM, 2)          /* the norms of b, and the first x */       \
  X(CW_RESTART, 3)      /* p = r = b - A x */                       \
  X(CW_AUDIT, 2)        /* the norms of b - A x, leaving r alone */ \
  X(CW_CG_PRODUCT, 1)   /* v = A p */                               \
  X(CW_CG_UPDATE, 3)    /* r -= alpha v */                          \
  X(CW_CG_TURN, 0)      /* x += alpha p;  p = r + beta p */         \
  X(CW_STAB_PRODUCT, 1) /* v = A p */                               \
  X(CW_STAB_HALF, 0)    /* r -= alpha v */                          \
  X(CW_STAB_SMOOTH, 3)  /* t = A r */                               \
  X(CW_STAB_UPDATE, 4)  /* x += alpha p + omega r;  r -= omega t */ \
  X(CW_STAB_TURN, 0)    /* p = r + beta (p - omega v) */            \
  X(CW_GIVE_UP, 0)      /* x = NaN */

#define CW_STEP_NAME(step, sums) step,
typedef enum { CW_STEPS(CW_STEP_NAME) CW_DONE } cw_step;

/* One solve, in the back end's memory. For CG, `t` and `shadow` are only other names of `v`. */
typedef struct {
  cw_csr matrix;
  const double *b, *weights;
  double *x, *diagonal, *r, *p, *v, *t, *shadow;
  double tolerance, absolute_tolerance;
  cw_method method;
  int32_t max_iterations;
  bool jacobi, guess;
} cw_system;

typedef struct {
  cw_step step;
  cw_krylov krylov;
  double beta;
  double units[CW_NORMS]; /* powers of 2 that keep the squares of each norm in range */
  double norms[CW_NORMS]; /* the latest: plain, then Jacobi; scaled and squared */
  bool zero_b, bad_weights;
} cw_progress;

/* One row of every vector. Loading comes apart from stepping so that the GPU can have several rows
 * in flight; the compiler drops the loads that a step does not use. */
typedef struct {
  double b, weight, x, diagonal, r, p, v, t, shadow;
} cw_row;

CW_INLINE cw_row cw_load_row(const cw_system *s, int32_t i) {
  const cw_row row = {s->b[i],     s->weights ? s->weights[i] : 1,
                      s->x[i],     s->diagonal[i],
                      s->r[i],     s->p[i],
                      s->v[i],     s->t[i],
                      s->shadow[i]};
  return row;
}

CW_INLINE bool cw_multiplies(cw_step step) {
  return step == CW_RESTART || step == CW_AUDIT || step == CW_CG_PRODUCT ||
         step == CW_STAB_PRODUCT || step == CW_STAB_SMOOTH;
}

/* The vector that such a step multiplies by A. */
CW_INLINE const double *cw_multiplicand(const cw_system *s, cw_step step) {
  if (step == CW_RESTART || step == CW_AUDIT) return s->x;
  return step == CW_STAB_SMOOTH ? s->r : s->p;
}

CW_INLINE double cw_diagonal_or_one(const cw_csr *a, int32_t i) {
  const int32_t k = cw_find_entry(a, i, i);
  return k < 0 || cw_is_zero(a, k) ? 1 : cw_load(CW_DOUBLE, a->values, k).real;
}

CW_INLINE double cw_precondition(const cw_system *s, const cw_row *row, double plain) {
  return s->jacobi ? plain / row->diagonal : plain;
}

CW_INLINE double cw_plain(const cw_system *s, const cw_row *row, double preconditioned) {
  return s->jacobi ? preconditioned * row->diagonal : preconditioned;
}

CW_INLINE double cw_square(double value) {
  return value * value;
}

CW_INLINE void cw_add_norms(const cw_system *s, const cw_progress *at, const cw_row *row, double r,
                            double sums[CW_SUMS]) {
  sums[0] += cw_square(row->weight * cw_plain(s, row, r) * at->units[0]);
  sums[1] += cw_square(row->weight * (s->jacobi ? r : r / row->diagonal) * at->units[1]);
}

/* A term of CG's inner product, between a preconditioned vector and a plain one. */
CW_INLINE double cw_cg_term(const cw_system *s, const cw_progress *at, double preconditioned,
                            double plain) {
  return (preconditioned * at->units[s->jacobi]) * (plain * at->units[0]);
}

/* A preconditioned element as BiCGStab's inner products see it. */
CW_INLINE double cw_weigh(const cw_system *s, const cw_progress *at, const cw_row *row,
                          double value) {
  return row->weight * value * at->units[s->jacobi];
}

/* Row i's share of a step. `product` is that row of A times the step's operand. */
CW_INLINE void cw_step_row(cw_step step, const cw_system *s, const cw_progress *at, int32_t i,
                           const cw_row *row, double product, double sums[CW_SUMS]) {
  const double alpha = at->krylov.alpha, omega = at->krylov.omega;
  double r;
  switch (step) {
    case CW_MEASURE:
      s->diagonal[i] = cw_diagonal_or_one(&s->matrix, i);
      sums[0] += fabs(row->weight * row->b);
      sums[1] += fabs(row->weight * (row->b / s->diagonal[i]));
      sums[2] += fabs(row->b);
      sums[3] += row->weight <= 0;
      break;
    case CW_AIM:
      if (!s->guess || at->zero_b) s->x[i] = 0;
      cw_add_norms(s, at, row, cw_precondition(s, row, row->b), sums);
      break;
    case CW_RESTART:
      s->p[i] = s->r[i] = r = cw_precondition(s, row, row->b - product);
      cw_add_norms(s, at, row, r, sums);
      s->shadow[i] = cw_weigh(s, at, row, r);
      sums[2] += s->method == CW_METHOD_CG ? cw_cg_term(s, at, r, row->b - product)
                                           : cw_square(cw_weigh(s, at, row, r));
      break;
    case CW_AUDIT: cw_add_norms(s, at, row, cw_precondition(s, row, row->b - product), sums); break;
    case CW_CG_PRODUCT:
      s->v[i] = product;
      sums[0] += cw_cg_term(s, at, row->p, product);
      break;
    case CW_CG_UPDATE:
      s->r[i] = r = row->r - alpha * cw_precondition(s, row, row->v);
      cw_add_norms(s, at, row, r, sums);
      sums[2] += cw_cg_term(s, at, r, cw_plain(s, row, r));
      break;
    case CW_CG_TURN:
      s->x[i] = row->x + alpha * row->p;
      s->p[i] = row->r + at->beta * row->p;
      break;
    case CW_STAB_PRODUCT:
      s->v[i] = product = cw_precondition(s, row, product);
      sums[0] += row->shadow * cw_weigh(s, at, row, product);
      break;
    case CW_STAB_HALF: s->r[i] = row->r - alpha * row->v; break;
    case CW_STAB_SMOOTH:
      s->t[i] = product = cw_precondition(s, row, product);
      sums[0] += cw_weigh(s, at, row, product) * cw_weigh(s, at, row, row->r);
      sums[1] += cw_square(cw_weigh(s, at, row, product));
      sums[2] += cw_square(cw_weigh(s, at, row, row->r));
      break;
    case CW_STAB_UPDATE:
      s->x[i] = row->x + alpha * row->p + omega * row->r;
      s->r[i] = r = row->r - omega * row->t;
      cw_add_norms(s, at, row, r, sums);
      sums[2] += row->shadow * cw_weigh(s, at, row, r);
      sums[3] += cw_square(cw_weigh(s, at, row, r));
      break;
    case CW_STAB_TURN: s->p[i] = row->r + at->beta * (row->p - omega * row->v); break;
    default: s->x[i] = NAN;
  }
}

CW_INLINE cw_step cw_next_iteration(const cw_system *s, const cw_krylov *k) {
  if (k->phase == CW_FINISHED) return k->status == CW_CELL_SOLVED ? CW_DONE : CW_GIVE_UP;
  if (k->phase == CW_CHECKING) return CW_RESTART;
  return s->method == CW_METHOD_CG ? CW_CG_PRODUCT : CW_STAB_PRODUCT;
}

/* Takes the sums of the pass that has ended, and gives the next step. An audit restarts only if
 * the recurrence has drifted from the true residual, since a restart costs CG all it has learnt. */
CW_INLINE cw_step cw_advance(const cw_system *s, cw_progress *at, const double sums[CW_SUMS]) {
  cw_krylov *k = &at->krylov;
  double goals[CW_NORMS];
  switch (at->step) {
    case CW_MEASURE:
      for (int n = 0; n < CW_NORMS; n++) at->units[n] = cw_unit_for(sums[n], sums[2]);
      at->zero_b = sums[2] == 0;
      at->bad_weights = sums[3] > 0;
      return at->bad_weights ? CW_DONE : CW_AIM;
    case CW_AIM:
      for (int n = 0; n < CW_NORMS; n++)
        goals[n] = cw_krylov_goal(sums[n], s->tolerance, s->absolute_tolerance * at->units[n]);
      cw_krylov_start(k, goals, s->max_iterations);
      return CW_RESTART;
    case CW_RESTART:
      for (int n = 0; n < CW_NORMS; n++) at->norms[n] = sums[n];
      cw_krylov_judge(k, sums, sums[2]);
      return cw_next_iteration(s, k);
    case CW_AUDIT:
      if (cw_krylov_meets(k, sums) || !(sums[0] + sums[1] <= 4 * (at->norms[0] + at->norms[1])))
        cw_krylov_pause(k, CW_CELL_STAGNATED);
      return cw_next_iteration(s, k);
    case CW_CG_PRODUCT:
    case CW_STAB_PRODUCT:
      cw_krylov_alpha(k, s->method, sums[0]);
      if (k->phase != CW_ITERATING) return CW_RESTART;
      return s->method == CW_METHOD_CG ? CW_CG_UPDATE : CW_STAB_HALF;
    case CW_STAB_HALF: return CW_STAB_SMOOTH;
    case CW_STAB_SMOOTH: cw_krylov_omega(k, sums[0], sums[1], sums[2]); return CW_STAB_UPDATE;
    case CW_CG_UPDATE:
    case CW_STAB_UPDATE:
      for (int n = 0; n < CW_NORMS; n++) at->norms[n] = sums[n];
      at->beta = cw_krylov_beta(k, s->method, sums, sums[2], sums[3]);
      return s->method == CW_METHOD_CG ? CW_CG_TURN : CW_STAB_TURN;
    case CW_CG_TURN:
    case CW_STAB_TURN:
      if (k->phase == CW_ITERATING && k->iterations % CW_AUDIT_PERIOD == 0) return CW_AUDIT;
      return cw_next_iteration(s, k);
    default: return CW_DONE;
  }
}

#endif
