/* The reactions of CAMP and MUSICA, and their rate laws. */
#include <ctype.h>

#include "chem/config.h"
#include "chem/interpreter.h"

enum { MOST_PARAMETERS = 9 };

typedef struct {
  const char *key; /* a formula knows it by its last word */
  double fallback;
} parameter;

typedef enum { PLAIN, BRANCHED, TAYLOR, LAMBDA, SURFACE, GIVEN } law_kind;

/* In a formula T and P are the cell's, M is its air in the unit of the parameters, and `air` is
 * that in molecules/cm3. `broadening` is the format's use of N. */
typedef struct {
  const char *types;
  law_kind kind;
  const char *formula;
  parameter parameters[MOST_PARAMETERS];
  const char *prefix; /* of its inputs' names */
} law;

#define ARRHENIUS "A * exp((C - Ea/1.380649e-23) / T) * (T/D)**B * (1 + E*P)"
#define ARRHENIUS_PARAMETERS                              \
  {                                                       \
    {"A", 1}, {"B", 0}, {"C", 0}, {"D", 300}, {"E", 0}, { \
      "Ea", 0                                             \
    }                                                     \
  }
#define K(name) "cw_arrhenius(" name "_A, -" name "_C, " name "_B, T)"
#define K_PARAMETERS(name)          \
  {name "_A", 1}, {name "_B", 0}, { \
    name "_C", 0                    \
  }
#define TROE "cw_falloff(" K("k0") " * M, " K("kinf") ", Fc, N**broadening)"
#define TROE_PARAMETERS                                      \
  {                                                          \
    K_PARAMETERS("k0"), K_PARAMETERS("kinf"), {"Fc", 0.6}, { \
      "N", 1                                                 \
    }                                                        \
  }
#define NITRATE(T, air) "cw_falloff(2e-22 * exp(n) * " air ", 0.43 * (" T "/298)**(-8), 0.41, 1)"
#define TO_NITRATE "a0 * " NITRATE("T", "air")
#define TO_ALKOXY "(1 - a0) * " NITRATE("293.", "2.45e19")

static const law laws[] = {
    {"ARRHENIUS", PLAIN, ARRHENIUS, ARRHENIUS_PARAMETERS, ""},
    {"TAYLOR_SERIES", TAYLOR, ARRHENIUS " * series", ARRHENIUS_PARAMETERS, ""},
    {"TROE", PLAIN, TROE, TROE_PARAMETERS, ""},
    {"TERNARY_CHEMICAL_ACTIVATION", PLAIN, TROE " / M", TROE_PARAMETERS, ""},
    {"CMAQ_H2O2",
     PLAIN,
     K("k1") " + " K("k2") " * M",
     {K_PARAMETERS("k1"), K_PARAMETERS("k2")},
     ""},
    {"CMAQ_OH_HNO3",
     PLAIN,
     K("k0") " + cw_saturating(" K("k3") " * M, " K("k2") ")",
     {K_PARAMETERS("k0"), K_PARAMETERS("k2"), K_PARAMETERS("k3")},
     ""},
    {"TUNNELING|WENNBERG_TUNNELING",
     PLAIN,
     "A * exp(-B/T + C/(T*T*T))",
     {{"A", 1}, {"B", 0}, {"C", 0}},
     ""},
    {"BRANCHED_NO_RO2|BRANCHED|WENNBERG_NO_RO2",
     BRANCHED,
     "X * exp(-Y/T) * merge(" TO_NITRATE ", " TO_ALKOXY ", nitrate) / (" TO_NITRATE " + " TO_ALKOXY
     ")",
     {{"X", 1}, {"Y", 0}, {"a0", 1}, {"n", 0}},
     ""},
    {"LAMBDA_RATE_CONSTANT", LAMBDA, "given", {{0}}, "Lambda"},
    {"SURFACE",
     SURFACE,
     "4 * pi * number * radius**2 / (radius / diffusion + 4 / (probability * sqrt(8 * R * T / (pi "
     "* mass))))",
     {{"reaction probability", 1}},
     "SURF"},
    {"PHOTOLYSIS", GIVEN, "factor * given", {{"scaling factor", 1}}, "PHOTO"},
    {"EMISSION", GIVEN, "factor * given", {{"scaling factor", 1}}, "EMIS"},
    {"FIRST_ORDER_LOSS", GIVEN, "factor * given", {{"scaling factor", 1}}, "LOSS"},
    {"USER_DEFINED", GIVEN, "factor * given", {{"scaling factor", 1}}, "USER"}};

typedef struct {
  const cw_config *config;
  cw_draft *draft;
  cw_interpreter interpreter;
  const cw_value *reaction;
  const law *law;
  const char *name;
  CW_LIST(cw_text) taken; /* the reaction's keys that have been read */
} reader;

static const cw_value *note(reader *r, const cw_value *member) {
  if (member) CW_PUSH(&r->draft->arena, r->taken, cw_text_of(member->key));
  return member;
}

static const cw_value *find(reader *r, const char *keys) {
  return note(r, cw_value_find(r->draft, r->reaction, keys));
}

static const cw_value *need(reader *r, const char *keys) {
  return note(r, cw_value_need(r->draft, r->reaction, keys));
}

/* A misspelt key would leave a parameter at its default. CAMP lets users add keys of their own, so
 * there only a single word with a number counts as misspelt. */
static void refuse_key(const reader *r, const cw_value *member) {
  const char first = member->text[0];
  const bool number = isdigit((unsigned char)first) || (first && strchr("+-.", first));
  const bool suspect =
      r->config->version_1 || (number && !strchr(member->key, ' ')) || !member->kind;
  if (suspect && strncmp(member->key, "__", 2) != 0)
    cw_draft_fail(r->draft, member->place, "unknown key '%.80s'; a key of your own starts with __",
                  member->key);
}

static void refuse_other_keys(const reader *r) {
  CW_EACH_MEMBER(member, r->reaction) {
    bool known = cw_is_one_of(member->key, "gas phase|condensed phase");
    for (int32_t i = 0; i < r->taken.count; i++) known |= r->taken.at[i].at == member->key;
    if (!known) refuse_key(r, member);
  }
}

/* One of {"O3": {"qty": 2}}, [{"species name": "O3", "coefficient": 2}], ["O3"] and "O3". */
static void add_term(const reader *r, const cw_value *term, bool keyed, bool reactant) {
  cw_draft *draft = r->draft;
  const char *amounts = reactant ? "coefficient|qty" : "coefficient|yield";
  const char *name = term->text;
  if (keyed)
    name = cw_value_as(draft, term, CW_VALUE_MAP) ? term->key : "";
  else if (term->kind != CW_VALUE_TEXT)
    name = cw_value_text(draft, cw_value_need(draft, term, "species name|name"));
  CW_EACH_MEMBER(member, term) {
    if (!cw_is_one_of(member->key, amounts) && !cw_is_one_of(member->key, "species name|name"))
      refuse_key(r, member);
  }
  const double amount = cw_value_number(draft, cw_value_find(draft, term, amounts), 1);
  const int32_t species = cw_config_species(r->config, name, term->place);
  (reactant ? cw_draft_add_reactant : cw_draft_add_product)(draft, species, amount, term->place);
}

static void add_terms(const reader *r, const cw_value *terms, bool reactants) {
  const bool single =
      terms && (terms->kind == CW_VALUE_TEXT || cw_value_find(r->draft, terms, "species name"));
  if (single) {
    add_term(r, terms, false, reactants);
    return;
  }
  CW_EACH_MEMBER(term, terms) add_term(r, term, terms->kind == CW_VALUE_MAP, reactants);
}

static void bind(reader *r, const char *name, int32_t node) {
  cw_bind(&r->interpreter, cw_text_of(name), node);
}

static void bind_number(reader *r, const char *name, double value) {
  bind(r, name, cw_graph_constant(&r->draft->graph, value));
}

static int32_t evaluate(reader *r, const char *formula) {
  cw_scanner text = cw_scan_string(formula);
  text.place = r->reaction->place;
  return cw_evaluate(&r->interpreter, text, true);
}

static int32_t input(const reader *r, const char *suffix, const char *unit) {
  const bool light = strcmp(r->law->prefix, "PHOTO") == 0;
  const char *name = cw_draft_string(r->draft, "%s.%s%s", r->law->prefix, r->name, suffix);
  return cw_draft_input(
      r->draft,
      (cw_condition){name, light ? "1/s" : unit,
                     light ? CW_CONDITION_PHOTOLYSIS : CW_CONDITION_INPUT, NAN, .required = true});
}

static int32_t series(reader *r) {
  cw_graph *graph = &r->draft->graph;
  const cw_value *list = cw_value_as(r->draft, find(r, "taylor coefficients"), CW_VALUE_LIST);
  int32_t power = cw_graph_constant(graph, 1);
  int32_t sum = cw_graph_constant(graph, !list);
  CW_EACH_MEMBER(coefficient, list) {
    sum = cw_graph_apply(graph, CW_OP_ADD, sum,
                         cw_graph_scale(graph, power, cw_value_number(r->draft, coefficient, 0)));
    power = cw_graph_apply(graph, CW_OP_MULTIPLY, power, evaluate(r, "T"));
  }
  return sum;
}

/* Follows "[](double T, double P) { return expression; }". Any other code becomes an input. */
static int32_t lambda(reader *r) {
  const char *code = cw_value_text(r->draft, need(r, "lambda function"));
  cw_scanner text = cw_scan_string(code);
  text.place = r->reaction->place;
  const int32_t arguments[] = {evaluate(r, "T"), evaluate(r, "P")};
  const int32_t frame = r->interpreter.frame;
  r->interpreter.frame = r->interpreter.locals.count;
  bool simple = cw_scan_take(&text, "[]") && cw_scan_take(&text, "(") && !strchr(code, '^');
  for (int32_t i = 0; i < CW_COUNT(arguments) && cw_scan_keyword(&text, "double"); i++) {
    cw_bind(&r->interpreter, cw_scan_name(&text), arguments[i]);
    cw_scan_take(&text, ",");
  }
  simple &=
      cw_scan_take(&text, ")") && cw_scan_take(&text, "{") && cw_scan_keyword(&text, "return");
  const cw_scanner expression = cw_scan_until(&text, ";");
  simple &= cw_scan_take(&text, ";") && cw_scan_take(&text, "}");
  r->interpreter.functions++;
  const int32_t node = simple ? cw_evaluate(&r->interpreter, expression, false) : CW_UNKNOWN;
  r->interpreter.functions--;
  r->interpreter.locals.count = r->interpreter.frame;
  r->interpreter.frame = frame;
  return node >= 0 ? node : input(r, "", "");
}

static void bind_surface(reader *r, const cw_value *reactant) {
  cw_draft *draft = r->draft;
  const cw_draft_reaction *reaction = &draft->reactions.at[draft->reactions.count - 1];
  const bool one = reaction->end_term > reaction->first_term;
  const cw_species_properties p =
      one ? r->config->properties[draft->terms.at[reaction->first_term].species]
          : (cw_species_properties){0};
  if (!p.molar_mass || !p.diffusion)
    cw_draft_fail(draft, reactant->place, "the species of a surface reaction needs a '%s'",
                  p.diffusion ? "molecular weight [kg mol-1]" : "diffusion coefficient [m2 s-1]");
  bind_number(r, "mass", cw_value_number(draft, p.molar_mass, 0));
  bind_number(r, "diffusion", cw_value_number(draft, p.diffusion, 0));
  bind(r, "radius", input(r, ".effective radius [m]", "m"));
  bind(r, "number", input(r, ".particle number concentration [# m-3]", "1/m3"));
}

static void bind_parameters(reader *r) {
  const parameter *parameters = r->law->parameters;
  for (const parameter *p = parameters; p < parameters + MOST_PARAMETERS && p->key; p++) {
    const char *space = strrchr(p->key, ' ');
    bind_number(r, space ? space + 1 : p->key,
                cw_value_number(r->draft, find(r, p->key), p->fallback));
  }
  if (cw_value_number(r->draft, cw_value_find(r->draft, r->reaction, "Ea"), 0) != 0 &&
      cw_value_number(r->draft, cw_value_find(r->draft, r->reaction, "C"), 0) != 0)
    cw_draft_fail(r->draft, r->reaction->place, "give either 'C' or 'Ea', not both");
  if (r->law->kind == TAYLOR) bind(r, "series", series(r));
  if (r->law->kind == LAMBDA) bind(r, "given", lambda(r));
  if (r->law->kind == GIVEN) bind(r, "given", input(r, "", ""));
}

/* From the parameters' units to those of the concentrations, and to seconds. */
static int32_t convert(reader *r, int32_t rate, int32_t order) {
  cw_draft *draft = r->draft;
  const cw_value *unit = find(r, "time unit");
  const bool minutes = cw_is_one_of(cw_value_text(draft, unit), "min");
  if (unit && !minutes && !cw_is_one_of(unit->text, "s|sec"))
    cw_draft_fail(draft, unit->place, "the time unit is '%.80s', not 's' or 'MIN'", unit->text);
  rate = cw_graph_scale(&draft->graph, rate, minutes ? 1.0 / 60 : 1);
  if (r->law->prefix[0]) return rate;
  bind_number(r, "order", order);
  return cw_graph_apply(&draft->graph, CW_OP_MULTIPLY, rate, evaluate(r, "unit**(order - 1)"));
}

static void add_branch(reader *r, const char *name, const cw_value *reactants,
                       const cw_value *products) {
  cw_draft *draft = r->draft;
  cw_draft_add_reaction(draft, cw_text_of(name), r->reaction->place);
  const int32_t first = draft->terms.count;
  add_terms(r, reactants, true);
  int32_t order = 0;
  for (int32_t t = first; t < draft->terms.count; t++) order += draft->terms.at[t].order;
  if (r->law->kind == SURFACE && reactants && cw_draft_ok(draft)) bind_surface(r, reactants);
  add_terms(r, products, false);
  const int32_t rate = convert(r, evaluate(r, r->law->formula), order);
  cw_draft_set_rate(draft, draft->reactions.count - 1, rate);
}

static void add_branches(reader *r) {
  const char *prefix = r->law->prefix;
  if (r->law->kind == BRANCHED) {
    static const char *const keys[] = {"alkoxy products", "nitrate products"};
    for (int32_t nitrate = 0; nitrate < 2; nitrate++) {
      bind_number(r, "nitrate", nitrate);
      add_branch(r, cw_draft_string(r->draft, "%s.%s", r->name, nitrate ? "nitrate" : "alkoxy"),
                 need(r, "reactants"), need(r, keys[nitrate]));
    }
  } else if (r->law->kind == SURFACE) {
    add_branch(r, r->name, need(r, "gas-phase species|gas-phase reactant"),
               need(r, "gas-phase products"));
  } else if (strcmp(prefix, "EMIS") == 0) {
    const cw_value *species = find(r, "species");
    add_branch(r, r->name, NULL, species ? species : need(r, "products"));
  } else if (strcmp(prefix, "LOSS") == 0) {
    add_branch(r, r->name, need(r, "reactants|species"), find(r, "products"));
  } else {
    add_branch(r, r->name, need(r, "reactants"), need(r, "products"));
  }
}

static const char *name_of(reader *r, int32_t number) {
  static const char *const keys[] = {"name", "MUSICA name", "rxn id", "photo id"};
  const char *name = "";
  for (int32_t i = 0; i < CW_COUNT(keys); i++) {
    const cw_value *value = find(r, keys[i]);
    if (value && !*name) name = value->text;
  }
  return *name ? name : cw_draft_string(r->draft, "%d", number);
}

static void add_reaction(reader *r, int32_t number) {
  r->taken.count = 0;
  r->law = NULL;
  const cw_value *type = need(r, "type");
  for (int32_t i = 0; type && i < CW_COUNT(laws); i++)
    if (cw_is_one_of(type->text, laws[i].types)) r->law = &laws[i];
  if (type && !r->law)
    cw_draft_fail(r->draft, type->place, "'%.80s' is not a type of gas-phase reaction",
                  cw_value_text(r->draft, type));
  if (!r->law) return;
  r->name = name_of(r, number);
  bind_parameters(r);
  add_branches(r);
  refuse_other_keys(r);
}

void cw_config_add_reactions(const cw_config *config) {
  cw_draft *draft = config->draft;
  cw_graph *graph = &draft->graph;
  const bool camp = draft->format == CW_FORMAT_CAMP;
  reader r = {config, draft, .interpreter = cw_interpreter_for(draft)};
  cw_add_kpp_laws(&r.interpreter);
  bind(&r, "T", cw_graph_leaf(graph, CW_OP_SLOT, CW_TEMPERATURE));
  bind(&r, "P", cw_graph_leaf(graph, CW_OP_SLOT, CW_PRESSURE));
  bind(&r, "air", config->air);
  bind(&r, "M", cw_graph_scale(graph, config->air, config->version_1 ? 1 / CW_MOLE_PER_M3 : 1));
  bind(&r, "unit",
       camp ? cw_graph_scale(graph, config->air, 1e-6)
            : cw_graph_constant(graph, config->version_1 ? 1 : CW_MOLE_PER_M3));
  bind_number(&r, "broadening", camp ? 1 : 0.5);
  bind_number(&r, "pi", acos(-1));
  bind_number(&r, "R", CW_BOLTZMANN * CW_AVOGADRO);
  const int32_t shared = r.interpreter.locals.count;
  for (int32_t i = 0; i < config->reactions.count && cw_draft_ok(draft); i++) {
    r.interpreter.locals.count = shared;
    r.reaction = &config->reactions.at[i];
    add_reaction(&r, i + 1);
  }
}
