/* The operations of sparse QR on the CPU: a bundle or tile at a time, in OpenMP threads. LAPACK
 * updates the tiles. Its own panel routine has no rank test, and is slow on so few columns. */
#include <lapack.h>
#include <string.h>

#include "core/context.h"
#include "qr/reflection.h"

#if defined(__x86_64__) && defined(__GLIBC__)
#define CLONED __attribute__((target_clones("avx512f", "fma", "default")))
#else
#define CLONED
#endif

enum {
  STRIP = 96,     /* columns that go to LAPACK together */
  FEW_COLUMNS = 3 /* are done sooner one by one */
};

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
    if (threads > 1) openblas_set_num_threads(users ? 1 : threads);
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

typedef struct {
  _Alignas(64) double a[CW_QR_HEIGHT][CW_QR_PANEL];
  double products[CW_QR_PANEL][CW_QR_PANEL]; /* [k][j] is v_k' times column j, as it was then */
  double tau[CW_QR_PANEL];
  double scale[CW_QR_PANEL];
} panel;

/* Adds column k, times `weights`, to the rows after row k. In the same pass it gives the products
 * of the columns with column k + 1, below that one's diagonal. `width` is a constant. */
CW_INLINE void sweep(panel *p, int32_t height, int32_t width, int32_t k,
                     const double *restrict weights, double *restrict dots) {
  double sums[CW_QR_PANEL] = {0};
  const int32_t next = cw_min(k + 1, width - 1);
  for (int32_t i = k + 1; i < height; i++) {
    double *row = p->a[i];
    const double x = k < 0 ? 0 : row[k];
    const double y = i > next ? fma(x, weights[next], row[next]) : 0;
#pragma GCC unroll 4
    for (int32_t part = 0; part < width; part += 8) {
#pragma omp simd
      for (int32_t j = part; j < part + 8; j++) {
        row[j] = fma(x, weights[j], row[j]);
        sums[j] = fma(y, row[j], sums[j]);
      }
    }
  }
  memcpy(dots, sums, sizeof sums);
}

/* Leaves R, and below it the columns of V before their scaling. */
CW_INLINE void reflect_panel(panel *p, const cw_qr_bundle *bundle, const int32_t *slots,
                             cw_qr_cuts cuts, int32_t width) {
  double weights[CW_QR_PANEL] = {0};
  double dots[CW_QR_PANEL];
  sweep(p, bundle->height, width, -1, weights, dots);
  for (int32_t k = 0; k < bundle->width; k++) {
    double *row = p->a[k];
    const double head = row[k];
    const cw_qr_reflection h =
        cw_qr_reflect(head, fma(head, head, dots[k]), cw_qr_cut(bundle, cuts, k, slots[k] >= 0));
    for (int32_t j = 0; j < width; j++) {
      p->products[k][j] = fma(dots[j], h.scale, row[j]);
      const double change = j > k ? -h.tau * p->products[k][j] : 0;
      row[j] += change;
      weights[j] = change * h.scale;
    }
    row[k] = h.beta;
    p->tau[k] = h.tau;
    p->scale[k] = h.scale;
    sweep(p, bundle->height, width, k, weights, dots);
  }
}

/* The inverse of T has 1 / tau on its diagonal, and V'V above it. */
CW_INLINE void write_block(const panel *p, int32_t height, int32_t width, double *restrict block) {
  for (int32_t i = 0; i < height; i++)
    for (int32_t j = 0; j < width; j++) block[i * width + j] = p->a[i][j] * p->scale[j];
  double t[CW_QR_PANEL][CW_QR_PANEL];
  for (int32_t i = width - 1; i >= 0; i--) {
    double sums[CW_QR_PANEL] = {0};
    for (int32_t k = i + 1; k < width; k++)
      for (int32_t j = 0; j < CW_QR_PANEL; j++) sums[j] = fma(p->products[k][i], t[k][j], sums[j]);
    for (int32_t j = 0; j < CW_QR_PANEL; j++) t[i][j] = -p->tau[i] * p->scale[i] * sums[j];
    t[i][i] = p->tau[i];
    memcpy(block + i * width + i, &t[i][i], (width - i) * sizeof(double));
  }
}

CLONED static void factor_bundle(const cw_qr_view *view, const cw_qr_bundle *bundle,
                                 cw_qr_cuts cuts) {
  const int32_t *slots = view->slots + bundle->slots;
  double *front = view->work + bundle->panel;
  panel p;
  memset(p.a, 0, sizeof(double) * CW_QR_PANEL * bundle->height);
  memset(p.tau, 0, sizeof p.tau);
  for (int32_t i = 0; i < bundle->height; i++)
    if (slots[i] >= 0)
      memcpy(p.a[i], front + (int64_t)slots[i] * bundle->stride, bundle->width * sizeof(double));
  if (bundle->width <= CW_QR_PANEL / 2)
    reflect_panel(&p, bundle, slots, cuts, CW_QR_PANEL / 2);
  else
    reflect_panel(&p, bundle, slots, cuts, CW_QR_PANEL);
  write_block(&p, bundle->height, bundle->width, view->blocks + bundle->block);
  for (int32_t k = 0; k < bundle->pivots; k++) view->live[bundle->first + k] = p.tau[k] != 0;
  for (int32_t i = 0; i < bundle->width; i++) {
    if (slots[i] < 0) continue;
    double *row = front + (int64_t)slots[i] * bundle->stride;
    for (int32_t j = 0; j < bundle->width; j++) row[j] = j < i ? 0 : p.a[i][j];
  }
}

static cw_status factor(const cw_context *context, const cw_qr_view *view, cw_qr_range bundles,
                        cw_qr_cuts cuts) {
#pragma omp parallel for schedule(dynamic) num_threads(team(context, bundles, 2))
  for (int32_t b = bundles.begin; b < bundles.end; b++)
    factor_bundle(view, &view->bundles[b], cuts);
  return CW_OK;
}

CW_INLINE double dot(const double *a, const double *b, int32_t count) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int32_t j = 0; j < count; j++) sum += a[j] * b[j];
  return sum;
}

CW_INLINE void add_multiple(double factor, const double *restrict from, double *restrict to,
                            int32_t count) {
  for (int32_t j = 0; j < count; j++) to[j] = fma(factor, from[j], to[j]);
}

CLONED static void apply_to_column(const double *block, int32_t height, int32_t width,
                                   double *const *rows, int32_t column, bool transpose) {
  double x[CW_QR_HEIGHT] = {0};
  double vx[CW_QR_PANEL] = {0};
  double tvx[CW_QR_PANEL] = {0};
  for (int32_t i = 0; i < height; i++) x[i] = rows[i] ? rows[i][column] : 0;
  for (int32_t i = 0; i < height; i++) add_multiple(x[i], block + i * width, vx, cw_min(i, width));
  for (int32_t i = 0; i < width; i++) vx[i] += x[i];
  for (int32_t i = 0; i < width; i++) {
    if (transpose)
      add_multiple(vx[i], block + i * width + i, tvx + i, width - i);
    else
      tvx[i] = dot(block + i * width + i, vx + i, width - i);
  }
  for (int32_t i = 0; i < width; i++) x[i] -= tvx[i];
  for (int32_t i = 0; i < height; i++)
    if (rows[i]) rows[i][column] = x[i] - dot(block + i * width, tvx, cw_min(i, width));
}

/* Applies a bundle's block to `count` columns of the rows listed. Stored by rows, they look
 * transposed to LAPACK, which therefore multiplies from the right. */
static void apply_block(const cw_qr_view *view, const cw_qr_bundle *bundle, double *const *rows,
                        int32_t count, bool transpose) {
  const lapack_int height = bundle->height;
  const lapack_int width = bundle->width;
  const double *block = view->blocks + bundle->block;
  if (count <= FEW_COLUMNS) {
    for (int32_t j = 0; j < count; j++) apply_to_column(block, height, width, rows, j, transpose);
    return;
  }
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

/* Takes a panel of pivots at a time, so that each gathered piece of x serves many rows. */
CLONED static void substitute_back(const cw_qr_system *s, const cw_qr_front *front,
                                   int32_t vector) {
  const int32_t *columns = s->columns + front->columns;
  const double *r = s->r + front->r;
  const int64_t count = s->count;
  const int64_t width = front->width;
  for (int32_t end = front->pivots; end > 0; end -= CW_QR_PANEL) {
    const int32_t first = cw_max(0, end - CW_QR_PANEL);
    double sums[CW_QR_PANEL] = {0};
    double x[4 * CW_QR_PIECE];
    for (int32_t begin = end; begin < width; begin += 4 * CW_QR_PIECE) {
      const int32_t size = cw_min(4 * CW_QR_PIECE, width - begin);
      for (int32_t j = 0; j < size; j++) x[j] = s->by_column[columns[begin + j] * count + vector];
      for (int32_t k = first; k < end; k++) sums[k - first] += dot(r + k * width + begin, x, size);
    }
    for (int32_t k = end - 1; k >= first; k--) {
      const double *row = r + k * width + k;
      double *here = x + (k - first);
      const double sum = sums[k - first] + dot(row + 1, here + 1, end - k - 1);
      *here = *row == 0 ? 0 : (s->by_row[s->pivot_rows[columns[k]] * count + vector] - sum) / *row;
      s->by_column[columns[k] * count + vector] = *here;
    }
  }
}

CLONED static void substitute_forward(const cw_qr_system *s, const cw_qr_front *front,
                                      int32_t vector) {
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
