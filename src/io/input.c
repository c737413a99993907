#include "io/input.h"

#include <errno.h>
#include <fcntl.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/numeric.h"

enum { BYTES_PER_THREAD = 1 << 20, PIPE_BYTES = 1 << 16 };

static cw_status cannot_read(const cw_input *input) {
  return CW_FAIL(errno == ENOMEM ? CW_ERROR_MEMORY : CW_ERROR_FILE, "%s: cannot read: %s",
                 input->name, strerror(errno));
}

static cw_status read_pipe(int descriptor, cw_input *input) {
  char *bytes = NULL;
  for (int64_t capacity = 0;;) {
    if (input->size == capacity) {
      capacity = 2 * capacity + PIPE_BYTES;
      bytes = realloc(bytes, capacity);  // NOLINT(bugprone-suspicious-realloc-usage): input has it
      if (!bytes) return CW_FAIL(CW_ERROR_MEMORY, "%s: out of host memory", input->name);
      input->bytes = bytes;
    }
    const ssize_t got = read(descriptor, bytes + input->size, capacity - input->size);
    if (got == 0) return CW_OK;
    if (got < 0 && errno != EINTR) return cannot_read(input);
    input->size += cw_max(got, 0);
  }
}

static cw_status load(int descriptor, cw_input *input) {
  struct stat file;
  if (fstat(descriptor, &file) != 0) return cannot_read(input);
  if (S_ISFIFO(file.st_mode)) return read_pipe(descriptor, input);
  if (!S_ISREG(file.st_mode))
    return CW_BAD_FILE(input, "this is a %s, not a file",
                       S_ISDIR(file.st_mode) ? "folder" : "device");
  if (file.st_size == 0) return CW_OK;
  const void *bytes = mmap(NULL, file.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (bytes == MAP_FAILED) return cannot_read(input);
  *input = (cw_input){.name = input->name, .bytes = bytes, .size = file.st_size, .mapped = true};
  return CW_OK;
}

cw_status cw_input_open(const char *path, cw_input *input) {
  *input = (cw_input){.name = path};
  CW_REQUIRE(path, "the path of a file to read is NULL");
  const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return cannot_read(input);
  cw_status status = load(descriptor, input);
  close(descriptor);
  if (status == CW_OK && input->size == 0) status = CW_BAD_FILE(input, "%s", "the file is empty");
  if (status != CW_OK) cw_input_close(input);
  return status;
}

void cw_input_close(cw_input *input) {
  if (input->mapped)
    munmap((void *)input->bytes, input->size);
  else
    free((void *)input->bytes);
  *input = (cw_input){0};
}

bool cw_input_starts_with(const cw_input *input, const char *prefix) {
  const size_t length = strlen(prefix);
  return (size_t)input->size >= length && memcmp(input->bytes, prefix, length) == 0;
}

static const char *diagnose(const cw_input *input, const char *expected) {
  static const char *const kinds[][2] = {
      {"\x1f\x8b", "it is compressed with gzip; unpack it first"},
      {"PK\x03\x04", "it is a zip or .npz archive; save one array with numpy.save"},
      {"\xff\xfe", "it is UTF-16 text; save it as ASCII or UTF-8"},
      {"\xfe\xff", "it is UTF-16 text; save it as ASCII or UTF-8"},
      {"\x93NUMPY", "it is a .npy file"}};
  for (size_t kind = 0; kind < sizeof kinds / sizeof *kinds; kind++)
    if (cw_input_starts_with(input, kinds[kind][0])) return kinds[kind][1];
  if (memchr(input->bytes, 0, input->size)) return "it holds NUL bytes, so it is binary or damaged";
  if (!strstr(expected, "Matrix Market")) return "it does not start like one";
  return "it does not start with a line like \"%%MatrixMarket matrix coordinate real general\"";
}

cw_status cw_input_unknown(const cw_input *input, const char *expected) {
  return CW_BAD_FILE(input, "not a %s file: %s", expected, diagnose(input, expected));
}

int32_t cw_io_threads(const cw_context *context, int64_t bytes) {
  return cw_min(context ? cw_context_threads(context) : omp_get_max_threads(),
                1 + bytes / BYTES_PER_THREAD);
}

void *cw_io_allocate(int64_t count, size_t size, cw_status *status) {
  void *memory = NULL;
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes)) bytes = PTRDIFF_MAX;
  if (*status == CW_OK) *status = cw_allocate(NULL, CW_HOST, bytes, &memory);
  return memory;
}
