/* Both directions scale by a power of ten in long double, whose 11 spare bits nearly always settle
 * the rounding to double. The C library parses the few numbers for which they do not. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for strtod_l */
#include "io/number.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

_Static_assert(LDBL_MANT_DIG >= 64 && LDBL_MAX_10_EXP >= 400, "long double is too narrow");

#define TEN(p)                                                                            \
  1e##p##0L, 1e##p##1L, 1e##p##2L, 1e##p##3L, 1e##p##4L, 1e##p##5L, 1e##p##6L, 1e##p##7L, \
      1e##p##8L, 1e##p##9L
#define HUNDRED(p)                                                                        \
  TEN(p##0), TEN(p##1), TEN(p##2), TEN(p##3), TEN(p##4), TEN(p##5), TEN(p##6), TEN(p##7), \
      TEN(p##8), TEN(p##9)

enum { POWERS = 400, EXACT_DIGITS = 19, LONGEST_NUMBER = 1100 };

static const long double powers[POWERS] = {HUNDRED(0), HUNDRED(1), HUNDRED(2), HUNDRED(3)};

static long double scale(long double value, int64_t exponent) {
  return exponent < 0 ? value / powers[-exponent] : value * powers[exponent];
}

/* Rounds digits * 10^exponent, or says that it lies too near the middle of two doubles to tell. */
static bool round_decimal(uint64_t digits, int64_t exponent, double *value) {
  if (exponent <= -POWERS || exponent >= POWERS) return false;
  const long double near = scale(digits, exponent);
  *value = (double)(near * (1 - 0x1p-61L));
  return *value == (double)(near * (1 + 0x1p-61L));
}

static bool is_digit(char character) {
  return (unsigned)(character - '0') <= 9;
}

static const char *take_digits(const char *text, const char *end, uint64_t *digits) {
  uint64_t sum = *digits;
  for (; text < end && is_digit(*text); text++) sum = 10 * sum + (*text - '0');
  *digits = sum;
  return text;
}

/* Adds an exponent such as "e-5", if one follows, and returns where the number stops. */
static const char *take_exponent(const char *text, const char *end, int64_t *exponent) {
  if (end - text < 2 || ((*text | ' ') != 'e' && (*text | ' ') != 'd')) return text;
  const char *first = text + 1 + (text[1] == '-' || text[1] == '+');
  const char *at = first;
  int64_t size = 0;
  for (; at < end && is_digit(*at); at++)
    if (size < INT32_MAX) size = 10 * size + (*at - '0');
  *exponent += text[1] == '-' ? -size : size;
  return at == first ? text : at;
}

static const char *parse_word(const char *text, const char *end, double *value) {
  static const char *const words[] = {"infinity", "inf", "nan"};
  for (int word = 0; word < 3; word++) {
    const size_t length = strlen(words[word]);
    if ((size_t)(end - text) < length || strncasecmp(text, words[word], length) != 0) continue;
    *value = word < 2 ? INFINITY : NAN;
    return text + length;
  }
  return NULL;
}

static bool parse_slowly(const char *text, const char *end, double *value) {
  if (end - text >= LONGEST_NUMBER) return false;
  char copy[LONGEST_NUMBER];
  char *to = copy;
  for (; text < end; text++) *to++ = (*text | ' ') == 'd' ? 'e' : *text;
  *to = '\0';
  const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (!plain) return false;
  *value = strtod_l(copy, NULL, plain);
  freelocale(plain);
  return true;
}

static const char *parse_unsigned(const char *text, const char *end, double *value) {
  uint64_t digits = 0;
  int64_t exponent = 0;
  const char *at = take_digits(text, end, &digits);
  int64_t count = at - text;
  if (at < end && *at == '.') {
    const char *fraction = at + 1;
    at = take_digits(fraction, end, &digits);
    exponent = fraction - at;
    count -= exponent;
  }
  if (count == 0) return parse_word(text, end, value);
  for (const char *zero = text; count > EXACT_DIGITS && (*zero == '0' || *zero == '.'); zero++)
    count -= *zero == '0';
  at = take_exponent(at, end, &exponent);
  const bool rounded = count <= EXACT_DIGITS && round_decimal(digits, exponent, value);
  return (rounded || parse_slowly(text, at, value)) && isfinite(*value) ? at : NULL;
}

const char *cw_parse_real(const char *text, const char *end, double *value) {
  if (text == end) return NULL;
  const bool negative = *text == '-';
  double size = 0;
  const char *stop = parse_unsigned(text + (negative | (*text == '+')), end, &size);
  *value = size * (1 - 2 * negative);
  return stop;
}

static char *append(char *text, const char *from, int64_t length) {
  return (char *)memcpy(text, from, length) + length;
}

char *cw_format_integer(char *text, uint64_t value) {
  char digits[20];
  char *first = digits + sizeof digits;
  for (; value >= 100; value /= 100) {
    const unsigned pair = value % 100;
    *--first = '0' + pair % 10;
    *--first = '0' + pair / 10;
  }
  *--first = '0' + value % 10;
  if (value >= 10) *--first = '0' + value / 10;
  return append(text, first, digits + sizeof digits - first);
}

/* Writes digits * 10^exponent, choosing between the plain and the exponent form as %g does. */
static char *format_decimal(char *text, uint64_t digits, int exponent) {
  for (; digits % 10 == 0; digits /= 10) exponent++;
  char figures[20];
  const int count = cw_format_integer(figures, digits) - figures;
  const int leading = exponent + count - 1;
  if (leading >= -4 && leading < 0)
    return append(append(text, "0.000", 1 - leading), figures, count);
  const bool plain = leading >= 0 && exponent <= 0;
  const int whole = plain ? leading + 1 : 1;
  text = append(text, figures, whole);
  if (whole < count) text = append(append(text, ".", 1), figures + whole, count - whole);
  if (plain) return text;
  text = append(text, leading < 0 ? "e-0" : "e+0", abs(leading) < 10 ? 3 : 2);
  return cw_format_integer(text, abs(leading));
}

char *cw_format_real(char *text, double value) {
  if (isnan(value)) return append(text, "nan", 3);
  if (signbit(value)) *text++ = '-';
  value = fabs(value);
  if (isinf(value)) return append(text, "inf", 3);
  if (value < 1e15 && value == (double)(int64_t)value) return cw_format_integer(text, value);
  int exponent = (int)floor(ilogb(value) * (M_LN2 / M_LN10)) - 16;
  long double scaled = scale(value, -exponent);
  if (scaled >= 1e17L) scaled = scale(value, -++exponent);
  const uint64_t digits = llrintl(scaled);
  const uint64_t fewer = (digits + 50) / 100;
  double back = 0;
  if (round_decimal(fewer, exponent + 2, &back) && back == value)
    return format_decimal(text, fewer, exponent + 2);
  return format_decimal(text, digits, exponent);
}
