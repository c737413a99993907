/* Any bytes as a batch folder, with "|||" between its files: refused, or of one consistent shape.
 */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for memmem */
#include "cellwise/io.h"
#include "fuzz.h"
#include "io/batch_files.h"

static char folder[] = "/tmp/cellwise-fuzz-XXXXXX";

static void remove_folder(void) {
  remove(folder);
}

static void check_batch(const cw_batch_folder *batch) {
  for (int32_t k = 0; k < batch->entries; k++) {
    CHECK(batch->rows[k] < batch->species && batch->columns[k] < batch->species);
    for (int32_t other = 0; other < k; other++)
      CHECK(batch->rows[k] != batch->rows[other] || batch->columns[k] != batch->columns[other]);
  }
  volatile double sum = 0;
  for (int64_t k = 0; k < batch->cells * batch->entries; k++) sum += batch->values[k];
  for (int64_t k = 0; k < batch->cells * batch->species; k++) sum += batch->rhs[k];
  (void)sum;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const int files[] = {BATCH_PATTERN, BATCH_VALUES, BATCH_RHS, BATCH_WEIGHTS};
  static bool made;
  if (!made) CHECK(mkdtemp(folder) && atexit(remove_folder) == 0);
  made = true;
  char paths[4][CW_PATH_BYTES];
  int count = 0;
  for (const uint8_t *end = data + size; count < 4 && data < end; count++) {
    const uint8_t *stop = memmem(data, end - data, "|||", 3);
    CHECK(batch_path(folder, files[count], paths[count]) == CW_OK);
    FILE *stream = fopen(paths[count], "w");
    CHECK(stream);
    fwrite(data, 1, (stop ? stop : end) - data, stream);
    fclose(stream);
    data = stop ? stop + 3 : end;
  }
  cw_batch_folder batch;
  if (cw_read_batch(NULL, folder, &batch) == CW_OK) check_batch(&batch);
  cw_batch_folder_free(&batch);
  while (count > 0) remove(paths[--count]);
  return 0;
}
