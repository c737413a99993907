/* Opened by its path, a truncated file gives zeros; opened from memory, it gives an error. But the
 * library reads a classic header in blocks, and gives that error too if the last block overshoots a
 * whole file with little data. Such a file is opened with padding, and checked for its length. */
#include "run/netcdf_open.h"

#include <errno.h>
#include <string.h>

#include "run/netcdf_library.h"

enum { PADDING_BYTES = 8192 };

/* A variable is whole if its last value does not depend on the padding. */
static bool is_whole(int file, int variable, char *padding) {
  int rank = 0;
  int dimensions[NC_MAX_VAR_DIMS];
  size_t last[NC_MAX_VAR_DIMS];
  if (cw_netcdf.inq_var(file, variable, NULL, NULL, &rank, dimensions, NULL) != NC_NOERR)
    return false;
  for (int i = 0; i < rank; i++) {
    if (cw_netcdf.inq_dimlen(file, dimensions[i], &last[i]) != NC_NOERR) return false;
    if (last[i]-- == 0) return true;
  }
  uint64_t bits[2] = {0, 0};
  for (int filling = 0; filling < 2; filling++) {
    memset(padding, filling, PADDING_BYTES);
    if (cw_netcdf.get_var1(file, variable, last, &bits[filling]) != NC_NOERR) return false;
  }
  return bits[0] == bits[1];
}

static bool open_padded(char *bytes, int64_t size, int *file) {
  memset(bytes + size, 0, PADDING_BYTES);
  if (cw_netcdf.open_mem("padded", NC_NOWRITE, size + PADDING_BYTES, bytes, file) != NC_NOERR)
    return false;
  int variables = 0;
  bool whole = cw_netcdf.inq_nvars(*file, &variables) == NC_NOERR && variables > 0;
  for (int i = 0; i < variables && whole; i++) whole = is_whole(*file, i, bytes + size);
  if (!whole) cw_netcdf.close(*file);
  return whole;
}

cw_status cw_netcdf_open(const cw_input *input, cw_arena *arena, int *file) {
  CW_TRY(cw_netcdf_load());
  const int code = cw_netcdf.open_mem("input", NC_NOWRITE, input->size, (void *)input->bytes, file);
  if (code != EPERM) return cw_netcdf_status(code);
  char *copy = cw_arena_take(arena, CW_HOST, input->size + PADDING_BYTES, 1);
  CW_TRY(arena->status);
  memcpy(copy, input->bytes, input->size);
  return open_padded(copy, input->size, file) ? CW_OK : cw_netcdf_status(code);
}
