/* Any bytes as a KPP, JSON or YAML mechanism, as the first byte says: refused with the file's name,
 * or with a sound pattern and kinetics that agree between one cell and many. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for strcasestr */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "cellwise/chem.h"
#include "fuzz.h"

enum { CELLS = 9 };

static char folder[] = "/tmp/cellwise-fuzz-XXXXXX";

static void remove_folder(void) {
  remove(folder);
}

static void check_kinetics(const cw_mechanism *mechanism, const cw_mechanism_info *info) {
  cw_context *context = NULL;
  cw_kinetics *kinetics = NULL;
  CHECK(cw_context_create(&(cw_context_options){.backend = CW_BACKEND_CPU}, &context) == CW_OK);
  CHECK(cw_kinetics_create(context, mechanism, &kinetics) == CW_OK);
  const size_t width = (size_t)info->species + info->entries + info->reactions;
  double *inputs = calloc(info->species + info->conditions, sizeof *inputs);
  double *outputs = calloc((CELLS + 1) * width, sizeof *outputs);
  CHECK(inputs && outputs);
  for (int32_t i = 0; i < info->species + info->conditions; i++) inputs[i] = 1.5 + i;
  const cw_state state = {.time = 30000, .y = inputs, .strides = {0, 1}};
  const cw_strides strides = {(int64_t)width, 1};
  for (int many = 0; many < 2; many++) {
    double *to = outputs + many * width;
    CHECK(cw_kinetics_set_conditions(kinetics, many ? CELLS : 1, inputs, state.strides) == CW_OK);
    CHECK(cw_kinetics_rhs(kinetics, &state, to, strides) == CW_OK);
    CHECK(cw_kinetics_jacobian(kinetics, &state, to + info->species, strides) == CW_OK);
    CHECK(cw_kinetics_rate_constants(kinetics, &state, to + width - info->reactions, strides) ==
          CW_OK);
  }
  for (size_t k = width; k < (CELLS + 1) * width; k++)
    CHECK(outputs[k] == outputs[k % width] || (isnan(outputs[k]) && isnan(outputs[k % width])));
  free(inputs);
  free(outputs);
  cw_kinetics_destroy(kinetics);
  cw_context_destroy(context);
}

static void check_mechanism(const cw_mechanism *mechanism) {
  cw_mechanism_info info;
  cw_mechanism_describe(mechanism, &info);
  CHECK(info.row_starts[0] == 0 && info.row_starts[info.species] == info.entries);
  for (int32_t row = 0; row < info.species; row++) {
    CHECK(cw_mechanism_find_species(mechanism, info.species_names[row]) == row);
    int diagonals = 0;
    for (int32_t k = info.row_starts[row]; k < info.row_starts[row + 1]; k++) {
      CHECK(info.columns[k] >= 0 && info.columns[k] < info.species);
      diagonals += info.columns[k] == row;
    }
    CHECK(diagonals == 1);
  }
  for (int32_t i = 0; i < info.conditions; i++)
    CHECK(cw_mechanism_find_condition(mechanism, info.condition[i].name) == i);
  check_kinetics(mechanism, &info);
}

/* Such input could lead the reader to files that are not the fuzzer's. */
static bool names_files(const uint8_t *data, size_t size) {
  char *text = strndup((const char *)data, size);
  CHECK(text);
  const bool found =
      strcasestr(text, "include") || strcasestr(text, "model") || strcasestr(text, "files");
  free(text);
  return found;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const char *const extensions[] = {"def", "json", "yaml"};
  static bool made;
  if (!made) CHECK(mkdtemp(folder) && atexit(remove_folder) == 0);
  made = true;
  if (size == 0 || names_files(data + 1, size - 1)) return 0;
  char path[64];
  snprintf(path, sizeof path, "%s/m.%s", folder, extensions[data[0] % 3]);
  FILE *stream = fopen(path, "w");
  CHECK(stream);
  fwrite(data + 1, 1, size - 1, stream);
  fclose(stream);
  cw_mechanism *mechanism = NULL;
  const cw_mechanism_options options = {.diurnal = data[0] & 1};
  if (cw_mechanism_read(1, (const char *[]){path}, &options, &mechanism) == CW_OK)
    check_mechanism(mechanism);
  else
    CHECK(strstr(cw_last_error(), path) || strstr(cw_last_error(), "over the limit"));
  cw_mechanism_destroy(mechanism);
  remove(path);
  return 0;
}
