/* From a draft to a mechanism's tables.
 *
 * Each rate constant is split into a number, a part that depends on the conditions alone, and a
 * part that moves with time or concentrations. The number goes into the polynomials' coefficients
 * and the parts into slots, which many reactions then share. */
#ifndef CELLWISE_CHEM_COMPILE_H
#define CELLWISE_CHEM_COMPILE_H

#include "chem/draft.h"
#include "chem/mechanism.h"

typedef struct {
  double scale;
  int32_t still, moving; /* nodes; the constant 1 if there is no such part */
} cw_split;

typedef struct {
  cw_draft *draft;
  cw_mechanism *mechanism;
  int32_t one;
  cw_split *rates;           /* of each reaction */
  CW_LIST(int32_t) operands; /* the nodes that the polynomials read, by slot */
  bool *used;                /* whether some rate depends on each of the draft's conditions */
} cw_compiler;

/* These run in this order, and leave any error in the status of either arena. */
void cw_compile_polynomials(cw_compiler *compiler);
void cw_compile_programs(cw_compiler *compiler);

/* Whether the mechanism lists one of the draft's conditions. */
static inline bool cw_condition_is_listed(const cw_compiler *compiler, int32_t condition) {
  const cw_condition_kind kind = compiler->draft->conditions.at[condition].kind;
  return compiler->used[condition] || kind <= CW_CONDITION_FIXED_SPECIES;
}

#endif
