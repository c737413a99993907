/* The banner and the size line of a Matrix Market file. */
#include <inttypes.h>
#include <stdarg.h>
#include <strings.h>

#include "core/numeric.h"
#include "io/market.h"
#include "io/market_text.h"

/* Memory grows with the rows and columns, so a short file may not claim very many of them. */
enum { FREE_DIMENSION = 1 << 25, DIMENSION_PER_ENTRY = 64 };

cw_status cw_market_bad_line(const cw_input *input, char newline, const char *place,
                             const char *format, ...) {
  text_span rest = {input->bytes, input->bytes + input->size};
  text_span line = take_line(&rest, newline);
  int64_t number = 1;
  for (; line.end < place; number++) line = take_line(&rest, newline);
  while (line.end > line.at && is_blank(line.end[-1])) line.end--;
  char shown[64] = "";
  for (int64_t k = 0; k < cw_min(line.end - line.at, sizeof shown - 1); k++)
    shown[k] = line.at[k] >= ' ' && line.at[k] <= '~' ? line.at[k]
               : is_blank(line.at[k])                 ? ' '
                                                      : '?';
  char cause[256];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  return CW_BAD_FILE(input, "line %" PRId64 ": %s: \"%s\"", number, cause, shown);
}

/* Takes the next word if it is `word`, in any letter case. */
static bool take_word(text_span *line, const char *word) {
  const int64_t length = strlen(word);
  if (!has_field(line) || line->end - line->at < length) return false;
  const char *stop = line->at + length;
  if (strncasecmp(line->at, word, length) != 0 || (stop < line->end && !is_blank(*stop)))
    return false;
  line->at = stop;
  return true;
}

/* Moves past "%%MatrixMarket". Some programs write it with one percent sign. */
static bool take_mark(const cw_input *input, text_span *text) {
  *text = (text_span){input->bytes, input->bytes + input->size};
  if (cw_input_starts_with(input, "\xef\xbb\xbf")) text->at += 3;
  while (text->at < text->end && (is_blank(*text->at) || *text->at == '\n')) text->at++;
  const char *start = text->at;
  while (text->at < text->end && *text->at == '%') text->at++;
  return text->at > start && take_word(text, "MatrixMarket");
}

bool cw_is_market(const cw_input *input) {
  text_span text;
  return take_mark(input, &text);
}

/* Returns what is wrong with the banner, or NULL. */
static const char *parse_banner(text_span line, cw_market_header *header) {
  if (!take_word(&line, "matrix")) return "the banner's object must be matrix";
  header->dense = take_word(&line, "array");
  if (!header->dense && !take_word(&line, "coordinate"))
    return "the banner's format must be coordinate or array";
  if (take_word(&line, "complex")) return "complex values are not supported";
  header->pattern = take_word(&line, "pattern");
  if (!header->pattern && !take_word(&line, "real") && !take_word(&line, "double") &&
      !take_word(&line, "integer") && !take_word(&line, "unsigned-integer"))
    return "the banner's field must be real, integer or pattern";
  if (header->pattern && header->dense) return "a pattern needs the coordinate format";
  if (take_word(&line, "symmetric") || take_word(&line, "hermitian"))
    header->symmetry = CW_SYMMETRIC;
  else if (take_word(&line, "skew-symmetric"))
    header->symmetry = CW_SKEW;
  else if (!take_word(&line, "general"))
    return "the banner's symmetry must be general, symmetric or skew-symmetric";
  return has_field(&line) ? "the banner has too many words" : NULL;
}

/* Returns what is wrong with the size line, or NULL. */
static const char *parse_size(text_span line, cw_market_header *header) {
  int64_t rows = 0;
  int64_t columns = 0;
  if (!take_integer(&line, &rows) || !take_integer(&line, &columns) ||
      (!header->dense && !take_integer(&line, &header->stored)) || has_field(&line))
    return header->dense ? "expected the numbers of rows and columns"
                         : "expected the numbers of rows, columns and entries";
  if (rows < 0 || columns < 0 || header->stored < 0) return "a size is negative";
  const int64_t larger = cw_max(rows, columns);
  if (larger > CW_MAX_SPARSE) return "the size is too large; the limit is 2e9 rows or columns";
  if (header->symmetry != CW_GENERAL && rows != columns) return "a symmetric matrix must be square";
  if (header->dense)
    header->stored = header->symmetry == CW_GENERAL
                         ? rows * columns
                         : rows * (header->symmetry == CW_SKEW ? rows - 1 : rows + 1) / 2;
  if (cw_divide_up(larger - FREE_DIMENSION, DIMENSION_PER_ENTRY) > header->stored)
    return "the size is too large for so few entries; the limit is 33554432 rows or columns, "
           "plus 64 per entry";
  header->rows = rows;
  header->columns = columns;
  return NULL;
}

/* Lines end in LF or CRLF, or in a bare CR if the banner does. */
static char find_newline(text_span text) {
  while (text.at < text.end && *text.at != '\n' && *text.at != '\r') text.at++;
  while (text.at < text.end && *text.at == '\r') text.at++;
  return text.at < text.end && *text.at == '\n' ? '\n' : '\r';
}

cw_status cw_parse_market_header(const cw_input *input, cw_market_header *header) {
  text_span text;
  if (!take_mark(input, &text)) return cw_input_unknown(input, "Matrix Market");
  *header = (cw_market_header){.newline = find_newline(text)};
  text_span line = take_line(&text, header->newline);
  const char *fault = parse_banner(line, header);
  if (!fault) {
    if (!take_data_line(&text, header->newline, &line))
      return CW_BAD_FILE(input, "%s", "truncated: the file ends before its size line");
    fault = parse_size(line, header);
  }
  header->body = text.at;
  return fault ? cw_market_bad_line(input, header->newline, line.at, "%s", fault) : CW_OK;
}
