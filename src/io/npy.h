/* NumPy's .npy format, versions 1 to 3: a magic string, a Python dictionary, and the raw values. */
#ifndef CELLWISE_IO_NPY_H
#define CELLWISE_IO_NPY_H

#include <stdio.h>

#include "cellwise/io.h"
#include "io/input.h"

CW_BEGIN_API

#define CW_NPY_MAGIC "\x93NUMPY"

typedef struct {
  cw_array shape; /* with no values */
  const char *data;
  char kind;    /* NumPy's letter: f, i, u or b */
  int32_t size; /* of one value, in bytes */
  bool swapped; /* the byte order is not this machine's */
  bool fortran_order;
} cw_npy;

/* Parses the header, and checks that exactly its values follow. */
cw_status cw_parse_npy(const cw_input *input, cw_npy *npy);
/* The values as they lie in the file, if they are doubles in C order; otherwise NULL. */
const double *cw_npy_in_place(const cw_npy *npy);
cw_status cw_npy_convert(const cw_context *context, const cw_npy *npy, cw_array *array);

void cw_write_npy(FILE *stream, const cw_array *array);

CW_END_API

#endif
