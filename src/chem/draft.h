/* A mechanism while it is being read: what every reader fills in, whatever its format.
 *
 * The first error of any kind sticks in the arena's status, after which nothing more is added. */
#ifndef CELLWISE_CHEM_DRAFT_H
#define CELLWISE_CHEM_DRAFT_H

#include "cellwise/chem.h"
#include "chem/constants.h"
#include "chem/graph.h"

enum { CW_MAX_ORDER = 8 /* reactants of one reaction */, CW_MAX_FILE_BYTES = 1 << 27 };

typedef struct {
  const char *file;
  int32_t line; /* 0 for the file as a whole */
} cw_place;

typedef struct {
  const char *name;
  double initial; /* NaN if the files give none */
  bool fixed;
  int32_t node; /* its concentration, once it is settled */
} cw_draft_species;

/* Reactants have a positive `order` and a negative `change`. */
typedef struct {
  int32_t species;
  int32_t order;
  double change;
} cw_draft_term;

typedef struct {
  const char *name;
  cw_place place;
  int32_t rate; /* the node of its rate constant */
  int32_t first_term, end_term;
} cw_draft_reaction;

typedef struct {
  cw_arena arena;
  cw_pool strings;
  cw_graph graph;
  cw_mechanism_options options;
  cw_mechanism_format format;
  double start, end, step;
  cw_dictionary files; /* those read, by device and inode */
  CW_LIST(cw_draft_species) species;
  cw_dictionary species_index;
  int32_t variables;                /* how many species have been settled as variable */
  CW_LIST(cw_condition) conditions; /* `required` marks those that have no fallback */
  cw_dictionary condition_index;
  CW_LIST(cw_draft_term) terms;
  CW_LIST(cw_draft_reaction) reactions;
} cw_draft;

/* Free the draft with cw_arena_free, and do not move it. */
void cw_draft_start(cw_draft *draft, const cw_mechanism_options *options, bool any_case);

static inline bool cw_draft_ok(const cw_draft *draft) {
  return draft->arena.status == CW_OK;
}

/* Records "file:line: message" as a CW_ERROR_FILE, unless an error came earlier. */
void cw_draft_fail(cw_draft *draft, cw_place place, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Records that the files have more than `most` of `what`, as a CW_ERROR_LIMIT. */
void cw_draft_exceed(cw_draft *draft, cw_place place, int64_t most, const char *what);

/* A formatted string that lasts as long as the draft. */
const char *cw_draft_string(cw_draft *draft, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* A text file's content without its byte-order mark, with a NUL after it; NULL after an error.
 * `from` is where the file was asked for, and may be all zeros. */
char *cw_draft_load(cw_draft *draft, const char *path, cw_place from, int32_t *length);
/* False for a file that has been named before, whose reactions must not count twice. */
bool cw_draft_first_sight(cw_draft *draft, const char *path);
bool cw_is_file(const char *path);
/* Whether the path has one of the `extensions`, which have a space between each two. */
bool cw_path_ends(const char *path, const char *extensions);
/* The path of `name`, taken from the folder of the file `from`. */
const char *cw_draft_beside(cw_draft *draft, const char *from, const char *name);

/* The species of that name, added if it is new; NULL after an error. */
cw_draft_species *cw_draft_add_species(cw_draft *draft, cw_text name, cw_place place);
/* Gives a node to each species that lacks one; a fixed species becomes a condition. */
void cw_draft_settle_species(cw_draft *draft);

/* The node of the condition of that name, which is added if it is new. */
int32_t cw_draft_input(cw_draft *draft, cw_condition condition);
/* Nodes for the cell's local time, for SUN, and for its air in molecules/cm3. */
int32_t cw_draft_time(cw_draft *draft);
int32_t cw_draft_sun(cw_draft *draft);
int32_t cw_draft_air(cw_draft *draft);

/* Terms go to the latest reaction. An empty `name` stands for the reaction's number. */
void cw_draft_add_reaction(cw_draft *draft, cw_text name, cw_place place);
void cw_draft_add_reactant(cw_draft *draft, int32_t species, double count, cw_place place);
void cw_draft_add_product(cw_draft *draft, int32_t species, double yield, cw_place place);
void cw_draft_set_rate(cw_draft *draft, int32_t reaction, int32_t node);

const char *cw_format_unit(cw_mechanism_format format);

#endif
