#include "chem/draft.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

#include "core/error.h"

enum { MOST_DECLARED = 4 * CW_MAX_SPECIES, MOST_STRING_BYTES = 4096 };

void cw_draft_start(cw_draft *draft, const cw_mechanism_options *options, bool any_case) {
  *draft = (cw_draft){.graph.arena = &draft->arena,
                      .start = NAN,
                      .end = NAN,
                      .step = NAN,
                      .species_index.any_case = any_case,
                      .condition_index.any_case = any_case};
  if (options) draft->options = *options;
  static const cw_condition environment[] = {
      [CW_TEMPERATURE] = {"temperature", "K", .value = NAN, .required = true},
      [CW_PRESSURE] = {"pressure", "Pa", .value = NAN, .required = true},
      [CW_TIME_OFFSET] = {"time_offset", "s", .value = 0, .required = true}};
  for (int32_t i = 0; i < CW_COUNT(environment); i++) cw_draft_input(draft, environment[i]);
}

void cw_draft_fail(cw_draft *draft, cw_place place, const char *format, ...) {
  if (!cw_draft_ok(draft)) return;
  char message[768];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  draft->arena.status = CW_ERROR_FILE;
  if (!place.file)
    cw_set_error("%s", message);
  else if (place.line == 0)
    cw_set_error("%s: %s", place.file, message);
  else
    cw_set_error("%s:%d: %s", place.file, place.line, message);
}

void cw_draft_exceed(cw_draft *draft, cw_place place, int64_t most, const char *what) {
  if (!cw_draft_ok(draft)) return;
  cw_draft_fail(draft, place, "over the limit of %lld %s", (long long)most, what);
  draft->arena.status = CW_ERROR_LIMIT;
}

const char *cw_draft_string(cw_draft *draft, const char *format, ...) {
  char string[MOST_STRING_BYTES];
  va_list arguments;
  va_start(arguments, format);
  const int length = vsnprintf(string, sizeof string, format, arguments);
  va_end(arguments);
  if (length >= MOST_STRING_BYTES)
    cw_draft_exceed(draft, (cw_place){0}, MOST_STRING_BYTES, "bytes in a name or path");
  return cw_pool_copy(&draft->arena, &draft->strings, cw_text_of(string));
}

/* Reads to the end, with room to spare; the file may be a pipe. */
static char *read_all(cw_draft *draft, FILE *file, const char *path, int32_t *length) {
  char *text = NULL;
  for (int32_t capacity = 1 << 15; cw_draft_ok(draft); capacity *= 4) {
    if (capacity > CW_MAX_FILE_BYTES)
      cw_draft_exceed(draft, (cw_place){path, 0}, CW_MAX_FILE_BYTES, "bytes in a file");
    text = cw_arena_resize(&draft->arena, text, capacity, 1);
    if (!text) break;
    *length += fread(text + *length, 1, capacity - *length, file);
    if (*length < capacity) return text;
  }
  return NULL;
}

char *cw_draft_load(cw_draft *draft, const char *path, cw_place from, int32_t *length) {
  *length = 0;
  FILE *file = fopen(path, "rb");
  char *text = file ? read_all(draft, file, path, length) : NULL;
  if (!file || ferror(file))
    cw_draft_fail(draft, from, "cannot read %s: %s", path, strerror(errno));
  if (file) fclose(file);
  if (!text || !cw_draft_ok(draft)) return NULL;
  text[*length] = 0;
  const int32_t mark = strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
  *length -= mark;
  return text + mark;
}

bool cw_draft_first_sight(cw_draft *draft, const char *path) {
  struct stat file;
  if (stat(path, &file) != 0) return true;
  const uint64_t identity[] = {file.st_dev, file.st_ino};
  if (cw_dictionary_find(&draft->files, CW_KEY(identity)) != CW_ABSENT) return false;
  cw_dictionary_set(&draft->arena, &draft->files, CW_KEY(identity), 0);
  return true;
}

bool cw_is_file(const char *path) {
  struct stat file;
  return stat(path, &file) == 0 && S_ISREG(file.st_mode);
}

bool cw_path_ends(const char *path, const char *extensions) {
  const char *dot = strrchr(path, '.');
  return dot && cw_text_is(cw_text_of(dot), extensions);
}

const char *cw_draft_beside(cw_draft *draft, const char *from, const char *name) {
  const char *slash = name[0] == '/' ? NULL : strrchr(from, '/');
  return cw_draft_string(draft, "%.*s%s", slash ? (int)(slash + 1 - from) : 0, from, name);
}

cw_draft_species *cw_draft_add_species(cw_draft *draft, cw_text name, cw_place place) {
  int32_t index = cw_dictionary_find(&draft->species_index, name);
  if (index == CW_ABSENT) {
    if (draft->species.count == MOST_DECLARED)
      cw_draft_exceed(draft, place, MOST_DECLARED, "declared species");
    const cw_draft_species species = {cw_pool_copy(&draft->arena, &draft->strings, name), NAN,
                                      .node = CW_UNKNOWN};
    index = CW_PUSH(&draft->arena, draft->species, species);
    cw_dictionary_set(&draft->arena, &draft->species_index, name, index);
  }
  return cw_draft_ok(draft) ? &draft->species.at[index] : NULL;
}

void cw_draft_settle_species(cw_draft *draft) {
  for (int32_t i = 0; i < draft->species.count; i++) {
    cw_draft_species *species = &draft->species.at[i];
    if (species->node != CW_UNKNOWN) continue;
    const cw_condition fixed = {species->name, cw_format_unit(draft->format),
                                CW_CONDITION_FIXED_SPECIES, species->initial, .required = true};
    species->node = species->fixed
                        ? cw_draft_input(draft, fixed)
                        : cw_graph_leaf(&draft->graph, CW_OP_SPECIES, draft->variables++);
  }
}

int32_t cw_draft_input(cw_draft *draft, cw_condition condition) {
  const cw_text name = cw_text_of(condition.name);
  int32_t index = cw_dictionary_find(&draft->condition_index, name);
  if (index == CW_ABSENT) {
    index = CW_PUSH(&draft->arena, draft->conditions, condition);
    cw_dictionary_set(&draft->arena, &draft->condition_index, name, index);
  }
  const int32_t node = cw_graph_leaf(&draft->graph, CW_OP_SLOT, index);
  if (condition.kind != CW_CONDITION_PHOTOLYSIS || !draft->options.diurnal) return node;
  return cw_graph_apply(&draft->graph, CW_OP_MULTIPLY, node, cw_draft_sun(draft));
}

int32_t cw_draft_time(cw_draft *draft) {
  cw_graph *graph = &draft->graph;
  const int32_t time = cw_graph_leaf(graph, CW_OP_TIME, 0);
  return cw_graph_apply(graph, CW_OP_ADD, time, cw_graph_leaf(graph, CW_OP_SLOT, CW_TIME_OFFSET));
}

int32_t cw_draft_sun(cw_draft *draft) {
  return cw_graph_apply(&draft->graph, CW_OP_SUN, cw_draft_time(draft), 0);
}

int32_t cw_draft_air(cw_draft *draft) {
  cw_graph *graph = &draft->graph;
  const int32_t pressure = cw_graph_leaf(graph, CW_OP_SLOT, CW_PRESSURE);
  const int32_t temperature = cw_graph_leaf(graph, CW_OP_SLOT, CW_TEMPERATURE);
  const int32_t ratio = cw_graph_apply(graph, CW_OP_DIVIDE, pressure, temperature);
  return cw_graph_scale(graph, ratio, 1e-6 / CW_BOLTZMANN);
}

void cw_draft_add_reaction(cw_draft *draft, cw_text name, cw_place place) {
  if (draft->reactions.count == CW_MAX_REACTIONS)
    cw_draft_exceed(draft, place, CW_MAX_REACTIONS, "reactions");
  const cw_draft_reaction reaction = {
      name.length ? cw_pool_copy(&draft->arena, &draft->strings, name)
                  : cw_draft_string(draft, "%d", draft->reactions.count + 1),
      place, CW_UNKNOWN, draft->terms.count, draft->terms.count};
  CW_PUSH(&draft->arena, draft->reactions, reaction);
}

static void add_term(cw_draft *draft, cw_draft_term term) {
  CW_PUSH(&draft->arena, draft->terms, term);
  if (cw_draft_ok(draft)) draft->reactions.at[draft->reactions.count - 1].end_term++;
}

void cw_draft_add_reactant(cw_draft *draft, int32_t species, double count, cw_place place) {
  if (!cw_draft_ok(draft)) return;
  const cw_draft_reaction *reaction = &draft->reactions.at[draft->reactions.count - 1];
  double order = count;
  for (int32_t i = reaction->first_term; i < reaction->end_term; i++)
    order += draft->terms.at[i].order;
  if (!(count >= 1) || count != trunc(count))
    cw_draft_fail(draft, place, "the reactant %s has the coefficient %g, not a whole number from 1",
                  draft->species.at[species].name, count);
  else if (order > CW_MAX_ORDER)
    cw_draft_exceed(draft, place, CW_MAX_ORDER, "reactants in a reaction");
  else
    add_term(draft, (cw_draft_term){species, (int32_t)count, -count});
}

void cw_draft_add_product(cw_draft *draft, int32_t species, double yield, cw_place place) {
  if (cw_draft_ok(draft) && !isfinite(yield))
    cw_draft_fail(draft, place, "the yield of %s is not finite", draft->species.at[species].name);
  add_term(draft, (cw_draft_term){species, 0, yield});
}

void cw_draft_set_rate(cw_draft *draft, int32_t reaction, int32_t node) {
  if (!cw_draft_ok(draft)) return;
  cw_draft_reaction *to = &draft->reactions.at[reaction];
  to->rate = node;
  if (node < 0 ||
      (cw_graph_is_constant(&draft->graph, node) && !isfinite(draft->graph.nodes.at[node].value)))
    cw_draft_fail(draft, to->place, "the rate constant is not a finite number");
}

const char *cw_format_unit(cw_mechanism_format format) {
  static const char *const units[] = {
      [CW_FORMAT_KPP] = "molecules/cm3", [CW_FORMAT_CAMP] = "ppm", [CW_FORMAT_MUSICA] = "mol/m3"};
  return units[format];
}
