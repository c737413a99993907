/* The batched solver on the CPU: chooses the instruction set, and shares the tiles among threads.
 */
#include <unistd.h>

#include "batch/rescue.h"
#include "core/context.h"
#include "cpu/batch/kernels.h"
#include "plan/plan.h"

enum {
  OPERATIONS_PER_STEP = 16, /* enough to hide latency, and few enough to stay near each other */
  SHARED_WORK = 30000,      /* fewer values do not pay for waking the other threads */
  LEAST_CACHE = 8 << 20,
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

static cw_crowd crowd_for(const cw_context *context, const cw_pattern *pattern,
                          int64_t lanes_of_scratch) {
  const int64_t values =
      lanes_of_scratch * kernels_for(INT32_MAX)->lanes + cw_tray_length(pattern->given);
  return (cw_crowd){context->threads, cw_round_up(values * (int64_t)sizeof(double), 128)};
}

/* All threads or one: OpenMP may stop and start threads when their number changes. */
static int threads_for(cw_crowd crowd, int64_t cells, int64_t work_per_cell) {
  return cells > 2 && (double)cells * (double)work_per_cell >= SHARED_WORK ? crowd.teams : 1;
}

static void share_tiles(cw_cpu_kernel *kernel, const void *job, int64_t cells, int32_t lanes,
                        int threads, int64_t scratch_bytes, char *scratch) {
  const int64_t tiles = cw_divide_up(cells, lanes);
  const int64_t teams = cw_min(threads, tiles);
  if (teams == 1) {
    kernel(job, 0, cells, scratch);
    return;
  }
#pragma omp parallel for num_threads(threads) schedule(static)
  for (int64_t team = 0; team < teams; team++)
    kernel(job, tiles * team / teams * lanes, cw_min(tiles * (team + 1) / teams * lanes, cells),
           scratch + team * scratch_bytes);
}

static int32_t tile_for(const cw_lu_job *job, int64_t cells) {
  return kernels_for(cw_divide_up(cells, threads_for(job->shape.crowd, cells, job->stream.length)))
      ->lanes;
}

static void share_lu(cw_cpu_kernel *kernel, const cw_lu_job *job) {
  const cw_crowd crowd = job->shape.crowd;
  const int64_t cells = job->systems.cells;
  share_tiles(kernel, job, cells, job->tile, threads_for(crowd, cells, job->stream.length),
              crowd.scratch_bytes, job->scratch);
}

static int64_t cached_bytes(void) {
#ifdef _SC_LEVEL3_CACHE_SIZE
  return cw_max(LEAST_CACHE, sysconf(_SC_LEVEL3_CACHE_SIZE) / 2);
#else
  return LEAST_CACHE;
#endif
}

static cw_lu_shape shape_lu(const cw_context *context, const cw_plan *plan, int32_t slots) {
  return (cw_lu_shape){.tile = kernels_for(INT32_MAX)->lanes,
                       .cached_bytes = cached_bytes(),
                       .bundles = {1, CW_CPU_BUNDLE, OPERATIONS_PER_STEP, 1},
                       .rescue_teams = context->threads,
                       .crowd = crowd_for(context, &plan->pattern, slots + plan->pattern.species)};
}

static void share_rescues(const cw_lu_job *job, bool solving) {
  const int teams = (int)cw_min(job->rescue.teams, *job->rescue.count);
  if (teams == 0) return;
#pragma omp parallel for num_threads(job->shape.crowd.teams) schedule(static) if (teams > 1)
  for (int team = 0; team < teams; team++) {
    if (solving)
      cw_rescue_solve(job, team, NULL, 0);
    else
      cw_rescue_setup(job, team, NULL, 0);
  }
}

static cw_status factor(const cw_context *context, const cw_lu_job *job) {
  (void)context;
  share_lu(kernels_for(job->tile)->factor, job);
  return CW_OK;
}

static cw_status rescue(const cw_context *context, const cw_lu_job *job) {
  (void)context;
  share_rescues(job, false);
  return CW_OK;
}

static cw_status solve(const cw_context *context, const cw_lu_job *job) {
  (void)context;
  share_lu(kernels_for(job->tile)->solve, job);
  share_rescues(job, true);
  return CW_OK;
}

static cw_krylov_shape shape_krylov(const cw_context *context, const cw_pattern *pattern) {
  const cw_piece_shape shape = {1, cw_count_pieces(pattern), pattern->species};
  return (cw_krylov_shape){
      shape,
      crowd_for(context, pattern, cw_kept_lanes(shape) + cw_shared_lanes(shape) + pattern->given),
      0};
}

static cw_status iterate(const cw_context *context, const cw_krylov_job *job) {
  (void)context;
  const int64_t cells = job->systems.cells;
  const int threads =
      threads_for(job->crowd, cells, ITERATIONS_EXPECTED * cw_kept_lanes(job->pieces.shape));
  const cw_cpu_kernels *kernels = kernels_for(cw_divide_up(cells, threads));
  share_tiles(kernels->iterate, job, cells, kernels->lanes, threads, job->crowd.scratch_bytes,
              job->scratch);
  return CW_OK;
}

const cw_batch_backend cw_cpu_batch = {shape_lu, tile_for,     factor, rescue,
                                       solve,    shape_krylov, iterate};
