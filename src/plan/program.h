/* The factorisation as a list of small operations on slots.
 *
 * The program depends on the pattern alone and fixes the order of every sum. A back end may run its
 * operations in any order that the graph allows, and all get the same bits. */
#ifndef CELLWISE_PLAN_PROGRAM_H
#define CELLWISE_PLAN_PROGRAM_H

#include <stdbool.h>

#include "plan/schedule.h"
#include "plan/structure.h"

enum {
  CW_TERMS = 3,        /* products per operation */
  CW_NO_SLOT = 0xFFFF, /* as a target, do nothing; as a pivot, store the sum as it is */
  CW_INVERT = 0xFFFE,  /* as a pivot, store -1 / sum */
};

/* sum = v[target] - v[terms[0][0]] v[terms[0][1]] - ...;  v[target] = -sum v[pivot].
 * So L has a unit diagonal, and U's diagonal is held as -1 / u. Unused terms name the zero slot. */
typedef struct __attribute__((aligned(16))) {
  uint16_t target;
  uint16_t pivot;
  uint16_t terms[CW_TERMS][2];
} cw_instruction;

/* The slots past those of L + U: two constants, then partial sums. */
enum { CW_ZERO_SLOT = 0, CW_MINUS_ONE_SLOT, CW_CONSTANT_SLOTS };

typedef struct {
  int32_t slots;
  int32_t zero; /* the zero slot */
  cw_instruction *operations;
  cw_graph graph;
} cw_program;

CW_INLINE int32_t cw_count_terms(const cw_instruction *operation, int32_t zero) {
  int32_t count = 0;
  while (count < CW_TERMS && operation->terms[count][0] != zero) count++;
  return count;
}

/* Larger factorisations than these run from the structure, pivot by pivot. */
bool cw_fits_program(const cw_plan *plan);

cw_status cw_write_program(const cw_plan *plan, const cw_structure *lu, cw_arena *arena,
                           cw_program *program);

#endif
