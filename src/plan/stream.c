#include "plan/stream.h"

#include <stdbool.h>

#include "core/error.h"
#include "core/order.h"
#include "plan/plan.h"
#include "plan/schedule.h"

enum { FORWARD, BACKWARD, SWEEPS };
enum { SERIAL_SPREAD = 6, SHORTEST_PART = 64, PARTS_PER_SWEEP = 16 };

/* The updates of one triangular solve. Each needs the one before it in its row, and the last one
 * of the row that it reads. */
typedef struct {
  cw_graph graph;
  int32_t *needs;
  cw_update *updates;
  int32_t *slots;
  int32_t rows; /* so far, with the partial sums */
  int32_t longest_part;
  int32_t *last;  /* each row's latest update */
  int32_t *ready; /* the earliest step after that update */
} sweep;

static void add_update(sweep *s, int32_t row, int32_t column, int32_t slot) {
  const int32_t task = s->graph.tasks++;
  s->updates[task] = (cw_update){row, column};
  s->slots[task] = slot;
  s->needs[CW_NEEDS * task] = s->last[row];
  s->needs[CW_NEEDS * task + 1] = s->last[column];
  s->last[row] = task;
  s->ready[row] = (int32_t)cw_max(s->ready[row], s->ready[column]) + 1;
}

/* A row takes its terms in the order in which they can be ready. A very long one, such as OH's,
 * would set the number of steps, so parts of it are summed on the side. */
static void add_row(const cw_plan *plan, const cw_structure *lu, sweep *s, int32_t i, int32_t from,
                    int32_t to, int64_t *keys) {
  const int32_t count = to - from;
  for (int32_t at = from; at < to; at++)
    keys[at - from] = (int64_t)s->ready[plan->order[lu->columns[at]]] << 32 | at;
  cw_sort_keys(keys, count);
  const int32_t parts = (count - 1) / s->longest_part;
  for (int32_t k = 0; k < count; k++) {
    const int32_t at = (int32_t)(keys[k] & INT32_MAX);
    const int32_t part = k * (parts + 1) / count;
    add_update(s, part < parts ? s->rows + part : plan->order[i], plan->order[lu->columns[at]],
               lu->slots[at]);
  }
  for (int32_t part = 0; part < parts; part++)
    add_update(s, plan->order[i], s->rows++, lu->constants + CW_MINUS_ONE_SLOT);
}

/* The sweep's partial sums take the rows from `rows` on. */
static cw_status list_sweep(const cw_plan *plan, const cw_structure *lu, int direction,
                            int32_t rows, cw_arena *scratch, sweep *s) {
  const int32_t n = lu->species;
  const int32_t lower = lu->below_starts[n];
  const int32_t entries = direction == FORWARD ? lower : lu->entries - lower;
  const int32_t parts = PARTS_PER_SWEEP; /* at most */
  *s = (sweep){.rows = rows, .longest_part = (int32_t)cw_max(SHORTEST_PART, entries / parts + 1)};
  s->needs = CW_NEW(scratch, int32_t, CW_NEEDS * (entries + parts));
  s->updates = CW_NEW(scratch, cw_update, entries + parts);
  s->slots = CW_NEW(scratch, int32_t, entries + parts);
  s->last = CW_NEW(scratch, int32_t, rows + parts);
  s->ready = CW_NEW(scratch, int32_t, rows + parts);
  int64_t *keys = CW_NEW(scratch, int64_t, n);
  CW_TRY(scratch->status);
  s->graph.needs = s->needs;

  for (int32_t i = 0; i < rows + parts; i++) s->last[i] = CW_NO_TASK;
  for (int32_t i = 0; i < n && direction == FORWARD; i++)
    add_row(plan, lu, s, i, lu->row_starts[i], lu->pivots[i], keys);
  for (int32_t i = n - 1; i >= 0 && direction == BACKWARD; i--) {
    add_row(plan, lu, s, i, lu->pivots[i] + 1, lu->row_starts[i + 1], keys);
    add_update(s, plan->order[i], plan->order[i], lu->slots[lu->pivots[i]]);
  }
  return CW_OK;
}

/* Shared memory serves half a step at a time, fastest if its rows differ modulo its size. So each
 * update takes the place that matches its row, in either half, and the rest fill the gaps. */
static int32_t choose_place(const cw_update *step, int32_t width, int32_t row, bool anywhere) {
  const int32_t stride = anywhere || width == 1 ? 1 : width / 2;
  for (int32_t place = row % stride; place < width; place += stride)
    if (step[place].row == CW_NO_ROW) return place;
  return -1;
}

static void write_step(const sweep *s, int32_t *tasks, int32_t count, int32_t width,
                       cw_update *updates, int32_t *slots) {
  for (int32_t place = 0; place < width; place++) updates[place] = (cw_update){.row = CW_NO_ROW};
  for (int anywhere = 0; anywhere < 2; anywhere++) {
    for (int32_t at = 0; at < count; at++) {
      if (tasks[at] == CW_NO_TASK) continue;
      const int32_t place = choose_place(updates, width, s->updates[tasks[at]].row, anywhere);
      if (place < 0) continue;
      updates[place] = s->updates[tasks[at]];
      slots[place] = s->slots[tasks[at]];
      tasks[at] = CW_NO_TASK;
    }
  }
}

static cw_status order(const cw_plan *plan, const cw_structure *lu, int32_t widest,
                       cw_arena *scratch, cw_arena *arena, cw_stream *stream) {
  sweep sweeps[SWEEPS];
  cw_schedule schedules[SWEEPS];
  CW_TRY(list_sweep(plan, lu, FORWARD, lu->species, scratch, &sweeps[FORWARD]));
  CW_TRY(list_sweep(plan, lu, BACKWARD, sweeps[FORWARD].rows, scratch, &sweeps[BACKWARD]));
  const int32_t tasks = sweeps[FORWARD].graph.tasks + sweeps[BACKWARD].graph.tasks;
  const bool serial = widest == 0;
  int32_t width = serial ? SERIAL_SPREAD : widest;
  int64_t length;
  for (;; width /= 2) {
    for (int k = 0; k < SWEEPS; k++)
      CW_TRY(cw_schedule_graph(sweeps[k].graph, width, scratch, &schedules[k]));
    length =
        serial ? tasks : (int64_t)(schedules[FORWARD].steps + schedules[BACKWARD].steps) * width;
    if (length <= tasks + tasks / 10) break;
  }
  if (serial) width = 1;

  cw_update *updates = CW_NEW(arena, cw_update, length);
  int32_t *slots = CW_NEW(arena, int32_t, length);
  int32_t *pivots = CW_NEW(arena, int32_t, lu->species);
  CW_TRY(arena->status);
  *stream = (cw_stream){width, (int32_t)length, sweeps[BACKWARD].rows, updates, slots, pivots};
  for (int32_t k = 0, place = 0; k < SWEEPS; k++) {
    const int32_t *starts = schedules[k].starts;
    for (int32_t step = 0; step < schedules[k].steps; step++)
      for (int32_t at = starts[step]; at < starts[step + 1]; at += width, place += width)
        write_step(&sweeps[k], schedules[k].tasks + at,
                   (int32_t)cw_min(width, starts[step + 1] - at), width, updates + place,
                   slots + place);
  }
  for (int32_t place = 0; place < length; place++)
    if (updates[place].row == updates[place].column) pivots[updates[place].row] = place;
  return CW_OK;
}

cw_status cw_order_stream(const cw_plan *plan, const cw_structure *lu, int32_t widest,
                          cw_arena *arena, cw_stream *stream) {
  cw_arena scratch = {0};
  const cw_status status = order(plan, lu, widest, &scratch, arena, stream);
  cw_arena_free(&scratch);
  return status;
}
