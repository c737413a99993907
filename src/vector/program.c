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

/* A set of arrays. */
typedef struct {
  const double *arrays[OPERANDS * (CW_QUEUE_LENGTH + 1)];
  int32_t count;
} array_set;

/* Says whether the array was there. */
static bool take_out(array_set *set, const double *array) {
  for (int32_t k = 0; k < set->count; k++) {
    if (set->arrays[k] != array) continue;
    set->arrays[k] = set->arrays[--set->count];
    return true;
  }
  return false;
}

static void put_in(array_set *set, const double *array) {
  take_out(set, array);
  if (array) set->arrays[set->count++] = array;
}

bool cw_program_preview(const cw_operation *operations, int32_t count,
                        const cw_reduction *reduction, cw_program *program) {
  array_set wanted = {0};
  array_set written = {0};
  put_in(&wanted, reduction->x);
  put_in(&wanted, reduction->y);
  put_in(&wanted, reduction->mask);
  cw_operation needed[CW_QUEUE_LENGTH];
  int32_t first = count;
  for (int32_t k = count - 1; k >= 0; k--) {
    put_in(&written, operations[k].z);
    if (!take_out(&wanted, operations[k].z)) continue;
    put_in(&wanted, operations[k].x);
    put_in(&wanted, operations[k].y);
    needed[--first] = operations[k];
  }
  if (written.count <= wanted.count + 1) return false;
  cw_program_compile(needed + first, count - first, reduction, program);
  program->store_count = 0;
  return program->reduces;
}
