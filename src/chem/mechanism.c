/* Reading a mechanism in any format, and describing it. */
#include "chem/mechanism.h"

#include <locale.h>
#include <stdlib.h>

#include "chem/compile.h"
#include "chem/config.h"
#include "chem/kpp.h"
#include "core/error.h"

enum { AMBIGUOUS = -1 };

typedef struct {
  cw_dictionary exact, loose;
} name_index;

struct cw_mechanism_names {
  cw_pool strings;
  name_index species, conditions;
};

/* The name without a prefix of MUSICA's. */
static cw_text unprefixed(cw_text name) {
  const char *dot = memchr(name.at, '.', name.length);
  if (dot && cw_text_is(cw_text_between(name.at, dot), "CONC ENV PHOTO USER SURF EMIS LOSS"))
    return cw_text_between(dot + 1, name.at + name.length);
  return name;
}

static const char *keep(cw_mechanism *mechanism, const char *string) {
  return cw_pool_copy(&mechanism->arena, &mechanism->names->strings, cw_text_of(string));
}

static const char *enrol(cw_mechanism *mechanism, name_index *index, const char *name, int32_t at) {
  const cw_text loose = unprefixed(cw_text_of(name));
  index->loose.any_case = true;
  const bool taken = cw_dictionary_find(&index->loose, loose) != CW_ABSENT;
  cw_dictionary_set(&mechanism->arena, &index->exact, cw_text_of(name), at);
  cw_dictionary_set(&mechanism->arena, &index->loose, loose, taken ? AMBIGUOUS : at);
  return keep(mechanism, name);
}

static void describe(const cw_compiler *compiler) {
  const cw_draft *draft = compiler->draft;
  cw_mechanism *mechanism = compiler->mechanism;
  cw_arena *arena = &mechanism->arena;
  cw_mechanism_info *info = &mechanism->info;
  const char **species_names = CW_NEW(arena, const char *, draft->variables);
  double *initial = CW_NEW(arena, double, draft->variables);
  cw_condition *conditions = CW_NEW(arena, cw_condition, draft->conditions.count);
  const char **reaction_names = CW_NEW(arena, const char *, draft->reactions.count);
  mechanism->names = CW_NEW(arena, struct cw_mechanism_names, 1);
  if (arena->status != CW_OK) return;
  for (int32_t i = 0; i < draft->species.count; i++) {
    const cw_draft_species *species = &draft->species.at[i];
    if (species->fixed) continue;
    const int32_t at = info->species++;
    species_names[at] = enrol(mechanism, &mechanism->names->species, species->name, at);
    initial[at] = isnan(species->initial) ? 0 : species->initial;
  }
  for (int32_t i = 0; i < draft->conditions.count; i++) {
    if (!cw_condition_is_listed(compiler, i)) continue;
    const int32_t at = info->conditions++;
    cw_condition *condition = &conditions[at];
    *condition = draft->conditions.at[i];
    condition->name = enrol(mechanism, &mechanism->names->conditions, condition->name, at);
    condition->used = compiler->used[i];
    condition->required &= condition->used && isnan(condition->value);
  }
  for (; info->reactions < draft->reactions.count; info->reactions++)
    reaction_names[info->reactions] = keep(mechanism, draft->reactions.at[info->reactions].name);
  info->format = draft->format;
  info->unit = cw_format_unit(draft->format);
  info->species_names = species_names;
  info->initial = initial;
  info->condition = conditions;
  info->reaction_names = reaction_names;
  info->depends_on_time = compiler->used[CW_TIME_OFFSET];
  info->start = draft->start;
  info->end = draft->end;
  info->step = draft->step;
}

static cw_status compile(cw_draft *draft, const char *path, cw_mechanism *mechanism) {
  const cw_place place = {path, 0};
  if (draft->reactions.count == 0) cw_draft_fail(draft, place, "the mechanism has no reactions");
  if (draft->variables == 0) cw_draft_fail(draft, place, "the mechanism has no variable species");
  if (draft->variables > CW_MAX_SPECIES) cw_draft_exceed(draft, place, CW_MAX_SPECIES, "species");
  CW_TRY(draft->arena.status);
  cw_compiler compiler = {.draft = draft, .mechanism = mechanism};
  cw_compile_polynomials(&compiler);
  cw_compile_programs(&compiler);
  CW_TRY(draft->arena.status);
  describe(&compiler);
  CW_TRY(mechanism->arena.status);
  const cw_schedule_shape shape = {.width = CW_HOST_SLICE_WIDTH, .piece = CW_MAX_PIECE, .banks = 1};
  for (cw_target target = 0; target < CW_TARGETS; target++)
    CW_TRY(cw_schedule_build(&mechanism->arena, &mechanism->polynomials[target], shape,
                             &mechanism->host_schedules[target]));
  return CW_OK;
}

/* What to read: files, or else the text of the first path. */
typedef struct {
  int32_t count;
  const char *const *paths;
  const char *text;
  size_t bytes;
} source;

static void read_kpp(cw_draft *draft, const source *from) {
  cw_kpp kpp = {.draft = draft};
  if (from->text) {
    char *copy = CW_NEW(&draft->arena, char, from->bytes + 1);
    if (copy)
      cw_kpp_add_text(&kpp, from->paths[0], memcpy(copy, from->text, from->bytes), from->bytes);
  }
  for (int32_t i = 0; i < from->count; i++) cw_kpp_add_file(&kpp, from->paths[i], (cw_place){0});
  cw_kpp_read(&kpp);
}

static cw_status read_source(const source *from, const cw_mechanism_options *options,
                             cw_mechanism *mechanism) {
  const bool config = from->count > 0 && cw_is_config(from->paths[0]);
  for (int32_t i = 1; i < from->count; i++)
    CW_REQUIRE(cw_is_config(from->paths[i]) == config, "%s and %s are in different formats",
               from->paths[0], from->paths[i]);
  cw_draft draft;
  cw_draft_start(&draft, options, !config);
  if (config)
    cw_config_read(&draft, from->count, from->paths);
  else
    read_kpp(&draft, from);
  const cw_status status = compile(&draft, from->paths[0], mechanism);
  cw_arena_free(&draft.arena);
  return status;
}

/* Files spell their numbers and names one way, whatever the caller's locale. */
static cw_status create(const source *from, const cw_mechanism_options *options,
                        cw_mechanism **mechanism) {
  cw_mechanism *made = calloc(1, sizeof *made);
  const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  cw_status status = CW_ERROR_MEMORY;
  if (made && plain) {
    const locale_t callers = uselocale(plain);
    status = read_source(from, options, made);
    uselocale(callers);
  } else {
    cw_set_error("out of host memory for a mechanism");
  }
  if (plain) freelocale(plain);
  if (status == CW_OK)
    *mechanism = made;
  else
    cw_mechanism_destroy(made);
  return status;
}

cw_status cw_mechanism_read(int32_t count, const char *const *paths,
                            const cw_mechanism_options *options, cw_mechanism **mechanism) {
  CW_REQUIRE(mechanism, "cw_mechanism_read: mechanism is NULL");
  *mechanism = NULL;
  CW_REQUIRE(count > 0 && paths, "a mechanism needs at least one file");
  for (int32_t i = 0; i < count; i++) CW_REQUIRE(paths[i], "cw_mechanism_read: a path is NULL");
  return create(&(source){.count = count, .paths = paths}, options, mechanism);
}

cw_status cw_mechanism_parse_kpp(const char *name, const char *text, size_t bytes,
                                 const cw_mechanism_options *options, cw_mechanism **mechanism) {
  CW_REQUIRE(mechanism, "cw_mechanism_parse_kpp: mechanism is NULL");
  *mechanism = NULL;
  CW_REQUIRE(name && (text || !bytes), "cw_mechanism_parse_kpp: the name or the text is NULL");
  if (bytes > CW_MAX_FILE_BYTES)
    return CW_FAIL(CW_ERROR_LIMIT, "%s: over the limit of %d bytes", name, CW_MAX_FILE_BYTES);
  return create(&(source){0, &name, bytes ? text : "", bytes}, options, mechanism);
}

void cw_mechanism_destroy(cw_mechanism *mechanism) {
  if (!mechanism) return;
  cw_arena_free(&mechanism->arena);
  free(mechanism);
}

void cw_mechanism_describe(const cw_mechanism *mechanism, cw_mechanism_info *info) {
  *info = mechanism->info;
}

/* A name that exactly matches something in the `other` index is not taken loosely. */
static int32_t find(const name_index *index, const name_index *other, cw_text name) {
  int32_t at = cw_dictionary_find(&index->exact, name);
  if (at >= 0 || cw_dictionary_find(&other->exact, name) >= 0) return cw_max(at, -1);
  at = cw_dictionary_find(&index->exact, unprefixed(name));
  if (at >= 0 || cw_dictionary_find(&other->exact, unprefixed(name)) >= 0) return cw_max(at, -1);
  return cw_max(cw_dictionary_find(&index->loose, unprefixed(name)), -1);
}

/* Two prefixes that are both given must agree, so that PHOTO.x is never taken for LOSS.x. */
static bool prefixes_agree(cw_text given, const char *found, const char *implied) {
  const cw_text own = cw_text_of(found);
  if (unprefixed(given).length == given.length) return true;
  return unprefixed(own).length == own.length ? cw_text_starts(given, implied)
                                              : cw_text_equal(given, own);
}

/* CONC. marks values in mol/m3, which must not pass for ppm. */
static const char *concentration_prefix(const cw_mechanism *mechanism) {
  return mechanism->info.format == CW_FORMAT_CAMP ? "none" : "CONC.";
}

int32_t cw_mechanism_find_species(const cw_mechanism *mechanism, const char *name) {
  if (!mechanism || !name) return -1;
  const cw_text given = cw_text_of(name);
  const int32_t at = find(&mechanism->names->species, &mechanism->names->conditions, given);
  if (at < 0) return -1;
  const char *found = mechanism->info.species_names[at];
  return prefixes_agree(given, found, concentration_prefix(mechanism)) ? at : -1;
}

int32_t cw_mechanism_find_condition(const cw_mechanism *mechanism, const char *name) {
  if (!mechanism || !name) return -1;
  const cw_text given = cw_text_of(name);
  const int32_t at = find(&mechanism->names->conditions, &mechanism->names->species, given);
  if (at < 0) return -1;
  const cw_condition *found = &mechanism->info.condition[at];
  const char *implied =
      found->kind == CW_CONDITION_FIXED_SPECIES ? concentration_prefix(mechanism) : "ENV.";
  return prefixes_agree(given, found->name, implied) ? at : -1;
}

double cw_mechanism_unit_size(const cw_mechanism *mechanism, double temperature, double pressure) {
  if (mechanism->info.format == CW_FORMAT_KPP) return 1;
  if (mechanism->info.format == CW_FORMAT_MUSICA) return CW_MOLE_PER_M3;
  return 1e-12 * pressure / (CW_BOLTZMANN * temperature);
}
