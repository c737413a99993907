/* A JSON or YAML file as a tree whose values know their lines. libyaml parses both. */
#ifndef CELLWISE_CHEM_DOCUMENT_H
#define CELLWISE_CHEM_DOCUMENT_H

#include "chem/draft.h"

typedef enum { CW_VALUE_NULL = 0, CW_VALUE_TEXT, CW_VALUE_LIST, CW_VALUE_MAP } cw_value_kind;

typedef struct cw_value {
  cw_value_kind kind;
  int32_t size;           /* of the tree from here down */
  const char *key, *text; /* "" if it has none; a number is text too */
  cw_place place;
  const struct cw_value *first, *next; /* its first member, and the member after it */
} cw_value;

#define CW_EACH_MEMBER(member, of) \
  for (const cw_value *(member) = (of) ? (of)->first : NULL; member; (member) = (member)->next)

/* The tree lasts as long as the draft. NULL after an error. */
const cw_value *cw_document_read(cw_draft *draft, const char *path, cw_place from);

/* Whether `text` is one of `choices`, which have a '|' between each two, in any letter case. */
bool cw_is_one_of(const char *text, const char *choices);

/* The functions below take NULL for a value that is absent, and record any error in the draft. */

/* The member under one of the `keys`, or NULL. It is an error if there are two. */
const cw_value *cw_value_find(cw_draft *draft, const cw_value *map, const char *keys);
/* The same, but it must be there. */
const cw_value *cw_value_need(cw_draft *draft, const cw_value *map, const char *keys);
/* The value if it is of that kind, else NULL. Null passes for an empty list or map. */
const cw_value *cw_value_as(cw_draft *draft, const cw_value *value, cw_value_kind kind);
/* "" if absent. */
const char *cw_value_text(cw_draft *draft, const cw_value *value);
double cw_value_number(cw_draft *draft, const cw_value *value, double if_absent);
bool cw_value_truth(cw_draft *draft, const cw_value *value);

#endif
