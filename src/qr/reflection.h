/* One Householder reflection, as both back ends form it. */
#ifndef CELLWISE_QR_REFLECTION_H
#define CELLWISE_QR_REFLECTION_H

#include <math.h>

#include "core/numeric.h"
#include "qr/tables.h"

/* I - tau v v' maps x to beta e, where v = (x - beta e) * scale starts with 1. */
typedef struct {
  double beta;
  double tau;
  double scale;
} cw_qr_reflection;

/* `head` is the first entry of x, and `squares` is x'x. If the norm is within `cut`, x is taken for
 * zero and all three are 0. It has no branches, which would stall a GPU's warps. */
CW_INLINE cw_qr_reflection cw_qr_reflect(double head, double squares, double cut) {
  const bool live = squares > cut * cut;
#ifdef __CUDA_ARCH__
  const double inverse_norm = rsqrt(live ? squares : 1);
#else
  const double inverse_norm = 1 / sqrt(live ? squares : 1);
#endif
  const double beta = -copysign(live ? squares * inverse_norm : 1, head);
  const double scale = 1 / (head - beta);
  const cw_qr_reflection made = {live ? beta : 0, live ? fma(fabs(head), inverse_norm, 1.0) : 0,
                                 live ? scale : 0};
  return made;
}

/* The cut for column k of a bundle, whose slot may be `filled`. */
CW_INLINE double cw_qr_cut(const cw_qr_bundle *bundle, cw_qr_cuts cuts, int32_t k, bool filled) {
  return k >= bundle->pivots ? CW_QR_NOISE : (filled ? cuts.filled : cuts.empty);
}

#endif
