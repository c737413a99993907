/* The tables that drive a factorisation, and the operations that a back end runs on them.
 *
 * A front is a dense matrix, stored by rows and cut into panels of CW_QR_PANEL columns. The unit of
 * work is a bundle: up to CW_QR_HEIGHT of its rows, which Householder reflections make triangular
 * in one panel. The bundles of one step share no row, whatever fronts they belong to. */
#ifndef CELLWISE_QR_TABLES_H
#define CELLWISE_QR_TABLES_H

#include <stdbool.h>
#include <stdint.h>

#include "cellwise/context.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
  CW_QR_PANEL = 32,
  CW_QR_HEIGHT = 256,
  CW_QR_ALIGN = 4,  /* strides of fronts and widths of bundles are multiples of this */
  CW_QR_PIECE = 256 /* the most values in one move */
};

/* Values are scaled so that the largest is near 1. Then a norm this small is noise, and its square
 * is still a normal number. */
#define CW_QR_NOISE 1e-140

typedef struct {
  int64_t columns; /* where its list of columns starts */
  int64_t r;       /* where its rows of R start: [pivots, width] */
  int32_t first;   /* its first `pivots` columns are first, first + 1, ... */
  int32_t pivots;
  int32_t width;
  int32_t parent; /* or -1 */
} cw_qr_front;

/* Copies value from + i to `to` + maps[map + i], or to `to` + i if map is -1. */
typedef struct {
  int64_t from;
  int64_t to;
  int64_t map;
  int32_t count;
  int32_t step;
} cw_qr_move;

/* A bundle lists its rows in `height` slots. Slot k < width holds the row that becomes row k of the
 * triangle. An empty slot holds -1: it reads as zeros, and what is written to it is lost.
 *
 * Its reflections are I - V T V'. They are kept as one block, [height, width], with V below its
 * unit diagonal and T from the diagonal up. */
typedef struct {
  int64_t panel; /* where the panel starts in row 0 of the front */
  int64_t slots;
  int64_t block;
  int64_t origins; /* where the front's list starts that gives each row's number in the matrix */
  int32_t stride;
  int32_t height;
  int32_t width;
  int32_t trailing; /* the columns after those */
  int32_t first;    /* columns first, first + 1, ... get their final rows of R here */
  int32_t pivots;   /* how many */
  int32_t step;
} cw_qr_bundle;

/* Some of a bundle's trailing columns, counted from the start of its panel. */
typedef struct {
  int32_t bundle;
  int32_t begin;
  int32_t end;
} cw_qr_tile;

/* A pivot column is live, and gets a reflection, if its norm exceeds the cut for its slot. */
typedef struct {
  double filled;
  double empty;
} cw_qr_cuts;

/* The arrays of one stage, in the back end's memory. */
typedef struct {
  const cw_qr_bundle *bundles;
  const cw_qr_tile *tiles;
  const int32_t *slots;
  double *work; /* the fronts */
  double *blocks;
  uint8_t *live;
} cw_qr_view;

/* R, and `count` vectors on either side of it. A dead column has a zero on the diagonal. */
typedef struct {
  const cw_qr_front *fronts;
  const int32_t *by_level; /* the fronts, from the leaves up */
  const int32_t *columns;
  const int32_t *pivot_rows; /* the row of the matrix that became each row of R, or -1 */
  const int32_t *origins;
  const int32_t *share_starts; /* for each column, its places in the fronts below its own */
  const int32_t *shares;
  const double *r;
  int32_t count;
  double *by_row;    /* [rows, count] */
  double *by_column; /* [columns, count] */
  double *by_place;  /* [count] for each place in `columns` */
} cw_qr_system;

typedef struct {
  int32_t begin;
  int32_t end;
} cw_qr_range;

/* The items of one call are independent. The CUDA operations only queue their work. */
typedef struct {
  cw_status (*zero)(const cw_context *context, void *memory, size_t bytes);
  cw_status (*move)(const cw_context *context, const cw_qr_move *moves, cw_qr_range range,
                    const int32_t *maps, const double *from, double *to);
  /* Makes each bundle triangular in its panel, and writes its block and its columns' `live`. */
  cw_status (*factor)(const cw_context *context, const cw_qr_view *view, cw_qr_range bundles,
                      cw_qr_cuts cuts);
  /* Applies the transposed blocks to the tiles. */
  cw_status (*update)(const cw_context *context, const cw_qr_view *view, cw_qr_range tiles);
  /* Applies the blocks, or their transposes, to by_row. */
  cw_status (*reflect)(const cw_context *context, const cw_qr_view *view, cw_qr_range bundles,
                       const cw_qr_system *system, bool transpose);
  /* One level's part of solving R by_column = by_row, or R' by_row = by_column. */
  cw_status (*substitute)(const cw_context *context, const cw_qr_system *system, cw_qr_range fronts,
                          bool transpose);
} cw_qr_operations;

extern const cw_qr_operations cw_qr_cpu;
extern const cw_qr_operations cw_qr_cuda;

/* The CPU operations call LAPACK from their own threads. Between these two, OpenBLAS adds none. */
void cw_qr_cpu_begin(void);
void cw_qr_cpu_end(void);

#ifdef __cplusplus
}
#endif

#endif
