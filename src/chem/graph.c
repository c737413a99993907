#include "chem/graph.h"

int32_t cw_operands(cw_operation operation) {
#define COUNT(name, operands, value) [CW_OP_##name] = (operands),
  static const int32_t counts[CW_OP_OUTPUT + 1] = {CW_OPERATIONS(COUNT)};
#undef COUNT
  return counts[operation];
}

static double fold(cw_operation operation, double a, double b) {
#define FOLD(name, operands, value) \
  case CW_OP_##name: return value;
  switch (operation) {
    CW_OPERATIONS(FOLD)
    default: return NAN;
  }
#undef FOLD
}

static int32_t intern(cw_graph *graph, cw_node node) {
  if (graph->arena->status != CW_OK) return CW_UNKNOWN;
  int32_t index = cw_dictionary_find(&graph->known, CW_KEY(node));
  if (index != CW_ABSENT) return index;
  index = CW_PUSH(graph->arena, graph->nodes, node);
  cw_dictionary_set(graph->arena, &graph->known, CW_KEY(node), index);
  return index;
}

int32_t cw_graph_constant(cw_graph *graph, double value) {
  return intern(graph, (cw_node){value + 0.0 /* no -0 */, CW_OP_CONSTANT, -1, -1, 0});
}

int32_t cw_graph_leaf(cw_graph *graph, cw_operation operation, int32_t index) {
  const int32_t varies = operation == CW_OP_SLOT   ? CW_WITH_CONDITIONS
                         : operation == CW_OP_TIME ? CW_WITH_TIME
                                                   : CW_WITH_SPECIES;
  return index < 0 ? CW_UNKNOWN : intern(graph, (cw_node){0, operation, index, -1, varies});
}

static bool equals(const cw_graph *graph, int32_t node, double value) {
  return cw_graph_is_constant(graph, node) && graph->nodes.at[node].value == value;
}

/* A simpler node of the same value, or CW_ABSENT. Laws are written in general form, and this is
 * what frees a rate with a zero parameter from that term and from its conditions. */
static int32_t simplify(cw_graph *graph, cw_operation operation, int32_t a, int32_t b) {
  switch (operation) {
    case CW_OP_ADD: return equals(graph, a, 0) ? b : equals(graph, b, 0) ? a : CW_ABSENT;
    case CW_OP_SUBTRACT: return equals(graph, b, 0) ? a : CW_ABSENT;
    case CW_OP_MULTIPLY:
      if (equals(graph, a, 0) || equals(graph, b, 1)) return a;
      return equals(graph, b, 0) || equals(graph, a, 1) ? b : CW_ABSENT;
    case CW_OP_DIVIDE:
      if (equals(graph, b, 0)) return CW_ABSENT;
      return equals(graph, a, 0) || equals(graph, b, 1) ? a : CW_ABSENT;
    case CW_OP_POWER:
      if (equals(graph, b, 0)) return cw_graph_constant(graph, 1);
      if (equals(graph, b, 2)) return cw_graph_apply(graph, CW_OP_MULTIPLY, a, a);
      return equals(graph, b, 1) ? a : CW_ABSENT;
    case CW_OP_ONLY_IF: return equals(graph, b, 0) ? b : equals(graph, b, 1) ? a : CW_ABSENT;
    default: return CW_ABSENT;
  }
}

int32_t cw_graph_apply(cw_graph *graph, cw_operation operation, int32_t a, int32_t b) {
  const bool binary = cw_operands(operation) == 2;
  if (!binary) b = a;
  if (operation == CW_OP_ONLY_IF && equals(graph, b, 0)) return b;
  if (a < 0 || b < 0) return CW_UNKNOWN;
  const cw_node first = graph->nodes.at[a];
  const cw_node second = graph->nodes.at[b];
  const int32_t varies = first.varies | second.varies;
  if (!varies) return cw_graph_constant(graph, fold(operation, first.value, second.value));
  const int32_t simpler = simplify(graph, operation, a, b);
  if (simpler != CW_ABSENT) return simpler;
  if (operation == CW_OP_MULTIPLY && a < b) return cw_graph_apply(graph, operation, b, a);
  return intern(graph, (cw_node){0, operation, a, binary ? b : -1, varies});
}

int32_t cw_graph_scale(cw_graph *graph, int32_t a, double factor) {
  return cw_graph_apply(graph, CW_OP_MULTIPLY, a, cw_graph_constant(graph, factor));
}

int32_t cw_graph_not(cw_graph *graph, int32_t truth) {
  return cw_graph_apply(graph, CW_OP_SUBTRACT, cw_graph_constant(graph, 1), truth);
}

int32_t cw_graph_choose(cw_graph *graph, int32_t truth, int32_t a, int32_t b) {
  const int32_t if_true = cw_graph_apply(graph, CW_OP_ONLY_IF, a, truth);
  const int32_t if_false = cw_graph_apply(graph, CW_OP_ONLY_IF, b, cw_graph_not(graph, truth));
  return cw_graph_apply(graph, CW_OP_ADD, if_true, if_false);
}
