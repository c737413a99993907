#include "chem/config.h"

#include <sys/stat.h>

enum { MOST_DEPTH = 16 };

typedef void file_reader(cw_config *config, const cw_value *root, cw_values *to);

static bool is_folder(const char *path) {
  struct stat file;
  return stat(path, &file) == 0 && S_ISDIR(file.st_mode);
}

bool cw_is_config(const char *path) {
  return cw_path_ends(path, ".json .yaml .yml") || is_folder(path);
}

static void read_file(cw_config *config, const char *path, cw_place from, file_reader *read,
                      cw_values *to) {
  cw_draft *draft = config->draft;
  if (!cw_draft_ok(draft) || !cw_draft_first_sight(draft, path)) return;
  if (++config->depth > MOST_DEPTH) cw_draft_exceed(draft, from, MOST_DEPTH, "nested files");
  const cw_value *root = cw_document_read(draft, path, from);
  if (root) read(config, root, to);
  config->depth--;
}

/* MUSICA looks for listed files beside the list, and CAMP in the working folder. */
static void read_listed(cw_config *config, const cw_value *list, file_reader *read, cw_values *to) {
  cw_draft *draft = config->draft;
  list = cw_value_as(draft, list, CW_VALUE_LIST);
  CW_EACH_MEMBER(entry, list) {
    const char *name = cw_value_text(draft, entry);
    const char *beside = cw_draft_beside(draft, entry->place.file, name);
    read_file(config, !cw_is_file(beside) && cw_is_file(name) ? name : beside, entry->place, read,
              to);
  }
}

/* A list of objects, or {"files": [...]} for files of such lists. */
static void gather(cw_config *config, const cw_value *list, cw_values *to) {
  cw_draft *draft = config->draft;
  const cw_value *files = cw_value_find(draft, list, "files");
  read_listed(config, files, gather, to);
  list = files ? NULL : cw_value_as(draft, list, CW_VALUE_LIST);
  CW_EACH_MEMBER(object, list) {
    if (cw_value_as(draft, object, CW_VALUE_MAP)) CW_PUSH(&draft->arena, *to, *object);
  }
}

/* Aerosols are described by objects of their own, which matter only to reactions that are refused.
 */
static void gather_camp_data(cw_config *config, const cw_value *list) {
  cw_draft *draft = config->draft;
  list = cw_value_as(draft, list, CW_VALUE_LIST);
  CW_EACH_MEMBER(object, list) {
    const cw_text type = cw_text_of(cw_value_text(draft, cw_value_need(draft, object, "type")));
    if (cw_text_is(type, "MECHANISM"))
      gather(config, cw_value_need(draft, object, "reactions"), &config->reactions);
    else if (cw_text_is(type, "CHEM_SPEC"))
      CW_PUSH(&draft->arena, config->species, *object);
    else if (!cw_text_is(type, "RELATIVE_TOLERANCE SPLIT_GAS_AERO") &&
             !cw_text_starts(type, "AERO_") && !cw_text_starts(type, "SUB_MODEL"))
      cw_draft_fail(draft, object->place, "unknown type of object '%.*s'", CW_SHOW(type));
  }
}

static void gather_version_1(cw_config *config, const cw_value *root) {
  cw_draft *draft = config->draft;
  const cw_value *version = cw_value_find(draft, root, "version");
  if (version && cw_value_text(draft, version)[0] != '1')
    cw_draft_fail(draft, version->place, "the version is %.20s, and only 1.x is read",
                  version->text);
  CW_EACH_MEMBER(member, root) {
    if (cw_is_one_of(member->key, "species"))
      gather(config, member, &config->species);
    else if (cw_is_one_of(member->key, "phases"))
      gather(config, member, &config->phases);
    else if (cw_is_one_of(member->key, "reactions"))
      gather(config, member, &config->reactions);
    else if (member->first && !cw_is_one_of(member->key, "emissions") &&
             !cw_text_starts(cw_text_of(member->key), "__"))
      cw_draft_fail(draft, member->place, "'%.80s' is no part of a gas-phase mechanism",
                    member->key);
  }
}

static void gather_root(cw_config *config, const cw_value *root, cw_values *unused) {
  cw_draft *draft = config->draft;
  const cw_value *files = cw_value_find(draft, root, "camp-files");
  const cw_value *data = cw_value_find(draft, root, "camp-data");
  const cw_value *inner = cw_value_find(draft, root, "mechanism"); /* as MusicBox wraps it */
  if (files || data) {
    config->camp_data = true;
    read_listed(config, files, gather_root, unused);
    gather_camp_data(config, data);
  } else if (inner) {
    gather_root(config, inner, unused);
  } else if (cw_value_find(draft, root, "reactions") || cw_value_find(draft, root, "species")) {
    config->version_1 = true;
    gather_version_1(config, root);
  } else {
    cw_draft_fail(draft, root->place,
                  "expected CAMP's 'camp-data' or 'camp-files', or MUSICA's 'species' and "
                  "'reactions'");
  }
  if (config->camp_data && config->version_1)
    cw_draft_fail(draft, root->place, "'camp-data' cannot be mixed with MUSICA's version 1");
}

static const char *file_of(cw_draft *draft, const char *path) {
  if (!is_folder(path)) return path;
  static const char *const names[] = {"config.json", "config.yaml", "config.yml"};
  for (int32_t i = 0; i < CW_COUNT(names); i++) {
    const char *file = cw_draft_string(draft, "%s/%s", path, names[i]);
    if (cw_is_file(file)) return file;
  }
  cw_draft_fail(draft, (cw_place){path, 0},
                "this folder has no config.json or config.yaml; name the mechanism's files");
  return path;
}

/* MUSICA's version 0 has CAMP's layout but another unit. Only words of its own tell it apart. */
static bool is_musica(const cw_config *config) {
  cw_draft *draft = config->draft;
  bool found = config->version_1;
  for (int32_t i = 0; i < config->species.count; i++) {
    const cw_value *type = cw_value_find(draft, &config->species.at[i], "tracer type");
    found |= cw_is_one_of(cw_value_text(draft, type), "THIRD_BODY");
  }
  for (int32_t i = 0; i < config->reactions.count; i++) {
    const cw_value *type = cw_value_find(draft, &config->reactions.at[i], "type");
    found |= cw_value_find(draft, &config->reactions.at[i], "MUSICA name") ||
             cw_is_one_of(cw_value_text(draft, type), "BRANCHED|TUNNELING|USER_DEFINED");
  }
  return found;
}

/* A species may be described in several places, which must agree. */
static void take(cw_draft *draft, const cw_value *object, const char *keys, const cw_value **kept) {
  const cw_value *value = cw_value_as(draft, cw_value_find(draft, object, keys), CW_VALUE_TEXT);
  if (!value) return;
  if (*kept && !cw_is_one_of(value->text, (*kept)->text) &&
      (cw_is_one_of(keys, "tracer type") ||
       cw_value_number(draft, value, 0) != cw_value_number(draft, *kept, 0)))
    cw_draft_fail(draft, value->place, "'%s' differs from its value at %s:%d", value->key,
                  (*kept)->place.file, (*kept)->place.line);
  *kept = value;
}

static void take_properties(const cw_config *config, const cw_value *object, int32_t species) {
  cw_draft *draft = config->draft;
  if (species < 0) return;
  cw_species_properties *p = &config->properties[species];
  take(draft, object, "molecular weight [kg mol-1]", &p->molar_mass);
  take(draft, object, "diffusion coefficient [m2 s-1]|diffusion coeff [m2 s-1]", &p->diffusion);
  take(draft, object, "tracer type", &p->tracer_type);
  take(draft, object, "is third body", &p->third_body);
  take(draft, object, "constant concentration [mol m-3]", &p->concentration);
  take(draft, object, "constant mixing ratio [mol mol-1]", &p->mixing_ratio);
  take(draft, object, "init conc", &p->initial);
}

int32_t cw_config_species(const cw_config *config, const char *name, cw_place place) {
  const int32_t species = cw_dictionary_find(&config->draft->species_index, cw_text_of(name));
  if (species < 0)
    cw_draft_fail(config->draft, place, "'%.80s' is not declared as a gas-phase species", name);
  return species;
}

static void declare_species(cw_config *config) {
  cw_draft *draft = config->draft;
  config->properties = CW_NEW(&draft->arena, cw_species_properties, config->species.count);
  for (int32_t i = 0; i < config->species.count && cw_draft_ok(draft); i++) {
    const cw_value *object = &config->species.at[i];
    if (cw_is_one_of(cw_value_text(draft, cw_value_find(draft, object, "phase")), "AEROSOL"))
      continue;
    const char *name = cw_value_text(draft, cw_value_need(draft, object, "name"));
    if (!*name) cw_draft_fail(draft, object->place, "the species' name is empty");
    if (cw_draft_add_species(draft, cw_text_of(name), object->place))
      take_properties(config, object, cw_config_species(config, name, object->place));
  }
  for (int32_t i = 0; i < config->phases.count && cw_draft_ok(draft); i++) {
    const cw_value *members = cw_value_find(draft, &config->phases.at[i], "species");
    CW_EACH_MEMBER(member, members) {
      const cw_value *name = member->first ? cw_value_need(draft, member, "name") : member;
      take_properties(config, member,
                      cw_config_species(config, cw_value_text(draft, name), member->place));
    }
  }
}

/* MUSICA lets a cell give its air, in place of the ideal gas's. */
static int32_t air(cw_draft *draft) {
  if (draft->format == CW_FORMAT_CAMP) return cw_draft_air(draft);
  cw_graph *graph = &draft->graph;
  const int32_t given = cw_draft_input(
      draft, (cw_condition){"air_density", "mol/m3", CW_CONDITION_ENVIRONMENT, .value = NAN});
  return cw_graph_apply(graph, CW_OP_OTHERWISE, cw_graph_scale(graph, given, CW_MOLE_PER_M3),
                        cw_draft_air(draft));
}

/* A species that is a share of the air is fixed, and follows the air unless a cell gives it. */
static void tie_to_air(const cw_config *config, cw_draft_species *species, double share) {
  cw_draft *draft = config->draft;
  cw_graph *graph = &draft->graph;
  const int32_t given =
      cw_draft_input(draft, (cw_condition){species->name, cw_format_unit(draft->format),
                                           CW_CONDITION_FIXED_SPECIES, .value = species->initial});
  const int32_t natural = draft->format == CW_FORMAT_CAMP
                              ? cw_graph_constant(graph, share * 1e6)
                              : cw_graph_scale(graph, config->air, share / CW_MOLE_PER_M3);
  species->fixed = true;
  species->node = cw_graph_apply(graph, CW_OP_OTHERWISE, given, natural);
}

static void settle(const cw_config *config, cw_draft_species *species, cw_species_properties p) {
  cw_draft *draft = config->draft;
  const char *type = cw_value_text(draft, p.tracer_type);
  if (p.tracer_type && !cw_is_one_of(type, "VARIABLE|PSSA|CONSTANT|THIRD_BODY"))
    cw_draft_fail(draft, p.tracer_type->place, "unknown tracer type '%.80s'", type);
  species->initial = cw_value_number(draft, p.concentration ? p.concentration : p.initial, NAN);
  species->fixed = p.concentration || cw_is_one_of(type, "CONSTANT");
  /* Files leave M for the host to fill, and it must not stay zero. */
  const bool unmarked_air = !strcmp(species->name, "M") && !p.third_body && isnan(species->initial);
  if (p.mixing_ratio)
    tie_to_air(config, species, cw_value_number(draft, p.mixing_ratio, 0));
  else if (cw_value_truth(draft, p.third_body) || cw_is_one_of(type, "THIRD_BODY") || unmarked_air)
    tie_to_air(config, species, 1);
}

void cw_config_read(cw_draft *draft, int32_t count, const char *const *paths) {
  cw_config config = {.draft = draft};
  for (int32_t i = 0; i < count; i++)
    read_file(&config, file_of(draft, paths[i]), (cw_place){0}, gather_root, NULL);
  draft->format = is_musica(&config) ? CW_FORMAT_MUSICA : CW_FORMAT_CAMP;
  config.air = air(draft);
  declare_species(&config);
  for (int32_t i = 0; i < draft->species.count && cw_draft_ok(draft); i++)
    settle(&config, &draft->species.at[i], config.properties[i]);
  cw_draft_settle_species(draft);
  cw_config_add_reactions(&config);
}
