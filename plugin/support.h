/* What the plugin's files share: errors, allocation and the differences between SUNDIALS 6 and 7.
 */
#ifndef CELLWISE_PLUGIN_SUPPORT_H
#define CELLWISE_PLUGIN_SUPPORT_H

#include <inttypes.h>
#include <stdlib.h>

#include "cellwise/sundials.h"

#ifndef SUNDIALS_DOUBLE_PRECISION
#error "cellwise needs a SUNDIALS built with double precision"
#endif

/* CVODE takes a code from a solve that it does not know for success, so only these will do. */
#if SUNDIALS_VERSION_MAJOR >= 7
#include <sundials/sundials_errors.h>
enum { CW_SOLVER_FATAL = SUN_ERR_EXT_FAIL, CW_OPERATION_FAILED = SUN_ERR_OP_FAIL };
#else
enum { CW_SOLVER_FATAL = SUNLS_PACKAGE_FAIL_UNREC, CW_OPERATION_FAILED = SUNMAT_OPERATION_FAIL };
#endif

/* N_VClone and SUNMatClone of SUNDIALS 6 crash on a NULL. There, a clone that gets no memory for
 * its numbers is made without them, and whatever uses it fails. */
enum { CW_CLONES_MAY_BE_NULL = SUNDIALS_VERSION_MAJOR >= 7 };

/* Sets the message of cw_last_error and evaluates to `status`. */
#define FAIL(status, ...) (cw_set_error(__VA_ARGS__), (status))

#define REQUIRE(condition, ...) TRY((condition) ? CW_OK : FAIL(CW_ERROR_ARGUMENT, __VA_ARGS__))

#define TRY(call)                       \
  do {                                  \
    const cw_status tried_ = (call);    \
    if (tried_ != CW_OK) return tried_; \
  } while (0)

/* Returns from the caller if an allocation has given NULL. */
#define NEED(memory) TRY((memory) ? CW_OK : FAIL(CW_ERROR_MEMORY, "out of host memory"))

/* The result of a matrix or vector operation. */
static inline int cw_operation_code(cw_status status) {
  return status == CW_OK ? 0 : CW_OPERATION_FAILED;
}

#endif
