/* The kernels for x86 with FMA, for batches of one or two cells. */
#define CW_LANES 2
#define CW_KERNELS cw_fma_kernels
#include "cpu/batch/tiles.h"
