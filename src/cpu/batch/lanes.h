/* CW_LANES cells side by side in one vector register: 2, 4 or 8, as the includer defines. */
#ifndef CELLWISE_CPU_BATCH_LANES_H
#define CELLWISE_CPU_BATCH_LANES_H

#include <math.h>

#include "batch/systems.h"
#include "batch/team.h"

#ifdef __FMA__
#include <immintrin.h>
#endif

typedef double cw_lanes __attribute__((vector_size(8 * CW_LANES)));
typedef int64_t cw_lane_bits __attribute__((vector_size(8 * CW_LANES)));
/* Only the high word of each lane counts; the low one is 0 or harmless. */
typedef int32_t cw_marks __attribute__((vector_size(8 * CW_LANES)));
#define CW_TAIL_LANES CW_LANES
typedef cw_lanes cw_tail_lanes;
typedef cw_marks cw_tail_marks;

CW_INLINE cw_lanes cw_all(double value) {
  return value - (cw_lanes){0};
}
CW_INLINE cw_lanes cw_reciprocal(cw_lanes a) {
  return 1 / a;
}
CW_INLINE cw_lanes cw_invert(cw_lanes u) {
  return -1 / u;
}
CW_INLINE cw_lanes cw_abs(cw_lanes a) {
  return (cw_lanes)((cw_lane_bits)a & INT64_MAX);
}
CW_INLINE cw_lanes cw_where(cw_lanes nonzero, cw_lanes then, cw_lanes otherwise) {
  const cw_lane_bits mask = nonzero != 0;
  return (cw_lanes)((mask & (cw_lane_bits)then) | (~mask & (cw_lane_bits)otherwise));
}

CW_INLINE cw_marks cw_all_marks(int32_t value) {
  return value + (cw_marks){0};
}
CW_INLINE cw_marks cw_marks_of(cw_lanes a) {
  return (cw_marks)((cw_lane_bits)a & (INT64_MAX - UINT32_MAX));
}
CW_INLINE int32_t cw_mark(cw_marks marks, int lane) {
  return (int32_t)(((cw_lane_bits)marks)[lane] >> 32);
}

#ifdef __FMA__

#if CW_LANES == 8
#define CW_X86(name) _mm512_##name
typedef __m512i cw_x86_integers;
#elif CW_LANES == 4
#define CW_X86(name) _mm256_##name
typedef __m256i cw_x86_integers;
#else
#define CW_X86(name) _mm_##name
typedef __m128i cw_x86_integers;
#endif

CW_INLINE cw_lanes cw_fma(cw_lanes a, cw_lanes b, cw_lanes c) {
  return CW_X86(fmadd_pd)(a, b, c);
}
CW_INLINE cw_marks cw_greater(cw_marks a, cw_marks b) {
  return (cw_marks)CW_X86(max_epi32)((cw_x86_integers)a, (cw_x86_integers)b);
}
CW_INLINE cw_marks cw_lesser(cw_marks a, cw_marks b) {
  return (cw_marks)CW_X86(min_epi32)((cw_x86_integers)a, (cw_x86_integers)b);
}
/* Stores past the caches; cw_finish_bypass must follow. */
CW_INLINE void cw_bypass(cw_lanes *to, cw_lanes value) {
  CW_X86(stream_pd)((double *)to, value);
}
CW_INLINE void cw_finish_bypass(void) {
  _mm_sfence();
}

#else

CW_INLINE cw_lanes cw_fma(cw_lanes a, cw_lanes b, cw_lanes c) {
  CW_EACH_LANE (k) c[k] = fma(a[k], b[k], c[k]);
  return c;
}
CW_INLINE cw_marks cw_greater(cw_marks a, cw_marks b) {
  return ((a > b) & a) | ((a <= b) & b);
}
CW_INLINE cw_marks cw_lesser(cw_marks a, cw_marks b) {
  return -cw_greater(-a, -b);
}
CW_INLINE void cw_bypass(cw_lanes *to, cw_lanes value) {
  *to = value;
}
CW_INLINE void cw_finish_bypass(void) {}

#endif

/* Interleaves the first halves of two vectors, and the second halves. */
#if CW_LANES == 8
#define CW_FIRST_HALVES 0, 8, 1, 9, 2, 10, 3, 11
#define CW_SECOND_HALVES 4, 12, 5, 13, 6, 14, 7, 15
#elif CW_LANES == 4
#define CW_FIRST_HALVES 0, 4, 1, 5
#define CW_SECOND_HALVES 2, 6, 3, 7
#else
#define CW_FIRST_HALVES 0, 2
#define CW_SECOND_HALVES 1, 3
#endif
#ifdef __clang__
#define CW_SHUFFLE(a, b, places) __builtin_shufflevector(a, b, places)
#else
#define CW_SHUFFLE(a, b, places) __builtin_shuffle(a, b, (cw_lane_bits){places})
#endif

CW_INLINE void cw_transpose(cw_lanes square[CW_LANES]) {
#pragma GCC unroll 8
  for (int pass = 1; pass < CW_LANES; pass *= 2) {
    cw_lanes before[CW_LANES];
#pragma GCC unroll 8
    for (int k = 0; k < CW_LANES; k++) before[k] = square[k];
#pragma GCC unroll 8
    for (int k = 0; k < CW_LANES / 2; k++) {
      square[2 * k] = CW_SHUFFLE(before[k], before[k + CW_LANES / 2], CW_FIRST_HALVES);
      square[2 * k + 1] = CW_SHUFFLE(before[k], before[k + CW_LANES / 2], CW_SECOND_HALVES);
    }
  }
}

/* Reads the cells from `cell` on into lanes, times `factor`. Lanes past `cells` repeat the last. */
CW_INLINE void cw_read_cells(const cw_view *view, int64_t cell, int64_t cells, cw_lanes factor,
                             const int32_t *places, cw_lanes *to) {
  const int32_t length = view->length;
  const int64_t stride = view->strides.entry;
  if (length == 0) return;
  const double *from[CW_LANES];
  CW_EACH_LANE (l) from[l] = cw_at(view, cw_min(cell + l, cells - 1), 0);
  cw_lanes square[CW_LANES];
  if (view->strides.cell == 1 && cell + CW_LANES <= cells) {
    for (int32_t k = 0; k < length; k++) {
      memcpy(square, from[0] + k * stride, sizeof *square);
      to[places ? places[k] : k] = factor * square[0];
    }
  } else if (stride == 1 && length >= CW_LANES) {
    for (int32_t next = 0; next < length; next += CW_LANES) {
      const int64_t k = cw_min(next, length - CW_LANES);
      CW_EACH_LANE (l) memcpy(&square[l], from[l] + k, sizeof *square);
      cw_transpose(square);
      CW_EACH_LANE (l) to[places ? places[k + l] : k + l] = factor * square[l];
    }
  } else {
    for (int32_t k = 0; k < length; k++)
      CW_EACH_LANE (l) to[places ? places[k] : k][l] = factor[l] * from[l][k * stride];
  }
}

/* Writes one lane to one cell. */
CW_INLINE void cw_write_cell(const cw_view *view, int64_t cell, const cw_lanes *from, int lane) {
  for (int32_t k = 0; k < view->length; k++) *cw_at(view, cell, k) = from[k][lane];
}

/* Writes every lane, to the cells from `cell` on. */
CW_INLINE void cw_write_tile(const cw_view *view, int64_t cell, const cw_lanes *from) {
  const cw_view to = *view;
  if (to.strides.cell == 1) {
    for (int32_t k = 0; k < to.length; k++) memcpy(cw_at(&to, cell, k), &from[k], sizeof *from);
  } else if (to.strides.entry == 1 && to.length >= CW_LANES) {
    for (int32_t next = 0; next < to.length; next += CW_LANES) {
      const int64_t k = cw_min(next, to.length - CW_LANES);
      cw_lanes square[CW_LANES];
      CW_EACH_LANE (l) square[l] = from[k + l];
      cw_transpose(square);
      CW_EACH_LANE (l) memcpy(cw_at(&to, cell + l, k), &square[l], sizeof *square);
    }
  } else {
    for (int l = 0; l < CW_LANES; l++) cw_write_cell(&to, cell + l, from, l);
  }
}

/* The cache lines of a later tile, to be fetched a few at a time while this one is worked on. */
typedef struct {
  const char *next;
  int64_t step;
  int64_t left;
} cw_lookahead;

CW_INLINE cw_lookahead cw_look_at(const cw_view *view, int64_t cell, int64_t cells) {
  if (cell + CW_LANES > cells || view->length == 0) return (cw_lookahead){0};
  const char *start = (const char *)cw_at(view, cell, 0);
  if (view->strides.cell == 1)
    return (cw_lookahead){start + 8 * (CW_LANES - 1), 8 * view->strides.entry, view->length};
  return (cw_lookahead){start, 64, view->strides.entry == 1 ? view->length * CW_LANES / 8 : 0};
}

CW_INLINE void cw_fetch_ahead(cw_lookahead *ahead) {
  if (ahead->left <= 0) return;
  __builtin_prefetch(ahead->next, 0, 2);
  if (--ahead->left > 0) ahead->next += ahead->step;
}

#endif
