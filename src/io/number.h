/* Doubles to and from decimal text: exact, independent of the locale, and several times faster
 * than strtod and printf, which would otherwise set the time of every large text file. */
#ifndef CELLWISE_IO_NUMBER_H
#define CELLWISE_IO_NUMBER_H

#include "cellwise/context.h"

CW_BEGIN_API

/* The most characters that a formatted number takes. */
enum { CW_NUMBER_CHARACTERS = 24 };

/* Parses the number at the start of [text, end), correctly rounded, and returns where it stops, or
 * NULL if there is none or it overflows. Takes Fortran's D exponent, "inf" and "nan". */
const char *cw_parse_real(const char *text, const char *end, double *value);

/* These return the end of what they wrote, and add no terminator. A real gets 15 digits, less its
 * trailing zeros, if they read back to the same bits; otherwise 17. */
char *cw_format_real(char *text, double value);
char *cw_format_integer(char *text, uint64_t value);

CW_END_API

#endif
