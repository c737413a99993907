/* Files: Matrix Market, NumPy's .npy, and batch folders.
 *
 * Arrays and batches are in host memory; for them `context` only sets the number of threads, and
 * may be NULL. A reader that fails leaves its result empty, and a writer that fails leaves an
 * existing file as it was. The cw_*_free calls take empty results too. */
#ifndef CELLWISE_IO_H
#define CELLWISE_IO_H

#include <stdbool.h>
#include <stdint.h>

#include "cellwise/solver.h"
#include "cellwise/sparse.h"

CW_BEGIN_API

/* A dense array in C order. A plain vector has one dimension and one column. */
typedef struct {
  int32_t dimensions; /* 1 or 2 */
  int64_t rows;
  int64_t columns;
  double *values;
} cw_array;

/* The systems A x = b of a batch, packed cell by cell. */
typedef struct {
  int32_t species;
  int32_t entries;
  const int32_t *rows; /* each value's row and column, from 0; no entry appears twice */
  const int32_t *columns;
  int64_t cells;
  const double *values;   /* [cells, entries] */
  const double *rhs;      /* [cells, species] */
  const double *weights;  /* [cells, species], or NULL */
  const double *solution; /* [cells, species], or NULL */
  struct cw_batch_storage *storage;
} cw_batch_folder;

/* Reads a Matrix Market file of any real form as a CW_DOUBLE matrix, or a pattern. Symmetry is
 * expanded, duplicates are summed, and stored zeros are kept. */
cw_status cw_read_sparse(const cw_context *context, const char *path, cw_sparse **matrix);
/* Writes Matrix Market, by rows. */
cw_status cw_write_sparse(const char *path, const cw_sparse *matrix);

/* Reads a .npy or Matrix Market file. */
cw_status cw_read_array(const cw_context *context, const char *path, cw_array *array);
/* The same, for a file that must hold one row or one column of `length` values. */
cw_status cw_read_vector(const cw_context *context, const char *path, int64_t length,
                         cw_array *vector);
/* These write .npy or .mtx, as the extension says. Reading gives back the same bits. */
cw_status cw_write_array(const cw_context *context, const char *path, const cw_array *array);
cw_status cw_write_vector(const cw_context *context, const char *path, int64_t length,
                          const double *values);
void cw_array_free(cw_array *array);

/* Reads pattern.mtx, values.npy and rhs.npy, and weights.npy and solution.npy if they are there.
 * The arrays may be mapped from the files, so do not rewrite those in place while they are held. */
cw_status cw_read_batch(const cw_context *context, const char *folder, cw_batch_folder *batch);
void cw_batch_folder_free(cw_batch_folder *batch);

/* Writes the `count` cells listed in `cells` as a batch folder, which `cellwise solve` replays.
 * `matrices` and `vectors` are as the solver took them, in host or device memory; J is written as
 * I - gamma J. Without `vectors`, b is ones. The folder is created, or its batch is replaced. */
cw_status cw_write_cells(const cw_context *context, const cw_plan *plan,
                         const cw_matrices *matrices, const cw_vectors *vectors, int64_t count,
                         const int64_t *cells, const char *folder);

CW_END_API

#endif
