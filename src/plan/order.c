/* The diagonal Markowitz order: each step eliminates the species with the least
 * (entries left in its row - 1) * (entries left in its column - 1), the lowest-numbered on a tie.
 */
#include "core/error.h"
#include "plan/bits.h"
#include "plan/plan.h"

/* The rows of the pattern as it fills in, or its columns. */
typedef struct {
  uint64_t *sets;
  int32_t *counts; /* of the members that are not yet eliminated */
  int32_t *pivots; /* those of the pivot's own set */
} side;

typedef struct {
  int32_t words;
  uint64_t *remaining;
  uint64_t *pivot_set;
  side rows, columns;
} elimination;

static side take_side(cw_arena *owner, cw_arena *scratch, int32_t n) {
  return (side){.sets = CW_NEW(owner, uint64_t, n * cw_words_for(n)),
                .counts = CW_NEW(scratch, int32_t, n),
                .pivots = CW_NEW(scratch, int32_t, n)};
}

static int32_t choose_pivot(const elimination *state, const int32_t *candidates, int32_t count) {
  int32_t best = 0;
  int32_t least = INT32_MAX;
  for (int32_t at = 0; at < count && least > 0; at++) {
    const int32_t i = candidates[at];
    const int32_t cost = (state->rows.counts[i] - 1) * (state->columns.counts[i] - 1);
    if (cost < least) least = cost, best = i;
  }
  return best;
}

static int32_t list_remaining(const elimination *state, side *lines, int32_t pivot) {
  for (int32_t w = 0; w < state->words; w++)
    state->pivot_set[w] = lines->sets[pivot * state->words + w] & state->remaining[w];
  return cw_list_members(state->pivot_set, state->words, lines->pivots);
}

/* Adds the pivot's line to each of the lines that cross it. `left` species remain. */
static void spread(const elimination *state, side *lines, int32_t pivot, const int32_t *crossing,
                   int32_t count, int32_t left) {
  const uint64_t *from = lines->sets + pivot * state->words;
  for (int32_t at = 0; at < count; at++) {
    int32_t *members = &lines->counts[crossing[at]];
    uint64_t *to = lines->sets + crossing[at] * state->words;
    if (--*members == left) continue;
    for (int32_t w = 0; w < state->words; w++) {
      const uint64_t fill = from[w] & state->remaining[w] & ~to[w];
      if (!fill) continue;
      to[w] |= fill;
      *members += cw_count_bits(fill);
    }
  }
}

static cw_status eliminate_all(cw_plan *plan, cw_arena *scratch) {
  const cw_pattern *pattern = &plan->pattern;
  const int32_t n = pattern->species;
  const int32_t words = cw_words_for(n);
  elimination state = {.words = words};
  state.remaining = CW_NEW(scratch, uint64_t, words);
  state.pivot_set = CW_NEW(scratch, uint64_t, words);
  state.rows = take_side(&plan->memory, scratch, n);
  state.columns = take_side(scratch, scratch, n);
  int32_t *candidates = CW_NEW(scratch, int32_t, n);
  plan->order = CW_NEW(&plan->memory, int32_t, n);
  plan->filled = state.rows.sets;
  CW_TRY(scratch->status);
  CW_TRY(plan->memory.status);

  for (int32_t i = 0; i < n; i++) cw_add(state.remaining, i);
  for (int32_t e = 0; e < pattern->entries; e++) {
    const int32_t i = pattern->rows[e];
    const int32_t j = pattern->columns[e];
    cw_add(state.rows.sets + i * words, j);
    cw_add(state.columns.sets + j * words, i);
    state.rows.counts[i]++;
    state.columns.counts[j]++;
  }
  for (int32_t step = 0; step < n; step++) {
    const int32_t count = cw_list_members(state.remaining, words, candidates);
    const int32_t pivot = plan->order[step] = choose_pivot(&state, candidates, count);
    cw_remove(state.remaining, pivot);
    const int32_t right = list_remaining(&state, &state.rows, pivot);
    const int32_t below = list_remaining(&state, &state.columns, pivot);
    spread(&state, &state.rows, pivot, state.columns.pivots, below, count - 1);
    spread(&state, &state.columns, pivot, state.rows.pivots, right, count - 1);
    plan->factor_entries += 1 + right + below;
    plan->products += right * below;
  }
  return CW_OK;
}

cw_status cw_plan_order(cw_plan *plan) {
  cw_arena scratch = {0};
  const cw_status status = eliminate_all(plan, &scratch);
  cw_arena_free(&scratch);
  return status;
}
