#include "qr/problems.h"

#include <math.h>
#include <stdlib.h>

#include "core/numeric.h"

/* A matrix whose rows are equally long, filled entry by entry. */
typedef struct {
  cw_csr csr;
  int32_t *next_column;
  double *next_value;
  unsigned short seed[3];
} filler;

static filler start(cw_arena *arena, int32_t rows, int32_t columns, int32_t per_row) {
  const int32_t entries = rows * per_row;
  int32_t *starts = CW_NEW(arena, int32_t, rows + 1);
  int32_t *indices = CW_NEW(arena, int32_t, entries);
  double *values = CW_NEW(arena, double, entries);
  if (arena->status != CW_OK) return (filler){0};
  for (int32_t i = 0; i <= rows; i++) starts[i] = i * per_row;
  return (filler){
      {rows, columns, entries, starts, indices, values, CW_DOUBLE}, indices, values, {1, 2, 3}};
}

static void add(filler *f, int32_t column, double value) {
  *f->next_column++ = column;
  *f->next_value++ = value;
}

static double signed_unit(filler *f) {
  return 2 * erand48(f->seed) - 1;
}

/* A number from the k-th of `parts` equal parts of 0 to `range`. */
static int32_t pick(filler *f, int32_t k, int32_t parts, int32_t range) {
  const int32_t first = k * range / parts;
  return first + (int32_t)(nrand48(f->seed) % ((k + 1) * range / parts - first));
}

cw_csr problem_gradient(cw_arena *arena, int32_t side, int32_t dimensions) {
  const int32_t nodes = (int32_t)lround(pow(side, dimensions));
  filler f = start(arena, dimensions * (nodes - nodes / side), nodes, 2);
  for (int32_t node = 0; node < f.csr.columns; node++)
    for (int32_t stride = 1; stride < nodes; stride *= side) {
      if (node / stride % side == side - 1) continue;
      const double weight = 1 + erand48(f.seed);
      add(&f, node, -weight);
      add(&f, node + stride, weight);
    }
  return f.csr;
}

cw_csr problem_bundle(cw_arena *arena, int32_t cameras, int32_t points, int32_t views,
                      int32_t reach) {
  filler f = start(arena, 2 * views * points, 3 * points + 6 * cameras, 9);
  for (int32_t point = 0; point < points && f.csr.rows; point++) {
    const int32_t first = (int32_t)((int64_t)point * (cameras - reach + 1) / points);
    for (int32_t view = 0; view < views; view++) {
      const int32_t camera = first + pick(&f, view, views, reach);
      for (int32_t row = 0; row < 2; row++) {
        for (int32_t k = 0; k < 3; k++) add(&f, 3 * point + k, signed_unit(&f));
        for (int32_t k = 0; k < 6; k++) add(&f, 3 * points + 6 * camera + k, signed_unit(&f));
      }
    }
  }
  return f.csr;
}

cw_csr problem_banded(cw_arena *arena, int32_t columns, int32_t band, int32_t per_row) {
  filler f = start(arena, 2 * columns, columns, per_row);
  for (int32_t i = 0; i < f.csr.rows; i++) {
    const int32_t first = cw_max(0, i / 2 - band / 2);
    const int32_t end = cw_min(columns, i / 2 + band / 2);
    for (int32_t k = 0; k < per_row; k++) {
      const int32_t column = first + pick(&f, k, per_row, end - first);
      add(&f, column, signed_unit(&f));
    }
  }
  return f.csr;
}
