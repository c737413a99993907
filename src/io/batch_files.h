/* The files of a batch folder. */
#ifndef CELLWISE_IO_BATCH_FILES_H
#define CELLWISE_IO_BATCH_FILES_H

#include <string.h>

#include "core/error.h"
#include "io/output.h"

enum {
  BATCH_VALUES,
  BATCH_RHS,
  BATCH_WEIGHTS,
  BATCH_SOLUTION,
  BATCH_PATTERN,
  BATCH_CELLS,
  BATCH_FILES,
  BATCH_ARRAYS = BATCH_PATTERN
};

static inline cw_status batch_path(const char *folder, int file, char path[CW_PATH_BYTES]) {
  static const char *const names[BATCH_FILES] = {"values.npy",   "rhs.npy",     "weights.npy",
                                                 "solution.npy", "pattern.mtx", "cells.csv"};
  const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
  CW_REQUIRE(snprintf(path, CW_PATH_BYTES, "%s%s%s", folder, slash, names[file]) < CW_PATH_BYTES,
             "the path %.60s... is too long", folder);
  return CW_OK;
}

#endif
