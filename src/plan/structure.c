#include "plan/structure.h"

#include "core/error.h"
#include "plan/plan.h"

/* Renumbers the filled pattern by `step_of`, and lists its rows. */
static cw_status find_rows(const cw_plan *plan, const int32_t *step_of, cw_arena *arena,
                           cw_structure *lu) {
  const int32_t n = lu->species;
  const int32_t words = cw_words_for(n);
  uint64_t *bits = CW_NEW(arena, uint64_t, n * words);
  int32_t *word_starts = CW_NEW(arena, int32_t, n * words);
  int32_t *row_starts = CW_NEW(arena, int32_t, n + 1);
  int32_t *pivots = CW_NEW(arena, int32_t, n);
  int32_t *columns = CW_NEW(arena, int32_t, lu->entries);
  CW_TRY(arena->status);

  for (int32_t i = 0; i < n; i++) {
    uint64_t *row = bits + i * words;
    int32_t *list = columns + row_starts[i];
    const int32_t count = cw_list_members(plan->filled + plan->order[i] * words, words, list);
    for (int32_t at = 0; at < count; at++) cw_add(row, step_of[list[at]]);
    cw_list_members(row, words, list);
    row_starts[i + 1] = row_starts[i] + count;
    for (pivots[i] = row_starts[i]; columns[pivots[i]] < i;) pivots[i]++;
  }
  for (int32_t w = 1; w < n * words; w++)
    word_starts[w] = word_starts[w - 1] + cw_count_bits(bits[w - 1]);
  lu->bits = bits;
  lu->word_starts = word_starts;
  lu->row_starts = row_starts;
  lu->pivots = pivots;
  lu->columns = columns;
  return CW_OK;
}

/* The tail grows by a panel at a time, for as long as three quarters of what it gains are entries.
 */
static int32_t choose_tail(const cw_structure *lu) {
  int32_t size = 0;
  for (; size + CW_PANEL <= lu->species; size += CW_PANEL) {
    int32_t gained = 0;
    for (int32_t k = lu->species - size - CW_PANEL; k < lu->species - size; k++)
      gained +=
          lu->row_starts[k + 1] - lu->pivots[k] + lu->below_starts[k + 1] - lu->below_starts[k];
    if (4 * gained < 3 * CW_PANEL * (2 * size + CW_PANEL)) break;
  }
  return size;
}

static cw_status find_slots(const cw_pattern *pattern, const int32_t *step_of, cw_arena *arena,
                            cw_structure *lu) {
  const int32_t size = choose_tail(lu);
  const int32_t head = lu->species - size;
  int32_t *slots = CW_NEW(arena, int32_t, lu->entries);
  int32_t *entry_slots = CW_NEW(arena, int32_t, pattern->entries);
  CW_TRY(arena->status);

  for (int32_t at = 0; at < lu->entries; at++) slots[at] = -1;
  int32_t next = 0;
  for (int32_t e = 0; e < pattern->entries; e++) {
    const int32_t i = step_of[pattern->rows[e]];
    const int32_t j = step_of[pattern->columns[e]];
    if (i < head || j < head) slots[cw_entry_at(lu, i, j)] = next++;
    if (e < pattern->given) lu->given_slots = next;
  }
  for (int32_t i = 0; i < lu->species; i++)
    for (int32_t at = lu->row_starts[i]; at < lu->row_starts[i + 1]; at++)
      if (slots[at] < 0 && (i < head || lu->columns[at] < head)) slots[at] = next++;
  for (int32_t i = head; i < lu->species; i++)
    for (int32_t at = lu->row_starts[i]; at < lu->row_starts[i + 1]; at++)
      if (slots[at] < 0) slots[at] = next + (i - head) * (size + 1) + lu->columns[at] - head;
  lu->tail = (cw_tail){size, next};
  lu->constants = next + size * (size + 1);
  lu->slot_count = lu->constants + CW_CONSTANT_SLOTS;
  lu->slots = slots;

  for (int32_t e = 0; e < pattern->entries; e++)
    entry_slots[e] = cw_slot_at(lu, step_of[pattern->rows[e]], step_of[pattern->columns[e]]);
  lu->entry_slots = entry_slots;
  return CW_OK;
}

static cw_status find_columns(cw_arena *arena, cw_structure *lu) {
  const int32_t n = lu->species;
  int32_t *starts = CW_NEW(arena, int32_t, n + 1);
  CW_TRY(arena->status);
  for (int32_t i = 0; i < n; i++)
    for (int32_t at = lu->row_starts[i]; at < lu->pivots[i]; at++) starts[lu->columns[at]]++;
  for (int32_t k = 0; k < n; k++) starts[k + 1] += starts[k];
  int32_t *below = CW_NEW(arena, int32_t, starts[n]);
  CW_TRY(arena->status);
  for (int32_t i = n - 1; i >= 0; i--)
    for (int32_t at = lu->row_starts[i]; at < lu->pivots[i]; at++)
      below[--starts[lu->columns[at]]] = i;
  lu->below_starts = starts;
  lu->below = below;
  return CW_OK;
}

cw_status cw_find_structure(const cw_plan *plan, cw_arena *arena, cw_structure *lu) {
  *lu = (cw_structure){.species = plan->pattern.species, .entries = plan->factor_entries};
  int32_t *step_of = CW_NEW(arena, int32_t, lu->species);
  CW_TRY(arena->status);
  for (int32_t step = 0; step < lu->species; step++) step_of[plan->order[step]] = step;
  CW_TRY(find_rows(plan, step_of, arena, lu));
  CW_TRY(find_columns(arena, lu));
  CW_TRY(find_slots(&plan->pattern, step_of, arena, lu));
  for (int32_t k = 0; k < lu->species - lu->tail.size; k++)
    lu->sparse_products += (int64_t)(lu->below_starts[k + 1] - lu->below_starts[k]) *
                           (lu->row_starts[k + 1] - lu->pivots[k] - 1);
  return CW_OK;
}
