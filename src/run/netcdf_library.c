#include "run/netcdf_library.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <string.h>

cw_netcdf_functions cw_netcdf;

static bool find(void *library, const char *name, void *function) {
  void *address = dlsym(library, name);
  memcpy(function, (const void *)&address, sizeof address);
  return address != NULL;
}

cw_status cw_netcdf_load(void) {
  void *library = dlopen(CELLWISE_NETCDF, RTLD_LAZY);
#define FIND(name) &&find(library, "nc_" #name, (void *)&cw_netcdf.name)
  if (library CW_NETCDF_FUNCTIONS(FIND)) return CW_OK;
  return CW_FAIL(CW_ERROR_UNSUPPORTED, "the NetCDF library cannot be loaded: %s", dlerror());
}

cw_status cw_netcdf_status(int code) {
  if (code == NC_NOERR) return CW_OK;
  /* A file in memory is read past its end by trying to extend it, which is not permitted. */
  return CW_FAIL(CW_ERROR_FILE, "%s",
                 code == EPERM ? "the file is cut short" : cw_netcdf.strerror(code));
}
