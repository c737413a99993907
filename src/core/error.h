/* Raising and passing on errors inside the libraries. */
#ifndef CELLWISE_CORE_ERROR_H
#define CELLWISE_CORE_ERROR_H

#include "cellwise/status.h"

/* Sets the message and evaluates to `status`. */
#define CW_FAIL(status, ...) (cw_set_error(__VA_ARGS__), (status))

/* Returns from the caller if `call` fails. */
#define CW_TRY(call)                    \
  do {                                  \
    const cw_status tried_ = (call);    \
    if (tried_ != CW_OK) return tried_; \
  } while (0)

/* Returns CW_ERROR_ARGUMENT from the caller, with a message, unless `condition` holds. */
#define CW_REQUIRE(condition, ...)                                    \
  do {                                                                \
    if (!(condition)) return CW_FAIL(CW_ERROR_ARGUMENT, __VA_ARGS__); \
  } while (0)

#endif
