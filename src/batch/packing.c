#include "batch/packing.h"

#include <string.h>

#include "core/runtime.h"

enum {
  PIECE = 1 << 11,         /* values that a thread copies at once */
  SHARED_VALUES = 1 << 14, /* fewer do not pay for waking the other threads */
};

/* The limit is that of a copy's pitch. */
static bool is_species_major(const cw_view *view) {
  return view->strides.cell == 1 && view->length > 1 &&
         view->strides.entry <= INT32_MAX / (int64_t)sizeof(double);
}

static bool is_one_run(const cw_view *view) {
  return view->strides.cell == view->length && (view->strides.entry == 1 || view->length <= 1);
}

bool cw_is_packed(const cw_view *view) {
  return is_one_run(view) || is_species_major(view);
}

cw_view cw_packed_like(const cw_view *model, double *data, int64_t cells, cw_space space) {
  const cw_strides strides =
      is_species_major(model) ? (cw_strides){1, cells} : (cw_strides){model->length, 1};
  return (cw_view){data, strides, model->length, space};
}

/* The elements of a view as `count` rows, each `pitch` after the one before. */
typedef struct {
  int64_t count, length, pitch, step;
} rows;

static rows rows_of(const cw_view *view, int64_t cells, bool one_run) {
  if (one_run) return (rows){1, cells * view->length, 0, 1};
  if (is_species_major(view)) return (rows){view->length, cells, view->strides.entry, 1};
  return (rows){cells, view->length, view->strides.cell, view->strides.entry};
}

void cw_repack(const cw_view *to, const cw_view *from, int64_t cells, int32_t threads) {
  const bool one_run = is_one_run(to) && is_one_run(from);
  const rows target = rows_of(to, cells, one_run);
  const rows source = rows_of(from, cells, one_run);
#pragma omp parallel for collapse(2) num_threads(threads) if (cells * from->length > SHARED_VALUES)
  for (int64_t row = 0; row < source.count; row++) {
    for (int64_t first = 0; first < source.length; first += PIECE) {
      double *out = to->data + row * target.pitch + first * target.step;
      const double *in = from->data + row * source.pitch + first * source.step;
      const int64_t count = cw_min(PIECE, source.length - first);
      if (target.step == 1 && source.step == 1)
        memcpy(out, in, count * sizeof *in);
      else
        for (int64_t k = 0; k < count; k++) out[k * target.step] = in[k * source.step];
    }
  }
}

cw_status cw_queue_copy(const cw_context *context, const cw_view *to, const cw_view *from,
                        int64_t cells) {
  const size_t size = sizeof(double);
  if (!is_species_major(from))
    return cw_cuda_runtime->copy(context, to->data, from->data, cells * from->length * size);
  return cw_cuda_runtime->copy_rows(context, to->data, to->strides.entry * size, from->data,
                                    from->strides.entry * size, cells * size, from->length);
}
