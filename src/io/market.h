/* The Matrix Market format: a banner, comments, a size line, and one entry a line. */
#ifndef CELLWISE_IO_MARKET_H
#define CELLWISE_IO_MARKET_H

#include "cellwise/io.h"
#include "io/input.h"
#include "io/output.h"

CW_BEGIN_API

typedef enum { CW_GENERAL, CW_SYMMETRIC, CW_SKEW } cw_symmetry;

typedef struct {
  bool dense;   /* "array": values alone, by columns */
  bool pattern; /* indices alone */
  cw_symmetry symmetry;
  int32_t rows;
  int32_t columns;
  int64_t stored;   /* entries in the file */
  const char *body; /* the text after the size line */
  char newline;
} cw_market_header;

/* The file's entries in its own order, then the mirror images of those off the diagonal. */
typedef struct {
  cw_market_header header;
  int64_t entries;
  int32_t *rows; /* from 0 */
  int32_t *columns;
  double *values;
} cw_triplets;

/* Whether the file starts with the banner, after any byte order mark and blank lines. */
bool cw_is_market(const cw_input *input);
cw_status cw_parse_market_header(const cw_input *input, cw_market_header *header);

/* These may leave arrays to free when they fail. */
cw_status cw_parse_triplets(const cw_context *context, const cw_input *input,
                            cw_triplets *triplets);
cw_status cw_parse_market_array(const cw_context *context, const cw_input *input, cw_array *array);
cw_status cw_parse_sparse(const cw_context *context, const cw_input *input, cw_sparse **matrix);
void cw_triplets_free(cw_triplets *triplets);

cw_status cw_write_market_array(const cw_context *context, cw_output *output,
                                const cw_array *array);

CW_END_API

#endif
