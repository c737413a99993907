/* The lines, fields and numbers of delimited text. */
#ifndef CELLWISE_RUN_CSV_TEXT_H
#define CELLWISE_RUN_CSV_TEXT_H

#include <stdbool.h>
#include <stdint.h>

enum { CW_FIELD_BYTES = 256 };

/* What is left of a line. `begin` is NULL once its last field has been taken. */
typedef struct {
  const char *begin;
  const char *end;
  const char *limit; /* the end of the text */
  int64_t number;    /* from 1 */
} cw_line;

/* The decimal marks met in a file's numbers. */
enum {
  CW_POINT = 1,
  CW_COMMA = 2,
  CW_CERTAIN_COMMA = 4 /* one that cannot group thousands, as it could in 101,325 */
};

/* Moves `line`, at first {text, text, limit}, on to the next that holds more than separators. A
 * comment is passed over, or with `uncomment` given without its '#'. */
bool cw_next_line(cw_line *line, bool uncomment);

/* Takes the line's next field, without its quotes and padding, and cut to fit. A blank as the
 * separator stands for any run of blanks and tabs. */
bool cw_next_field(cw_line *line, char separator, char field[CW_FIELD_BYTES]);

/* Reads a whole field as a number, with either decimal mark and Fortran's exponents. */
bool cw_read_number(const char *field, double *value, unsigned *marks);

#endif
