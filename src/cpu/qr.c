/* The operations of sparse QR on the CPU: LAPACK on one bundle at a time, in OpenMP threads. */
#include <lapack.h>
#include <math.h>
#include <string.h>

#include "core/context.h"
#include "core/numeric.h"
#include "qr/tables.h"

enum { STRIP = 96 }; /* columns that are reflected together */

/* Null with any other LAPACK. */
extern int openblas_get_num_threads(void) __attribute__((weak));
extern void openblas_set_num_threads(int threads) __attribute__((weak));

static void count_users(int change) {
  static int users;
  static int threads;
  if (!openblas_get_num_threads || !openblas_set_num_threads) return;
#pragma omp critical(cw_openblas)
  {
    if (users == 0) threads = openblas_get_num_threads();
    users += change;
    openblas_set_num_threads(users ? 1 : threads);
  }
}

void cw_qr_cpu_begin(void) {
  count_users(1);
}

void cw_qr_cpu_end(void) {
  count_users(-1);
}

/* A team of one size is cheap to reuse, so it is all of the threads or one. */
static int team(const cw_context *context, cw_qr_range range, int32_t least) {
  return range.end - range.begin >= least ? context->threads : 1;
}

static cw_status zero(const cw_context *context, void *memory, size_t bytes) {
  enum { PIECE = 1 << 20 };
  const cw_qr_range pieces = {0, cw_divide_up(bytes, PIECE)};
#pragma omp parallel for num_threads(team(context, pieces, 2))
  for (int64_t k = 0; k < pieces.end; k++)
    memset((char *)memory + k * PIECE, 0, cw_min(PIECE, bytes - k * PIECE));
  return CW_OK;
}

static cw_status move(const cw_context *context, const cw_qr_move *moves, cw_qr_range range,
                      const int32_t *maps, const double *from, double *to) {
#pragma omp parallel for num_threads(team(context, range, 128))
  for (int32_t k = range.begin; k < range.end; k++) {
    const cw_qr_move m = moves[k];
    if (m.map < 0)
      memcpy(to + m.to, from + m.from, m.count * sizeof(double));
    else
      for (int32_t i = 0; i < m.count; i++) to[m.to + maps[m.map + i]] = from[m.from + i];
  }
  return CW_OK;
}

/* Householder QR of a panel by columns, in which a column within its cut gets no reflection. */
static void reflect_panel(const cw_qr_view *view, const cw_qr_bundle *bundle, cw_qr_cuts cuts,
                          double *a, double *tau) {
  const lapack_int one = 1;
  const lapack_int height = bundle->height;
  double work[CW_QR_PANEL];
  for (int32_t k = 0; k < bundle->width; k++) {
    double *column = a + k * height + k;
    const lapack_int rows = height - k;
    const lapack_int rest = bundle->width - k - 1;
    const double cut = k >= bundle->pivots                   ? CW_QR_NOISE
                       : view->slots[bundle->slots + k] >= 0 ? cuts.filled
                                                             : cuts.empty;
    LAPACK_dlarfg(&rows, column, column + 1, &one, &tau[k]);
    const double diagonal = *column;
    const bool live = fabs(diagonal) > cut;
    if (k < bundle->pivots) view->live[bundle->first + k] = live;
    if (!live) {
      memset(column, 0, rows * sizeof(double));
      tau[k] = 0;
    } else if (rest > 0) {
      *column = 1;
      LAPACK_dlarf("L", &rows, &rest, column, &one, &tau[k], column + height, &height, work);
      *column = diagonal;
    }
  }
}

static void factor_bundle(const cw_qr_view *view, const cw_qr_bundle *bundle, cw_qr_cuts cuts) {
  const lapack_int height = bundle->height;
  const lapack_int width = bundle->width;
  const int32_t *slots = view->slots + bundle->slots;
  double *panel = view->work + bundle->panel;
  double *block = view->blocks + bundle->block;
  double a[CW_QR_HEIGHT * CW_QR_PANEL];
  double t[CW_QR_PANEL * CW_QR_PANEL];
  double tau[CW_QR_PANEL];
  for (int32_t i = 0; i < height; i++)
    for (int32_t j = 0; j < width; j++)
      a[j * height + i] = slots[i] < 0 ? 0 : panel[(int64_t)slots[i] * bundle->stride + j];
  reflect_panel(view, bundle, cuts, a, tau);
  LAPACK_dlarft("F", "C", &height, &width, a, &height, tau, t, &width);
  for (int32_t i = 0; i < height; i++)
    for (int32_t j = 0; j < width; j++)
      block[i * width + j] = j < i ? a[j * height + i] : t[j * width + i];
  for (int32_t i = 0; i < width; i++)
    for (int32_t j = 0; j < width && slots[i] >= 0; j++)
      panel[(int64_t)slots[i] * bundle->stride + j] = j < i ? 0 : a[j * height + i];
}

static cw_status factor(const cw_context *context, const cw_qr_view *view, cw_qr_range bundles,
                        cw_qr_cuts cuts) {
#pragma omp parallel for schedule(dynamic) num_threads(team(context, bundles, 2))
  for (int32_t b = bundles.begin; b < bundles.end; b++)
    factor_bundle(view, &view->bundles[b], cuts);
  return CW_OK;
}

/* Applies a bundle's block to `count` columns of the rows listed. Stored by rows, they look
 * transposed to LAPACK, which therefore multiplies from the right. */
static void apply_block(const cw_qr_view *view, const cw_qr_bundle *bundle, double *const *rows,
                        int32_t count, bool transpose) {
  const lapack_int height = bundle->height;
  const lapack_int width = bundle->width;
  const double *block = view->blocks + bundle->block;
  double t[CW_QR_PANEL * CW_QR_PANEL];
  double c[CW_QR_HEIGHT * STRIP];
  double work[CW_QR_PANEL * STRIP];
  for (int32_t j = 0; j < width; j++)
    for (int32_t i = 0; i <= j; i++) t[j * width + i] = block[i * width + j];
  for (int32_t done = 0; done < count; done += STRIP) {
    const lapack_int columns = cw_min(STRIP, count - done);
    for (int32_t i = 0; i < height; i++) {
      if (rows[i])
        memcpy(c + i * columns, rows[i] + done, columns * sizeof(double));
      else
        memset(c + i * columns, 0, columns * sizeof(double));
    }
    LAPACK_dlarfb("R", transpose ? "N" : "T", "F", "R", &columns, &height, &width, block, &width, t,
                  &width, c, &columns, work, &columns);
    for (int32_t i = 0; i < height; i++)
      if (rows[i]) memcpy(rows[i] + done, c + i * columns, columns * sizeof(double));
  }
}

static cw_status update(const cw_context *context, const cw_qr_view *view, cw_qr_range tiles) {
#pragma omp parallel for schedule(dynamic) num_threads(team(context, tiles, 2))
  for (int32_t k = tiles.begin; k < tiles.end; k++) {
    const cw_qr_tile *tile = &view->tiles[k];
    const cw_qr_bundle *bundle = &view->bundles[tile->bundle];
    double *rows[CW_QR_HEIGHT];
    for (int32_t i = 0; i < bundle->height; i++) {
      const int64_t row = view->slots[bundle->slots + i];
      rows[i] = row < 0 ? NULL : view->work + bundle->panel + row * bundle->stride + tile->begin;
    }
    apply_block(view, bundle, rows, tile->end - tile->begin, true);
  }
  return CW_OK;
}

static cw_status reflect(const cw_context *context, const cw_qr_view *view, cw_qr_range bundles,
                         const cw_qr_system *system, bool transpose) {
#pragma omp parallel for schedule(dynamic) num_threads(team(context, bundles, 2))
  for (int32_t b = bundles.begin; b < bundles.end; b++) {
    const cw_qr_bundle *bundle = &view->bundles[b];
    const int32_t *origins = system->origins + bundle->origins;
    double *rows[CW_QR_HEIGHT];
    for (int32_t i = 0; i < bundle->height; i++) {
      const int32_t row = view->slots[bundle->slots + i];
      rows[i] = row < 0 ? NULL : system->by_row + (int64_t)origins[row] * system->count;
    }
    apply_block(view, bundle, rows, system->count, transpose);
  }
  return CW_OK;
}

static void substitute_back(const cw_qr_system *s, const cw_qr_front *front, int32_t vector) {
  const int32_t *columns = s->columns + front->columns;
  const int64_t count = s->count;
  double *x = s->by_column + vector;
  for (int32_t k = front->pivots - 1; k >= 0; k--) {
    const double *row = s->r + front->r + (int64_t)k * front->width;
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int32_t j = k + 1; j < front->width; j++) sum += row[j] * x[columns[j] * count];
    x[columns[k] * count] =
        row[k] == 0 ? 0 : (s->by_row[s->pivot_rows[columns[k]] * count + vector] - sum) / row[k];
  }
}

static void substitute_forward(const cw_qr_system *s, const cw_qr_front *front, int32_t vector) {
  const int64_t count = s->count;
  double *sums = s->by_place + front->columns * count + vector;
  for (int32_t j = 0; j < front->width; j++) sums[j * count] = 0;
  for (int32_t k = 0; k < front->pivots; k++) {
    const double *row = s->r + front->r + (int64_t)k * front->width;
    const int32_t column = front->first + k;
    if (row[k] == 0) continue;
    double sum = sums[k * count];
    for (int32_t p = s->share_starts[column]; p < s->share_starts[column + 1]; p++)
      sum += s->by_place[s->shares[p] * count + vector];
    const double y = (s->by_column[column * count + vector] - sum) / row[k];
    s->by_row[s->pivot_rows[column] * count + vector] = y;
    for (int32_t j = k + 1; j < front->width; j++) sums[j * count] += row[j] * y;
  }
}

static cw_status substitute(const cw_context *context, const cw_qr_system *system,
                            cw_qr_range fronts, bool transpose) {
#pragma omp parallel for schedule(dynamic) num_threads(team(context, fronts, 2))
  for (int32_t k = fronts.begin; k < fronts.end; k++)
    for (int32_t vector = 0; vector < system->count; vector++)
      (transpose ? substitute_forward : substitute_back)(
          system, &system->fronts[system->by_level[k]], vector);
  return CW_OK;
}

const cw_qr_operations cw_qr_cpu = {zero, move, factor, update, reflect, substitute};
