/* The vector operations of one CVODE step at order 3 with one Newton iteration, on the batch vector
 * and on SUNDIALS' serial one:
 *
 *   bench_vector cpu|cuda SPECIES CELLS... */
#include <inttypes.h>
#include <math.h>
#include <nvector/nvector_serial.h>
#include <omp.h>
#include <string.h>

#include "boxes.h"

enum { ORDER = 3, WEIGHTS = ORDER + 1, CORRECTION, Y, F, WORK, RESIDUAL, X, VECTORS };

/* The least traffic of the step, in vectors: four passes, between which callbacks, the solver or
 * the host need a result. */
enum { PASSES = 2 + (2 * ORDER + 7) + 4 + 5 };

static void hand_out(N_Vector v) {
  if (N_VGetVectorID(v) == SUNDIALS_NVEC_CUSTOM) N_VCellwise_Data(v);
}

static void step(N_Vector *v) {
  N_VAbs(v[0], v[WORK]);
  N_VScale(1e-4, v[WORK], v[WORK]);
  N_VAddConst(v[WORK], 1, v[WORK]);
  N_VInv(v[WORK], v[WEIGHTS]);
  N_VWrmsNorm(v[0], v[WEIGHTS]);
  for (int k = 1; k <= ORDER; k++)
    for (int j = ORDER; j >= k; j--) N_VLinearSum(1, v[j - 1], 1, v[j], v[j - 1]);
  N_VConst(0, v[CORRECTION]);
  N_VLinearSum(1, v[0], 1, v[CORRECTION], v[Y]);
  hand_out(v[Y]);
  N_VLinearSum(0.5, v[1], 1, v[CORRECTION], v[RESIDUAL]);
  N_VLinearSum(-0.1, v[F], 1, v[RESIDUAL], v[RESIDUAL]);
  N_VScale(-1, v[RESIDUAL], v[RESIDUAL]);
  hand_out(v[RESIDUAL]);
  N_VScale(1, v[X], v[RESIDUAL]);
  N_VScale(0.9, v[RESIDUAL], v[RESIDUAL]);
  N_VLinearSum(1, v[CORRECTION], 1, v[RESIDUAL], v[CORRECTION]);
  N_VWrmsNorm(v[RESIDUAL], v[WEIGHTS]);
  N_VLinearSum(1, v[0], 1, v[CORRECTION], v[Y]);
  N_VScaleAddMulti(ORDER + 1, (double[]){1, 1.8, 1, 0.2}, v[CORRECTION], v, v);
}

/* Takes `first`, and gives the seconds of one step in the best of five rounds. */
static double time_step(N_Vector first) {
  require(first, "making a vector");
  N_Vector *v = N_VCloneVectorArray(VECTORS, first);
  require(v, "cloning it");
  for (int k = 0; k < VECTORS; k++) N_VConst(1, v[k]);
  double seconds = INFINITY;
  for (int round = 0; round < 6; round++) {
    const double start = omp_get_wtime();
    int steps = 0;
    for (; steps < 2 || omp_get_wtime() - start < 0.002; steps++) step(v);
    if (round > 0) seconds = fmin(seconds, (omp_get_wtime() - start) / steps);
  }
  N_VDestroyVectorArray(v, VECTORS);
  N_VDestroy(first);
  return seconds;
}

int main(int argc, char **argv) {
  require(argc > 3, "reading cpu|cuda SPECIES CELLS...");
  const bool cuda = strcmp(argv[1], "cuda") == 0;
  const int32_t species = (int32_t)strtol(argv[2], NULL, 10);
  cw_context *context = NULL;
  SUNContext sunctx = NULL;
  CHECK(cw_context_create(&(cw_context_options){.backend = cuda ? CW_BACKEND_CUDA : CW_BACKEND_CPU},
                          &context));
  CHECK(SUNContext_Create(CW_NO_COMM, &sunctx));
  printf("%8s %8s %-14s %10s %8s\n", "species", "cells", "vector", "us/step", "GB/s");
  for (int k = 3; k < argc; k++) {
    const int64_t cells = strtoll(argv[k], NULL, 10);
    static const char *const names[] = {"cell-major", "species-major", "serial"};
    for (int kind = 0; kind < (cuda ? 2 : 3); kind++) {
      const double seconds =
          time_step(kind < 2 ? N_VNew_Cellwise(context, cells, species, kind, sunctx)
                             : N_VNew_Serial(cells * species, sunctx));
      printf("%8d %8" PRId64 " %-14s %10.2f %8.0f\n", species, cells, names[kind], 1e6 * seconds,
             8e-9 * PASSES * (double)cells * species / seconds);
    }
  }
  SUNContext_Free(&sunctx);
  cw_context_destroy(context);
  return 0;
}
