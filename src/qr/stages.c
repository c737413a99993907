/* The schedule is the same however it is cut, so every budget gives the same factors. */
#include "qr/stages.h"

#include <string.h>

#include "core/error.h"

enum { NARROWEST_TILE = 32, WIDEST_TILE = 512, ALIGNMENT = 256, PADDING = CW_QR_PARTS * ALIGNMENT };

/* An amount of work. */
typedef struct {
  int64_t bytes;
  int64_t moves;
  int64_t tiles; /* at most */
} load;

typedef struct {
  const cw_qr_tree *tree;
  const cw_qr_schedule *schedule;
  cw_qr_stages *out;
  cw_arena *kept;
  cw_arena scratch;
  int32_t tile_target;
  /* Where each front starts in WORK, and where the rows that it passes up start on the stash. */
  int64_t *work_starts;
  int64_t *stash_starts;
  int64_t stash_top;
  int64_t tile_count;
  cw_qr_move *next_move;
} stager;

static int64_t area(const cw_qr_tree *tree, const cw_qr_schedule *schedule, int32_t f) {
  const cw_qr_extent *extent = &schedule->extents[f];
  return (extent[1].origins - extent->origins) * cw_qr_stride(&tree->fronts[f]);
}

/* The values in some of a front's results, and the moves that carry them. */
static load results_load(const stager *s, int32_t f, int64_t begin, int64_t end) {
  load sum = {0};
  for (int64_t k = begin; k < end; k++) {
    const int32_t count = s->tree->fronts[f].width - s->schedule->results[k].column;
    sum.bytes += count * (int64_t)sizeof(double);
    sum.moves += cw_divide_up(count, CW_QR_PIECE);
  }
  return sum;
}

static load passed_load(const stager *s, int32_t f) {
  const cw_qr_extent *extent = &s->schedule->extents[f];
  return results_load(s, f, extent->passed, extent[1].results);
}

/* What front f adds to a stage that starts at front `first`, if it is the last to join. */
static load front_load(const stager *s, int32_t first, int32_t f) {
  const cw_qr_tree *tree = s->tree;
  const cw_qr_front *front = &tree->fronts[f];
  const cw_qr_extent *extent = &s->schedule->extents[f];
  load sum = passed_load(s, f);
  sum.moves += results_load(s, f, extent->results, extent->passed).moves;
  for (int32_t p = tree->front_rows.starts[f]; p < tree->front_rows.starts[f + 1]; p++)
    sum.moves += cw_divide_up(tree->entry_starts[p + 1] - tree->entry_starts[p], CW_QR_PIECE);
  for (int32_t p = tree->children.starts[f]; p < tree->children.starts[f + 1]; p++) {
    const load child = passed_load(s, tree->children.items[p]);
    const bool fetched = tree->children.items[p] < first; /* else it is no longer stashed */
    sum.bytes += fetched ? child.bytes : -child.bytes;
    sum.moves += fetched ? child.moves : 0;
  }
  for (int64_t b = extent->bundles; b < extent[1].bundles; b++)
    sum.tiles += cw_divide_up(s->schedule->bundles[b].trailing, NARROWEST_TILE);
  const int64_t reals = area(tree, s->schedule, f) + extent[1].blocks - extent->blocks +
                        front[1].r - front->r + cw_qr_first_entry(tree, f + 1) -
                        cw_qr_first_entry(tree, f);
  const int64_t indices =
      tree->map_starts[f + 1] - tree->map_starts[f] + extent[1].slots - extent->slots;
  sum.bytes += reals * sizeof(double) + indices * sizeof(int32_t) + front->pivots +
               (extent[1].bundles - extent->bundles) * sizeof(cw_qr_bundle) +
               sum.moves * sizeof(cw_qr_move) + sum.tiles * sizeof(cw_qr_tile);
  return sum;
}

void cw_qr_stages_measure(const cw_qr_tree *tree, const cw_qr_schedule *schedule, int64_t *least,
                          int64_t *whole) {
  const stager s = {.tree = tree, .schedule = schedule};
  *least = *whole = PADDING;
  for (int32_t f = 0; f < tree->front_count; f++) {
    *least = cw_max(*least, PADDING + front_load(&s, f, f).bytes);
    *whole += front_load(&s, 0, f).bytes;
  }
}

/* Fills each stage in turn, and adds up their tables. */
static cw_status cut(stager *s, int64_t budget, load *total) {
  int32_t *firsts = CW_NEW(&s->scratch, int32_t, s->tree->front_count + 2);
  CW_TRY(s->scratch.status);
  int32_t last = 0;
  int64_t bytes = PADDING;
  for (int32_t f = 0; f < s->tree->front_count; f++) {
    load added = front_load(s, firsts[last], f);
    if (bytes + added.bytes > budget) {
      firsts[++last] = f;
      bytes = PADDING;
      added = front_load(s, f, f);
    }
    bytes += added.bytes;
    total->moves += added.moves;
    total->tiles += added.tiles;
  }
  firsts[last + 1] = s->tree->front_count;
  s->out->count = last + 1;
  s->out->stages = CW_NEW(s->kept, cw_qr_stage, s->out->count);
  CW_TRY(s->kept->status);
  for (int32_t k = 0; k <= last; k++)
    s->out->stages[k].fronts = (cw_qr_range){firsts[k], firsts[k + 1]};
  return CW_OK;
}

/* Moves to or from another array are sorted before those of any step. */
static int32_t step_of_part(cw_qr_part part) {
  return (int32_t)part - CW_QR_PARTS;
}

static void add_move(stager *s, cw_qr_move whole) {
  for (int32_t done = 0; done < whole.count; done += CW_QR_PIECE) {
    cw_qr_move *piece = s->next_move++;
    *piece = whole;
    piece->from += done;
    *(whole.map < 0 ? &piece->to : &piece->map) += done;
    piece->count = cw_min(CW_QR_PIECE, whole.count - done);
  }
}

/* The move that takes a result out of front f; its destination is left open. */
static cw_qr_move move_result(const stager *s, int32_t f, const cw_qr_row *result) {
  const cw_qr_front *front = &s->tree->fronts[f];
  return (cw_qr_move){
      .from = s->work_starts[f] + (int64_t)result->row * cw_qr_stride(front) + result->column,
      .map = -1,
      .count = front->width - result->column,
      .step = result->ready};
}

static void assemble_front(stager *s, int32_t first, int32_t f, int64_t stash_base) {
  const cw_qr_tree *tree = s->tree;
  const int32_t stride = cw_qr_stride(&tree->fronts[f]);
  int64_t map = tree->map_starts[f] - tree->map_starts[first];
  int64_t to = s->work_starts[f];
  for (int32_t p = tree->front_rows.starts[f]; p < tree->front_rows.starts[f + 1]; p++) {
    const int32_t count = tree->entry_starts[p + 1] - tree->entry_starts[p];
    const int32_t from = tree->entry_starts[p] - cw_qr_first_entry(tree, first);
    add_move(s, (cw_qr_move){from, to, map, count, step_of_part(CW_QR_VALUES)});
    map += count;
    to += stride;
  }
  for (int32_t p = tree->children.starts[f]; p < tree->children.starts[f + 1]; p++) {
    const int32_t c = tree->children.items[p];
    const cw_qr_extent *extent = &s->schedule->extents[c];
    int64_t stashed = s->stash_starts[c] - stash_base;
    for (int64_t k = extent->passed; k < extent[1].results; k++, to += stride) {
      cw_qr_move move = move_result(s, c, &s->schedule->results[k]);
      move.to = to;
      move.map = map + s->schedule->results[k].column - tree->fronts[c].pivots;
      if (c < first) {
        move.from = stashed;
        move.step = step_of_part(CW_QR_FETCHED);
        stashed += move.count;
      }
      add_move(s, move);
    }
    map += tree->fronts[c].width - tree->fronts[c].pivots;
  }
}

/* Keeps a front's rows of R, and stashes the others if its parent is in a later stage. */
static void save_front(stager *s, cw_qr_range fronts, int32_t f, int64_t stash_base) {
  const cw_qr_front *front = &s->tree->fronts[f];
  const cw_qr_extent *extent = &s->schedule->extents[f];
  const int64_t end = front->parent < fronts.end ? extent->passed : extent[1].results;
  s->stash_starts[f] = s->stash_top;
  for (int64_t k = extent->results; k < end; k++) {
    const cw_qr_row *result = &s->schedule->results[k];
    cw_qr_move move = move_result(s, f, result);
    if (k < extent->passed) {
      move.to = front->r - s->tree->fronts[fronts.begin].r + result->column * (front->width + 1LL);
      move.step = step_of_part(CW_QR_R);
    } else {
      move.to = s->stash_top - stash_base;
      move.step = step_of_part(CW_QR_STASHED);
      s->stash_top += move.count;
    }
    add_move(s, move);
  }
}

static void set_span(stager *s, cw_qr_stage *stage, cw_qr_part part, int64_t begin, int64_t end,
                     int64_t size) {
  stage->spans[part] = (cw_qr_span){.offset = begin * size, .bytes = (end - begin) * size};
  s->out->bytes[part] = cw_max(s->out->bytes[part], end * size);
}

/* Lays out the fronts, and lists their moves. In postorder, what a stage fetches is the top of the
 * stash, and what it leaves takes that place. */
static void place_fronts(stager *s, cw_qr_stage *stage) {
  const cw_qr_tree *tree = s->tree;
  const int32_t first = stage->fronts.begin;
  const cw_qr_extent *base = &s->schedule->extents[first];
  int64_t work = 0;
  int64_t stash_base = s->stash_top;
  for (int32_t f = first; f < stage->fronts.end; f++) {
    const cw_qr_extent *extent = &s->schedule->extents[f];
    for (int64_t b = extent->bundles; b < extent[1].bundles; b++) {
      cw_qr_bundle *bundle = &s->schedule->bundles[b];
      bundle->panel += work;
      bundle->slots -= base->slots;
      bundle->block -= base->blocks;
      bundle->first -= tree->fronts[first].first;
    }
    s->work_starts[f] = work;
    work += area(tree, s->schedule, f);
    for (int32_t p = tree->children.starts[f]; p < tree->children.starts[f + 1]; p++)
      if (tree->children.items[p] < first)
        stash_base = cw_min(stash_base, s->stash_starts[tree->children.items[p]]);
  }
  set_span(s, stage, CW_QR_WORK, 0, work, sizeof(double));
  set_span(s, stage, CW_QR_FETCHED, stash_base, s->stash_top, sizeof(double));
  s->stash_top = stash_base;
  for (int32_t f = first; f < stage->fronts.end; f++) {
    assemble_front(s, first, f, stash_base);
    save_front(s, stage->fronts, f, stash_base);
  }
  set_span(s, stage, CW_QR_STASHED, stash_base, s->stash_top, sizeof(double));
}

/* Sorts records of `size` bytes by their keys, and gives the start of each key's run. */
static const int32_t *sort_records(cw_arena *arena, void *records, size_t size, const int32_t *keys,
                                   int32_t count, int32_t range) {
  const cw_groups groups = cw_groups_make(arena, keys, count, range);
  const char *unsorted = cw_arena_copy(arena, CW_HOST, records, count, size);
  if (arena->status != CW_OK) return NULL;
  for (int32_t i = 0; i < count; i++)
    memcpy((char *)records + i * size, unsorted + groups.items[i] * size, size);
  return groups.starts;
}

/* Cuts the trailing columns of a step's bundles into tiles, and returns their end. */
static int32_t add_tiles(const stager *s, const cw_qr_bundle *bundles, cw_qr_range range,
                         int32_t count) {
  int64_t columns = 0;
  for (int32_t b = range.begin; b < range.end; b++) columns += bundles[b].trailing;
  const int32_t widest =
      cw_min(WIDEST_TILE, cw_round_up(columns / s->tile_target + 1, NARROWEST_TILE));
  for (int32_t b = range.begin; b < range.end; b++) {
    const int32_t end = bundles[b].width + bundles[b].trailing;
    for (int32_t begin = bundles[b].width; begin < end; begin += widest)
      s->out->tiles[s->tile_count + count++] = (cw_qr_tile){b, begin, cw_min(begin + widest, end)};
  }
  return count;
}

static cw_status order_steps(stager *s, cw_arena *scratch, cw_qr_stage *stage, cw_qr_move *moves,
                             cw_qr_bundle *bundles, int32_t bundle_count) {
  const int32_t move_count = (int32_t)(s->next_move - moves);
  int32_t first = bundle_count ? INT32_MAX : 0;
  int32_t end = 0;
  for (int32_t b = 0; b < bundle_count; b++) {
    first = cw_min(first, bundles[b].step);
    end = cw_max(end, bundles[b].step + 1);
  }
  int32_t *keys = CW_NEW(scratch, int32_t, cw_max(move_count, bundle_count));
  CW_TRY(scratch->status);
  for (int32_t k = 0; k < move_count; k++)
    keys[k] = CW_QR_PARTS + moves[k].step - (moves[k].step < 0 ? 0 : first);
  const int32_t *move_starts =
      sort_records(scratch, moves, sizeof *moves, keys, move_count, CW_QR_PARTS + end - first);
  for (int32_t b = 0; b < bundle_count; b++) keys[b] = bundles[b].step - first;
  const int32_t *bundle_starts =
      sort_records(scratch, bundles, sizeof *bundles, keys, bundle_count, end - first);
  CW_TRY(scratch->status);
  for (int part = 0; part < CW_QR_PARTS; part++, move_starts++)
    stage->traffic[part] = (cw_qr_range){move_starts[0], move_starts[1]};
  stage->first_step = s->out->step_count;
  int32_t tiles = 0;
  for (int32_t k = 0, moved = move_starts[0]; k < end - first; k++) {
    const cw_qr_range range = {bundle_starts[k], bundle_starts[k + 1]};
    if (range.begin == range.end) continue;
    cw_qr_step *step = &s->out->steps[stage->first_step + stage->step_count++];
    *step = (cw_qr_step){
        {moved, move_starts[k + 1]}, range, {tiles, add_tiles(s, bundles, range, tiles)}};
    moved = step->moves.end;
    tiles = step->tiles.end;
  }
  s->out->step_count += stage->step_count;
  set_span(s, stage, CW_QR_TILES, s->tile_count, s->tile_count + tiles, sizeof(cw_qr_tile));
  s->tile_count += tiles;
  return CW_OK;
}

static cw_status build_stage(stager *s, cw_qr_stage *stage) {
  const cw_qr_tree *tree = s->tree;
  const int32_t first = stage->fronts.begin;
  const int32_t last = stage->fronts.end;
  const cw_qr_extent *begin = &s->schedule->extents[first];
  const cw_qr_extent *end = &s->schedule->extents[last];
  cw_qr_move *moves = s->next_move;
  place_fronts(s, stage);
  set_span(s, stage, CW_QR_MOVES, moves - s->out->moves, s->next_move - s->out->moves,
           sizeof(cw_qr_move));
  set_span(s, stage, CW_QR_BUNDLES, begin->bundles, end->bundles, sizeof(cw_qr_bundle));
  set_span(s, stage, CW_QR_MAPS, tree->map_starts[first], tree->map_starts[last], sizeof(int32_t));
  set_span(s, stage, CW_QR_SLOTS, begin->slots, end->slots, sizeof(int32_t));
  set_span(s, stage, CW_QR_VALUES, cw_qr_first_entry(tree, first), cw_qr_first_entry(tree, last),
           sizeof(double));
  set_span(s, stage, CW_QR_LIVE, tree->fronts[first].first, tree->fronts[last].first, 1);
  set_span(s, stage, CW_QR_BLOCKS, begin->blocks, end->blocks, sizeof(double));
  set_span(s, stage, CW_QR_R, tree->fronts[first].r, tree->fronts[last].r, sizeof(double));
  cw_arena scratch = {0};
  const cw_status status =
      order_steps(s, &scratch, stage, moves, s->schedule->bundles + begin->bundles,
                  (int32_t)(end->bundles - begin->bundles));
  cw_arena_free(&scratch);
  int64_t bytes = 0;
  for (int part = 0; part < CW_QR_PARTS; part++) {
    stage->spans[part].in_window = bytes;
    bytes += cw_round_up(stage->spans[part].bytes, ALIGNMENT);
  }
  s->out->largest_bytes = cw_max(s->out->largest_bytes, bytes);
  return status;
}

static cw_status build(stager *s, int64_t budget) {
  const int64_t bundles = s->schedule->extents[s->tree->front_count].bundles;
  load total = {0};
  CW_TRY(cut(s, budget, &total));
  if (cw_max(cw_max(total.moves, total.tiles), bundles) > CW_MAX_SPARSE)
    return CW_FAIL(CW_ERROR_LIMIT, "the factorisation would have over %d tasks", CW_MAX_SPARSE);
  s->work_starts = CW_NEW(&s->scratch, int64_t, s->tree->front_count);
  s->stash_starts = CW_NEW(&s->scratch, int64_t, s->tree->front_count);
  CW_TRY(s->scratch.status);
  s->next_move = s->out->moves = cw_arena_take(s->kept, CW_HOST, total.moves, sizeof(cw_qr_move));
  s->out->tiles = cw_arena_take(s->kept, CW_HOST, total.tiles, sizeof(cw_qr_tile));
  s->out->steps = cw_arena_take(s->kept, CW_HOST, bundles, sizeof(cw_qr_step));
  CW_TRY(s->kept->status);
  for (int32_t k = 0; k < s->out->count; k++) CW_TRY(build_stage(s, &s->out->stages[k]));
  return CW_OK;
}

cw_status cw_qr_stages_build(cw_arena *arena, const cw_qr_tree *tree, cw_qr_schedule *schedule,
                             int64_t budget, int32_t tiles, cw_qr_stages *stages) {
  *stages = (cw_qr_stages){0};
  stager s = {
      .tree = tree, .schedule = schedule, .out = stages, .kept = arena, .tile_target = tiles};
  const cw_status status = build(&s, budget);
  cw_arena_free(&s.scratch);
  return status;
}
