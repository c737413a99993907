/* All of a mechanism's rate expressions, as one graph. Equal expressions share a node, constants
 * are folded, and a node's operands come before it. */
#ifndef CELLWISE_CHEM_GRAPH_H
#define CELLWISE_CHEM_GRAPH_H

#include "chem/collections.h"
#include "chem/operations.h"

/* What a value changes with; 0 for a constant. */
enum { CW_WITH_CONDITIONS = 1, CW_WITH_TIME = 2, CW_WITH_SPECIES = 4 };

/* Stands for a value that cannot be worked out, as does any node built on it, and every node asked
 * for after the arena has failed. */
enum { CW_UNKNOWN = -1 };

typedef struct {
  double value;
  int32_t operation;
  int32_t a, b; /* the operands, or -1; in a leaf, `a` is the condition or species */
  int32_t varies;
} cw_node;

typedef struct {
  cw_arena *arena;
  CW_LIST(cw_node) nodes;
  cw_dictionary known;
} cw_graph;

int32_t cw_graph_constant(cw_graph *graph, double value);
int32_t cw_graph_leaf(cw_graph *graph, cw_operation operation, int32_t index);
/* An operation with one operand ignores `b`. */
int32_t cw_graph_apply(cw_graph *graph, cw_operation operation, int32_t a, int32_t b);
int32_t cw_graph_scale(cw_graph *graph, int32_t a, double factor);
/* 1 - truth. */
int32_t cw_graph_not(cw_graph *graph, int32_t truth);
/* truth ? a : b. */
int32_t cw_graph_choose(cw_graph *graph, int32_t truth, int32_t a, int32_t b);

/* 0 for a leaf. */
int32_t cw_operands(cw_operation operation);

static inline bool cw_graph_is_constant(const cw_graph *graph, int32_t node) {
  return node >= 0 && graph->nodes.at[node].operation == CW_OP_CONSTANT;
}

#endif
