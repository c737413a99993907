/* The arithmetic of rate expressions, valid as C and as CUDA. */
#ifndef CELLWISE_CHEM_OPERATIONS_H
#define CELLWISE_CHEM_OPERATIONS_H

#include <math.h>

#include "cellwise/chem.h"
#include "core/numeric.h"

/* KPP's daylight, with x running from -1 at sunrise to 1 at sunset:
 * (1 + cos(pi x^2)) / 2 = cos^2(pi x^2 / 2). The cosine is its Taylor series, which is exact to
 * rounding here and, unlike the library's, runs in SIMD lanes. */
CW_INLINE double cw_sun(double seconds) {
  const double since_noon = seconds - 86400 * floor(seconds / 86400) - (CW_SUNRISE + CW_SUNSET) / 2;
  const double x = since_noon * (2 / (CW_SUNSET - CW_SUNRISE));
  const double angle = 1.5707963267948966 * x * x;
  const double square = angle * angle;
  double cosine = 1;
#ifndef __CUDACC__
#pragma GCC unroll 11
#endif
  for (int n = 22; n > 0; n -= 2) cosine = 1 - square * (1.0 / (n * (n - 1))) * cosine;
  return fabs(x) >= 1 ? 0 : cosine * cosine;
}

/* X(name, operands, its value from a and b). Truth is 1 and falsehood 0. */
#define CW_OPERATIONS(X)                   \
  X(ADD, 2, a + b)                         \
  X(SUBTRACT, 2, a - b)                    \
  X(MULTIPLY, 2, (a) * (b))                \
  X(DIVIDE, 2, a / b)                      \
  X(POWER, 2, pow(a, b))                   \
  X(MINIMUM, 2, a < b || isnan(a) ? a : b) \
  X(MAXIMUM, 2, a > b || isnan(a) ? a : b) \
  X(MODULO, 2, fmod(a, b))                 \
  X(LESS, 2, isnan(a - b) ? NAN : a < b)   \
  X(ONLY_IF, 2, b != 0 ? a * b : 0)        \
  X(OTHERWISE, 2, isnan(a) ? b : a)        \
  X(EXP, 1, exp(a))                        \
  X(LOG, 1, log(a))                        \
  X(LOG10, 1, log10(a))                    \
  X(SQRT, 1, sqrt(a))                      \
  X(ABS, 1, fabs(a))                       \
  X(SIN, 1, sin(a))                        \
  X(COS, 1, cos(a))                        \
  X(ACOS, 1, acos(a))                      \
  X(ATAN, 1, atan(a))                      \
  X(TANH, 1, tanh(a))                      \
  X(TRUNCATE, 1, trunc(a))                 \
  X(SUN, 1, cw_sun(a))

typedef enum {
  CW_OP_CONSTANT = 0,
  CW_OP_SLOT, /* a value that the cell holds; in a graph, one of its conditions */
  CW_OP_SPECIES,
  CW_OP_TIME,
#define CW_NAME_OPERATION(name, operands, value) CW_OP_##name,
  CW_OPERATIONS(CW_NAME_OPERATION)
#undef CW_NAME_OPERATION
  /* The rest occur in programs only. */
  CW_OP_ADD_SPECIES,
  CW_OP_STORE,
  CW_OP_OUTPUT
} cw_operation;

#endif
