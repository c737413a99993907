/* The reader of CAMP and MUSICA configurations. It gathers the species, phases and reactions of all
 * the files, reads the species (config.c), and then the reactions (config_reactions.c). */
#ifndef CELLWISE_CHEM_CONFIG_H
#define CELLWISE_CHEM_CONFIG_H

#include "chem/document.h"

typedef CW_LIST(cw_value) cw_values;

typedef struct {
  const cw_value *molar_mass, *diffusion, *tracer_type;
  const cw_value *third_body, *concentration, *mixing_ratio, *initial;
} cw_species_properties;

typedef struct {
  cw_draft *draft;
  /* Both CAMP and MUSICA's version 0 have "camp-data", with rate parameters in molecules/cm3. */
  bool camp_data, version_1;
  int32_t depth;
  cw_values species, phases, reactions;
  cw_species_properties *properties; /* of each of the draft's species */
  int32_t air;                       /* its node, in molecules/cm3 */
} cw_config;

/* Whether the path is a folder, or names a JSON or YAML file. */
bool cw_is_config(const char *path);
void cw_config_read(cw_draft *draft, int32_t count, const char *const *paths);

/* The index of a declared species, or -1 after an error. */
int32_t cw_config_species(const cw_config *config, const char *name, cw_place place);
void cw_config_add_reactions(const cw_config *config);

#endif
