/* The kernels for AVX-512. */
#define CW_LANES 8
#define CW_KERNELS cw_avx512_kernels
#include "cpu/batch/tiles.h"
