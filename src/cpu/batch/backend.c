/* The batched solver on the CPU: chooses the instruction set, the tiles and the threads. */
#include <unistd.h>

#include "batch/rescue.h"
#include "core/context.h"
#include "cpu/batch/sharing.h"
#include "plan/plan.h"

enum {
  LEAST_CACHE = 8 << 20,
  ITERATIONS_EXPECTED = 16,
  SOLVES_EXPECTED = 6,
  CELL_OVERHEAD = 40, /* the work that any cell takes, however small */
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
                          int64_t lanes_of_scratch, int64_t work) {
  const int64_t tray_rows = cw_min(pattern->given + 3 * pattern->species, CW_TRAY_ROWS);
  const int64_t values =
      lanes_of_scratch * kernels_for(INT32_MAX)->lanes + tray_rows * CW_TRAY_PITCH;
  return cw_cpu_crowd(context->threads, values * (int64_t)sizeof(double), work);
}

static const cw_cpu_kernels *kernels_to_share(cw_crowd crowd, int64_t cells) {
  return kernels_for(cw_divide_up(cells, cw_threads_for(crowd, cells)));
}

static int32_t tile_for(const cw_lu_job *job, int64_t cells) {
  return kernels_to_share(job->shape.crowd, cells)->lanes;
}

/* Successive passes go in opposite directions, so that each starts with the factors that the one
 * before left in the caches. */
static void share_lu(cw_cpu_kernel *kernel, const cw_lu_job *job) {
  cw_share_pass(&(cw_pass){.kernel = kernel,
                           .job = job,
                           .cells = job->systems.cells,
                           .lanes = job->tile,
                           .backwards = job->solves % 2,
                           .crowd = job->shape.crowd,
                           .scratch = job->scratch});
}

static int64_t cached_bytes(void) {
#ifdef _SC_LEVEL3_CACHE_SIZE
  return cw_max(LEAST_CACHE, sysconf(_SC_LEVEL3_CACHE_SIZE) / 2);
#else
  return LEAST_CACHE;
#endif
}

static cw_lu_shape shape_lu(const cw_context *context, const cw_plan *plan, int32_t slots) {
  const cw_pattern *pattern = &plan->pattern;
  const int64_t work = plan->factor_entries + plan->products / SOLVES_EXPECTED + CELL_OVERHEAD;
  return (cw_lu_shape){.tile = kernels_for(INT32_MAX)->lanes,
                       .cached_bytes = cached_bytes(),
                       .members = 1,
                       .bundles = {1, CW_CPU_BUNDLE},
                       .rescue_teams = context->threads,
                       .crowd = crowd_for(context, pattern, slots + pattern->species, work)};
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
  const int64_t lanes = cw_kept_lanes(shape) + cw_shared_lanes(shape) + pattern->given;
  const int64_t work = ITERATIONS_EXPECTED * cw_kept_lanes(shape) / 2;
  return (cw_krylov_shape){shape, crowd_for(context, pattern, lanes, work), 0};
}

static cw_status iterate(const cw_context *context, const cw_krylov_job *job) {
  (void)context;
  const cw_cpu_kernels *kernels = kernels_to_share(job->crowd, job->systems.cells);
  cw_share_pass(&(cw_pass){.kernel = kernels->iterate,
                           .job = job,
                           .cells = job->systems.cells,
                           .lanes = kernels->lanes,
                           .crowd = job->crowd,
                           .scratch = job->scratch});
  return CW_OK;
}

const cw_batch_backend cw_cpu_batch = {shape_lu, tile_for,     factor, rescue,
                                       solve,    shape_krylov, iterate};
