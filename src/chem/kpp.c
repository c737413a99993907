/* Reads the sections of KPP files: species, initial values, equations and inline code. */
#include "chem/kpp.h"

#include "chem/interpreter.h"

typedef struct {
  cw_scanner text;
  bool photolysis;
} pending_rate;

typedef struct {
  const cw_kpp *kpp;
  cw_draft *draft;
  cw_interpreter interpreter;
  CW_LIST(pending_rate) rates;
  double cfactor;
  double defaults[2]; /* the initial value of variable and of fixed species */
} reader;

typedef void statement_reader(reader *r, cw_kpp_kind kind, cw_scanner *text);

static void each_statement(reader *r, cw_kpp_kind first, cw_kpp_kind last, statement_reader *read) {
  for (int32_t i = 0; i < r->kpp->sections.count; i++) {
    const cw_kpp_section *section = &r->kpp->sections.at[i];
    if (section->kind < first || section->kind > last) continue;
    cw_scanner text = {section->text, section->text + section->length, section->place};
    while (cw_draft_ok(r->draft) && cw_scan_peek(&text)) {
      if (cw_scan_take(&text, ",") || cw_scan_take(&text, ")")) continue; /* KPP skips these */
      cw_scanner statement = cw_scan_until(&text, ";");
      if (cw_scan_peek(&statement)) read(r, section->kind, &statement);
      if (cw_scan_peek(&statement)) cw_scan_expected(r->draft, statement, "';'");
      if (!cw_scan_take(&text, ";")) cw_draft_fail(r->draft, statement.place, "a ';' is missing");
    }
  }
}

static cw_text take_name(reader *r, cw_scanner *text) {
  const cw_text name = cw_scan_name(text);
  if (!name.length) cw_scan_expected(r->draft, *text, "the name of a species");
  return name;
}

static int32_t declared(reader *r, cw_text name, cw_place place) {
  const int32_t species = cw_dictionary_find(&r->draft->species_index, name);
  if (species < 0)
    cw_draft_fail(r->draft, place, "the species %.*s is not declared in #DEFVAR or #DEFFIX",
                  CW_SHOW(name));
  return species;
}

/* name [= atoms] */
static void declaration(reader *r, cw_kpp_kind kind, cw_scanner *text) {
  cw_scanner nameless = *text; /* the MCM's exports start with one */
  if (cw_scan_take(&nameless, "=") && cw_scan_keyword(&nameless, "IGNORE")) {
    *text = nameless;
    return;
  }
  const cw_text name = take_name(r, text);
  if (cw_dictionary_find(&r->draft->species_index, name) >= 0)
    cw_draft_fail(r->draft, text->place, "the species %.*s is declared twice", CW_SHOW(name));
  cw_draft_species *species = cw_draft_add_species(r->draft, name, text->place);
  if (species) species->fixed = kind == CW_KPP_DEFFIX;
  if (!cw_scan_take(text, "=")) return;
  do {
    double count = 0;
    cw_scan_number(text, &count);
    if (!cw_scan_name(text).length) cw_scan_expected(r->draft, *text, "an atom or IGNORE");
  } while (cw_scan_take(text, "+") || cw_scan_take(text, "-"));
}

static void change_of_kind(reader *r, cw_kpp_kind kind, cw_scanner *text) {
  const cw_text name = take_name(r, text);
  const bool fixed = kind == CW_KPP_SETFIX;
  if (!cw_text_is(name, "ALL_SPEC VAR_SPEC FIX_SPEC")) {
    const int32_t species = declared(r, name, text->place);
    if (species >= 0) r->draft->species.at[species].fixed = fixed;
  } else if (!cw_text_is(name, fixed ? "FIX_SPEC" : "VAR_SPEC")) {
    for (int32_t i = 0; i < r->draft->species.count; i++) r->draft->species.at[i].fixed = fixed;
  }
}

static void initial_value(reader *r, cw_kpp_kind kind, cw_scanner *text) {
  (void)kind;
  const cw_text name = take_name(r, text);
  if (!cw_scan_take(text, "=")) cw_scan_expected(r->draft, *text, "'='");
  const cw_place place = text->place;
  const int32_t node = cw_evaluate(&r->interpreter, cw_scan_until(text, ""), true);
  const cw_graph *graph = &r->draft->graph;
  const double value = cw_graph_is_constant(graph, node) ? graph->nodes.at[node].value : NAN;
  if (!isfinite(value) || (cw_text_is(name, "CFACTOR") && value <= 0))
    cw_draft_fail(r->draft, place, "the value of %.*s is not a usable number", CW_SHOW(name));
  if (isnan(r->defaults[true])) r->defaults[true] = 0;
  if (cw_text_is(name, "CFACTOR")) r->cfactor = value;
  if (cw_text_is(name, "ALL_SPEC VAR_SPEC")) r->defaults[false] = value;
  if (cw_text_is(name, "ALL_SPEC FIX_SPEC")) r->defaults[true] = value;
  if (cw_text_is(name, "CFACTOR ALL_SPEC VAR_SPEC FIX_SPEC")) return;
  const int32_t species = declared(r, name, place);
  if (species >= 0) r->draft->species.at[species].initial = value;
}

/* As in KPP, the whole part of a reactant's coefficient is its order, and the rest is only used up.
 */
static void add_term(reader *r, cw_text name, double count, bool reactant, cw_place place) {
  const int32_t species = declared(r, name, place);
  const double order = reactant ? trunc(count) : 0;
  if (reactant && (order != 0 || count <= 0))
    cw_draft_add_reactant(r->draft, species, order, place);
  if (!reactant || count > order)
    cw_draft_add_product(r->draft, species, reactant ? order - count : count, place);
}

/* Reads one side of an equation, which may be empty. Says whether it has `hv`. */
static bool side(reader *r, cw_scanner *text, bool reactants) {
  const char *end = reactants ? "=" : ":";
  bool light = false;
  for (bool first = true; cw_draft_ok(r->draft) && !cw_scan_take(text, end); first = false) {
    const bool plus = cw_scan_take(text, "+");
    const bool minus = cw_scan_take(text, "-");
    if (!first && !plus && !minus)
      cw_scan_expected(r->draft, *text, reactants ? "'+' or '='" : "'+', '-' or ':'");
    double count = 1;
    if (cw_scan_number(text, &count)) cw_scan_take(text, "*");
    const cw_text name = take_name(r, text);
    if (cw_scan_peek(text) == '*')
      cw_draft_fail(r->draft, text->place, "the yield %.*s is not a number", CW_SHOW(name));
    light |= cw_text_is(name, "hv");
    if (cw_text_is(name, "hv PROD") && cw_dictionary_find(&r->draft->species_index, name) < 0)
      continue;
    add_term(r, name, minus ? -count : count, reactants, text->place);
  }
  return light;
}

/* [<tag>] reactants = products : rate */
static void equation(reader *r, cw_kpp_kind kind, cw_scanner *text) {
  (void)kind;
  cw_text tag = {0};
  if (cw_scan_take(text, "<")) {
    tag = cw_scan_rest(cw_scan_until(text, ">\n"));
    if (!cw_scan_take(text, ">")) cw_scan_expected(r->draft, *text, "'>' after the tag");
  }
  cw_draft_add_reaction(r->draft, tag, text->place);
  const bool light = side(r, text, true);
  side(r, text, false);
  const pending_rate rate = {cw_scan_until(text, ""), light};
  CW_PUSH(&r->draft->arena, r->rates, rate);
}

/* As in KPP, a species that is in no equation is not integrated. */
static void settle_species(reader *r) {
  cw_draft *draft = r->draft;
  bool *reacts = CW_NEW(&draft->arena, bool, draft->species.count);
  double *initial = CW_NEW(&draft->arena, double, draft->species.count);
  if (!cw_draft_ok(draft)) return;
  const double scale = isnan(r->cfactor) ? 1 : r->cfactor;
  for (int32_t i = 0; i < draft->terms.count; i++) reacts[draft->terms.at[i].species] = true;
  for (int32_t i = 0; i < draft->species.count; i++) {
    cw_draft_species *species = &draft->species.at[i];
    species->initial *= scale;
    initial[i] = isnan(species->initial) ? scale * r->defaults[species->fixed] : species->initial;
    species->fixed |= !reacts[i];
  }
  cw_draft_settle_species(draft);
  for (int32_t i = 0; i < draft->species.count && cw_draft_ok(draft); i++) {
    cw_draft_species *species = &draft->species.at[i];
    if (species->fixed)
      draft->conditions.at[draft->graph.nodes.at[species->node].a].value = initial[i];
    else
      species->initial = initial[i];
  }
}

static bool names_air(const reader *r) {
  for (int32_t i = 0; i < r->rates.count; i++)
    for (cw_scanner text = r->rates.at[i].text; cw_scan_peek(&text);) {
      const cw_text name = cw_scan_name(&text);
      if (cw_text_is(name, "M")) return true;
      text.at += name.length == 0;
    }
  return cw_dictionary_find(&r->draft->species_index, cw_text_of("M")) >= 0;
}

/* KPP's laws take the air as 1e6 CFACTOR. A cell's pressure, if given, replaces that. Files without
 * a CFACTOR use their M if they have one, and otherwise need the pressure. */
static void define_air(reader *r) {
  cw_draft *draft = r->draft;
  cw_graph *graph = &draft->graph;
  cw_interpreter *interpreter = &r->interpreter;
  const bool given = !isnan(r->cfactor);
  const int32_t cfactor =
      cw_draft_input(draft, (cw_condition){"CFACTOR", "", CW_CONDITION_INPUT, .value = r->cfactor});
  const int32_t from_cfactor = cw_graph_scale(graph, cfactor, 1e6);
  interpreter->cfactor =
      cw_graph_apply(graph, CW_OP_OTHERWISE, cfactor, cw_graph_constant(graph, 1));
  if (given) {
    draft->conditions.at[CW_PRESSURE].required = false;
    interpreter->air = cw_graph_apply(graph, CW_OP_OTHERWISE, cw_draft_air(draft), from_cfactor);
  } else {
    const int32_t air =
        names_air(r) ? cw_symbol_value(interpreter, cw_text_of("M")) : cw_draft_air(draft);
    interpreter->air = cw_graph_apply(graph, CW_OP_OTHERWISE, from_cfactor, air);
  }
}

/* Says whether there is any code of that kind. */
static bool run_code(reader *r, cw_kpp_kind kind) {
  bool found = false;
  for (int32_t i = 0; i < r->kpp->sections.count; i++) {
    const cw_kpp_section *section = &r->kpp->sections.at[i];
    if (section->kind != kind) continue;
    cw_run_fortran(&r->interpreter, section->text, section->length, section->place);
    found = true;
  }
  return found;
}

static double initial_number(const reader *r, const char *name) {
  const int32_t node = cw_dictionary_find(&r->interpreter.initial, cw_text_of(name));
  const cw_graph *graph = &r->draft->graph;
  return cw_graph_is_constant(graph, node) ? graph->nodes.at[node].value : NAN;
}

/* What the INIT code sets is a default, which a cell's conditions may replace. */
static void run_initial_code(reader *r) {
  cw_interpreter *interpreter = &r->interpreter;
  interpreter->initialising = true;
  if (!run_code(r, CW_KPP_INIT)) run_code(r, CW_KPP_OTHER_INIT);
  interpreter->initialising = false;
  r->draft->conditions.at[CW_TEMPERATURE].value = initial_number(r, "TEMP");
  r->draft->start = initial_number(r, "TSTART");
  r->draft->end = initial_number(r, "TEND");
  r->draft->step = initial_number(r, "DT");
}

static void read_rates(reader *r) {
  cw_draft *draft = r->draft;
  for (int32_t i = 0; i < r->rates.count; i++) {
    int32_t rate = cw_evaluate(&r->interpreter, r->rates.at[i].text, true);
    if (draft->options.diurnal && r->rates.at[i].photolysis && rate >= 0 &&
        !(draft->graph.nodes.at[rate].varies & CW_WITH_TIME))
      rate = cw_graph_apply(&draft->graph, CW_OP_MULTIPLY, rate, cw_draft_sun(draft));
    cw_draft_set_rate(draft, i, rate);
  }
}

void cw_kpp_read(const cw_kpp *kpp) {
  reader r = {kpp, kpp->draft, cw_interpreter_for(kpp->draft), .cfactor = NAN,
              .defaults = {0, NAN}};
  each_statement(&r, CW_KPP_DEFVAR, CW_KPP_DEFFIX, declaration);
  each_statement(&r, CW_KPP_SETVAR, CW_KPP_SETFIX, change_of_kind);
  each_statement(&r, CW_KPP_INITVALUES, CW_KPP_INITVALUES, initial_value);
  each_statement(&r, CW_KPP_EQUATIONS, CW_KPP_EQUATIONS, equation);
  settle_species(&r);
  if (!cw_draft_ok(r.draft)) return;
  cw_add_kpp_laws(&r.interpreter);
  r.interpreter.cfactor = cw_graph_constant(&r.draft->graph, isnan(r.cfactor) ? 1 : r.cfactor);
  run_code(&r, CW_KPP_ROUTINES);
  run_initial_code(&r);
  define_air(&r);
  run_code(&r, CW_KPP_RCONST);
  read_rates(&r);
}
