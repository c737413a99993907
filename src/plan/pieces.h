/* The matrix dealt evenly to the threads that iterate on one cell.
 *
 * Rows are very uneven, so each row's off-diagonal entries are cut into pieces of equal length, and
 * each thread takes the same number of pieces in a row. A thread adds up its pieces until one names
 * a sum. Sum i belongs to row i; a row that spans several threads has extra sums too. Rows are
 * renumbered so that those come first, at most one to a thread. Thread t owns the rows t,
 * t + threads, and so on. */
#ifndef CELLWISE_PLAN_PIECES_H
#define CELLWISE_PLAN_PIECES_H

#include "core/arena.h"
#include "plan/pattern.h"

enum { CW_PIECE = 4, CW_ABSENT = -1, CW_NO_SUM = 0xFFFF };

typedef struct {
  int32_t threads;
  int32_t pieces; /* per thread */
  int32_t rows;   /* per thread */
} cw_piece_shape;

/* The halves of a piece's word. */
enum { CW_ROW_HALF, CW_SUM_HALF };

typedef struct __attribute__((aligned(8))) {
  int32_t species;  /* CW_ABSENT past the last row */
  int32_t diagonal; /* its entry, or CW_ABSENT */
} cw_piece_row;

/* A thread's k-th item of any table is at k * threads + thread. */
typedef struct {
  cw_piece_shape shape;
  const uint32_t *pieces;
  const int32_t *entries;  /* CW_PIECE for each piece; CW_ABSENT pads a short one */
  const uint32_t *columns; /* of the entries, two to a word */
  const cw_piece_row *rows;
  const int32_t *extra_starts; /* where the extra sums of each thread's first row start */
} cw_pieces;

int32_t cw_count_pieces(const cw_pattern *pattern);

/* The shape must have room for all pieces and rows. */
cw_status cw_cut_pieces(const cw_pattern *pattern, cw_piece_shape shape, cw_arena *arena,
                        cw_pieces *pieces);

#endif
