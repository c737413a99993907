#include "run/csv_text.h"

#include <string.h>

#include "core/numeric.h"
#include "io/number.h"

/* Searches piece by piece, so that a text with only one kind of line end is not crossed whole. */
static const char *find_line_end(const char *at, const char *limit) {
  enum { PIECE = 256 };
  for (; at < limit; at += cw_min(PIECE, limit - at)) {
    const char *feed = memchr(at, '\n', cw_min(PIECE, limit - at));
    const char *carriage = memchr(at, '\r', feed ? feed - at : cw_min(PIECE, limit - at));
    if (feed || carriage) return carriage ? carriage : feed;
  }
  return limit;
}

/* A spreadsheet's error value also starts with '#', and its row must not vanish. */
static bool is_comment(const char *begin, const char *end) {
  static const char *const errors[] = {"#DIV/0!", "#N/A",  "#NAME?", "#NULL!",
                                       "#NUM!",   "#REF!", "#VALUE!"};
  if (*begin != '#') return false;
  for (size_t i = 0; i < sizeof errors / sizeof *errors; i++)
    if ((size_t)(end - begin) >= strlen(errors[i]) &&
        memcmp(begin, errors[i], strlen(errors[i])) == 0)
      return false;
  return true;
}

bool cw_next_line(cw_line *line, bool uncomment) {
  while (line->end < line->limit) {
    const char *begin = line->end;
    if (line->number > 0) begin += line->limit - begin > 1 && memcmp(begin, "\r\n", 2) == 0 ? 2 : 1;
    *line = (cw_line){begin, find_line_end(begin, line->limit), line->limit, line->number + 1};
    while (begin < line->end && strchr(" \t,;|\"", *begin)) begin++;
    if (begin == line->end) continue;
    if (!is_comment(begin, line->end)) return true;
    line->begin = begin + 1;
    if (uncomment) return true;
  }
  return false;
}

static bool is_padding(char character, char separator) {
  return character == ' ' || (character == '\t' && separator != '\t');
}

bool cw_next_field(cw_line *line, char separator, char field[CW_FIELD_BYTES]) {
  const char *next = line->begin;
  field[0] = '\0';
  if (!next) return false;
  while (next < line->end && is_padding(*next, separator)) next++;
  const char other_separator = separator == ' ' ? '\t' : separator;
  int length = 0;
  for (bool quoted = false; next < line->end; next++) {
    if (!quoted && (*next == separator || *next == other_separator)) break;
    if (*next == '"')
      quoted = !quoted;
    else if (length < CW_FIELD_BYTES - 1 && (length > 0 || *next != ' '))
      field[length++] = *next;
  }
  while (length > 0 && is_padding(field[length - 1], ' ')) length--;
  field[length] = '\0';
  line->begin = next < line->end ? next + 1 : NULL;
  return true;
}

static bool could_group_thousands(const char *field, const char *comma) {
  if (*field == '-' || *field == '+') field++;
  return *field != '0' && comma > field && comma - field <= 3 && strlen(comma + 1) == 3 &&
         strspn(comma + 1, "0123456789") == 3;
}

bool cw_read_number(const char *field, double *value, unsigned *marks) {
  const size_t length = strlen(field);
  const char *comma = memchr(field, ',', length);
  unsigned found = memchr(field, '.', length) ? CW_POINT : 0;
  char plain[CW_FIELD_BYTES];
  if (length >= CW_FIELD_BYTES - 1) return false;
  if (comma) {
    found |= could_group_thousands(field, comma) ? CW_COMMA : CW_COMMA | CW_CERTAIN_COMMA;
    memcpy(plain, field, length + 1);
    plain[comma - field] = '.';
    field = plain;
  }
  if (cw_parse_real(field, field + length, value) != field + length) return false;
  *marks |= found;
  return true;
}
