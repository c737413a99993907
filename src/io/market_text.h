/* Lines and fields of a Matrix Market file. */
#ifndef CELLWISE_IO_MARKET_TEXT_H
#define CELLWISE_IO_MARKET_TEXT_H

#include <string.h>

#include "io/input.h"
#include "io/number.h"

/* The unread part of a line, or of a run of lines. */
typedef struct {
  const char *at;
  const char *end;
} text_span;

/* The error of the line that holds `place`, with its number and its text. */
cw_status cw_market_bad_line(const cw_input *input, char newline, const char *place,
                             const char *format, ...) __attribute__((format(printf, 4, 5)));

static inline bool is_blank(char character) {
  return character == ' ' || character == '\t' || character == '\r';
}

/* Skips blanks, and says whether a field follows rather than a comment or nothing. */
static inline bool has_field(text_span *line) {
  while (line->at < line->end && is_blank(*line->at)) line->at++;
  return line->at < line->end && *line->at != '%';
}

static inline text_span take_line(text_span *text, char newline) {
  const char *stop = memchr(text->at, newline, text->end - text->at);
  const text_span line = {text->at, stop ? stop : text->end};
  text->at = line.end + (stop != NULL);
  return line;
}

/* Takes the next line that is neither blank nor a comment. */
static inline bool take_data_line(text_span *text, char newline, text_span *line) {
  while (text->at < text->end) {
    *line = take_line(text, newline);
    if (has_field(line)) return true;
  }
  return false;
}

static inline bool take_real(text_span *line, double *value) {
  if (!has_field(line)) return false;
  const char *stop = cw_parse_real(line->at, line->end, value);
  if (!stop || (stop < line->end && !is_blank(*stop) && *stop != '%')) return false;
  line->at = stop;
  return true;
}

/* Takes a whole number, even one written as 3.0e+00. Huge ones come out as 1e18 or -1e18. */
static inline bool take_integer(text_span *line, int64_t *value) {
  if (!has_field(line)) return false;
  const char *at = line->at;
  uint64_t sum = 0;
  for (; at < line->end && (unsigned)(*at - '0') <= 9; at++) sum = 10 * sum + (*at - '0');
  if ((at == line->end || is_blank(*at)) && at - line->at <= 18) {
    line->at = at;
    *value = sum;
    return true;
  }
  double real = 0;
  if (!take_real(line, &real) || real != __builtin_floor(real)) return false;
  *value = __builtin_fmax(-1e18, __builtin_fmin(real, 1e18));
  return true;
}

#endif
