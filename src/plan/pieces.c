#include "plan/pieces.h"

#include <stdbool.h>

#include "core/error.h"
#include "core/numeric.h"
#include "plan/sort.h"

enum {
  BANKS = 16,  /* so many threads read doubles from shared memory at once */
  WINDOW = 24, /* the entries tried for each place */
};

/* What is left to deal of one row. */
typedef struct {
  int32_t *entries;
  int32_t count;
  int32_t padding;
  int32_t first_piece;
  int32_t number;
} stock;

typedef struct {
  const cw_pattern *pattern;
  cw_piece_shape shape;
  stock *stocks;   /* by species */
  int32_t *owners; /* the species of each piece, thread after thread */
  int32_t pieces;
} dealer;

static int32_t pieces_of(const cw_pattern *pattern, int32_t i) {
  const int32_t others = pattern->row_starts[i + 1] - pattern->row_starts[i] - 1;
  return (int32_t)cw_max(1, cw_divide_up(others, CW_PIECE));
}

int32_t cw_count_pieces(const cw_pattern *pattern) {
  int32_t count = 0;
  for (int32_t i = 0; i < pattern->species; i++) count += pieces_of(pattern, i);
  return count;
}

/* Lines the rows up, longest first. */
static cw_status take_stock(dealer *d, cw_arena *scratch, int32_t *by_length) {
  const cw_pattern *pattern = d->pattern;
  const int32_t n = pattern->species;
  int32_t *keys = CW_NEW(scratch, int32_t, n);
  int32_t *starts = CW_NEW(scratch, int32_t, n + 2);
  int32_t *entries = CW_NEW(scratch, int32_t, pattern->entries);
  CW_TRY(scratch->status);
  for (int32_t i = 0; i < n; i++) keys[i] = n - pieces_of(pattern, i);
  cw_sort_by_key(n, NULL, keys, n + 1, starts, by_length);
  for (int32_t k = 0; k < n; k++) {
    const int32_t i = by_length[k];
    stock *row = &d->stocks[i];
    *row = (stock){.entries = entries + pattern->row_starts[i], .first_piece = d->pieces};
    for (int32_t at = pattern->row_starts[i]; at < pattern->row_starts[i + 1]; at++)
      if (pattern->by_row[at] != pattern->diagonal[i])
        row->entries[row->count++] = pattern->by_row[at];
    row->padding = pieces_of(pattern, i) * CW_PIECE - row->count;
    for (int32_t piece = 0; piece < pieces_of(pattern, i); piece++) d->owners[d->pieces++] = i;
  }
  return CW_OK;
}

static int32_t count_extras(const dealer *d, int32_t i) {
  const int32_t first = d->stocks[i].first_piece;
  return (first + pieces_of(d->pattern, i) - 1) / d->shape.pieces - first / d->shape.pieces;
}

static void number_rows(dealer *d, const int32_t *by_length, cw_piece_row *rows,
                        int32_t *extra_starts) {
  const cw_pattern *pattern = d->pattern;
  const int32_t places = d->shape.rows * d->shape.threads;
  int32_t count = 0;
  for (int spanning = 1; spanning >= 0; spanning--) {
    for (int32_t k = 0; k < pattern->species; k++) {
      const int32_t i = by_length[k];
      if ((count_extras(d, i) > 0) != spanning) continue;
      const bool given = pattern->diagonal[i] < pattern->given;
      rows[count] = (cw_piece_row){i, given ? pattern->diagonal[i] : CW_ABSENT};
      d->stocks[i].number = count++;
    }
  }
  for (; count < places; count++) rows[count] = (cw_piece_row){CW_ABSENT, CW_ABSENT};
  extra_starts[0] = places;
  for (int32_t t = 0; t < d->shape.threads; t++)
    extra_starts[t + 1] =
        extra_starts[t] + (rows[t].species == CW_ABSENT ? 0 : count_extras(d, rows[t].species));
}

static uint32_t describe_piece(const dealer *d, const int32_t *extra_starts, int32_t piece) {
  if (piece >= d->pieces) return (uint32_t)CW_NO_SUM << 16;
  const stock *row = &d->stocks[d->owners[piece]];
  const int32_t each = d->shape.pieces;
  uint32_t sum = CW_NO_SUM;
  if (piece + 1 == d->pieces || d->owners[piece + 1] != d->owners[piece])
    sum = row->number;
  else if ((piece + 1) % each == 0)
    sum = extra_starts[row->number] + piece / each - row->first_piece / each;
  return sum << 16 | row->number;
}

/* The columns that neighbouring threads read at one moment. */
typedef struct {
  int32_t column[BANKS];
  int32_t depth[BANKS];
  int32_t latest;
} claims;

/* Takes the row's entry that clashes least with its neighbours', or padding if that clashes less.
 */
static int32_t take_entry(const dealer *d, stock *row, claims *group) {
  int32_t best = 0;
  int32_t best_column = 0;
  int32_t least = INT32_MAX;
  for (int32_t at = 0; at < row->count && at < WINDOW && least > 0; at++) {
    const int32_t column = d->stocks[d->pattern->columns[row->entries[at]]].number;
    const int32_t depth = group->depth[column % BANKS];
    const int32_t cost = depth > 0 && group->column[column % BANKS] == column ? 0 : 1 + depth;
    if (cost < least) least = cost, best = at, best_column = column;
  }
  if (least > 1 && row->padding > 0) {
    row->padding--;
    return CW_ABSENT;
  }
  const int32_t entry = row->entries[best];
  row->entries[best] = row->entries[--row->count];
  group->depth[best_column % BANKS] += least > 0;
  group->column[best_column % BANKS] = group->latest = best_column;
  return entry;
}

/* Deals the k-th entry of the threads from `first` on that share a moment. */
static void deal_moment(const dealer *d, int32_t k, int32_t first, int32_t *entries,
                        uint32_t *columns) {
  const int32_t end = (int32_t)cw_min(first + BANKS, d->shape.threads);
  claims group = {0};
  for (int32_t t = end - 1; t >= first; t--) { /* short rows have the least choice */
    const int32_t piece = t * d->shape.pieces + k / CW_PIECE;
    entries[t] = CW_ABSENT;
    if (piece < d->pieces) entries[t] = take_entry(d, &d->stocks[d->owners[piece]], &group);
  }
  for (int32_t t = first; t < end; t++) {
    const uint32_t column =
        entries[t] == CW_ABSENT ? group.latest : d->stocks[d->pattern->columns[entries[t]]].number;
    columns[t] |= column << 16 * (k % 2);
  }
}

static cw_status cut(dealer *d, cw_arena *scratch, cw_arena *arena, cw_pieces *cut_pieces) {
  const int32_t threads = d->shape.threads;
  const int32_t places = threads * d->shape.pieces;
  int32_t *by_length = CW_NEW(scratch, int32_t, d->pattern->species);
  d->stocks = CW_NEW(scratch, stock, d->pattern->species);
  d->owners = CW_NEW(scratch, int32_t, places);
  uint32_t *pieces = CW_NEW(arena, uint32_t, places);
  int32_t *entries = CW_NEW(arena, int32_t, places * CW_PIECE);
  uint32_t *columns = CW_NEW(arena, uint32_t, places * CW_PIECE / 2);
  cw_piece_row *rows = CW_NEW(arena, cw_piece_row, threads * d->shape.rows);
  int32_t *extra_starts = CW_NEW(arena, int32_t, threads + 1);
  CW_TRY(scratch->status);
  CW_TRY(arena->status);

  CW_TRY(take_stock(d, scratch, by_length));
  number_rows(d, by_length, rows, extra_starts);
  for (int32_t at = 0; at < places; at++)
    pieces[at] = describe_piece(d, extra_starts, at % threads * d->shape.pieces + at / threads);
  for (int32_t k = 0; k < d->shape.pieces * CW_PIECE; k++)
    for (int32_t first = 0; first < threads; first += BANKS)
      deal_moment(d, k, first, entries + k * threads, columns + k / 2 * threads);
  *cut_pieces = (cw_pieces){d->shape, pieces, entries, columns, rows, extra_starts};
  return CW_OK;
}

cw_status cw_cut_pieces(const cw_pattern *pattern, cw_piece_shape shape, cw_arena *arena,
                        cw_pieces *pieces) {
  cw_arena scratch = {0};
  const cw_status status =
      cut(&(dealer){.pattern = pattern, .shape = shape}, &scratch, arena, pieces);
  cw_arena_free(&scratch);
  return status;
}
