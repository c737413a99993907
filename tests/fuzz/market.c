/* Any bytes as Matrix Market: refused, or a list of entries that all lie inside the matrix. */
#include "io/market.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const cw_input input = {.name = "fuzz", .bytes = (const char *)data, .size = size};
  cw_triplets list;
  if (cw_parse_triplets(NULL, &input, &list) == CW_OK) {
    for (int64_t k = 0; k < list.entries; k++) {
      CHECK(list.rows[k] >= 0 && list.rows[k] < list.header.rows);
      CHECK(list.columns[k] >= 0 && list.columns[k] < list.header.columns);
    }
    cw_array array = {0};
    if ((int64_t)list.header.rows * list.header.columns < 10000)
      CHECK(cw_parse_market_array(NULL, &input, &array) == CW_OK);
    cw_array_free(&array);
  }
  cw_triplets_free(&list);
  return 0;
}
