/* An output file that appears whole or not at all: it is written under a temporary name beside its
 * path, and renamed at the end. A device or a pipe is written directly.
 *
 *   cw_output output;
 *   CW_TRY(cw_output_open(path, &output));
 *   return cw_output_close(&output, write_content(output.stream)); */
#ifndef CELLWISE_IO_OUTPUT_H
#define CELLWISE_IO_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

#include "cellwise/context.h"

CW_BEGIN_API

enum { CW_PATH_BYTES = 4096 };

typedef struct {
  FILE *stream; /* errors in writing to it are caught when it is closed */
  char path[CW_PATH_BYTES];
  char temporary[CW_PATH_BYTES + 64]; /* for writers that need a name; "" if written directly */
  struct cw_unfinished *listed;
} cw_output;

cw_status cw_output_open(const char *path, cw_output *output);
/* Puts the file in place if `status` is CW_OK and all was written; otherwise removes it. Returns
 * the first error. Takes an output that is all zeros or already closed. */
cw_status cw_output_close(cw_output *output, cw_status status);
/* Fails if any write so far has failed. */
cw_status cw_output_flush(cw_output *output);
/* Fails if `path` could not be written, and changes nothing. */
cw_status cw_output_check(const char *path);
/* Removes the temporary files of the open outputs. Safe in the handler of a fatal signal. */
void cw_output_abandon_all(void);

/* Formats the items from `first` up to `last` into `text`, and returns the end of what it wrote. */
typedef char *cw_formatter(const void *data, int64_t first, int64_t last, char *text);
/* Writes `items` items of at most `item_bytes` each, formatting them on the context's threads. */
cw_status cw_output_text(const cw_context *context, cw_output *output, int64_t items,
                         int64_t item_bytes, cw_formatter *format, const void *data);

/* Whether `path` ends in `extension`, such as ".npy", in either letter case. */
bool cw_has_extension(const char *path, const char *extension);

CW_END_API

#endif
