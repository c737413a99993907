/* What a name or a call in a rate means. Whatever the files leave undefined becomes an input. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "chem/interpreter.h"

enum { MOST_NAME_BYTES = 1024 };

cw_interpreter cw_interpreter_for(cw_draft *draft) {
  const cw_dictionary empty = {.any_case = true};
  return (cw_interpreter){draft,
                          CW_UNKNOWN,
                          CW_UNKNOWN,
                          .routine_index = empty,
                          .variables = empty,
                          .initial = empty,
                          .host_calls = empty,
                          .integers = empty,
                          .arrays = empty};
}

cw_local *cw_find_local(const cw_interpreter *interpreter, cw_text name) {
  for (int32_t i = interpreter->locals.count - 1; i >= interpreter->frame; i--)
    if (cw_text_equal(interpreter->locals.at[i].name, name)) return &interpreter->locals.at[i];
  return NULL;
}

bool cw_is_integer(const cw_interpreter *interpreter, cw_text name) {
  const cw_local *local = cw_find_local(interpreter, name);
  return local ? local->integer : cw_dictionary_find(&interpreter->integers, name) == 1;
}

void cw_bind(cw_interpreter *interpreter, cw_text name, int32_t node) {
  CW_PUSH(&interpreter->draft->arena, interpreter->locals, (cw_local){name, node, false});
}

static int32_t input(cw_draft *draft, cw_text name, double value) {
  const char *kept = cw_pool_copy(&draft->arena, &draft->strings, name);
  return cw_draft_input(draft,
                        (cw_condition){kept, "", CW_CONDITION_INPUT, value, .required = true});
}

/* To KPP a species' bare name is a variable of the host. Its concentration is the natural value,
 * but not if that is only a default of zero. `preset` is what the INIT code gives the name. */
static int32_t bare_species(cw_draft *draft, const cw_draft_species *species, double preset) {
  if (species->node < 0) return CW_UNKNOWN;
  const cw_node leaf = draft->graph.nodes.at[species->node];
  if (leaf.operation == CW_OP_SLOT && isnan(species->initial))
    draft->conditions.at[leaf.a].value = preset;
  else if (!isnan(preset))
    return cw_graph_constant(&draft->graph, preset);
  return species->node;
}

int32_t cw_symbol_value(cw_interpreter *interpreter, cw_text name) {
  cw_draft *draft = interpreter->draft;
  cw_graph *graph = &draft->graph;
  const cw_local *local = cw_find_local(interpreter, name);
  interpreter->work += (interpreter->locals.count - interpreter->frame) / 8;
  if (local) return local->node;
  int32_t variable = cw_dictionary_find(cw_globals(interpreter), name);
  if (variable == CW_ABSENT) variable = cw_dictionary_find(&interpreter->variables, name);
  if (variable >= 0) return variable;
  if (interpreter->functions && memchr(name.at, '%', name.length)) return CW_UNKNOWN;
  if (variable == CW_UNKNOWN) return input(draft, name, NAN);
  if (cw_text_is(name, "TEMP")) return cw_graph_leaf(graph, CW_OP_SLOT, CW_TEMPERATURE);
  if (cw_text_is(name, "SUN")) return cw_draft_sun(draft);
  if (cw_text_is(name, "TIME")) return cw_draft_time(draft);
  if (cw_text_is(name, "CFACTOR")) return interpreter->cfactor;
  const int32_t initial = cw_dictionary_find(&interpreter->initial, name);
  if (initial >= 0 && !cw_graph_is_constant(graph, initial)) return initial;
  const double preset = initial >= 0 ? graph->nodes.at[initial].value : NAN;
  const int32_t species = cw_dictionary_find(&draft->species_index, name);
  return species >= 0 ? bare_species(draft, &draft->species.at[species], preset)
                      : input(draft, name, preset);
}

/* C(ind_X) and its like. */
static int32_t concentration(cw_interpreter *interpreter, const cw_call *call) {
  if (call->count != 1 || !cw_text_is(call->name, "C VAR FIX")) return CW_ABSENT;
  cw_scanner index = call->texts[0];
  if (!cw_scan_take(&index, "ind_") && !cw_scan_take(&index, "indf_")) return CW_ABSENT;
  const cw_text name = cw_scan_rest(cw_scan_until(&index, ""));
  cw_draft *draft = interpreter->draft;
  const int32_t species = cw_dictionary_find(&draft->species_index, name);
  if (species >= 0) return draft->species.at[species].node;
  if (!interpreter->functions)
    cw_draft_fail(draft, call->place, "the species %.*s is not declared", CW_SHOW(name));
  return CW_UNKNOWN;
}

static int32_t wrong_count(cw_interpreter *interpreter, const cw_call *call) {
  if (!interpreter->functions)
    cw_draft_fail(interpreter->draft, call->place, "%.*s does not take %d argument%s",
                  CW_SHOW(call->name), call->count, call->count == 1 ? "" : "s");
  return CW_UNKNOWN;
}

static int32_t intrinsic(cw_interpreter *interpreter, const cw_call *call) {
  static const struct {
    const char *names;
    cw_operation operation;
  } table[] = {{"exp dexp", CW_OP_EXP},
               {"log alog dlog", CW_OP_LOG},
               {"log10 alog10 dlog10", CW_OP_LOG10},
               {"sqrt dsqrt", CW_OP_SQRT},
               {"abs dabs fabs", CW_OP_ABS},
               {"sin dsin", CW_OP_SIN},
               {"cos dcos", CW_OP_COS},
               {"acos", CW_OP_ACOS},
               {"atan datan", CW_OP_ATAN},
               {"tanh", CW_OP_TANH},
               {"aint", CW_OP_TRUNCATE},
               {"pow", CW_OP_POWER},
               {"mod fmod", CW_OP_MODULO},
               {"min amin1 dmin1 fmin", CW_OP_MINIMUM},
               {"max amax1 dmax1 fmax", CW_OP_MAXIMUM}};
  cw_graph *graph = &interpreter->draft->graph;
  const int32_t *nodes = call->nodes;
  if (cw_text_is(call->name, "dble real float") && call->count > 0) return nodes[0];
  if (cw_text_is(call->name, "merge") && call->count == 3)
    return cw_graph_choose(graph, nodes[2], nodes[0], nodes[1]);
  for (int32_t i = 0; i < CW_COUNT(table); i++) {
    if (!cw_text_is(call->name, table[i].names)) continue;
    const cw_operation operation = table[i].operation;
    const bool takes_more = operation == CW_OP_MINIMUM || operation == CW_OP_MAXIMUM;
    if (call->count != cw_operands(operation) && !(takes_more && call->count > 2))
      return wrong_count(interpreter, call);
    int32_t node = cw_graph_apply(graph, operation, nodes[0], nodes[1]);
    for (int32_t k = 2; k < call->count; k++)
      node = cw_graph_apply(graph, operation, node, nodes[k]);
    return node;
  }
  return CW_ABSENT;
}

typedef struct {
  char text[MOST_NAME_BYTES];
  int32_t length;
} spelling;

/* Appends all but white space. */
static void spell(spelling *to, cw_text text) {
  for (int32_t i = 0; i < text.length && to->length < MOST_NAME_BYTES; i++)
    if (!isspace((unsigned char)text.at[i])) to->text[to->length++] = text.at[i];
}

/* A constant is spelled by its value, in the fewest of the usual digits that keep it. */
static void spell_argument(spelling *to, const cw_graph *graph, const cw_call *call, int32_t i) {
  if (!cw_graph_is_constant(graph, call->nodes[i])) {
    spell(to, cw_scan_rest(call->texts[i]));
    return;
  }
  const double value = graph->nodes.at[call->nodes[i]].value;
  char digits[32];
  snprintf(digits, sizeof digits, "%.15g", value);
  if (strtod(digits, NULL) != value) snprintf(digits, sizeof digits, "%.17g", value);
  spell(to, cw_text_of(digits));
}

static const char *keep(cw_interpreter *interpreter, const spelling *name, cw_place place) {
  cw_draft *draft = interpreter->draft;
  interpreter->work += name->length;
  if (name->length == MOST_NAME_BYTES)
    cw_draft_exceed(draft, place, MOST_NAME_BYTES, "bytes in a call of an undefined function");
  return cw_pool_copy(&draft->arena, &draft->strings, (cw_text){name->text, name->length});
}

const char *cw_call_key(cw_interpreter *interpreter, const cw_call *call) {
  spelling key = {0};
  spell(&key, call->name);
  for (int32_t i = 0; i < call->count; i++) {
    spell(&key, cw_text_of(i ? "," : "("));
    spell_argument(&key, &interpreter->draft->graph, call, i);
  }
  spell(&key, cw_text_of(call->count ? ")" : "()"));
  return keep(interpreter, &key, call->place);
}

/* The name in an argument that tells calls apart: X in SR_MW(ind_X), or a bare name other than the
 * host's state if no number does it. */
static cw_text telling_name(cw_scanner argument, bool has_numbers) {
  cw_text name = cw_scan_name(&argument);
  const bool bare = !cw_scan_peek(&argument);
  if (cw_scan_take(&argument, "(")) name = cw_scan_name(&argument);
  if (cw_text_starts(name, "ind_")) return (cw_text){name.at + 4, name.length - 4};
  if (!bare || has_numbers || cw_text_is(name, "TEMP THETA C_M State_Het")) name.length = 0;
  return name;
}

/* TUV_J(4, THETA) is named TUV_J_4, and J(J_NO2) is J_J_NO2. */
static const char *host_call_name(cw_interpreter *interpreter, const cw_call *call) {
  cw_draft *draft = interpreter->draft;
  bool has_numbers = false;
  for (int32_t i = 0; i < call->count; i++)
    has_numbers |= cw_graph_is_constant(&draft->graph, call->nodes[i]);
  spelling name = {0};
  spell(&name, call->name);
  for (int32_t i = 0; i < call->count; i++) {
    const bool number = cw_graph_is_constant(&draft->graph, call->nodes[i]);
    const cw_text word = telling_name(call->texts[i], has_numbers);
    if (number || word.length) spell(&name, cw_text_of("_"));
    if (number)
      spell_argument(&name, &draft->graph, call, i);
    else
      spell(&name, word);
  }
  const char *plain = keep(interpreter, &name, call->place);
  const char *unique = plain;
  for (int32_t n = 2; cw_draft_ok(draft) &&
                      (cw_dictionary_find(&draft->condition_index, cw_text_of(unique)) >= 0 ||
                       cw_dictionary_find(&draft->species_index, cw_text_of(unique)) >= 0);
       n++) {
    unique = cw_draft_string(draft, "%s.%d", plain, n);
    cw_interpreter_enter(interpreter, call->place, name.length);
    interpreter->nesting--;
  }
  return unique;
}

static int32_t host_call(cw_interpreter *interpreter, const cw_call *call) {
  cw_draft *draft = interpreter->draft;
  const cw_text key = cw_text_of(cw_call_key(interpreter, call));
  int32_t node = cw_dictionary_find(&interpreter->variables, key);
  if (node >= 0) return node;
  const bool given_up = node == CW_UNKNOWN;
  /* Its arguments are local names here, so the function as a whole becomes the input. */
  if (interpreter->functions) return CW_UNKNOWN;
  node = cw_dictionary_find(&interpreter->host_calls, key);
  if (node != CW_ABSENT) return node;
  const bool light = cw_text_is(call->name, "J JX PHOTOL TUV_J");
  const int32_t initial = given_up ? CW_ABSENT : cw_dictionary_find(&interpreter->initial, key);
  if (initial >= 0 && !cw_graph_is_constant(&draft->graph, initial)) return initial;
  const double preset = initial >= 0 ? draft->graph.nodes.at[initial].value : NAN;
  node = cw_draft_input(draft, (cw_condition){host_call_name(interpreter, call), light ? "1/s" : "",
                                              light ? CW_CONDITION_PHOTOLYSIS : CW_CONDITION_INPUT,
                                              preset, .required = true});
  cw_dictionary_set(&draft->arena, &interpreter->host_calls, key, node);
  return node;
}

static cw_text routine_key(spelling *key, cw_text name, int32_t parameters) {
  const int length = snprintf(key->text, sizeof key->text, "%.*s/%d", CW_SHOW(name), parameters);
  return (cw_text){key->text, length};
}

void cw_add_routine(cw_interpreter *interpreter, cw_routine routine) {
  cw_arena *arena = &interpreter->draft->arena;
  int32_t parameters = 0;
  for (cw_scanner names = routine.parameters; cw_scan_name(&names).length; parameters++)
    cw_scan_take(&names, ",");
  const int32_t index = CW_PUSH(arena, interpreter->routines, routine);
  spelling key;
  cw_dictionary_set(arena, &interpreter->routine_index, routine_key(&key, routine.name, parameters),
                    index);
  if (!routine.formula || !cw_text_is(routine.name, "TROE F2")) /* hosts have others so named */
    cw_dictionary_set(arena, &interpreter->routine_index, routine.name, index);
}

int32_t cw_call_value(cw_interpreter *interpreter, const cw_call *call) {
  if (cw_find_local(interpreter, call->name)) return CW_UNKNOWN; /* an array */
  int32_t node = concentration(interpreter, call);
  if (node == CW_ABSENT) node = intrinsic(interpreter, call);
  if (node != CW_ABSENT) return node;
  spelling key;
  const int32_t routine =
      cw_dictionary_find(&interpreter->routine_index, routine_key(&key, call->name, call->count));
  if (routine >= 0) node = cw_run_function(interpreter, routine, call);
  if (node >= 0) return node;
  if (routine < 0 && cw_dictionary_find(&interpreter->routine_index, call->name) >= 0)
    return wrong_count(interpreter, call);
  return host_call(interpreter, call);
}
