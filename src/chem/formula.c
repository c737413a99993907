/* Expressions in Fortran's syntax, by precedence climbing. Every literal is a double. */
#include <ctype.h>

#include "chem/interpreter.h"

enum { MOST_WORK = 1 << 26 };

typedef struct {
  cw_interpreter *interpreter;
  cw_scanner text;
  bool strict, failed;
} parser;

typedef struct {
  int32_t node;
  bool integer; /* by its type in Fortran */
} value;

static const value unknown = {CW_UNKNOWN, false};

enum { LOOSEST, OR, AND, NOT, COMPARISON, SUM, PRODUCT, POWER };
/* A comparison is true in these cases. */
enum { BELOW = 1, SAME = 2, ABOVE = 4 };

typedef struct {
  const char *sign;
  int32_t precedence;
  int32_t meaning; /* a cw_operation, or the cases of a comparison */
} binary;

static const binary binaries[] = {{"**", POWER, CW_OP_POWER},
                                  {"^", POWER, CW_OP_POWER},
                                  {"*", PRODUCT, CW_OP_MULTIPLY},
                                  {"/=", COMPARISON, BELOW | ABOVE},
                                  {"/", PRODUCT, CW_OP_DIVIDE},
                                  {"+", SUM, CW_OP_ADD},
                                  {"-", SUM, CW_OP_SUBTRACT},
                                  {"<=", COMPARISON, BELOW | SAME},
                                  {"<", COMPARISON, BELOW},
                                  {">=", COMPARISON, ABOVE | SAME},
                                  {">", COMPARISON, ABOVE},
                                  {"==", COMPARISON, SAME},
                                  {".lt.", COMPARISON, BELOW},
                                  {".le.", COMPARISON, BELOW | SAME},
                                  {".gt.", COMPARISON, ABOVE},
                                  {".ge.", COMPARISON, ABOVE | SAME},
                                  {".ne.", COMPARISON, BELOW | ABOVE},
                                  {".eq.", COMPARISON, SAME},
                                  {".and.", AND, CW_OP_ONLY_IF},
                                  {".or.", OR, CW_OP_MAXIMUM}};

static cw_graph *graph_of(const parser *p) {
  return &p->interpreter->draft->graph;
}

static value expected(parser *p, const char *what) {
  if (p->strict) cw_scan_expected(p->interpreter->draft, p->text, what);
  p->failed = true;
  p->text.at = p->text.end;
  return unknown;
}

bool cw_interpreter_enter(cw_interpreter *interpreter, cw_place place, int64_t work) {
  interpreter->work += work;
  if (interpreter->work > MOST_WORK)
    cw_draft_exceed(interpreter->draft, place, MOST_WORK, "steps in working out the rates");
  if (++interpreter->nesting > CW_MAX_NESTING)
    cw_draft_exceed(interpreter->draft, place, CW_MAX_NESTING, "nested brackets and calls");
  return cw_draft_ok(interpreter->draft);
}

static value expression(parser *p, int32_t above);

/* Says whether they are all integers. */
static bool arguments(parser *p, cw_call *call, const char *closing) {
  if (cw_scan_take(&p->text, closing)) return false;
  bool integers = true;
  do {
    if (call->count == CW_MAX_ARGUMENTS) {
      expected(p, "no more arguments");
      return false;
    }
    cw_scan_peek(&p->text);
    cw_scanner *text = &call->texts[call->count];
    *text = p->text;
    const value argument = expression(p, LOOSEST);
    call->nodes[call->count++] = argument.node;
    integers &= argument.integer;
    text->end = p->text.at;
  } while (cw_scan_take(&p->text, ","));
  if (!cw_scan_take(&p->text, closing)) expected(p, "an operator, a comma or a closing bracket");
  return integers;
}

/* A name, with the parts of a derived type, and any arguments. */
static value reference(parser *p) {
  cw_call call = {.name = cw_scan_name(&p->text), .place = p->text.place};
  if (call.name.length == 0) return expected(p, "a number, a name or '('");
  while (p->text.at < p->text.end && *p->text.at == '%') {
    p->text.at++;
    cw_scan_name(&p->text);
    call.name = cw_text_between(call.name.at, p->text.at);
  }
  bool integer = false;
  if (cw_scan_take(&p->text, "("))
    integer = arguments(p, &call, ")") && cw_text_is(call.name, "abs min max mod");
  else if (cw_scan_take(&p->text, "["))
    arguments(p, &call, "]");
  else
    return (value){cw_symbol_value(p->interpreter, call.name),
                   cw_is_integer(p->interpreter, call.name)};
  if (p->failed) return unknown;
  const int32_t node = cw_call_value(p->interpreter, &call); /* which learns a function's type */
  return (value){node, integer || cw_is_integer(p->interpreter, call.name)};
}

static value literal(parser *p, const char *start, double number) {
  bool integer = true;
  for (const char *c = start; c < p->text.at; c++) integer &= isdigit((unsigned char)*c) != 0;
  if (p->text.at < p->text.end && *p->text.at == '_') cw_scan_name(&p->text); /* its kind */
  return (value){cw_graph_constant(graph_of(p), number), integer};
}

static value operand(parser *p, int32_t above) {
  cw_graph *graph = graph_of(p);
  cw_scanner *text = &p->text;
  const int32_t signed_part = cw_max(above, SUM);
  cw_scan_peek(text);
  const char *start = text->at;
  double number = 0;
  if (cw_scan_number(text, &number)) return literal(p, start, number);
  if (cw_scan_take(text, "+")) return expression(p, signed_part);
  if (cw_scan_take(text, "-")) {
    const value x = expression(p, signed_part);
    return (value){cw_graph_scale(graph, x.node, -1), x.integer};
  }
  if (cw_scan_take(text, "(")) {
    const value inner = expression(p, LOOSEST);
    return cw_scan_take(text, ")") ? inner : expected(p, "an operator or ')'");
  }
  if (cw_scan_take(text, ".not.")) return (value){cw_graph_not(graph, expression(p, NOT).node), 0};
  if (cw_scan_take(text, ".true.")) return (value){cw_graph_constant(graph, 1), false};
  if (cw_scan_take(text, ".false.")) return (value){cw_graph_constant(graph, 0), false};
  return reference(p);
}

static int32_t compare(cw_graph *graph, int32_t cases, int32_t a, int32_t b) {
  if (cases & SAME) return cw_graph_not(graph, compare(graph, ~cases, a, b));
  const int32_t never = cw_graph_constant(graph, 0);
  const int32_t below = cases & BELOW ? cw_graph_apply(graph, CW_OP_LESS, a, b) : never;
  const int32_t above = cases & ABOVE ? cw_graph_apply(graph, CW_OP_LESS, b, a) : never;
  return cw_graph_apply(graph, CW_OP_ADD, below, above);
}

static value combine(parser *p, const binary *sign, value a, value b) {
  cw_graph *graph = graph_of(p);
  if (sign->precedence == COMPARISON)
    return (value){compare(graph, sign->meaning, a.node, b.node), false};
  const value result = {cw_graph_apply(graph, sign->meaning, a.node, b.node),
                        a.integer && b.integer};
  if (!result.integer || result.node < 0) return result;
  if (!cw_graph_is_constant(graph, result.node)) {
    if (sign->meaning != CW_OP_DIVIDE && sign->meaning != CW_OP_POWER) return result;
    /* A power that is whole may be computed a few bits short of it. */
    const int32_t raised = cw_graph_scale(graph, result.node, 1 + 0x1p-48);
    return (value){cw_graph_apply(graph, CW_OP_TRUNCATE, raised, raised), true};
  }
  const double exact = graph->nodes.at[result.node].value;
  if (exact == trunc(exact)) return result;
  /* Inline code is Fortran and means what Fortran means; in a rate this is more often a slip. */
  if (p->strict)
    cw_draft_fail(p->interpreter->draft, p->text.place,
                  "%g%s%g is %g in the integer arithmetic of Fortran; write the numbers with a "
                  "decimal point if %g is meant",
                  graph->nodes.at[a.node].value, sign->sign, graph->nodes.at[b.node].value,
                  trunc(exact), exact);
  return (value){cw_graph_constant(graph, trunc(exact)), true};
}

/* Takes the next operator if it binds more tightly than `above`. */
static const binary *take_binary(cw_scanner *text, int32_t above) {
  const char next = cw_scan_peek(text);
  for (const binary *sign = binaries; sign < binaries + CW_COUNT(binaries); sign++)
    if (sign->sign[0] == next && cw_text_starts(cw_scan_rest(*text), sign->sign))
      return sign->precedence > above && cw_scan_take(text, sign->sign) ? sign : NULL;
  return NULL;
}

static value expression(parser *p, int32_t above) {
  value left = unknown;
  if (cw_interpreter_enter(p->interpreter, p->text.place, 1)) {
    left = operand(p, above);
    for (const binary *sign = NULL; (sign = take_binary(&p->text, above));) {
      const value right = expression(p, sign->precedence == POWER ? PRODUCT : sign->precedence);
      left = combine(p, sign, left, right);
    }
  } else {
    expected(p, "");
  }
  p->interpreter->nesting--;
  return left;
}

int32_t cw_evaluate(cw_interpreter *interpreter, cw_scanner text, bool strict) {
  parser p = {interpreter, text, strict, false};
  const value result = expression(&p, LOOSEST);
  if (cw_scan_peek(&p.text)) expected(&p, "an operator or ';'");
  return p.failed ? CW_UNKNOWN : result.node;
}

bool cw_evaluate_arguments(cw_interpreter *interpreter, cw_scanner *text, cw_call *call) {
  parser p = {interpreter, *text, false, false};
  arguments(&p, call, ")");
  *text = p.text;
  return !p.failed;
}
