/* The kernels for AVX2. */
#define CW_LANES 4
#define CW_KERNELS cw_avx2_kernels
#include "cpu/batch/tiles.h"
