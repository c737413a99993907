/* Reaching the array of any kind of vector from a context. */
#ifndef CELLWISE_PLUGIN_ACCESS_H
#define CELLWISE_PLUGIN_ACCESS_H

#include "vector_family.h"

typedef struct {
  cw_batch_shape shape;    /* of this rank's part of the vectors */
  cw_context *own_context; /* made for want of the caller's, so SUNDIALS' stream is unknown */
} cw_access;

/* For vectors like `y`. A batch vector brings its layout, and its context if `context` is NULL.
 * Failing that, host vectors get a context on `host_backend`. */
cw_status cw_access_open(cw_access *access, const cw_context *context, cw_backend host_backend,
                         N_Vector y, int64_t cells, cw_layout layout);
void cw_access_close(cw_access *access);

/* Makes device data that was written under `writer` ready for the context. NULL stands for
 * SUNDIALS' CUDA types. */
cw_status cw_access_await(const cw_access *access, const cw_context *writer);

/* The array of this rank's part of `v`, ready for the context. */
cw_status cw_access_array(const cw_access *access, N_Vector v, cw_loan loan, double **data);

/* Fails unless the context's own back end can work on `data` where it lies. */
cw_status cw_access_check_resident(const cw_access *access, const double *data);

#endif
