/* A batch vector and its clones form a family, which shares one queue of delayed operations.
 *
 * No delay can be seen from outside. The queue runs before any pointer is handed out, and at the
 * end of each operation on an exposed vector: one whose array the caller may reach at any time. */
#ifndef CELLWISE_PLUGIN_VECTOR_FAMILY_H
#define CELLWISE_PLUGIN_VECTOR_FAMILY_H

#include <pthread.h>

#include "support.h"

typedef struct {
  const cw_context *context;
  int64_t cells;
  int32_t species;
  cw_layout layout;
} cw_batch_shape;

typedef struct {
  cw_batch_shape shape;
  pthread_mutex_t lock; /* threads may use different members at once, as with SUNDIALS' vectors */
  cw_queue *queue;
  int64_t members;
  bool urgent;      /* the queue names an exposed vector, or another family's */
  bool must_wait;   /* ... on another stream */
  cw_status status; /* an operation cannot return its failure, so every later result shows it */
} cw_family;

/* The content of a batch vector. */
typedef struct {
  cw_family *family;
  double *data;
  void *allocation; /* NULL if the vector has only ever had the caller's array */
  bool exposed;
} cw_member;

static inline cw_member *cw_member_of(N_Vector v) {
  return v->content;
}

static inline cw_family *cw_family_of(N_Vector v) {
  return cw_member_of(v)->family;
}

bool cw_is_batch_vector(N_Vector v);

/* Makes `member` the first of a new family, or adds it to that of `relative`. */
cw_status cw_family_found(cw_member *member, cw_batch_shape shape);
void cw_family_join(cw_member *member, const cw_member *relative);
/* Frees the member's array, and the family with its last member. */
void cw_family_leave(cw_member *member);

/* An operation is any number of pushes, between a begin and an end on one of its vectors. */
cw_family *cw_family_begin(N_Vector v);
void cw_family_push(cw_family *family, cw_formula formula, N_Vector z, double a, N_Vector x,
                    double b, N_Vector y);
cw_status cw_family_end(cw_family *family);

/* NaN in cell -1 after a failure. `y` and `mask` may be NULL. */
cw_reduced cw_family_reduce(cw_reduction_kind kind, N_Vector x, N_Vector y, N_Vector mask);

typedef enum { CW_FOR_NOW, CW_TO_OVERWRITE, CW_FOR_EVER } cw_loan;

/* Brings the vector's array up to date. */
cw_status cw_family_lend(N_Vector v, cw_loan loan);

#endif
