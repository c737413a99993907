/* The symbolic analysis: what follows from the pattern alone. */
#ifndef CELLWISE_QR_TREE_H
#define CELLWISE_QR_TREE_H

#include "cellwise/sparse.h"
#include "qr/groups.h"
#include "qr/tables.h"

/* A pattern by rows or by columns. `sources` gives each entry's place among the caller's values. */
typedef struct {
  int32_t count;
  int32_t *starts;
  int32_t *indices;
  int32_t *sources;
} cw_qr_lines;

/* The column elimination tree. Its nodes are numbered in postorder. */
typedef struct {
  int32_t *order;   /* each node's column of the matrix */
  int32_t *parents; /* -1 for a root */
  int32_t *counts;  /* the entries in each node's row of R */
  int32_t *leaders; /* the first node of each row of the matrix; -1 if it is empty */
  cw_groups children;
} cw_qr_etree;

/* The fronts, in postorder, with one more that marks the ends. Columns are numbered as eliminated,
 * and rows as they enter the fronts. */
typedef struct {
  int32_t rows;
  int32_t columns;
  int32_t front_count;
  int32_t level_count;
  cw_qr_lines by_columns; /* of the matrix as given */
  int32_t *order;         /* each column's number in the matrix */
  cw_qr_front *fronts;
  int32_t *front_columns;
  cw_groups children;
  cw_groups levels;      /* the fronts by their height above the leaves */
  cw_groups front_rows;  /* the rows of the matrix that enter each front */
  int32_t *entry_starts; /* each such row's entries */
  int32_t *sources;      /* each entry's place among the caller's values */
  /* From map_starts[f], the column within front f of each entry of its rows, and then of each
   * column that its children pass up. */
  int64_t *map_starts;
  int32_t *maps;
  cw_groups shares; /* as in cw_qr_system, or NULL */
} cw_qr_tree;

/* Orders the columns with COLAMD, and finds their tree. */
cw_status cw_qr_etree_build(cw_arena *arena, const cw_qr_lines *rows, const cw_qr_lines *columns,
                            cw_qr_etree *etree);

/* Analyses a pattern in host memory, or its transpose. */
cw_status cw_qr_tree_build(cw_arena *arena, const cw_csr *csr, bool transpose, cw_qr_tree *tree);
/* Adds what solving with R' needs. */
cw_status cw_qr_tree_find_shares(cw_arena *arena, cw_qr_tree *tree);

/* The first entry of the rows that enter front f. */
static inline int32_t cw_qr_first_entry(const cw_qr_tree *tree, int32_t f) {
  return tree->entry_starts[tree->front_rows.starts[f]];
}

#endif
