/* Taking names, numbers and signs from text. Each function first passes over white space. */
#ifndef CELLWISE_CHEM_SCANNER_H
#define CELLWISE_CHEM_SCANNER_H

#include "chem/draft.h"

typedef struct {
  const char *at, *end;
  cw_place place; /* of `at` */
} cw_scanner;

cw_scanner cw_scan_string(const char *string);

/* The next character, or 0 at the end. */
char cw_scan_peek(cw_scanner *scanner);
/* Takes `sign`, in any letter case, if it comes next. */
bool cw_scan_take(cw_scanner *scanner, const char *sign);
/* Takes a name, or nothing. */
cw_text cw_scan_name(cw_scanner *scanner);
/* Takes a name if it is one of `words`. */
bool cw_scan_keyword(cw_scanner *scanner, const char *words);
/* Takes an unsigned number, with an exponent after e or d, as a double whatever its spelling. */
bool cw_scan_number(cw_scanner *scanner, double *value);
/* Takes all before the first of `stops`, or before the end, less the white space around it. */
cw_scanner cw_scan_until(cw_scanner *scanner, const char *stops);
/* Takes all before the first of `stops` that lies outside brackets. */
cw_scanner cw_scan_balanced(cw_scanner *scanner, const char *stops);
/* Takes "(...)" if that is next, and gives what is inside; otherwise nothing. */
cw_scanner cw_scan_bracketed(cw_scanner *scanner);

/* Records the error "expected `what`, found ...". */
void cw_scan_expected(cw_draft *draft, cw_scanner scanner, const char *what);

static inline cw_text cw_scan_rest(cw_scanner scanner) {
  return cw_text_between(scanner.at, scanner.end);
}

#endif
