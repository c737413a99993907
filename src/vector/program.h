/* A run of operations in the form that one kernel executes.
 *
 * Each array has a slot on chip. The kernel loads the arrays that are read before they are written,
 * runs the steps on the slots, and stores the arrays that were written. */
#ifndef CELLWISE_VECTOR_PROGRAM_H
#define CELLWISE_VECTOR_PROGRAM_H

#include "vector/queue.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { CW_PROGRAM_SLOTS = 16 };

/* An operand that the formula does not read names slot 0. */
typedef struct {
  double a, b;
  uint8_t formula, z, x, y;
} cw_step;

typedef struct {
  double *arrays[CW_PROGRAM_SLOTS];
  uint8_t loads[CW_PROGRAM_SLOTS];
  uint8_t stores[CW_PROGRAM_SLOTS];
  int32_t slot_count, load_count, store_count, step_count;
  bool reduces, masked;
  uint8_t kind, x, y, mask; /* of the reduction */
  cw_step steps[CW_QUEUE_LENGTH];
} cw_program;

/* Takes as many of the operations as the slots allow, and leaves their number in `step_count`. If
 * it takes them all and has room left, it adds `reduction`, which may be NULL. */
void cw_program_compile(const cw_operation *operations, int32_t count,
                        const cw_reduction *reduction, cw_program *program);

/* A program that stores nothing, and runs only the operations on which `reduction` depends. Says
 * whether that pays: whether it loads few arrays, beside the many that the operations write. */
bool cw_program_preview(const cw_operation *operations, int32_t count,
                        const cw_reduction *reduction, cw_program *program);

#ifdef __cplusplus
}
#endif

#endif
