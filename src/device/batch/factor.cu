// The set-up's kernels that hold two cells in each thread, which halves the work on addresses.
#define CW_LANES 2
#include "device/batch/factor.cuh"

cw_status cw_cuda_factor(const cw_context *context, const cw_lu_job *job) {
  if (job->shape.crowd.scratch_bytes > 0)
    return launch_factor<false, CW_OFF_CHIP_TILE>(context, job);
  switch (job->tile) {
    case 1: return cw_cuda_factor_alone(context, job);
    case 2: return launch_factor<true, 2>(context, job);
    case 4: return launch_factor<true, 4>(context, job);
    case 8: return launch_factor<true, 8>(context, job);
    default: return launch_factor<true, CW_WIDEST_TILE>(context, job);
  }
}
