/* What `auto` means for a job that starts from files: which solver takes it, and on which back end.
 *
 * The library chooses by where the caller's arrays lie. Here that is still open, and starting a GPU
 * takes longer than most jobs, so the choice comes first, from rough figures: those of an H100
 * and its 16 CPU threads. */
#include <math.h>

#include "cli/solve/job.h"
#include "core/numeric.h"

/* A system past either of these is too much for one CUDA block, or for one SIMD lane. */
enum { BLOCK_ROWS = 1000, BLOCK_ENTRIES = 20000 };

/* The cells that a GPU, and one CPU thread, work on at once. */
enum { GPU_BLOCKS = 1000, CPU_LANES = 8 };

static const double cpu_operations_per_thread_second = 1.6e9;
static const double operations_to_start_thread = 2e6;
static const double gpu_operations_per_block_second = 4e8;
static const double gpu_launch_seconds = 2.5e-5; /* beyond what starting the CPU's loops takes */
static const double gpu_start_seconds = 0.3;
static const double bus_values_per_second = 1e9;

static bool is_large(const solve_job *job) {
  const cw_method method = job->settings.options.method;
  if (!job->matrix || job->cells > 1 || method == CW_METHOD_LU) return false;
  if (method == CW_METHOD_AUTO) return job->batch.species > CW_MAX_SPECIES;
  return job->batch.species > BLOCK_ROWS || job->batch.entries > BLOCK_ENTRIES;
}

static cw_status make_plan(solve_job *job) {
  const cw_batch_folder *batch = &job->batch;
  const cw_status status = cw_plan_create_coo(batch->species, batch->entries, batch->rows,
                                              batch->columns, 0, &job->plan);
  if (status != CW_ERROR_LIMIT) return status;
  return CW_FAIL(status, "%s: %s%s", job->call->operands[0], cw_last_error(),
                 job->matrix ? "; --method bicgstab or cg solves one system of any size" : "");
}

/* The values read and multiply-adds done for one cell. */
static double count_operations(const solve_job *job) {
  const double iterations = job->plan ? 20 : 2 * sqrt(job->batch.species);
  if (!job->plan || job->settings.options.method > CW_METHOD_LU)
    return 2 * iterations * (job->batch.entries + 5.0 * job->batch.species);
  cw_plan_info plan;
  cw_plan_describe(job->plan, &plan);
  return plan.entries + 2.0 * plan.factor_entries + plan.products;
}

/* With --repeat, the timed runs are what counts; otherwise the whole command is. */
static bool gpu_pays(const solve_job *job, double operations) {
  const int64_t threads =
      cw_min(cw_context_threads(job->host), job->plan ? 2 + job->cells / CPU_LANES : INT32_MAX);
  const int64_t blocks = job->plan ? cw_min(job->cells, GPU_BLOCKS) : GPU_BLOCKS;
  double gpu_seconds = gpu_launch_seconds + operations / (blocks * gpu_operations_per_block_second);
  if (job->settings.repeats == 0)
    gpu_seconds += gpu_start_seconds + (double)cw_min(job->cells, job->batch.cells) *
                                           job->batch.entries / bus_values_per_second;
  return gpu_seconds < operations / (threads * cpu_operations_per_thread_second);
}

cw_status solve_choose(solve_job *job) {
  if (!is_large(job)) CW_TRY(make_plan(job));
  const double operations = job->cells * count_operations(job);
  cw_context_options *options = &job->call->context_options;
  if (options->backend == CW_BACKEND_AUTO && !gpu_pays(job, operations))
    options->backend = CW_BACKEND_CPU;
  if (options->threads == 0 && job->settings.repeats == 0)
    options->threads =
        fmin(cw_context_threads(job->host), 1 + operations / operations_to_start_thread);
  return cli_open_context(job->call);
}
