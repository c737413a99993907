/* Runs the plain Fortran that defines rates: assignments, IF, functions and subroutines without
 * arguments. Both branches of an IF run, each assigning under its condition. Loops and the like run
 * under an unknown condition, so all that they assign is unknown. */
#include "chem/variables.h"

typedef struct {
  int32_t outer;   /* the condition around the block */
  int32_t untaken; /* that, and no branch so far */
} block;

typedef struct {
  cw_interpreter *interpreter;
  int32_t condition; /* that control has come this way */
  int32_t alive;     /* that it has not returned */
  bool in_type;      /* declarations are of a derived type's parts */
  int32_t depth;
  block blocks[CW_MAX_NESTING];
} flow;

static int32_t both(const flow *f, int32_t a, int32_t b) {
  return cw_graph_apply(&f->interpreter->draft->graph, CW_OP_ONLY_IF, b, a);
}

static int32_t reached(const flow *f) {
  return both(f, f->alive, f->condition);
}

static int32_t and_not(const flow *f, int32_t a, int32_t b) {
  return both(f, a, cw_graph_not(&f->interpreter->draft->graph, b));
}

/* Runs "variable = value", if that is what the text is. */
static bool assignment(flow *f, cw_scanner text) {
  cw_interpreter *interpreter = f->interpreter;
  const cw_variable to = cw_take_variable(&text);
  if (!to.name.length || !cw_scan_take(&text, "=")) return false;
  if (!interpreter->functions && cw_text_is(to.name, "C VAR FIX") && to.indexed)
    cw_draft_fail(interpreter->draft, to.index.place,
                  "inline code may not set a concentration; give it in #INITVALUES");
  cw_store(f->interpreter, reached(f), to, cw_evaluate(interpreter, text, false));
  return true;
}

/* Takes the names after the type's kind or its "::", and their initial values. */
static void declaration(flow *f, cw_text type, cw_scanner text) {
  cw_scanner modern = text;
  cw_scan_balanced(&modern, ":");
  if (cw_text_is(type, "double")) cw_scan_name(&text);
  cw_take_kind(&text);
  if (cw_scan_take(&modern, "::")) text = modern;
  while (!f->in_type && cw_scan_peek(&text)) {
    const cw_scanner entity = cw_scan_balanced(&text, ",");
    cw_scanner name = entity;
    cw_declare(f->interpreter, cw_scan_name(&name), cw_text_is(type, "integer"));
    assignment(f, entity);
    cw_scan_take(&text, ",");
  }
}

static void call_statement(flow *f, cw_scanner text) {
  cw_interpreter *interpreter = f->interpreter;
  const int32_t index = cw_dictionary_find(&interpreter->routine_index, cw_scan_name(&text));
  cw_scanner arguments = cw_scan_bracketed(&text);
  if (interpreter->functions) {
    f->alive = CW_UNKNOWN;
  } else if (index >= 0 && !cw_scan_peek(&arguments)) {
    const cw_routine routine = interpreter->routines.at[index];
    cw_run_statements(interpreter, routine.first, routine.end, reached(f));
  }
  while (!interpreter->functions && cw_scan_peek(&arguments)) {
    cw_scanner argument = cw_scan_balanced(&arguments, ",");
    cw_scanner named = argument;
    if (cw_scan_name(&named).length && cw_scan_take(&named, "=")) argument = named;
    cw_pass_argument(f->interpreter, reached(f), argument);
    cw_scan_take(&arguments, ",");
  }
}

/* Gives up each variable in the list after "READ(unit, format)" or "READ format". */
static void read_statement(flow *f, cw_scanner text) {
  if (cw_scan_peek(&text) == '(')
    cw_scan_bracketed(&text);
  else
    cw_scan_balanced(&text, ",");
  while (cw_scan_peek(&text)) {
    if (cw_scan_take(&text, "(")) continue; /* an implied loop */
    const cw_variable read = cw_take_variable(&text);
    cw_forget_elements(f->interpreter, reached(f), read.name);
    if (read.name.length) cw_store(f->interpreter, reached(f), read, CW_UNKNOWN);
    cw_scan_until(&text, ",");
    cw_scan_take(&text, ",");
  }
}

static int32_t bracketed_truth(flow *f, cw_scanner *text) {
  return cw_evaluate(f->interpreter, cw_scan_bracketed(text), false);
}

static void branch(flow *f, int32_t truth) {
  if (f->depth == 0) return;
  block *current = &f->blocks[f->depth - 1];
  f->condition = both(f, current->untaken, truth);
  current->untaken = and_not(f, current->untaken, truth);
}

static void open_block(flow *f, int32_t truth, cw_place place) {
  if (f->depth == CW_MAX_NESTING) {
    cw_draft_exceed(f->interpreter->draft, place, CW_MAX_NESTING, "nested blocks");
    return;
  }
  f->blocks[f->depth++] = (block){f->condition, f->condition};
  branch(f, truth);
}

static void close_block(flow *f) {
  if (f->depth > 0) f->condition = f->blocks[--f->depth].outer;
}

static void simple_statement(flow *f, cw_scanner text) {
  if (assignment(f, text)) return;
  const cw_text word = cw_scan_name(&text);
  if (cw_text_is(word, "real double integer logical kpp_real"))
    declaration(f, word, text);
  else if (cw_text_is(word, "call"))
    call_statement(f, text);
  else if (cw_text_is(word, "read"))
    read_statement(f, text);
  else if (cw_text_is(word, "type") && cw_scan_peek(&text) != '(')
    f->in_type = !cw_scan_keyword(&text, "is");
  else if (cw_text_is(word, "endtype") ||
           (cw_text_is(word, "end") && cw_scan_keyword(&text, "type")))
    f->in_type = false;
  else if (cw_text_is(word, "return"))
    f->alive = and_not(f, f->alive, f->condition);
  else if (cw_text_is(word, "go goto"))
    f->alive = CW_UNKNOWN;
}

static void statement(flow *f, cw_scanner text) {
  const int32_t always = cw_graph_constant(&f->interpreter->draft->graph, 1);
  double number = 0;
  if (cw_scan_number(&text, &number) && !cw_scan_keyword(&text, "format"))
    f->alive = CW_UNKNOWN; /* a jump may lead here */
  if (assignment(f, text)) return;
  cw_scanner label = text;
  if (cw_scan_name(&label).length && cw_scan_take(&label, ":") && !cw_scan_take(&label, ":"))
    text = label;
  const bool directive = cw_scan_take(&text, "#");
  const cw_scanner whole = text;
  const cw_text word = cw_scan_name(&text);
  if (cw_text_is(word, "do select ifdef ifndef") || (directive && cw_text_is(word, "if"))) {
    open_block(f, CW_UNKNOWN, text.place);
    const cw_variable counter = cw_take_variable(&text);
    if (cw_text_is(word, "do") && cw_scan_take(&text, "="))
      cw_store(f->interpreter, reached(f), counter, CW_UNKNOWN);
  } else if (cw_text_is(word, "where forall")) {
    open_block(f, CW_UNKNOWN, text.place);
    cw_scan_bracketed(&text);
    if (assignment(f, text)) close_block(f);
  } else if (cw_text_is(word, "if")) {
    open_block(f, bracketed_truth(f, &text), text.place);
    if (cw_scan_keyword(&text, "then")) return;
    simple_statement(f, text);
    close_block(f);
  } else if (cw_text_is(word, "else elseif")) {
    const bool tests = cw_text_is(word, "elseif") || cw_scan_keyword(&text, "if");
    branch(f, tests ? bracketed_truth(f, &text) : always);
  } else if (cw_text_is(word, "endif enddo endselect endwhere endforall") ||
             (cw_text_is(word, "end") && cw_scan_keyword(&text, "if do select where forall"))) {
    close_block(f);
  } else {
    simple_statement(f, whole);
  }
}

void cw_run_statements(cw_interpreter *interpreter, int32_t first, int32_t end, int32_t condition) {
  flow f = {interpreter, condition, cw_graph_constant(&interpreter->draft->graph, 1), .depth = 0};
  for (int32_t i = first; i < end && cw_draft_ok(interpreter->draft); i++) {
    const cw_scanner text = interpreter->statements.at[i];
    if (cw_interpreter_enter(interpreter, text.place, 1 + (text.end - text.at) / 8))
      statement(&f, text);
    interpreter->nesting--;
  }
}

int32_t cw_run_function(cw_interpreter *interpreter, int32_t index, const cw_call *call) {
  cw_routine routine = interpreter->routines.at[index];
  const int32_t caller = interpreter->frame;
  interpreter->frame = interpreter->locals.count;
  interpreter->functions++;
  if (routine.formula) {
    cw_bind(interpreter, cw_text_of("T"), cw_symbol_value(interpreter, cw_text_of("TEMP")));
    cw_bind(interpreter, cw_text_of("M"), interpreter->air);
  }
  for (int32_t i = 0; i < call->count; i++) {
    cw_bind(interpreter, cw_scan_name(&routine.parameters), call->nodes[i]);
    cw_scan_take(&routine.parameters, ",");
  }
  int32_t node = CW_UNKNOWN;
  if (routine.formula) {
    cw_scanner formula = cw_scan_string(routine.formula);
    formula.place = call->place;
    node = cw_evaluate(interpreter, formula, true);
  } else {
    if (routine.integer) cw_declare(interpreter, routine.result, true);
    cw_run_statements(interpreter, routine.first, routine.end,
                      cw_graph_constant(&interpreter->draft->graph, 1));
    const cw_local *result = cw_find_local(interpreter, routine.result);
    if (result) node = result->node;
    if (result && result->integer)
      cw_dictionary_set(&interpreter->draft->arena, &interpreter->integers, routine.name, 1);
  }
  interpreter->functions--;
  interpreter->locals.count = interpreter->frame;
  interpreter->frame = caller;
  return node;
}
