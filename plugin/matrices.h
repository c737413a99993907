/* Reading each kind of SUNMatrix for a set-up. */
#ifndef CELLWISE_PLUGIN_MATRICES_H
#define CELLWISE_PLUGIN_MATRICES_H

#include "access.h"
#include "block_store.h"

/* One cell's compressed rows, or columns, and their plan. */
typedef struct {
  bool by_column;
  int32_t *starts; /* species + 1 of them, followed by the indices */
  int32_t *indices;
  cw_plan *plan;
} cw_pattern;

/* What a solver keeps from one set-up to the next. Starts as all zeros. */
typedef struct {
  const cw_plan *plan; /* of the matrices read last */
  cw_matrices matrices;
  cw_pattern pattern;  /* found in a SUNDIALS matrix */
  double *gathered;    /* the values of a sparse matrix whose blocks differ */
  int32_t *downloaded; /* the pattern of a cuSPARSE matrix */
  int64_t download_capacity;
  cw_values *borrowed; /* the values of a block matrix */
} cw_reading;

typedef struct {
  /* Fails unless `A` has the vectors' shape. */
  cw_status (*check)(SUNMatrix A, const cw_batch_shape *shape);
  /* Sets `plan` and `matrices`. */
  cw_status (*read)(SUNMatrix A, const cw_access *access, cw_reading *reading);
} cw_matrix_kind;

extern const cw_matrix_kind cw_block_matrix_kind;
extern const cw_matrix_kind cw_sparse_matrix_kind;
extern const cw_matrix_kind cw_cusparse_matrix_kind;

/* NULL if `A` is no block matrix. */
const cw_store *cw_store_of(SUNMatrix A);

/* Room for a pattern of `entries`, with no plan yet. */
cw_status cw_pattern_allocate(cw_pattern *pattern, bool by_column, int32_t species,
                              int64_t entries);
cw_status cw_pattern_analyse(cw_pattern *pattern, int32_t species);
void cw_pattern_free(cw_pattern *pattern);
/* Frees the pattern, and the values that were gathered into it. */
void cw_reading_forget_pattern(cw_reading *reading);

/* The first species, from 0, whose diagonal entry the plan lacks; -1 if there is none. */
int32_t cw_absent_diagonal(const cw_plan *plan);

#endif
