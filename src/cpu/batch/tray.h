/* Species-major arrays would reach a tile one cache line from each page, at a stride that the
 * caches may not hold. So a thread copies longer runs of them to a tray, at the start of its
 * scratch memory, and works on those. */
#ifndef CELLWISE_CPU_BATCH_TRAY_H
#define CELLWISE_CPU_BATCH_TRAY_H

#include "cpu/batch/kernels.h"
#include "cpu/batch/lanes.h"

enum { CW_ROWS_AHEAD = 8, CW_CACHED_ROWS = 1500 /* a tray of more takes half the cells */ };

typedef struct {
  const cw_systems *systems;
  double *rows;
  int64_t row_count; /* 0 if the tray is not used */
  int64_t first;     /* the cells that are being worked on */
  int64_t count;
  int64_t end;
} cw_tray;

CW_INLINE bool cw_is_scattered(const cw_view *view) {
  return view->data && view->strides.cell == 1 && view->strides.entry > CW_TRAY_PITCH;
}

CW_INLINE cw_tray cw_tray_for(const cw_systems *systems, int64_t from, int64_t to, void *scratch) {
  int64_t rows = 0;
  for (int a = 0; a < CW_ARRAYS; a++)
    if (cw_is_scattered(&systems->arrays[a])) rows += systems->arrays[a].length;
  return (cw_tray){systems, scratch, rows <= CW_TRAY_ROWS ? rows : 0, from, 0, to};
}

CW_INLINE cw_lanes *cw_after_tray(const cw_tray *tray) {
  return (cw_lanes *)(tray->rows + tray->row_count * CW_TRAY_PITCH);
}

/* Copies `cells` values of each row. Of the two views, `remote` is the one that is not cached. */
CW_INLINE void cw_copy_runs(cw_view to, cw_view from, cw_view remote, int64_t cells) {
  for (int32_t k = 0; k < from.length; k++) {
    if (k + CW_ROWS_AHEAD < from.length) {
      const double *later = cw_at(&remote, 0, k + CW_ROWS_AHEAD);
      for (int64_t cell = 0; cell < cells; cell += 8) __builtin_prefetch(later + cell, 0, 2);
      __builtin_prefetch(later + cells - 1, 0, 2);
    }
    memcpy(cw_at(&to, 0, k), cw_at(&from, 0, k), cells * sizeof(double));
  }
}

/* Moves on to the next `tray->count` cells, with which `part` then starts; false if there are none.
 * Without a guess x takes the place of b, so a cell that is passed over gets its b as x. */
CW_INLINE bool cw_fill_tray(cw_tray *tray, cw_systems *part) {
  tray->first += tray->count;
  tray->count = tray->end - tray->first;
  if (tray->count == 0) return false;
  *part = cw_part_of(tray->systems, tray->first, tray->systems->cells - tray->first);
  if (tray->row_count == 0) return true;
  part->cells = tray->count =
      cw_min(tray->count, tray->row_count > CW_CACHED_ROWS ? CW_TRAY_CELLS / 2 : CW_TRAY_CELLS);
  double *rows = tray->rows;
  for (int a = 0; a < CW_ARRAYS; a++) {
    cw_view *view = &part->arrays[a];
    if (!cw_is_scattered(view)) continue;
    const cw_view remote = *view;
    const bool shares = a == CW_X && !part->guess;
    view->data = shares ? part->arrays[CW_B].data : rows;
    view->strides.entry = CW_TRAY_PITCH;
    if (!shares) cw_copy_runs(*view, remote, remote, tray->count);
    rows += view->length * CW_TRAY_PITCH;
  }
  return true;
}

/* Gives the caller the x of these cells. */
CW_INLINE void cw_empty_tray(const cw_tray *tray, const cw_systems *part) {
  cw_view x = tray->systems->arrays[CW_X];
  if (tray->row_count == 0 || !cw_is_scattered(&x)) return;
  x.data = cw_at(&x, tray->first, 0);
  cw_copy_runs(x, part->arrays[CW_X], x, tray->count);
}

#endif
