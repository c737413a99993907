/* The factorisation up to the tail, as steps of independent sums on slots.
 *
 * The program depends on the pattern alone and fixes the order of every sum, so all back ends get
 * the same bits. */
#ifndef CELLWISE_PLAN_PROGRAM_H
#define CELLWISE_PLAN_PROGRAM_H

#include <stdbool.h>

#include "plan/structure.h"

enum {
  CW_LONGEST_SUM = 6, /* a step lasts as long as its longest sum */
  CW_NO_SLOT = -1,    /* as a pivot, store the sum as it is */
  CW_INVERT = -2,     /* as a pivot, store -1 / sum */
};

typedef struct {
  int32_t left, right;
} cw_term;

/* sum = v[target] - v[left] v[right] - ...;  v[target] = -sum v[pivot].
 * So L has a unit diagonal, and U's diagonal is held as -1 / u. */
typedef struct {
  int32_t target;
  int32_t pivot;
  int32_t count;
  cw_term *terms;
} cw_sum;

typedef struct {
  int32_t slots;     /* the structure's, and then those of partial sums */
  int32_t constants; /* as in the structure */
  int32_t steps;
  const int32_t *starts; /* where each step starts in `sums` */
  const cw_sum *sums;    /* in a step, the slowest first */
} cw_program;

/* Larger factorisations than these run from the structure, pivot by pivot. */
bool cw_fits_program(const cw_structure *lu);

cw_status cw_write_program(const cw_structure *lu, cw_arena *arena, cw_program *program);

#endif
