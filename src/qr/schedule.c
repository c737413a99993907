/* A row waits at the panel that holds its first entry, so the staircase of zeros is never touched.
 * The rows at a panel are bundled in the order in which they become ready. A bundle's triangle
 * waits there again, until one last bundle takes all that is left; its other rows go on to the next
 * panel. So many panels are at work in one step, and a parent starts before its children end. */
#include "qr/schedule.h"

#include <string.h>

#include "core/error.h"

typedef struct {
  cw_qr_row *rows;
  int32_t begin;
  int32_t end;
} queue;

typedef struct {
  cw_arena *kept;
  cw_arena scratch;
  const cw_qr_tree *tree;
  const uint8_t *dead;
  cw_qr_schedule *schedule;
  cw_qr_extent used;
  cw_qr_extent room;
  int64_t scratch_room;
  int32_t *keys;
  cw_groups groups;
  cw_qr_row *entering; /* the front's rows, by panel and then by readiness */
  queue waiting;       /* at this panel */
  queue triangles;     /* back at this panel */
  queue onward;        /* for the next panel */
} scheduler;

/* Makes room for `needed` items in an array that grows. */
static void *reserve(cw_arena *arena, void *array, int64_t *room, int64_t needed, size_t size) {
  if (array && needed <= *room) return array;
  *room = 2 * needed;
  return cw_arena_resize(arena, array, *room, size);
}

/* A front has no use for rows that are ready more than this many steps before its last. */
static int32_t patience(const cw_qr_front *front, int32_t rows) {
  return front->width / CW_QR_PANEL + rows / (CW_QR_HEIGHT / 2) + 8;
}

static cw_status reserve_front(scheduler *s, const cw_qr_front *front, int32_t rows) {
  cw_qr_schedule *out = s->schedule;
  out->origins =
      reserve(s->kept, out->origins, &s->room.origins, s->used.origins + rows, sizeof(int32_t));
  out->results = reserve(s->kept, out->results, &s->room.results, s->used.results + front->width,
                         sizeof(cw_qr_row));
  CW_TRY(s->kept->status);
  const int64_t needed = (int64_t)rows + patience(front, rows) + 2 * CW_QR_HEIGHT;
  if (s->entering && needed <= s->scratch_room) return CW_OK;
  const int64_t room = s->scratch_room = 2 * needed;
  cw_arena_free(&s->scratch);
  s->keys = CW_NEW(&s->scratch, int32_t, room);
  s->groups = (cw_groups){CW_NEW(&s->scratch, int32_t, room), CW_NEW(&s->scratch, int32_t, room)};
  s->entering = CW_NEW(&s->scratch, cw_qr_row, room);
  s->waiting.rows = CW_NEW(&s->scratch, cw_qr_row, room);
  s->triangles.rows = CW_NEW(&s->scratch, cw_qr_row, room);
  s->onward.rows = CW_NEW(&s->scratch, cw_qr_row, room);
  return s->scratch.status;
}

static int32_t count_rows(const scheduler *s, int32_t f) {
  const cw_qr_tree *tree = s->tree;
  int64_t rows = tree->front_rows.starts[f + 1] - tree->front_rows.starts[f];
  for (int32_t p = tree->children.starts[f]; p < tree->children.starts[f + 1]; p++) {
    const cw_qr_extent *child = &s->schedule->extents[tree->children.items[p]];
    rows += child[1].results - child->passed;
  }
  return (int32_t)rows;
}

/* Lists the rows of front f in `entering`, and their origins. */
static void enter_rows(scheduler *s, int32_t f) {
  const cw_qr_tree *tree = s->tree;
  const cw_qr_schedule *schedule = s->schedule;
  const int32_t *map = tree->maps + tree->map_starts[f];
  int32_t *origins = schedule->origins + s->used.origins;
  int32_t row = 0;
  for (int32_t p = tree->front_rows.starts[f]; p < tree->front_rows.starts[f + 1]; p++, row++) {
    int32_t column = INT32_MAX;
    for (int32_t k = tree->entry_starts[p]; k < tree->entry_starts[p + 1]; k++)
      column = cw_min(column, *map++);
    s->entering[row] = (cw_qr_row){row, column, 0};
    origins[row] = tree->front_rows.items[p];
  }
  for (int32_t p = tree->children.starts[f]; p < tree->children.starts[f + 1]; p++) {
    const cw_qr_front *child = &tree->fronts[tree->children.items[p]];
    const cw_qr_extent *extent = &schedule->extents[tree->children.items[p]];
    for (int64_t k = extent->passed; k < extent[1].results; k++, row++) {
      const cw_qr_row *passed = &schedule->results[k];
      s->entering[row] = (cw_qr_row){row, map[passed->column - child->pivots], passed->ready};
      origins[row] = schedule->origins[extent->origins + passed->row];
    }
    map += child->width - child->pivots;
  }
  s->used.origins += row;
}

static void sort_by_keys(scheduler *s, const cw_qr_row *from, int32_t count, int32_t range,
                         cw_qr_row *to) {
  cw_groups_fill(s->groups, s->keys, count, range);
  for (int32_t i = 0; i < count; i++) to[i] = from[s->groups.items[i]];
}

static void sort_rows(scheduler *s, const cw_qr_front *front, int32_t rows) {
  cw_qr_row *by_readiness = s->waiting.rows;
  int32_t latest = 0;
  for (int32_t i = 0; i < rows; i++) latest = cw_max(latest, s->entering[i].ready);
  const int32_t earliest = cw_max(0, latest - patience(front, rows));
  for (int32_t i = 0; i < rows; i++) {
    s->entering[i].ready = cw_max(s->entering[i].ready, earliest);
    s->keys[i] = s->entering[i].ready - earliest;
  }
  sort_by_keys(s, s->entering, rows, latest - earliest + 1, by_readiness);
  for (int32_t i = 0; i < rows; i++) s->keys[i] = by_readiness[i].column / CW_QR_PANEL;
  sort_by_keys(s, by_readiness, rows, cw_divide_up(front->width, CW_QR_PANEL), s->entering);
}

static int32_t length(const queue *q) {
  return q->end - q->begin;
}

/* Takes the `count` earliest rows of two queues. */
static void take(queue *a, queue *b, int32_t count, cw_qr_row *taken) {
  for (int32_t i = 0; i < count; i++) {
    const bool from_a =
        !length(b) || (length(a) && a->rows[a->begin].ready <= b->rows[b->begin].ready);
    taken[i] = from_a ? a->rows[a->begin++] : b->rows[b->begin++];
  }
}

/* A bundle in the making. */
typedef struct {
  int32_t step;
  int32_t width;
  int32_t height;
  int32_t slots[CW_QR_HEIGHT + CW_QR_PANEL];
} draft;

/* Gives each column of the panel a row that has started by then, unless there is none or the column
 * is among the first `pivots` and dead. The other rows follow. */
static void seat_rows(scheduler *s, const cw_qr_front *front, int32_t panel, int32_t pivots,
                      const cw_qr_row *rows, int32_t count, draft *d) {
  cw_qr_row sorted[CW_QR_HEIGHT];
  for (int32_t i = 0; i < count; i++) s->keys[i] = rows[i].column - panel;
  sort_by_keys(s, rows, count, CW_QR_PANEL, sorted);
  const int32_t widest = cw_min(CW_QR_PANEL, cw_qr_stride(front) - panel);
  int32_t seated = 0;
  int32_t k = 0;
  for (; k < widest && (seated < count || k % CW_QR_ALIGN); k++) {
    const bool dead =
        panel + k >= front->width || (k < pivots && s->dead[front->first + panel + k]);
    const bool filled = !dead && seated < count && sorted[seated].column <= panel + k;
    d->slots[k] = filled ? sorted[seated++].row : -1;
  }
  d->width = k;
  while (seated < count) d->slots[k++] = sorted[seated++].row;
  d->height = k;
  d->step = rows[count - 1].ready;
}

/* Drafts a bundle of the `count` earliest rows. If it fits, they leave their queues. */
static bool try_bundle(scheduler *s, const cw_qr_front *front, int32_t panel, int32_t pivots,
                       int32_t count, draft *d) {
  if (count > CW_QR_HEIGHT) return false;
  cw_qr_row rows[CW_QR_HEIGHT];
  queue waiting = s->waiting;
  queue triangles = s->triangles;
  take(&waiting, &triangles, count, rows);
  seat_rows(s, front, panel, pivots, rows, count, d);
  if (d->height > CW_QR_HEIGHT) return false;
  s->waiting = waiting;
  s->triangles = triangles;
  return true;
}

static cw_status add_bundle(scheduler *s, int32_t f, int32_t panel, int32_t pivots,
                            const draft *d) {
  const cw_qr_front *front = &s->tree->fronts[f];
  cw_qr_schedule *out = s->schedule;
  out->slots =
      reserve(s->kept, out->slots, &s->room.slots, s->used.slots + d->height, sizeof(int32_t));
  out->bundles =
      reserve(s->kept, out->bundles, &s->room.bundles, s->used.bundles + 1, sizeof(cw_qr_bundle));
  CW_TRY(s->kept->status);
  const int32_t trailing = cw_max(0, front->width - panel - d->width);
  out->bundles[s->used.bundles++] = (cw_qr_bundle){.panel = panel,
                                                   .slots = s->used.slots,
                                                   .block = s->used.blocks,
                                                   .origins = out->extents[f].origins,
                                                   .stride = cw_qr_stride(front),
                                                   .height = d->height,
                                                   .width = d->width,
                                                   .trailing = trailing,
                                                   .first = front->first + panel,
                                                   .pivots = cw_min(pivots, d->width),
                                                   .step = d->step};
  memcpy(out->slots + s->used.slots, d->slots, d->height * sizeof(int32_t));
  s->used.slots += d->height;
  s->used.blocks += d->height * d->width;
  out->steps = cw_max(out->steps, d->step + 1);
  out->flops += 2.0 * d->height * d->width * (d->width + 2.0 * trailing);
  for (int32_t i = d->width; i < d->height; i++)
    s->onward.rows[s->onward.end++] = (cw_qr_row){d->slots[i], panel + CW_QR_PANEL, d->step + 1};
  return CW_OK;
}

/* Writes the rows of a bundle's triangle, and returns how many there are. */
static int32_t list_triangle(const draft *d, int32_t panel, cw_qr_row *rows) {
  int32_t count = 0;
  for (int32_t k = 0; k < d->width; k++)
    if (d->slots[k] >= 0) rows[count++] = (cw_qr_row){d->slots[k], panel + k, d->step + 1};
  return count;
}

static cw_status schedule_panel(scheduler *s, int32_t f, int32_t panel) {
  enum { SURE_TO_FIT = CW_QR_HEIGHT - CW_QR_PANEL };
  const cw_qr_front *front = &s->tree->fronts[f];
  const int32_t pivots = cw_max(0, front->pivots - panel);
  draft d;
  for (;;) {
    const int32_t left = length(&s->waiting) + length(&s->triangles);
    if (try_bundle(s, front, panel, pivots, left, &d)) break;
    const int32_t excess = cw_max(left - SURE_TO_FIT, 2 * CW_QR_PANEL);
    if (!try_bundle(s, front, panel, 0, cw_min(excess, CW_QR_HEIGHT), &d))
      try_bundle(s, front, panel, 0, SURE_TO_FIT, &d);
    CW_TRY(add_bundle(s, f, panel, 0, &d));
    s->triangles.end += list_triangle(&d, panel, s->triangles.rows + s->triangles.end);
  }
  s->used.results += list_triangle(&d, panel, s->schedule->results + s->used.results);
  return add_bundle(s, f, panel, pivots, &d);
}

static cw_status schedule_front(scheduler *s, int32_t f, int64_t memory) {
  const cw_qr_front *front = &s->tree->fronts[f];
  cw_qr_schedule *out = s->schedule;
  const int32_t rows = count_rows(s, f);
  const double least = sizeof(double) * ((double)rows * front->width + (double)s->used.blocks +
                                         (double)s->tree->fronts[s->tree->front_count].r);
  if (least > (double)memory)
    return CW_FAIL(CW_ERROR_MEMORY,
                   "the factors and a front of %d by %d need at least %.0f bytes, more than this "
                   "machine has",
                   rows, front->width, least);
  CW_TRY(reserve_front(s, front, rows));
  enter_rows(s, f);
  sort_rows(s, front, rows);
  queue fresh = {s->entering, 0, 0};
  s->onward.begin = s->onward.end = 0;
  for (int32_t panel = 0; panel < front->width; panel += CW_QR_PANEL) {
    while (fresh.end < rows && fresh.rows[fresh.end].column < panel + CW_QR_PANEL) fresh.end++;
    s->waiting.end = length(&fresh) + length(&s->onward);
    take(&s->onward, &fresh, s->waiting.end, s->waiting.rows);
    s->waiting.begin = s->onward.begin = s->onward.end = s->triangles.begin = s->triangles.end = 0;
    if (length(&s->waiting)) CW_TRY(schedule_panel(s, f, panel));
  }
  cw_qr_extent *extent = &out->extents[f];
  int64_t k = extent->results;
  for (; k < s->used.results && out->results[k].column < front->pivots; k++)
    out->pivot_rows[front->first + out->results[k].column] =
        out->origins[extent->origins + out->results[k].row];
  extent->passed = k;
  extent[1] = s->used;
  return CW_OK;
}

cw_status cw_qr_schedule_build(cw_arena *arena, const cw_qr_tree *tree, const uint8_t *dead,
                               int64_t memory, cw_qr_schedule *schedule) {
  *schedule = (cw_qr_schedule){.extents = CW_NEW(arena, cw_qr_extent, tree->front_count + 1),
                               .pivot_rows = CW_NEW(arena, int32_t, tree->columns)};
  CW_TRY(arena->status);
  for (int32_t j = 0; j < tree->columns; j++) schedule->pivot_rows[j] = -1;
  scheduler s = {.kept = arena, .tree = tree, .dead = dead, .schedule = schedule};
  cw_status status = CW_OK;
  for (int32_t f = 0; f < tree->front_count && status == CW_OK; f++)
    status = schedule_front(&s, f, memory);
  cw_arena_free(&s.scratch);
  return status;
}
