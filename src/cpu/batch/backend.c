/* The batched solver on the CPU: chooses the instruction set, and shares the tiles among threads.
 */
#include <omp.h>

#include "batch/rescue.h"
#include "core/context.h"
#include "cpu/batch/kernels.h"
#include "plan/plan.h"

enum {
  OPERATIONS_PER_STEP = 16, /* enough to hide latency, and few enough to stay near each other */
  WORK_PER_THREAD = 40000,  /* fewer multiply-adds do not pay for waking one */
  ITERATIONS_EXPECTED = 16,
};

/* The narrowest set with at least `lanes` lanes, or else the widest that the processor has. */
static const cw_cpu_kernels *kernels_for(int64_t lanes) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("fma")) {
    if (lanes > 4 && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
      return &cw_avx512_kernels;
    return lanes > 2 && __builtin_cpu_supports("avx2") ? &cw_avx2_kernels : &cw_fma_kernels;
  }
#endif
  (void)lanes;
  return &cw_portable_kernels;
}

static cw_crowd crowd_for(const cw_context *context, int64_t lanes_of_scratch) {
  const int64_t bytes = lanes_of_scratch * kernels_for(INT32_MAX)->lanes * (int64_t)sizeof(double);
  return (cw_crowd){context->threads, cw_round_up(bytes, 128)};
}

static void share_tiles(cw_cpu_kernel *kernel, const void *job, int64_t cells, int32_t lanes,
                        int64_t work_per_cell, cw_crowd crowd, char *scratch) {
  const int64_t tiles = cw_divide_up(cells, lanes);
  const int threads =
      (int)cw_min(cw_min(crowd.teams, tiles),
                  (int64_t)((double)cells * (double)work_per_cell / WORK_PER_THREAD));
  if (threads <= 1) {
    kernel(job, 0, cells, scratch);
    return;
  }
#pragma omp parallel for num_threads(threads) schedule(static)
  for (int team = 0; team < threads; team++)
    kernel(job, tiles * team / threads * lanes, cw_min(tiles * (team + 1) / threads * lanes, cells),
           scratch + team * crowd.scratch_bytes);
}

static cw_lu_shape shape_lu(const cw_context *context, const cw_plan *plan, int32_t slots) {
  return (cw_lu_shape){.tile = kernels_for(INT32_MAX)->lanes,
                       .narrowest_tile = kernels_for(1)->lanes,
                       .bundles = {1, CW_CPU_BUNDLE, OPERATIONS_PER_STEP, 1},
                       .rescue_teams = context->threads,
                       .crowd = crowd_for(context, slots + plan->pattern.species)};
}

static void share_rescues(const cw_lu_job *job, bool solving) {
  const int teams = (int)cw_min(job->rescue.teams, *job->rescue.count);
  if (teams == 0) return;
#pragma omp parallel for num_threads(teams) schedule(static) if (teams > 1)
  for (int team = 0; team < teams; team++) {
    if (solving)
      cw_rescue_solve(job, team, NULL, 0);
    else
      cw_rescue_setup(job, team, NULL, 0);
  }
}

static cw_status factor(const cw_context *context, const cw_lu_job *job) {
  (void)context;
  share_tiles(kernels_for(job->tile)->factor, job, job->systems.cells, job->tile,
              4 * (int64_t)job->stream.length, job->shape.crowd, job->scratch);
  return CW_OK;
}

static cw_status rescue(const cw_context *context, const cw_lu_job *job) {
  (void)context;
  share_rescues(job, false);
  return CW_OK;
}

static cw_status solve(const cw_context *context, const cw_lu_job *job) {
  (void)context;
  share_tiles(kernels_for(job->tile)->solve, job, job->systems.cells, job->tile, job->stream.length,
              job->shape.crowd, job->scratch);
  share_rescues(job, true);
  return CW_OK;
}

static cw_krylov_shape shape_krylov(const cw_context *context, const cw_pattern *pattern) {
  const cw_piece_shape shape = {1, cw_count_pieces(pattern), pattern->species};
  return (cw_krylov_shape){
      shape, crowd_for(context, cw_kept_lanes(shape) + cw_shared_lanes(shape) + pattern->given), 0};
}

static cw_status iterate(const cw_context *context, const cw_krylov_job *job) {
  (void)context;
  const cw_cpu_kernels *kernels = kernels_for(job->systems.cells);
  share_tiles(kernels->iterate, job, job->systems.cells, kernels->lanes,
              ITERATIONS_EXPECTED * cw_kept_lanes(job->pieces.shape), job->crowd, job->scratch);
  return CW_OK;
}

const cw_batch_backend cw_cpu_batch = {shape_lu, factor, rescue, solve, shape_krylov, iterate};
