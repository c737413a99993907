/* Any bytes as .npy: refused, or converted without leaving the input. */
#include "io/npy.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const cw_input input = {.name = "fuzz", .bytes = (const char *)data, .size = size};
  cw_npy npy;
  if (cw_parse_npy(&input, &npy) != CW_OK) return 0;
  cw_array array;
  CHECK(cw_npy_convert(NULL, &npy, &array) == CW_OK);
  cw_array_free(&array);
  return 0;
}
