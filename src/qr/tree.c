/* Merges the nodes of the elimination tree into fronts, and finds each front's columns. */
#include "qr/tree.h"

#include "core/error.h"
#include "core/numeric.h"
#include "cpu/sparse/group.h"

/* A front may be this much wider than the narrowest row of R that starts it. The zeros cost
 * arithmetic, but each front costs an assembly and a step. */
#define GROWTH 1.25
enum { SLACK = 48 };

typedef struct {
  int32_t pivots;
  int32_t width;
  int32_t narrowest;
  bool merged; /* into its parent */
} supernode;

/* What the steps below share. */
typedef struct {
  cw_arena *kept;
  cw_arena scratch;
  cw_qr_lines rows;
  cw_qr_etree etree;
  int32_t *front_of;  /* each node's front */
  int32_t *number_of; /* each column of the matrix, as eliminated */
} builder;

static cw_status list_lines(cw_arena *row_arena, cw_arena *column_arena, const cw_csr *csr,
                            cw_qr_lines *rows, cw_qr_lines *columns) {
  const size_t size = sizeof(int32_t);
  *rows = (cw_qr_lines){csr->rows,
                        cw_arena_copy(row_arena, CW_HOST, csr->row_starts, csr->rows + 1, size),
                        cw_arena_copy(row_arena, CW_HOST, csr->column_indices, csr->entries, size),
                        CW_NEW(row_arena, int32_t, csr->entries)};
  CW_TRY(row_arena->status);
  const cw_groups groups =
      cw_groups_make(column_arena, csr->column_indices, csr->entries, csr->columns);
  *columns = (cw_qr_lines){csr->columns, groups.starts, CW_NEW(column_arena, int32_t, csr->entries),
                           groups.items};
  CW_TRY(column_arena->status);
  int32_t *row_of = rows->sources; /* for now */
  for (int32_t i = 0; i < csr->rows; i++)
    for (int32_t k = csr->row_starts[i]; k < csr->row_starts[i + 1]; k++) row_of[k] = i;
  for (int32_t k = 0; k < csr->entries; k++) columns->indices[k] = row_of[groups.items[k]];
  for (int32_t k = 0; k < csr->entries; k++) rows->sources[k] = k;
  return CW_OK;
}

static void try_merge(supernode *parent, supernode *child) {
  const int32_t width = parent->width + child->pivots;
  const int32_t narrowest =
      parent->pivots == 1 ? child->narrowest : cw_min(parent->narrowest, child->narrowest);
  if (width > child->width && width > GROWTH * narrowest + SLACK) return;
  *parent = (supernode){parent->pivots + child->pivots, width, narrowest, false};
  child->merged = true;
}

/* Each node tries to take in its children, the widest first. */
static void amalgamate(const cw_qr_etree *etree, int32_t count, supernode *nodes) {
  for (int32_t j = 0; j < count; j++) {
    nodes[j] = (supernode){1, etree->counts[j], etree->counts[j], false};
    const int32_t *begin = etree->children.items + etree->children.starts[j];
    const int32_t *end = etree->children.items + etree->children.starts[j + 1];
    if (begin == end) continue;
    const int32_t *widest = begin;
    for (const int32_t *child = begin; child < end; child++)
      if (etree->counts[*child] >= etree->counts[*widest]) widest = child;
    try_merge(&nodes[j], &nodes[*widest]);
    for (const int32_t *child = begin; child < end; child++)
      if (child != widest) try_merge(&nodes[j], &nodes[*child]);
  }
}

static cw_status make_fronts(builder *b, cw_qr_tree *tree) {
  const int32_t *parents = b->etree.parents;
  supernode *nodes = CW_NEW(&b->scratch, supernode, tree->columns);
  b->front_of = CW_NEW(&b->scratch, int32_t, tree->columns);
  CW_TRY(b->scratch.status);
  amalgamate(&b->etree, tree->columns, nodes);
  for (int32_t j = 0; j < tree->columns; j++)
    if (!nodes[j].merged) b->front_of[j] = tree->front_count++;
  cw_qr_front *fronts = tree->fronts = CW_NEW(b->kept, cw_qr_front, tree->front_count + 1);
  CW_TRY(b->kept->status);
  for (int32_t j = tree->columns - 1; j >= 0; j--) {
    const int32_t above = parents[j] < 0 ? -1 : b->front_of[parents[j]];
    if (nodes[j].merged)
      b->front_of[j] = above;
    else
      fronts[b->front_of[j]] =
          (cw_qr_front){.pivots = nodes[j].pivots, .width = nodes[j].width, .parent = above};
  }
  for (cw_qr_front *front = fronts; front < fronts + tree->front_count; front++) {
    front[1].first = front->first + front->pivots;
    front[1].columns = front->columns + front->width;
    front[1].r = front->r + (int64_t)front->pivots * front->width;
  }
  if (fronts[tree->front_count].columns > CW_MAX_SPARSE)
    return CW_FAIL(CW_ERROR_LIMIT, "the fronts would have over %d columns in all", CW_MAX_SPARSE);
  return CW_OK;
}

static cw_status link_fronts(builder *b, cw_qr_tree *tree) {
  int32_t *parents = CW_NEW(&b->scratch, int32_t, tree->front_count);
  int32_t *heights = CW_NEW(&b->scratch, int32_t, tree->front_count);
  CW_TRY(b->scratch.status);
  for (int32_t f = 0; f < tree->front_count; f++) {
    parents[f] = tree->fronts[f].parent;
    if (parents[f] >= 0) heights[parents[f]] = cw_max(heights[parents[f]], heights[f] + 1);
    tree->level_count = cw_max(tree->level_count, heights[f] + 1);
  }
  tree->children = cw_groups_make(b->kept, parents, tree->front_count, tree->front_count);
  tree->levels = cw_groups_make(b->kept, heights, tree->front_count, tree->level_count);
  return b->kept->status;
}

/* Puts the columns, the rows and their entries in the order of the fronts. */
static cw_status renumber(builder *b, cw_qr_tree *tree) {
  int32_t *leaders = b->etree.leaders;
  for (int32_t i = 0; i < tree->rows; i++)
    if (leaders[i] >= 0) leaders[i] = b->front_of[leaders[i]];
  const cw_groups nodes =
      cw_groups_make(&b->scratch, b->front_of, tree->columns, tree->front_count);
  b->number_of = CW_NEW(&b->scratch, int32_t, tree->columns);
  CW_TRY(b->scratch.status);
  const cw_groups rows = cw_groups_make(b->kept, leaders, tree->rows, tree->front_count);
  tree->front_rows = rows;
  tree->order = CW_NEW(b->kept, int32_t, tree->columns);
  tree->entry_starts = CW_NEW(b->kept, int32_t, tree->rows + 1);
  CW_TRY(b->kept->status);
  for (int32_t j = 0; j < tree->columns; j++) {
    tree->order[j] = b->etree.order[nodes.items[j]];
    b->number_of[tree->order[j]] = j;
  }
  for (int32_t p = 0; p < rows.starts[tree->front_count]; p++) {
    const int32_t *start = &b->rows.starts[rows.items[p]];
    tree->entry_starts[p + 1] = tree->entry_starts[p] + start[1] - start[0];
  }
  return CW_OK;
}

/* Lists the columns of all that enters front f, in its maps, and returns their end. */
static int32_t *list_inputs(const builder *b, cw_qr_tree *tree, int32_t f) {
  int32_t *map = tree->maps + tree->map_starts[f];
  int32_t *source = tree->sources + cw_qr_first_entry(tree, f);
  for (int32_t p = tree->front_rows.starts[f]; p < tree->front_rows.starts[f + 1]; p++) {
    const int32_t row = tree->front_rows.items[p];
    for (int32_t k = b->rows.starts[row]; k < b->rows.starts[row + 1]; k++) {
      *map++ = b->number_of[b->rows.indices[k]];
      *source++ = b->rows.sources[k];
    }
  }
  for (int32_t p = tree->children.starts[f]; p < tree->children.starts[f + 1]; p++) {
    const cw_qr_front *child = &tree->fronts[tree->children.items[p]];
    for (int32_t k = child->pivots; k < child->width; k++)
      *map++ = tree->front_columns[child->columns + k];
  }
  return map;
}

static cw_status find_columns(builder *b, cw_qr_tree *tree) {
  const int32_t entries = b->rows.starts[tree->rows];
  const int64_t places = tree->fronts[tree->front_count].columns;
  int32_t *marks = CW_NEW(&b->scratch, int32_t, tree->columns);
  int32_t *within = CW_NEW(&b->scratch, int32_t, tree->columns);
  CW_TRY(b->scratch.status);
  tree->front_columns = CW_NEW(b->kept, int32_t, places);
  tree->sources = CW_NEW(b->kept, int32_t, entries);
  tree->map_starts = CW_NEW(b->kept, int64_t, tree->front_count + 1);
  tree->maps = CW_NEW(b->kept, int32_t, entries + places - tree->columns);
  CW_TRY(b->kept->status);
  for (int32_t f = 0; f < tree->front_count; f++) {
    const cw_qr_front *front = &tree->fronts[f];
    int32_t *columns = tree->front_columns + front->columns;
    int32_t *begin = tree->maps + tree->map_starts[f];
    const int32_t *end = list_inputs(b, tree, f);
    tree->map_starts[f + 1] = end - tree->maps;
    int32_t width = 0;
    for (; width < front->pivots; width++) columns[width] = front->first + width;
    for (const int32_t *map = begin; map < end; map++) {
      if (*map < front[1].first || marks[*map] == f + 1) continue;
      marks[*map] = f + 1;
      columns[width++] = *map;
    }
    cw_sort_indices(columns + front->pivots, width - front->pivots);
    for (int32_t k = 0; k < width; k++) within[columns[k]] = k;
    for (int32_t *map = begin; map < end; map++) *map = within[*map];
  }
  return CW_OK;
}

static cw_status build(builder *b, const cw_csr *csr, bool transpose, cw_qr_tree *tree) {
  CW_TRY(transpose ? list_lines(b->kept, &b->scratch, csr, &tree->by_columns, &b->rows)
                   : list_lines(&b->scratch, b->kept, csr, &b->rows, &tree->by_columns));
  tree->rows = b->rows.count;
  tree->columns = tree->by_columns.count;
  CW_TRY(cw_qr_etree_build(&b->scratch, &b->rows, &tree->by_columns, &b->etree));
  CW_TRY(make_fronts(b, tree));
  CW_TRY(link_fronts(b, tree));
  CW_TRY(renumber(b, tree));
  return find_columns(b, tree);
}

cw_status cw_qr_tree_build(cw_arena *arena, const cw_csr *csr, bool transpose, cw_qr_tree *tree) {
  builder b = {.kept = arena};
  *tree = (cw_qr_tree){0};
  const cw_status status = build(&b, csr, transpose, tree);
  cw_arena_free(&b.scratch);
  return status;
}

cw_status cw_qr_tree_find_shares(cw_arena *arena, cw_qr_tree *tree) {
  const int32_t places = (int32_t)tree->fronts[tree->front_count].columns;
  int32_t *keys = cw_arena_copy(arena, CW_HOST, tree->front_columns, places, sizeof(int32_t));
  CW_TRY(arena->status);
  for (int32_t f = 0; f < tree->front_count; f++)
    for (int32_t k = 0; k < tree->fronts[f].pivots; k++) keys[tree->fronts[f].columns + k] = -1;
  tree->shares = cw_groups_make(arena, keys, places, tree->columns);
  cw_arena_release(arena, keys);
  return arena->status;
}
