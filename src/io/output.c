#include "io/output.h"

#include <errno.h>
#include <omp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/numeric.h"
#include "io/input.h"

enum { PIECE_BYTES = 1 << 20, LISTED_OUTPUTS = 8, MOST_LINKS = 64 };

/* The names of the open temporary files, for cw_output_abandon_all. */
static struct cw_unfinished {
  atomic_int claims;
  atomic_bool named;
  char name[sizeof((cw_output){0}).temporary];
} unfinished[LISTED_OUTPUTS];

static void list_unfinished(cw_output *output) {
  for (int k = 0; k < LISTED_OUTPUTS; k++) {
    if (unfinished[k].claims++ > 0) {
      unfinished[k].claims--;
      continue;
    }
    output->listed = &unfinished[k];
    memcpy(unfinished[k].name, output->temporary, sizeof output->temporary);
    unfinished[k].named = true;
    return;
  }
}

void cw_output_abandon_all(void) {
  for (int k = 0; k < LISTED_OUTPUTS; k++)
    if (unfinished[k].named) unlink(unfinished[k].name);
}

static cw_status cannot_write(const char *path) {
  return CW_FAIL(CW_ERROR_FILE, "%s: cannot write: %s", path, strerror(errno));
}

static int folder_length(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? (int)(slash + 1 - path) : 0;
}

/* Replaces a link by the path that it leads to, where there need be no file yet. */
static bool follow_links(char path[CW_PATH_BYTES]) {
  char target[CW_PATH_BYTES];
  for (int links = 0; links < MOST_LINKS; links++) {
    const ssize_t length = readlink(path, target, sizeof target);
    if (length <= 0) return true;
    const int folder = *target == '/' ? 0 : folder_length(path);
    if (folder + length >= CW_PATH_BYTES) break;
    memcpy(path + folder, target, length);
    path[folder + length] = '\0';
  }
  errno = ENAMETOOLONG;
  return false;
}

static FILE *create_temporary(cw_output *output) {
  static atomic_uint serial;
  const int folder = folder_length(output->path);
  FILE *stream = NULL;
  do {
    snprintf(output->temporary, sizeof output->temporary, "%.*s.cellwise-%d-%u.part", folder,
             output->path, getpid(), serial++);
    stream = fopen(output->temporary, "wxe");
  } while (!stream && errno == EEXIST);
  if (stream) list_unfinished(output);
  return stream;
}

cw_status cw_output_open(const char *path, cw_output *output) {
  *output = (cw_output){0};
  CW_REQUIRE(path && *path, "the path of a file to write is empty");
  CW_REQUIRE(strlen(path) < sizeof output->path, "the path %.60s... is too long", path);
  struct stat old;
  const bool exists = stat(path, &old) == 0;
  if (exists ? access(path, W_OK) != 0 : errno != ENOENT) return cannot_write(path);
  const bool direct = exists && !S_ISREG(old.st_mode);
  snprintf(output->path, sizeof output->path, "%s", path);
  if (!direct && !follow_links(output->path)) return cannot_write(path);
  output->stream = direct ? fopen(path, "we") : create_temporary(output);
  if (!output->stream) return cannot_write(path);
  if (exists && !direct) fchmod(fileno(output->stream), old.st_mode & ACCESSPERMS);
  return CW_OK;
}

cw_status cw_output_flush(cw_output *output) {
  return fflush(output->stream) == 0 && !ferror(output->stream) ? CW_OK
                                                                : cannot_write(output->path);
}

cw_status cw_output_close(cw_output *output, cw_status status) {
  if (!output->stream) return status;
  if (status == CW_OK) status = cw_output_flush(output);
  if (fclose(output->stream) != 0 && status == CW_OK) status = cannot_write(output->path);
  output->stream = NULL;
  if (!*output->temporary) return status;
  if (status == CW_OK && rename(output->temporary, output->path) != 0)
    status = cannot_write(output->path);
  if (status != CW_OK) remove(output->temporary);
  if (output->listed) {
    output->listed->named = false;
    output->listed->claims--;
  }
  return status;
}

cw_status cw_output_check(const char *path) {
  struct stat old;
  if (stat(path, &old) == 0 && S_ISFIFO(old.st_mode))
    return CW_OK; /* a trial would end its reader */
  cw_output trial;
  CW_TRY(cw_output_open(path, &trial));
  cw_output_close(&trial, CW_ERROR_FILE);
  return CW_OK;
}

cw_status cw_output_text(const cw_context *context, cw_output *output, int64_t items,
                         int64_t item_bytes, cw_formatter *format, const void *data) {
  const int32_t threads = cw_io_threads(context, items * item_bytes);
  const int64_t piece = cw_divide_up(PIECE_BYTES, item_bytes);
  cw_status status = CW_OK;
  char *buffers = cw_io_allocate(threads * piece, item_bytes, &status);
  CW_TRY(status);
  atomic_int error = 0;
#pragma omp parallel for ordered schedule(static, 1) num_threads(threads)
  for (int64_t first = 0; first < items; first += piece) {
    if (error) continue;
    char *text = buffers + omp_get_thread_num() * piece * item_bytes;
    const size_t size = format(data, first, cw_min(first + piece, items), text) - text;
#pragma omp ordered
    if (fwrite(text, 1, size, output->stream) != size) error = errno;
  }
  free(buffers);
  errno = error;
  return error ? cannot_write(output->path) : CW_OK;
}

bool cw_has_extension(const char *path, const char *extension) {
  const char *dot = strrchr(path, '.');
  return dot && strcasecmp(dot, extension) == 0;
}
