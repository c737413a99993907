/* A GPU reads the operands of neighbouring sums at once if they lie in different memory banks. */
#ifndef CELLWISE_PLAN_BANKS_H
#define CELLWISE_PLAN_BANKS_H

#include "plan/program.h"

/* Reorders independent sums, and the terms in each, so that neighbours seldom share a bank. */
void cw_spread_over_banks(cw_sum *sums, int32_t count, int32_t slots);

#endif
