/* The state behind a cw_qr. */
#ifndef CELLWISE_QR_QR_H
#define CELLWISE_QR_QR_H

#include "cellwise/qr.h"
#include "core/error.h"
#include "qr/plan.h"

/* A second QR, for when the live columns alone do not give the solution. */
typedef struct {
  cw_arena arena;
  cw_coo entries; /* of `matrix`, while the solutions need them */
  cw_sparse *matrix;
  cw_qr *qr;
  /* Solves with B or B', for arrays in host memory. */
  cw_status (*solve)(cw_qr *first, cw_arena *scratch, bool transpose, int32_t count,
                     const double *b, double *x);
} cw_qr_second;

struct cw_qr {
  const cw_sparse *matrix;
  cw_arena arena;
  cw_qr_problem problem;
  cw_qr_plan plan;
  bool planned;
  bool transposed;
  bool minimum_norm;
  double tolerance; /* the caller's, or 0 */
  int64_t peak_bytes;
  uint8_t *dead;   /* the columns that the plan expects to be dependent */
  double *landing; /* pinned room for arrays that are not doubles in host memory */
  int64_t landing_room;
  double *norms; /* of the scaled columns of B */

  /* The results of the latest factorisation. */
  int32_t rank;
  int32_t live_count;    /* the rows of R; above the rank only if the second QR found that */
  double scale;          /* a power of 2; the factors are those of this multiple of B */
  double longest;        /* the largest of `norms` */
  int32_t *column_order; /* the tree's columns: the live ones, then the dead */
  int32_t *row_order;    /* the rows of B: those that became rows of R, then the others */
  bool rows_ordered;     /* only products with Q need that */
  cw_qr_second second;
};

cw_status cw_qr_reserve_landing(cw_qr *qr, int64_t values);

/* Lists the entries of R in host memory. Its columns are those of B P if `permuted`, else of B. */
cw_status cw_qr_list_r(const cw_qr *qr, cw_arena *arena, bool permuted, cw_coo *r);

/* These take arrays in host memory. The first solves with B or B' by the live columns alone. */
cw_status cw_qr_solve_live(cw_qr *qr, bool transpose, int32_t count, const double *b, double *x);
cw_status cw_qr_multiply(cw_qr *qr, bool transpose, int32_t count, const double *x, double *y);

/* Factors second.entries, which have full rank. */
cw_status cw_qr_second_factor(cw_qr *qr);
void cw_qr_second_free(cw_qr_second *second);

/* Whether the live columns are well enough conditioned to solve with. */
cw_status cw_qr_judge(cw_qr *qr, bool *sound);
/* These make the second QR: for columns that are not sound, and for minimum-norm solutions if some
 * are dead. `values` are those just factored. */
cw_status cw_qr_prepare_damped(cw_qr *qr, const double *values);
cw_status cw_qr_prepare_shortest(cw_qr *qr, const double *values);

static inline void cw_qr_note_peak(cw_qr *qr) {
  qr->peak_bytes = cw_max(qr->peak_bytes, cw_qr_plan_bytes(&qr->plan));
}

static inline cw_status cw_qr_overflow(void) {
  return CW_FAIL(CW_ERROR_LIMIT, "the result is too large for double precision");
}

static inline cw_status cw_qr_require_factors(const cw_qr *qr, const char *caller) {
  CW_REQUIRE(qr, "%s: qr is NULL", caller);
  CW_REQUIRE(qr->rank >= 0, "%s: there is no factorisation; call cw_qr_factor first", caller);
  return CW_OK;
}

#endif
