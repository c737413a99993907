/* A batch to time, and the timing of cellwise and its peers on it. Any error ends the program. */
#ifndef CELLWISE_BENCH_BATCH_WORKLOAD_H
#define CELLWISE_BENCH_BATCH_WORKLOAD_H

#include "cellwise/io.h"
#include "core/arena.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A few cells, which each trial repeats to its own number. */
typedef struct {
  const char *name;
  cw_batch_folder batch;
  const double *solution;
  cw_plan *plan;
  cw_plan_info info;
  double analysis_seconds;
  cw_arena arena;
} workload;

typedef struct {
  const cw_context *context;
  int64_t cells;
  cw_space space;
  cw_method method;
  bool species_major;
  bool from_jacobian; /* set up from I - A, with a gamma of 1 */
  bool one_bad_cell;  /* the first has its diagonal shrunk, so that it needs the rescue */
} trial;

/* In nanoseconds per cell. */
typedef struct {
  double setup, solve;
  double error;         /* weighted, in the worst of the last few cells */
  double first_seconds; /* to make the solver's tables */
  cw_backend backend;
} timing;

void require(cw_status status);

/* `source` is a batch folder, or SPECIESxREACTIONS for made-up chemistry. */
void open_workload(const char *source, workload *work);
void close_workload(workload *work);

/* The median time of `call`, in seconds, with the context's queue drained. */
double median_seconds(const cw_context *context, void (*call)(const void *), const void *argument);
/* Rows of `length` values, repeated to the trial's cells in its space and layout. */
double *repeat_cells(const workload *work, const trial *how, const double *few, int64_t length,
                     cw_arena *arena);

timing time_cellwise(const workload *work, trial how);
timing time_klu(const workload *work, const cw_context *cpu, int64_t cells);
/* In bytes per nanosecond, counting each byte once. */
double copy_rate(const cw_context *context, cw_space to, cw_space from);
double read_rate(const cw_context *cpu);

/* cuBLAS's dense LU, and cuSOLVER's batched sparse QR, which factors anew at every solve. */
timing time_cublas(const workload *work, const cw_context *gpu);
timing time_cusolver(const workload *work, const cw_context *gpu);

#ifdef __cplusplus
}
#endif

#endif
