/* The column order, the elimination tree of A'A, and the row counts of R, without forming A'A. */
#include <colamd.h>
#include <limits.h>
#include <string.h>

#include "core/error.h"
#include "qr/tree.h"

/* `order` has room for one more than the columns. */
static cw_status order_columns(cw_arena *arena, int32_t rows, const cw_qr_lines *columns,
                               int32_t *order) {
  const int32_t entries = columns->starts[columns->count];
  const size_t room = colamd_recommended(entries, rows, columns->count);
  if (room == 0 || room > INT_MAX)
    return CW_FAIL(CW_ERROR_LIMIT, "a matrix of %d entries is too large for COLAMD", entries);
  int32_t *indices = cw_arena_take(arena, CW_HOST, (int64_t)room, sizeof(int32_t));
  CW_TRY(arena->status);
  memcpy(indices, columns->indices, entries * sizeof(int32_t));
  memcpy(order, columns->starts, (columns->count + 1) * sizeof(int32_t));
  int outcome[COLAMD_STATS];
  const bool ordered = colamd(rows, columns->count, (int)room, indices, order, NULL, outcome);
  cw_arena_release(arena, indices);
  CW_REQUIRE(ordered, "COLAMD refused the pattern with status %d", outcome[COLAMD_STATUS]);
  return CW_OK;
}

/* Each column adopts the trees that hold the first columns of its rows. */
static cw_status find_parents(cw_arena *arena, int32_t rows, const cw_qr_lines *columns,
                              cw_qr_etree *etree) {
  int32_t *above = CW_NEW(arena, int32_t, columns->count); /* some ancestor; a root's is itself */
  CW_TRY(arena->status);
  for (int32_t i = 0; i < rows; i++) etree->leaders[i] = -1;
  for (int32_t j = 0; j < columns->count; j++) {
    const int32_t column = etree->order[j];
    etree->parents[j] = -1;
    above[j] = j;
    for (int32_t k = columns->starts[column]; k < columns->starts[column + 1]; k++) {
      int32_t *leader = &etree->leaders[columns->indices[k]];
      if (*leader < 0) *leader = j;
      int32_t root = *leader;
      while (above[root] != root) root = above[root] = above[above[root]];
      if (root != j) etree->parents[root] = above[root] = j;
    }
  }
  return CW_OK;
}

/* Renumbers the nodes so that each subtree is a run that ends with its root. */
static cw_status postorder(cw_arena *arena, int32_t rows, int32_t nodes, cw_qr_etree *etree) {
  int32_t *sizes = CW_NEW(arena, int32_t, nodes);
  int32_t *places = CW_NEW(arena, int32_t, nodes);
  int32_t *ends = CW_NEW(arena, int32_t, nodes); /* of the room left for each node's children */
  int32_t *order = CW_NEW(arena, int32_t, nodes);
  int32_t *parents = CW_NEW(arena, int32_t, nodes);
  CW_TRY(arena->status);
  for (int32_t j = 0; j < nodes; j++) {
    sizes[j]++;
    if (etree->parents[j] >= 0) sizes[etree->parents[j]] += sizes[j];
  }
  int32_t end_of_roots = nodes;
  for (int32_t j = nodes - 1; j >= 0; j--) {
    const int32_t parent = etree->parents[j];
    int32_t *end = parent < 0 ? &end_of_roots : &ends[parent];
    places[j] = ends[j] = *end - 1;
    *end -= sizes[j];
    order[places[j]] = etree->order[j];
    parents[places[j]] = parent < 0 ? -1 : places[parent];
  }
  for (int32_t i = 0; i < rows; i++)
    if (etree->leaders[i] >= 0) etree->leaders[i] = places[etree->leaders[i]];
  etree->order = order;
  etree->parents = parents;
  return CW_OK;
}

/* A node's row of R is the union of its children's rows, less their own columns, and of the rows of
 * A that it leads. Those sets lie on a stack. The last child's is on top and already marked, so it
 * is extended in place; eliminated columns stay in it until it joins another. */
static cw_status count_rows(cw_arena *arena, const cw_qr_lines *rows, int32_t nodes,
                            cw_qr_etree *etree) {
  const cw_groups led = cw_groups_make(arena, etree->leaders, rows->count, nodes);
  int32_t *stack = CW_NEW(arena, int32_t, (int64_t)rows->starts[rows->count] + nodes);
  int32_t *bases = CW_NEW(arena, int32_t, nodes);
  int32_t *marks = CW_NEW(arena, int32_t, nodes);
  int32_t *node_of = CW_NEW(arena, int32_t, nodes);
  CW_TRY(arena->status);
  for (int32_t j = 0; j < nodes; j++) node_of[etree->order[j]] = j;
  int32_t top = 0;
  int32_t mark = 0;
  for (int32_t j = 0; j < nodes; j++) {
    const int32_t first_child = etree->children.starts[j];
    int32_t count = 0;
    if (first_child == etree->children.starts[j + 1]) {
      bases[j] = top;
      marks[j] = ++mark;
      count = 1;
    } else {
      const int32_t last = bases[j - 1];
      int32_t kept = bases[j] = bases[etree->children.items[first_child]];
      for (int32_t k = bases[j]; k < last; k++) {
        if (stack[k] < j || marks[stack[k]] == mark) continue;
        marks[stack[k]] = mark;
        stack[kept++] = stack[k];
      }
      if (kept < last) memmove(stack + kept, stack + last, (top - last) * sizeof(int32_t));
      top -= last - kept;
      count = etree->counts[j - 1] - 1 + kept - bases[j];
    }
    for (int32_t p = led.starts[j]; p < led.starts[j + 1]; p++)
      for (int32_t k = rows->starts[led.items[p]]; k < rows->starts[led.items[p] + 1]; k++) {
        const int32_t node = node_of[rows->indices[k]];
        if (marks[node] == mark) continue;
        marks[node] = mark;
        stack[top++] = node;
        count++;
      }
    etree->counts[j] = count;
  }
  return CW_OK;
}

cw_status cw_qr_etree_build(cw_arena *arena, const cw_qr_lines *rows, const cw_qr_lines *columns,
                            cw_qr_etree *etree) {
  const int32_t nodes = columns->count;
  etree->order = CW_NEW(arena, int32_t, nodes + 1);
  etree->parents = CW_NEW(arena, int32_t, nodes);
  etree->counts = CW_NEW(arena, int32_t, nodes);
  etree->leaders = CW_NEW(arena, int32_t, rows->count);
  CW_TRY(arena->status);
  CW_TRY(order_columns(arena, rows->count, columns, etree->order));
  CW_TRY(find_parents(arena, rows->count, columns, etree));
  CW_TRY(postorder(arena, rows->count, nodes, etree));
  etree->children = cw_groups_make(arena, etree->parents, nodes, nodes);
  return count_rows(arena, rows, nodes, etree);
}
