/* What each fuzz target defines, and how it reports a broken property. */
#ifndef CELLWISE_TESTS_FUZZ_H
#define CELLWISE_TESTS_FUZZ_H

#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define CHECK(condition) ((condition) ? (void)0 : abort())

#endif
