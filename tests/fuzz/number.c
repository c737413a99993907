/* Any bytes as a number: the same bits as strtod gives, and again after formatting. */
#include "io/number.h"

#include <math.h>
#include <string.h>

#include "fuzz.h"

static void check_with_strtod(const char *text, const char *end, double value) {
  char *copy = strndup(text, end - text);
  char *exponent = strpbrk(copy, "dD");
  if (exponent) *exponent = 'e';
  char *stop = NULL;
  const double expected = strtod(copy, &stop);
  CHECK(*stop == '\0');
  CHECK(isnan(value) ? isnan(expected)
                     : value == expected && !signbit(value) == !signbit(expected));
  free(copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const char *text = (const char *)data;
  double value = 0;
  const char *end = cw_parse_real(text, text + size, &value);
  if (!end) return 0;
  check_with_strtod(text, end, value);
  char again[CW_NUMBER_CHARACTERS];
  check_with_strtod(again, cw_format_real(again, value), value);
  return 0;
}
