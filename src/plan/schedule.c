#include "plan/schedule.h"

#include "core/error.h"
#include "core/numeric.h"
#include "plan/bits.h"
#include "plan/sort.h"

/* The ready tasks, as a set of their places in the order of urgency. A second level of bits marks
 * the words that are not empty, so that the most urgent is found quickly. */
typedef struct {
  uint64_t *places;
  uint64_t *busy_words;
  int32_t first; /* no word of `busy_words` before this one has a bit set */
  int32_t count;
} queue;

static void push(queue *ready, int32_t place) {
  cw_add(ready->places, place);
  cw_add(ready->busy_words, place / 64);
  ready->first = (int32_t)cw_min(ready->first, place / (64 * 64));
  ready->count++;
}

static int32_t pop(queue *ready) {
  while (!ready->busy_words[ready->first]) ready->first++;
  const int32_t word = 64 * ready->first + __builtin_ctzll(ready->busy_words[ready->first]);
  const int32_t place = 64 * word + __builtin_ctzll(ready->places[word]);
  cw_remove(ready->places, place);
  if (!ready->places[word]) cw_remove(ready->busy_words, word);
  ready->count--;
  return place;
}

/* Sorts the tasks by the longest chain that waits on each, longest first. */
static cw_status sort_by_urgency(cw_graph graph, cw_arena *scratch, int32_t *sorted) {
  int32_t *chain = CW_NEW(scratch, int32_t, graph.tasks);
  CW_TRY(scratch->status);
  int32_t longest = 0;
  for (int32_t task = graph.tasks - 1; task >= 0; task--) {
    longest = (int32_t)cw_max(longest, chain[task]);
    for (int32_t k = 0; k < CW_NEEDS; k++) {
      const int32_t need = graph.needs[task * CW_NEEDS + k];
      if (need != CW_NO_TASK && chain[need] <= chain[task]) chain[need] = chain[task] + 1;
    }
  }
  for (int32_t task = 0; task < graph.tasks; task++) chain[task] = longest - chain[task];
  int32_t *starts = CW_NEW(scratch, int32_t, longest + 2);
  CW_TRY(scratch->status);
  cw_sort_by_key(graph.tasks, NULL, chain, longest + 1, starts, sorted);
  return CW_OK;
}

static cw_status deal(cw_graph graph, int32_t width, cw_arena *scratch, cw_schedule *schedule) {
  int32_t *by_urgency = CW_NEW(scratch, int32_t, graph.tasks);
  int32_t *place = CW_NEW(scratch, int32_t, graph.tasks);
  int32_t *missing = CW_NEW(scratch, int32_t, graph.tasks);
  /* The needs that each task fills, as linked lists of their indices plus one. */
  int32_t *first_use = CW_NEW(scratch, int32_t, graph.tasks);
  int32_t *next_use = CW_NEW(scratch, int32_t, graph.tasks * CW_NEEDS);
  queue ready = {.places = CW_NEW(scratch, uint64_t, cw_words_for(graph.tasks))};
  ready.busy_words = CW_NEW(scratch, uint64_t, cw_words_for(cw_words_for(graph.tasks)));
  CW_TRY(scratch->status);
  CW_TRY(sort_by_urgency(graph, scratch, by_urgency));

  for (int32_t at = 0; at < graph.tasks; at++) place[by_urgency[at]] = at;
  for (int32_t task = 0; task < graph.tasks; task++) {
    for (int32_t use = task * CW_NEEDS; use < (task + 1) * CW_NEEDS; use++) {
      if (graph.needs[use] == CW_NO_TASK) continue;
      next_use[use] = first_use[graph.needs[use]];
      first_use[graph.needs[use]] = use + 1;
      missing[task]++;
    }
    if (missing[task] == 0) push(&ready, place[task]);
  }
  for (int32_t dealt = 0; ready.count > 0; schedule->starts[++schedule->steps] = dealt) {
    const int32_t start = dealt;
    while (ready.count > 0 && dealt - start < width)
      schedule->tasks[dealt++] = by_urgency[pop(&ready)];
    for (int32_t at = start; at < dealt; at++) {
      for (int32_t use = first_use[schedule->tasks[at]]; use; use = next_use[use - 1]) {
        const int32_t user = (use - 1) / CW_NEEDS;
        if (--missing[user] == 0) push(&ready, place[user]);
      }
    }
  }
  return CW_OK;
}

cw_status cw_schedule_graph(cw_graph graph, int32_t width, cw_arena *arena, cw_schedule *schedule) {
  *schedule = (cw_schedule){.starts = CW_NEW(arena, int32_t, graph.tasks + 1)};
  schedule->tasks = CW_NEW(arena, int32_t, graph.tasks);
  CW_TRY(arena->status);
  cw_arena scratch = {0};
  const cw_status status = deal(graph, width, &scratch, schedule);
  cw_arena_free(&scratch);
  return status;
}
