/* How calls report errors. The library never exits, aborts or prints. */
#ifndef CELLWISE_STATUS_H
#define CELLWISE_STATUS_H

/* Declarations between these two have C linkage and are exported from the shared library. */
#ifdef __cplusplus
#define CW_BEGIN_API _Pragma("GCC visibility push(default)") extern "C" {
#define CW_END_API \
  }                \
  _Pragma("GCC visibility pop")
#else
#define CW_BEGIN_API _Pragma("GCC visibility push(default)")
#define CW_END_API _Pragma("GCC visibility pop")
#endif

CW_BEGIN_API

/* The outcome of a call as a whole. A cell that cannot be solved is no error of the call: see
 * cw_solver_failures. */
typedef enum {
  CW_OK = 0,
  CW_ERROR_ARGUMENT,   /* an argument is invalid, or the calls came in the wrong order */
  CW_ERROR_MEMORY,     /* host or device memory ran out */
  CW_ERROR_DEVICE,     /* there is no usable GPU, or CUDA reported an error */
  CW_ERROR_FILE,       /* a file cannot be read or written, or its content is invalid */
  CW_ERROR_LIMIT,      /* the input exceeds a documented limit */
  CW_ERROR_UNSUPPORTED /* this build lacks the feature */
} cw_status;

/* The cause of this thread's latest error, as a sentence. Valid until its next error. */
const char *cw_last_error(void);
/* Sets that message, for code built on the library. An argument may be the message itself. */
void cw_set_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The library's version, "major.minor.patch". */
const char *cw_version(void);

CW_END_API

#endif
