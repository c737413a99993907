/* What `auto` means for a job that starts from files: which solver takes it, and on which back end.
 *
 * The library chooses by where the caller's arrays lie. Here that is still open, and starting a GPU
 * takes longer than most jobs, so the choice comes first, from the library's own estimates. */
#include <math.h>

#include "batch/choice.h"
#include "cli/solve/job.h"
#include "core/numeric.h"

/* A system past either of these is too much for one CUDA block, or for one SIMD lane. */
enum { BLOCK_ROWS = 1000, BLOCK_ENTRIES = 20000 };

static const double staged_values_per_second = 1e9;
static const double seconds_to_start_thread = 1e-3; /* of work, for which that pays */

/* For one large system, in multiply-adds per second. */
static const double thread_rate = 1.6e9;
static const double gpu_rate = 4e11;
static const double gpu_launch_seconds = 2.5e-5;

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

static cw_round round_of(const solve_job *job) {
  const cw_method method = job->settings.options.method;
  return (cw_round){job->plan, method == CW_METHOD_AUTO ? cw_choose_method(job->plan) : method,
                    job->cells, 1};
}

static double large_products(const solve_job *job) {
  return 4 * sqrt(job->batch.species) * (job->batch.entries + 5.0 * job->batch.species);
}

static double cpu_seconds(const solve_job *job, int32_t threads) {
  return job->plan ? cw_cpu_seconds(round_of(job), threads)
                   : large_products(job) / (threads * thread_rate);
}

/* With --repeat, the timed runs are what counts; otherwise the whole command is. */
static double gpu_seconds(const solve_job *job) {
  const double run = job->plan ? cw_gpu_seconds(round_of(job), CW_DEVICE, 0)
                               : gpu_launch_seconds + large_products(job) / gpu_rate;
  if (job->settings.repeats > 0) return run;
  const double staged = (double)cw_min(job->cells, job->batch.cells) * job->batch.entries +
                        (job->call->output ? (double)job->cells * job->batch.species : 0);
  return run + cli_gpu_start_seconds + staged / staged_values_per_second;
}

cw_status solve_choose(solve_job *job) {
  if (!is_large(job)) CW_TRY(make_plan(job));
  const int32_t threads = cw_context_threads(job->host);
  cw_context_options *options = &job->call->context_options;
  if (options->backend == CW_BACKEND_AUTO && cpu_seconds(job, threads) <= gpu_seconds(job))
    options->backend = CW_BACKEND_CPU;
  if (options->threads == 0 && job->settings.repeats == 0)
    options->threads = fmin(threads, 1 + cpu_seconds(job, 1) / seconds_to_start_thread);
  return cli_open_context(job->call);
}
