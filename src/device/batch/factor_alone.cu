// The set-up's kernel for cells so large that shared memory holds only one.
#define CW_LANES 1
#include "device/batch/factor.cuh"

cw_status cw_cuda_factor_alone(const cw_context *context, const cw_lu_job *job) {
  return launch_factor<true, 1>(context, job);
}
