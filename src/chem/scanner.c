#include "chem/scanner.h"

#include <ctype.h>
#include <stdlib.h>

cw_scanner cw_scan_string(const char *string) {
  return (cw_scanner){string, string + strlen(string), {0}};
}

static void advance(cw_scanner *scanner) {
  scanner->place.line += *scanner->at++ == '\n';
}

char cw_scan_peek(cw_scanner *scanner) {
  while (scanner->at < scanner->end && isspace((unsigned char)*scanner->at)) advance(scanner);
  return scanner->at < scanner->end ? *scanner->at : 0;
}

bool cw_scan_take(cw_scanner *scanner, const char *sign) {
  if (!cw_scan_peek(scanner) || !cw_text_starts(cw_scan_rest(*scanner), sign)) return false;
  scanner->at += strlen(sign);
  return true;
}

cw_text cw_scan_name(cw_scanner *scanner) {
  const char first = cw_scan_peek(scanner);
  const char *start = scanner->at;
  if (isalpha((unsigned char)first) || first == '_')
    while (scanner->at < scanner->end &&
           (isalnum((unsigned char)*scanner->at) || *scanner->at == '_'))
      scanner->at++;
  return cw_text_between(start, scanner->at);
}

bool cw_scan_keyword(cw_scanner *scanner, const char *words) {
  cw_scanner ahead = *scanner;
  if (!cw_text_is(cw_scan_name(&ahead), words)) return false;
  *scanner = ahead;
  return true;
}

static const char *after_digits(const char *at, const char *end) {
  while (at < end && isdigit((unsigned char)*at)) at++;
  return at;
}

/* Whether a Fortran operator such as .AND. starts here, so that the point is not a number's. */
static bool starts_operator(const char *at, const char *end) {
  const char *letters = at + 1;
  while (letters < end && isalpha((unsigned char)*letters)) letters++;
  return letters > at + 2 && letters < end && *letters == '.';
}

bool cw_scan_number(cw_scanner *scanner, double *value) {
  cw_scan_peek(scanner);
  const char *start = scanner->at;
  const char *end = scanner->end;
  const char *at = after_digits(start, end);
  if (at < end && *at == '.' && !starts_operator(at, end)) at = after_digits(at + 1, end);
  if (at == start || (at == start + 1 && *start == '.')) return false;
  const char *exponent = at;
  if (at + 1 < end && strchr("eEdD", *at)) {
    const char *digits = at + 1 + (at[1] == '+' || at[1] == '-');
    if (after_digits(digits, end) > digits) at = after_digits(digits, end);
  }
  char literal[128] = "";
  if (at - start >= (int)sizeof literal) return false;
  memcpy(literal, start, at - start);
  if (exponent < at) literal[exponent - start] = 'e';
  *value = strtod(literal, NULL);
  scanner->at = at;
  return true;
}

static cw_scanner take_before(cw_scanner *scanner, const char *stops, bool balanced) {
  cw_scan_peek(scanner);
  cw_scanner taken = *scanner;
  for (int32_t depth = 0; scanner->at < scanner->end; advance(scanner)) {
    const char c = *scanner->at;
    if (depth == 0 && strchr(stops, c)) break;
    if (balanced) depth += (c == '(' || c == '[') - (c == ')' || c == ']');
  }
  taken.end = scanner->at;
  while (taken.end > taken.at && isspace((unsigned char)taken.end[-1])) taken.end--;
  return taken;
}

cw_scanner cw_scan_until(cw_scanner *scanner, const char *stops) {
  return take_before(scanner, stops, false);
}

cw_scanner cw_scan_balanced(cw_scanner *scanner, const char *stops) {
  return take_before(scanner, stops, true);
}

cw_scanner cw_scan_bracketed(cw_scanner *scanner) {
  if (!cw_scan_take(scanner, "(")) return (cw_scanner){scanner->at, scanner->at, scanner->place};
  const cw_scanner inside = cw_scan_balanced(scanner, ")");
  cw_scan_take(scanner, ")");
  return inside;
}

void cw_scan_expected(cw_draft *draft, cw_scanner scanner, const char *what) {
  const unsigned char next = cw_scan_peek(&scanner);
  const cw_scanner found = cw_scan_until(&scanner, "\n");
  if (!next)
    cw_draft_fail(draft, found.place, "expected %s, found nothing", what);
  else if (!isprint(next))
    cw_draft_fail(draft, found.place,
                  "expected %s, found the byte 0x%02X, which is not plain ASCII", what, next);
  else
    cw_draft_fail(draft, found.place, "expected %s, found '%.*s'", what,
                  CW_SHOW(cw_scan_rest(found)));
}
