#include "chem/variables.h"

static void assign(cw_interpreter *interpreter, int32_t when, cw_text name, int32_t node) {
  cw_graph *graph = &interpreter->draft->graph;
  cw_local *local = cw_find_local(interpreter, name);
  int32_t old = interpreter->functions ? (local ? local->node : CW_ABSENT)
                                       : cw_dictionary_find(cw_globals(interpreter), name);
  if (old == CW_ABSENT) old = cw_graph_constant(graph, NAN);
  node = cw_graph_choose(graph, when, node, old);
  if (!interpreter->functions)
    cw_dictionary_set(graph->arena, cw_globals(interpreter), name, node);
  else if (local)
    local->node = node;
  else
    cw_bind(interpreter, name, node);
}

void cw_forget_elements(cw_interpreter *interpreter, int32_t when, cw_text array) {
  if (interpreter->functions) return;
  for (int32_t i = cw_dictionary_find(&interpreter->arrays, array); i >= 0;
       i = interpreter->elements.at[i].previous) {
    assign(interpreter, when, interpreter->elements.at[i].key, CW_UNKNOWN);
    interpreter->work++;
  }
}

/* `index` follows the opening bracket. */
static void assign_element(cw_interpreter *interpreter, int32_t when, cw_text array,
                           cw_scanner index, int32_t node) {
  cw_arena *arena = &interpreter->draft->arena;
  cw_call target = {.name = array, .place = index.place};
  const bool single = cw_evaluate_arguments(interpreter, &index, &target);
  bool fixed = true;
  for (int32_t i = 0; i < target.count; i++)
    fixed &= cw_graph_is_constant(&interpreter->draft->graph, target.nodes[i]);
  if (!single || (!fixed && when == CW_UNKNOWN)) cw_forget_elements(interpreter, when, array);
  if (!single) return;
  const cw_element element = {cw_text_of(cw_call_key(interpreter, &target)),
                              cw_dictionary_find(&interpreter->arrays, array)};
  if (cw_dictionary_find(cw_globals(interpreter), element.key) == CW_ABSENT)
    cw_dictionary_set(arena, &interpreter->arrays, array,
                      CW_PUSH(arena, interpreter->elements, element));
  assign(interpreter, when, element.key, node);
}

cw_variable cw_take_variable(cw_scanner *text) {
  cw_variable taken = {.name = cw_scan_name(text)};
  taken.index = *text;
  taken.indexed = cw_scan_take(&taken.index, "(");
  cw_scan_bracketed(text);
  return taken;
}

void cw_take_kind(cw_scanner *text) {
  double bytes = 0;
  if (cw_scan_take(text, "*")) cw_scan_number(text, &bytes);
  cw_scan_bracketed(text);
}

void cw_store(cw_interpreter *interpreter, int32_t when, cw_variable to, int32_t node) {
  const bool visible = !interpreter->functions || cw_find_local(interpreter, to.name);
  if (visible && cw_is_integer(interpreter, to.name))
    node = cw_graph_apply(&interpreter->draft->graph, CW_OP_TRUNCATE, node, node);
  if (!to.indexed) {
    cw_forget_elements(interpreter, when, to.name);
    assign(interpreter, when, to.name, node);
  } else if (interpreter->functions) {
    assign(interpreter, when, to.name, CW_UNKNOWN);
  } else {
    assign_element(interpreter, when, to.name, to.index, node);
  }
}

void cw_declare(cw_interpreter *interpreter, cw_text name, bool integer) {
  if (!interpreter->functions) {
    cw_dictionary_set(&interpreter->draft->arena, &interpreter->integers, name, integer);
  } else if (integer) {
    if (!cw_find_local(interpreter, name)) cw_bind(interpreter, name, CW_UNKNOWN);
    cw_local *local = cw_find_local(interpreter, name);
    if (local) local->integer = true;
  }
}

/* The node that a scalar or one element holds, or CW_ABSENT. */
static int32_t held(cw_interpreter *interpreter, cw_variable from) {
  if (cw_dictionary_find(&interpreter->arrays, from.name) < 0)
    return from.indexed ? CW_ABSENT : cw_dictionary_find(cw_globals(interpreter), from.name);
  cw_call element = {.name = from.name, .place = from.index.place};
  if (!from.indexed || !cw_evaluate_arguments(interpreter, &from.index, &element)) return CW_ABSENT;
  return cw_dictionary_find(cw_globals(interpreter),
                            cw_text_of(cw_call_key(interpreter, &element)));
}

void cw_pass_argument(cw_interpreter *interpreter, int32_t when, cw_scanner text) {
  const cw_variable passed = cw_take_variable(&text);
  if (cw_scan_peek(&text)) return; /* an expression */
  const int32_t node = held(interpreter, passed);
  if (cw_graph_is_constant(&interpreter->draft->graph, node))
    cw_store(interpreter, when, passed, CW_UNKNOWN);
  else if (node == CW_ABSENT)
    cw_forget_elements(interpreter, when, passed.name);
}
