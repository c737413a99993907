/* Runs the plain Fortran that defines rates: assignments, IF, functions and subroutines without
 * arguments. Both branches of an IF run, each assigning under its condition. Loops and the like run
 * under an unknown condition, so all that they assign is unknown. */
#include "chem/interpreter.h"

typedef struct {
  int32_t outer;   /* the condition around the block */
  int32_t untaken; /* that, and no branch so far */
} block;

typedef struct {
  cw_interpreter *interpreter;
  int32_t condition; /* that control has come this way */
  int32_t alive;     /* that it has not returned */
  int32_t depth;
  block blocks[CW_MAX_NESTING];
} flow;

static void run_range(cw_interpreter *interpreter, int32_t first, int32_t end, int32_t condition);

static int32_t both(const flow *f, int32_t a, int32_t b) {
  return cw_graph_apply(&f->interpreter->draft->graph, CW_OP_ONLY_IF, b, a);
}

static int32_t and_not(const flow *f, int32_t a, int32_t b) {
  return both(f, a, cw_graph_not(&f->interpreter->draft->graph, b));
}

static void assign(flow *f, cw_text name, int32_t node) {
  cw_interpreter *interpreter = f->interpreter;
  cw_graph *graph = &interpreter->draft->graph;
  cw_local *local = cw_find_local(interpreter, name);
  int32_t old = interpreter->functions ? (local ? local->node : CW_ABSENT)
                                       : cw_dictionary_find(cw_globals(interpreter), name);
  if (old == CW_ABSENT) old = cw_graph_constant(graph, NAN);
  node = cw_graph_choose(graph, both(f, f->alive, f->condition), node, old);
  if (!interpreter->functions)
    cw_dictionary_set(graph->arena, cw_globals(interpreter), name, node);
  else if (local)
    local->node = node;
  else
    cw_bind(interpreter, name, node);
}

/* Runs "name = value" or "name(index) = value", if that is what the text is. */
static bool assignment(flow *f, cw_scanner text) {
  cw_interpreter *interpreter = f->interpreter;
  cw_call target = {.name = cw_scan_name(&text), .place = text.place};
  cw_scanner index = text;
  const bool element = cw_scan_take(&text, "(");
  if (element) {
    index = text;
    cw_scan_balanced(&text, ")");
    cw_scan_take(&text, ")");
  }
  if (!target.name.length || !cw_scan_take(&text, "=")) return false;
  if (!interpreter->functions && cw_text_is(target.name, "C VAR FIX") && element)
    cw_draft_fail(interpreter->draft, target.place,
                  "inline code may not set a concentration; give it in #INITVALUES");
  if (!element)
    assign(f, target.name, cw_evaluate(interpreter, text, false));
  else if (interpreter->functions)
    assign(f, target.name, CW_UNKNOWN);
  else if (cw_evaluate_arguments(interpreter, &index, &target))
    assign(f, cw_text_of(cw_call_key(interpreter, &target)), cw_evaluate(interpreter, text, false));
  return true;
}

/* Takes the initial values after "::". Arithmetic on integer variables is not followed. */
static void declaration(flow *f, cw_text type, cw_scanner text) {
  cw_scan_balanced(&text, ":");
  const bool modern = cw_scan_take(&text, "::");
  bool valued = false;
  while (modern && cw_scan_peek(&text)) {
    valued |= assignment(f, cw_scan_balanced(&text, ","));
    cw_scan_take(&text, ",");
  }
  if (f->interpreter->functions && !valued && cw_text_is(type, "integer")) f->alive = CW_UNKNOWN;
}

/* A subroutine of the host may set its arguments: one that holds a mere number is given up. */
static void call_statement(flow *f, cw_scanner text) {
  cw_interpreter *interpreter = f->interpreter;
  const int32_t index = cw_dictionary_find(&interpreter->routine_index, cw_scan_name(&text));
  cw_scan_take(&text, "(");
  cw_scanner arguments = cw_scan_balanced(&text, ")");
  if (interpreter->functions) {
    f->alive = CW_UNKNOWN;
  } else if (index >= 0 && !cw_scan_peek(&arguments)) {
    const cw_routine routine = interpreter->routines.at[index];
    run_range(interpreter, routine.first, routine.end, both(f, f->alive, f->condition));
  }
  while (!interpreter->functions && cw_scan_peek(&arguments)) {
    const cw_text name = cw_scan_rest(cw_scan_balanced(&arguments, ","));
    if (cw_graph_is_constant(&interpreter->draft->graph,
                             cw_dictionary_find(cw_globals(interpreter), name)))
      assign(f, name, CW_UNKNOWN);
    cw_scan_take(&arguments, ",");
  }
}

static int32_t bracketed_truth(flow *f, cw_scanner *text) {
  if (!cw_scan_take(text, "(")) return CW_UNKNOWN;
  const int32_t truth = cw_evaluate(f->interpreter, cw_scan_balanced(text, ")"), false);
  cw_scan_take(text, ")");
  return truth;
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
  else if (cw_text_is(word, "return"))
    f->alive = and_not(f, f->alive, f->condition);
  else if (cw_text_is(word, "go goto"))
    f->alive = CW_UNKNOWN;
}

static void statement(flow *f, cw_scanner text) {
  const int32_t always = cw_graph_constant(&f->interpreter->draft->graph, 1);
  if (assignment(f, text)) return;
  cw_scanner label = text;
  if (cw_scan_name(&label).length && cw_scan_take(&label, ":") && !cw_scan_take(&label, ":"))
    text = label;
  const bool directive = cw_scan_take(&text, "#");
  const cw_scanner whole = text;
  const cw_text word = cw_scan_name(&text);
  if (cw_text_is(word, "do select ifdef ifndef") || (directive && cw_text_is(word, "if"))) {
    open_block(f, CW_UNKNOWN, text.place);
  } else if (cw_text_is(word, "if")) {
    open_block(f, bracketed_truth(f, &text), text.place);
    if (cw_scan_keyword(&text, "then")) return;
    simple_statement(f, text);
    close_block(f);
  } else if (cw_text_is(word, "else elseif")) {
    const bool tests = cw_text_is(word, "elseif") || cw_scan_keyword(&text, "if");
    branch(f, tests ? bracketed_truth(f, &text) : always);
  } else if (cw_text_is(word, "endif enddo endselect") ||
             (cw_text_is(word, "end") && cw_scan_keyword(&text, "if do select"))) {
    close_block(f);
  } else {
    simple_statement(f, whole);
  }
}

static void run_range(cw_interpreter *interpreter, int32_t first, int32_t end, int32_t condition) {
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
    run_range(interpreter, routine.first, routine.end,
              cw_graph_constant(&interpreter->draft->graph, 1));
    const cw_local *result = cw_find_local(interpreter, routine.result);
    if (result) node = result->node;
  }
  interpreter->functions--;
  interpreter->locals.count = interpreter->frame;
  interpreter->frame = caller;
  return node;
}

/* Reads "[prefixes] FUNCTION name(parameters) [RESULT(name)]", or the like for a subroutine. */
static bool routine_header(cw_scanner text, cw_routine *routine) {
  const char *prefixes = "real double precision kpp_real integer logical pure elemental recursive";
  while (!cw_scan_keyword(&text, "function subroutine")) {
    if (!cw_scan_keyword(&text, prefixes)) return false;
    double bytes = 0;
    if (cw_scan_take(&text, "*")) cw_scan_number(&text, &bytes);
    if (cw_scan_take(&text, "(")) cw_scan_balanced(&text, ")");
    cw_scan_take(&text, ")");
  }
  routine->name = routine->result = cw_scan_name(&text);
  cw_scan_take(&text, "(");
  routine->parameters = cw_scan_until(&text, ")");
  cw_scan_take(&text, ")");
  if (cw_scan_keyword(&text, "result") && cw_scan_take(&text, "("))
    routine->result = cw_scan_name(&text);
  return routine->name.length > 0;
}

static bool ends_routine(cw_scanner text) {
  if (cw_scan_keyword(&text, "endfunction endsubroutine")) return true;
  return cw_scan_keyword(&text, "end") &&
         (!cw_scan_peek(&text) || cw_scan_keyword(&text, "function subroutine"));
}

/* Lists the statements, with their comments and continuation marks blanked. */
static void split_statements(cw_interpreter *interpreter, char *code, int32_t length,
                             cw_place place) {
  cw_scanner current = {code, code, place};
  bool comment = false;
  bool continued = false;
  for (char *c = code; c <= code + length; c++) {
    const bool last = c == code + length;
    if (!last && *c != '\n') {
      comment |= *c == '!' || (*c == '/' && c + 1 < code + length && c[1] == '/');
      if (!comment && (unsigned char)*c > ' ') continued = *c == '&';
      if (comment || *c == '&') *c = ' ';
      if (*c != ';') continue;
    } else {
      comment = false;
      place.line++;
      if (continued && !last) continue;
    }
    current.end = c;
    if (cw_scan_peek(&current))
      CW_PUSH(&interpreter->draft->arena, interpreter->statements, current);
    if (!last) current = (cw_scanner){c + 1, c + 1, place};
  }
}

void cw_run_fortran(cw_interpreter *interpreter, char *code, int32_t length, cw_place place) {
  const int32_t always = cw_graph_constant(&interpreter->draft->graph, 1);
  int32_t first = interpreter->statements.count;
  split_statements(interpreter, code, length, place);
  const int32_t end = interpreter->statements.count;
  for (int32_t i = first; i < end; i++) {
    cw_routine routine = {.first = i + 1};
    if (!routine_header(interpreter->statements.at[i], &routine)) continue;
    run_range(interpreter, first, i, always);
    while (i < end && !ends_routine(interpreter->statements.at[i])) i++;
    routine.end = i;
    cw_add_routine(interpreter, routine);
    first = i + 1;
  }
  run_range(interpreter, first, end, always);
}
