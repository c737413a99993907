/* A queue's operations and reductions on the CPU.
 *
 * All the operations run on one tile of the arrays before the next, so the cache fuses them. A
 * reduction is cut into parts by the batch's shape alone, so its bits ignore the thread count. */
#include "vector/queue.h"

#include "core/context.h"
#include "core/error.h"
#include "vector/formulas.h"

#if defined(__x86_64__) && defined(__GLIBC__)
#define WIDEST_VECTORS __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define WIDEST_VECTORS
#endif

enum {
  LANES = 8,
  TILE = 256,  /* elements: a dozen arrays' tiles fit the first-level cache */
  PART = 2048, /* elements: the least that pays for a thread */
  MIN_PARTS = 8,
  MAX_PARTS = 1024
};

/* All threads or one, and the same for every pass: each then finds its share in its own cache, and
 * OpenMP does not end and restart threads as it does when a team changes size. */
static int threads_for(const cw_queue *queue) {
  const int threads = queue->context->threads;
  return queue->cells * queue->elements >= PART * cw_max(MIN_PARTS, threads) ? threads : 1;
}

CW_INLINE void apply(cw_formula formula, int operands, cw_operation operation, int64_t first,
                     int64_t last) {
#pragma omp simd
  for (int64_t i = first; i < last; i++)
    operation.z[i] = cw_evaluate(formula, operation.a, operands > 0 ? operation.x[i] : 0,
                                 operation.b, operands > 1 ? operation.y[i] : 0);
}

WIDEST_VECTORS static void run_range(const cw_queue *queue, int64_t first, int64_t last) {
  for (int64_t end; first < last; first = end) {
    end = last - first < 2 * TILE ? last : first + TILE;
    for (int32_t k = 0; k < queue->count; k++) {
      switch (queue->operations[k].formula) {
#define APPLY(formula, operands) \
  case formula: apply(formula, operands, queue->operations[k], first, end); break;
        CW_EACH_FORMULA(APPLY)
      }
    }
  }
}

static cw_status run(const cw_queue *queue) {
  const int64_t length = queue->cells * queue->elements;
  const int threads = threads_for(queue);
  if (threads == 1) {
    run_range(queue, 0, length);
    return CW_OK;
  }
  const int64_t share = cw_round_up(cw_divide_up(length, threads), LANES);
#pragma omp parallel for num_threads(threads)
  for (int64_t first = 0; first < length; first += share)
    run_range(queue, first, cw_min(first + share, length));
  return CW_OK;
}

/* Gathers into each of `width` lanes its terms from `rows` rows, which lie `stride` apart. */
CW_INLINE void gather_rows(cw_reduction reduction, int operands, int64_t first, int64_t stride,
                           int64_t rows, int width, double *restrict lanes) {
  for (int64_t row = 0; row < rows; row++, first += stride) {
#pragma omp simd
    for (int lane = 0; lane < width; lane++) {
      const int64_t i = first + lane;
      double term = cw_term(reduction.kind, reduction.x[i], operands > 1 ? reduction.y[i] : 0);
      if (reduction.mask && !(reduction.mask[i] > 0)) term = cw_no_term(reduction.kind);
      lanes[lane] = cw_gather_term(reduction.kind, lanes[lane], term);
    }
  }
}

CW_INLINE double gather_range(cw_reduction reduction, int operands, int64_t first, int64_t count) {
  double lanes[LANES];
  for (int lane = 0; lane < LANES; lane++) lanes[lane] = cw_no_term(reduction.kind);
  gather_rows(reduction, operands, first, LANES, count / LANES, LANES, lanes);
  double rest = cw_no_term(reduction.kind);
  gather_rows(reduction, operands, first + count - count % LANES, 1, count % LANES, 1, &rest);
  for (int half = LANES / 2; half > 0; half /= 2)
    for (int lane = 0; lane < half; lane++)
      lanes[lane] = cw_gather_term(reduction.kind, lanes[lane], lanes[lane + half]);
  return cw_gather_term(reduction.kind, lanes[0], rest);
}

/* The sums of up to TILE species-major cells. A few rows at a time keep the reads streaming. */
CW_INLINE void sum_side_by_side(const cw_queue *queue, cw_reduction reduction, int64_t first,
                                int count, double *sums) {
  for (int cell = 0; cell < count; cell++) sums[cell] = 0;
  for (int32_t row = 0; row < queue->elements; row += LANES) {
    const int64_t rows = cw_min(LANES, queue->elements - row);
    const int64_t at = row * queue->cells + first;
    int cell = 0;
    for (; cell + LANES <= count; cell += LANES)
      gather_rows(reduction, 2, at + cell, queue->cells, rows, LANES, sums + cell);
    for (; cell < count; cell++)
      gather_rows(reduction, 2, at + cell, queue->cells, rows, 1, sums + cell);
  }
}

CW_INLINE cw_reduced find_worst_cell(const cw_queue *queue, cw_reduction reduction, int64_t first,
                                     int64_t last) {
  cw_reduced worst = cw_nothing_reduced(reduction.kind);
  double sums[TILE];
  for (; first < last; first += TILE) {
    const int count = (int)cw_min(TILE, last - first);
    if (queue->layout == CW_SPECIES_MAJOR)
      sum_side_by_side(queue, reduction, first, count, sums);
    else
      for (int cell = 0; cell < count; cell++)
        sums[cell] = gather_range(reduction, 2, (first + cell) * queue->elements, queue->elements);
    for (int cell = 0; cell < count; cell++)
      if (!(sums[cell] < worst.value))
        worst = cw_join(reduction.kind, worst, (cw_reduced){sums[cell], first + cell});
  }
  return worst;
}

CW_INLINE cw_reduced gather_cells(const cw_queue *queue, cw_reduction reduction, int operands,
                                  int64_t first, int64_t last) {
  if (reduction.kind == CW_REDUCE_WORST_CELL_RMS)
    return find_worst_cell(queue, reduction, first, last);
  const int64_t count = (last - first) * queue->elements;
  return (cw_reduced){.value = gather_range(reduction, operands, first * queue->elements, count)};
}

/* Each kind gets loops of its own. Masks are rare, and share one slower set. */
WIDEST_VECTORS static cw_reduced reduce_part(const cw_queue *queue, const cw_reduction *reduction,
                                             int64_t first, int64_t last) {
  if (!reduction->mask) {
    switch (reduction->kind) {
#define GATHER(name, operands)                                                                   \
  case name:                                                                                     \
    return gather_cells(queue, (cw_reduction){name, reduction->x, reduction->y, NULL}, operands, \
                        first, last);
      CW_EACH_REDUCTION(GATHER)
    }
  }
  return gather_cells(queue, *reduction, reduction->y ? 2 : 1, first, last);
}

static cw_status reduce(cw_queue *queue, const cw_reduction *reduction, cw_reduced *result) {
  CW_TRY(cw_queue_flush(queue));
  const int64_t length = queue->cells * queue->elements;
  if (length < PART * MIN_PARTS) {
    *result = reduce_part(queue, reduction, 0, queue->cells);
    return CW_OK;
  }
  const int64_t wanted = cw_min(MAX_PARTS, length / PART);
  const int64_t share = cw_round_up(cw_divide_up(queue->cells, wanted), LANES);
  const int64_t count = cw_divide_up(queue->cells, share);
  cw_reduced parts[MAX_PARTS];
#pragma omp parallel for num_threads(threads_for(queue))
  for (int64_t k = 0; k < count; k++)
    parts[k] = reduce_part(queue, reduction, k * share, cw_min((k + 1) * share, queue->cells));
  *result = cw_nothing_reduced(reduction->kind);
  for (int64_t k = 0; k < count; k++) *result = cw_join(reduction->kind, *result, parts[k]);
  return CW_OK;
}

const cw_queue_backend cw_cpu_queue = {.run = run, .reduce = reduce};
