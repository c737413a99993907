/* A file's bytes in memory, and what all the readers share. */
#ifndef CELLWISE_IO_INPUT_H
#define CELLWISE_IO_INPUT_H

#include <stdbool.h>

#include "cellwise/context.h"
#include "core/error.h"

CW_BEGIN_API

typedef struct {
  const char *name;  /* for messages; borrowed */
  const char *bytes; /* not terminated */
  int64_t size;
  bool mapped;
} cw_input;

/* Maps a file, or reads a pipe to its end. */
cw_status cw_input_open(const char *path, cw_input *input);
void cw_input_close(cw_input *input);

bool cw_input_starts_with(const cw_input *input, const char *prefix);

/* The error for a file that is not in the `expected` format, saying what it seems to be. */
cw_status cw_input_unknown(const cw_input *input, const char *expected);

/* How many threads a job on `bytes` of data is worth. `context` may be NULL. */
int32_t cw_io_threads(const cw_context *context, int64_t bytes);

/* An uninitialised host array, to be released with free. Does nothing if `*status` is already an
 * error, so that a function takes all that it needs and then checks once. */
void *cw_io_allocate(int64_t count, size_t size, cw_status *status);

CW_END_API

/* An error in the content of a file. */
#define CW_BAD_FILE(input, format, ...) \
  CW_FAIL(CW_ERROR_FILE, "%s: " format, (input)->name, __VA_ARGS__)

#endif
