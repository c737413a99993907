// Counting and failing the library's host and device allocations, which the linker routes here.
#ifndef CELLWISE_TESTS_ALLOCATIONS_H
#define CELLWISE_TESTS_ALLOCATIONS_H

#include <cstdint>
#include <functional>

#include "cellwise/status.h"

namespace test {

// The allocations made so far, and those of them not yet freed.
int64_t allocations();
int64_t live_allocations();
// The bytes asked for so far, freed or not.
int64_t allocated_bytes();

// Runs `job` over and over, failing its first allocation, then its second, and so on to its last.
// Each time it must return CW_ERROR_MEMORY with a message, and leave nothing allocated.
void fail_each_allocation(const std::function<cw_status()> &job);

}  // namespace test

#endif
