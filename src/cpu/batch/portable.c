/* The kernels for any processor. */
#define CW_LANES 2
#define CW_KERNELS cw_portable_kernels
#include "cpu/batch/tiles.h"
