/* The systems to solve: a batch folder, or A.mtx and b as a batch of one cell. */
#include <sys/stat.h>

#include "cli/solve/job.h"
#include "core/numeric.h"
#include "sparse/matrix.h"

static const double *ones(cw_arena *arena, int64_t count) {
  double *values = cw_arena_take(arena, CW_HOST, count, sizeof *values);
  for (int64_t k = 0; values && k < count; k++) values[k] = 1;
  return values;
}

static cw_status read_right_side(solve_job *job) {
  const int32_t rows = job->batch.species;
  if (job->call->operand_count > 1) {
    CW_TRY(cw_read_vector(job->host, job->call->operands[1], rows, &job->b));
    job->batch.rhs = job->b.values;
    return CW_OK;
  }
  job->batch.rhs = ones(&job->call->arena, rows);
  return job->call->arena.status;
}

static cw_status read_system(solve_job *job, const char *path) {
  CW_TRY(cw_read_sparse(job->host, path, &job->matrix));
  cw_csr a;
  cw_sparse_describe(job->matrix, &a);
  if (a.rows != a.columns || a.rows == 0)
    return CW_FAIL(
        CW_ERROR_FILE, "%s: the matrix must be square and not empty, but it is %d by %d%s", path,
        a.rows, a.columns, a.rows != a.columns ? "; \"cellwise qr\" solves least squares" : "");
  if (a.rows > CW_MAX_SPECIES && a.entries < a.rows)
    return CW_FAIL(CW_ERROR_FILE, "%s: its %d rows are too many for its %d entries: it is singular",
                   path, a.rows, a.entries);
  cw_coo list;
  CW_TRY(cw_csr_list(&job->call->arena, &a, &list));
  job->batch =
      (cw_batch_folder){.species = a.rows,
                        .entries = a.entries,
                        .rows = list.row_indices,
                        .columns = list.column_indices,
                        .cells = 1,
                        .values = a.values ? a.values : ones(&job->call->arena, a.entries)};
  CW_TRY(job->call->arena.status);
  return read_right_side(job);
}

static cw_status read_folder(solve_job *job, const char *path, const struct stat *folder) {
  CW_REQUIRE(job->call->operand_count == 1,
             "unexpected argument \"%s\": a batch folder has its right-hand sides in rhs.npy",
             job->call->operands[1]);
  struct stat saved;
  const char *save = job->settings.save_failed;
  CW_REQUIRE(!save || stat(save, &saved) != 0 || saved.st_dev != folder->st_dev ||
                 saved.st_ino != folder->st_ino,
             "--save-failed %s would replace the input; name another folder", save);
  return cw_read_batch(job->host, path, &job->batch);
}

cw_status solve_read(solve_job *job) {
  const cw_context_options host = {.backend = CW_BACKEND_CPU,
                                   .threads = job->call->context_options.threads};
  CW_TRY(cw_context_create(&host, &job->host));
  job->call->arena.context = job->host; /* until the back end is chosen */
  const char *path = job->call->operands[0];
  struct stat found;
  const bool folder = stat(path, &found) == 0 && S_ISDIR(found.st_mode);
  CW_TRY(folder ? read_folder(job, path, &found) : read_system(job, path));
  job->cells = job->settings.cells ? job->settings.cells : job->batch.cells;
  return CW_OK;
}

cw_status solve_repeat_cells(const solve_job *job, const double *array, int64_t length,
                             int64_t first, int64_t count, double *to) {
  const int64_t period = job->batch.cells;
  for (int64_t done = 0, run = 0; done < count; done += run) {
    const int64_t cell = (first + done) % period;
    const bool doubling = done >= period; /* `to` then holds whole periods */
    run = cw_min(count - done, doubling ? done : period - cw_max(cell, done));
    CW_TRY(cw_copy(job->call->context, to + done * length, doubling ? to : array + cell * length,
                   run * length * sizeof *to));
  }
  return CW_OK;
}
