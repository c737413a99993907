#include "plan/bundles.h"

#include <string.h>

#include "core/error.h"
#include "plan/sort.h"

enum {
  KINDS = 3 * (CW_TERMS + 1),
  FIELDS = 2 + 2 * CW_TERMS,
  MAX_BANKS = 8,
  WINDOW = 48, /* the candidates tried for each place in a bundle */
};

/* What a group of neighbouring operations asks of the banks, field by field. A field takes as many
 * passes as its deepest bank holds different slots. */
typedef struct {
  uint16_t slot[FIELDS][MAX_BANKS]; /* the latest, plus one */
  uint8_t depth[FIELDS][MAX_BANKS];
  uint8_t cost[FIELDS][MAX_BANKS]; /* of one more: little, unless it adds a pass */
  uint8_t passes[FIELDS];
  int32_t mask;
  int32_t zero;
} claims;

/* Orders a step so that bundles are alike and the slow reciprocals start first. */
static int32_t kind_of(const cw_instruction *operation, int32_t zero) {
  const int32_t terms = cw_count_terms(operation, zero);
  if (operation->pivot == CW_INVERT) return CW_TERMS - terms;
  return CW_TERMS + 1 + 2 * (CW_TERMS - terms) + (operation->pivot == CW_NO_SLOT);
}

static bool is_free(const claims *group, int32_t field, int32_t slot) {
  return (slot >= CW_INVERT) | (slot == group->zero) |
         (group->slot[field][slot & group->mask] == slot + 1);
}

static int32_t clash(const claims *group, int32_t field, int32_t slot) {
  return !is_free(group, field, slot) * group->cost[field][slot & group->mask];
}

static void claim(claims *group, int32_t field, int32_t slot) {
  if (is_free(group, field, slot)) return;
  uint8_t *depth = group->depth[field];
  group->slot[field][slot & group->mask] = slot + 1;
  group->passes[field] = cw_max(group->passes[field], ++depth[slot & group->mask]);
  for (int32_t bank = 0; bank <= group->mask; bank++)
    group->cost[field][bank] = depth[bank] < group->passes[field] ? depth[bank] : MAX_BANKS;
}

/* Turns each product the way round that clashes least, and gives the clashes that remain. */
static int32_t orient(const claims *group, cw_instruction *operation) {
  int32_t total = 2 * clash(group, 0, operation->target) + clash(group, 1, operation->pivot);
  for (int32_t t = 0; t < CW_TERMS; t++) {
    const uint16_t one = operation->terms[t][0];
    const uint16_t other = operation->terms[t][1];
    const int32_t kept = clash(group, 2 + 2 * t, one) + clash(group, 3 + 2 * t, other);
    const int32_t turned = clash(group, 2 + 2 * t, other) + clash(group, 3 + 2 * t, one);
    if (turned < kept) operation->terms[t][0] = other, operation->terms[t][1] = one;
    total += turned < kept ? turned : kept;
  }
  return total;
}

/* Reorders independent operations, greedily, so that neighbours use different banks. */
static void spread_over_banks(cw_instruction *operations, int32_t count, int32_t banks,
                              int32_t zero) {
  claims group = {0};
  for (int32_t at = 0; at < count; at++) {
    if (at % banks == 0) group = (claims){.mask = banks - 1, .zero = zero};
    int32_t best = at;
    int32_t least = INT32_MAX;
    for (int32_t tried = at; tried < count && tried < at + WINDOW && least > 0; tried++) {
      const int32_t clashes = orient(&group, &operations[tried]);
      if (clashes < least) least = clashes, best = tried;
    }
    const cw_instruction chosen = operations[best];
    memmove(operations + at + 1, operations + at, (best - at) * sizeof chosen);
    operations[at] = chosen;
    claim(&group, 0, chosen.target);
    claim(&group, 1, chosen.pivot);
    for (int32_t f = 0; f < 2 * CW_TERMS; f++) claim(&group, 2 + f, chosen.terms[f / 2][f % 2]);
  }
}

/* Lists the operations step by step, each step sorted by kind and then in the program's order. */
static cw_status arrange(const cw_program *program, const cw_schedule *schedule, int32_t banks,
                         cw_arena *scratch, cw_instruction *arranged) {
  const int32_t count = program->graph.tasks;
  int32_t *keys = CW_NEW(scratch, int32_t, count);
  int32_t *sorted = CW_NEW(scratch, int32_t, count);
  int32_t *starts = CW_NEW(scratch, int32_t, schedule->steps * KINDS + 1);
  CW_TRY(scratch->status);
  for (int32_t step = 0; step < schedule->steps; step++) {
    for (int32_t at = schedule->starts[step]; at < schedule->starts[step + 1]; at++) {
      const int32_t task = schedule->tasks[at];
      keys[task] = step * KINDS + kind_of(&program->operations[task], program->zero);
    }
  }
  cw_sort_by_key(count, NULL, keys, schedule->steps * KINDS, starts, sorted);
  for (int32_t at = 0; at < count; at++) arranged[at] = program->operations[sorted[at]];
  for (int32_t step = 0; step < schedule->steps && banks > 1; step++)
    spread_over_banks(arranged + schedule->starts[step],
                      schedule->starts[step + 1] - schedule->starts[step], banks, program->zero);
  return CW_OK;
}

/* Copies up to `size` operations into a bundle, makes the rest idle, and gives its terms. */
static uint16_t fill_bundle(const cw_instruction *from, int32_t count, int32_t size, int32_t zero,
                            cw_instruction *to) {
  cw_instruction idle = {.target = CW_NO_SLOT, .pivot = CW_NO_SLOT};
  for (int32_t t = 0; t < CW_TERMS; t++) idle.terms[t][0] = idle.terms[t][1] = (uint16_t)zero;
  int64_t terms = 0;
  for (int32_t k = 0; k < size; k++) {
    to[k] = k < count ? from[k] : idle;
    terms = cw_max(terms, cw_count_terms(&to[k], zero));
  }
  return (uint16_t)terms;
}

static cw_status deal(const cw_program *program, cw_bundle_shape shape, cw_arena *scratch,
                      cw_arena *arena, cw_bundles *dealt) {
  cw_schedule schedule;
  CW_TRY(cw_schedule_graph(program->graph, shape.width, scratch, &schedule));
  cw_instruction *arranged = CW_NEW(scratch, cw_instruction, program->graph.tasks);
  int32_t *passed = CW_NEW(scratch, int32_t, shape.workers);
  CW_TRY(scratch->status);
  CW_TRY(arrange(program, &schedule, shape.banks, scratch, arranged));

  int32_t busy = 0;
  for (int32_t step = 0; step < schedule.steps; step++)
    busy += (int32_t)cw_divide_up(schedule.starts[step + 1] - schedule.starts[step], shape.size);
  const int32_t count = busy + shape.workers;
  cw_bundle *bundles = CW_NEW(arena, cw_bundle, count);
  cw_instruction *operations = CW_NEW(arena, cw_instruction, (int64_t)count * shape.size);
  CW_TRY(arena->status);

  for (int32_t turn = 0, step = 0, at = 0; turn < count; turn++) {
    const int32_t worker = turn % shape.workers;
    const int32_t taken = turn < busy ? cw_min(shape.size, schedule.starts[step + 1] - at) : 0;
    bundles[turn].barriers = (uint16_t)(step - passed[worker]);
    bundles[turn].terms = fill_bundle(arranged + at, taken, shape.size, program->zero,
                                      operations + (int64_t)turn * shape.size);
    passed[worker] = step;
    at += taken;
    if (turn < busy && at == schedule.starts[step + 1]) step++;
  }
  *dealt = (cw_bundles){count, bundles, operations};
  return CW_OK;
}

cw_status cw_deal_bundles(const cw_program *program, cw_bundle_shape shape, cw_arena *arena,
                          cw_bundles *bundles) {
  cw_arena scratch = {0};
  const cw_status status = deal(program, shape, &scratch, arena, bundles);
  cw_arena_free(&scratch);
  return status;
}
