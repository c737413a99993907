#include "vector/program.h"

#include <string.h>

/* The most arrays that one operation or reduction names. */
enum { OPERANDS = 3 };

static uint8_t slot_of(cw_program *program, const double *array) {
  uint8_t slot = 0;
  while (slot < program->slot_count && program->arrays[slot] != array) slot++;
  if (slot == program->slot_count) program->arrays[program->slot_count++] = (double *)array;
  return slot;
}

static uint8_t slot_to_read(cw_program *program, const double *array) {
  if (!array) return 0;
  const int32_t known = program->slot_count;
  const uint8_t slot = slot_of(program, array);
  if (slot == known) program->loads[program->load_count++] = slot;
  return slot;
}

static uint8_t slot_to_write(cw_program *program, double *array) {
  const uint8_t slot = slot_of(program, array);
  if (!memchr(program->stores, slot, program->store_count))
    program->stores[program->store_count++] = slot;
  return slot;
}

static bool has_room(const cw_program *program) {
  return program->slot_count + OPERANDS <= CW_PROGRAM_SLOTS;
}

void cw_program_compile(const cw_operation *operations, int32_t count,
                        const cw_reduction *reduction, cw_program *program) {
  *program = (cw_program){0};
  while (program->step_count < count && has_room(program)) {
    const cw_operation *operation = &operations[program->step_count];
    cw_step *step = &program->steps[program->step_count++];
    *step = (cw_step){.formula = operation->formula, .a = operation->a, .b = operation->b};
    step->x = slot_to_read(program, operation->x);
    step->y = slot_to_read(program, operation->y);
    step->z = slot_to_write(program, operation->z);
  }
  if (!reduction || !has_room(program)) return;
  program->reduces = true;
  program->masked = reduction->mask != NULL;
  program->kind = reduction->kind;
  program->x = slot_to_read(program, reduction->x);
  program->y = slot_to_read(program, reduction->y);
  program->mask = slot_to_read(program, reduction->mask);
}
