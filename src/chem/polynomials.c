/* Mass action: reaction r runs at k_r prod_j y_j^(order of j), and
 *
 *   f_i = sum_r (net yield of i) rate_r,      J_ij = df_i / dy_j with each k_r held fixed. */
#include <stdlib.h>

#include "chem/compile.h"

typedef struct {
  int32_t row, column, monomial;
  int32_t sequence; /* makes the order, and so the rounding, the same everywhere */
  double coefficient;
} entry;

typedef struct {
  CW_LIST(cw_monomial) monomials;
  cw_dictionary known;
  CW_LIST(entry) entries;
} collector;

typedef struct {
  cw_compiler *compiler;
  cw_graph *graph;
  cw_dictionary slots; /* by node */
  double *changes;     /* of each variable species in the current reaction; else zeros */
  collector targets[CW_TARGETS];
} builder;

/* A reaction's rate, with its variable reactants as nodes, each as often as its order. */
typedef struct {
  cw_split constant;
  int32_t count;
  int32_t reactants[CW_MAX_ORDER];
} rate_law;

static int32_t times(cw_graph *graph, int32_t a, int32_t b) {
  return cw_graph_apply(graph, CW_OP_MULTIPLY, a, b);
}

static cw_split split_node(const cw_compiler *compiler, const cw_split *splits, int32_t index) {
  cw_graph *graph = &compiler->draft->graph;
  const cw_node node = graph->nodes.at[index];
  const int32_t one = compiler->one;
  if (node.operation == CW_OP_CONSTANT) return (cw_split){node.value, one, one};
  if (node.operation == CW_OP_MULTIPLY || node.operation == CW_OP_DIVIDE) {
    const cw_split a = splits[node.a];
    const cw_split b = splits[node.b];
    const double scale = node.operation == CW_OP_DIVIDE ? a.scale / b.scale : a.scale * b.scale;
    if (isnormal(scale))
      return (cw_split){scale, cw_graph_apply(graph, node.operation, a.still, b.still),
                        cw_graph_apply(graph, node.operation, a.moving, b.moving)};
  }
  return node.varies == CW_WITH_CONDITIONS ? (cw_split){1, index, one} : (cw_split){1, one, index};
}

static void split_rates(cw_compiler *compiler) {
  cw_draft *draft = compiler->draft;
  compiler->one = cw_graph_constant(&draft->graph, 1);
  const int32_t nodes = draft->graph.nodes.count;
  cw_split *splits = CW_NEW(&draft->arena, cw_split, nodes);
  compiler->rates = CW_NEW(&draft->arena, cw_split, draft->reactions.count);
  if (!cw_draft_ok(draft)) return;
  for (int32_t i = 0; i < nodes; i++) splits[i] = split_node(compiler, splits, i);
  for (int32_t r = 0; r < draft->reactions.count; r++)
    compiler->rates[r] = splits[draft->reactions.at[r].rate];
}

/* The number of a variable species' node, or -1 for any other node. */
static int32_t variable_of(const cw_graph *graph, int32_t node) {
  const cw_node *leaf = &graph->nodes.at[node];
  return leaf->operation == CW_OP_SPECIES ? leaf->a : -1;
}

static int32_t item_of(builder *b, int32_t node) {
  cw_compiler *compiler = b->compiler;
  if (node < 0 || node == compiler->one) return CW_ITEM_ONE;
  if (variable_of(b->graph, node) >= 0) return CW_FIRST_SPECIES_ITEM + variable_of(b->graph, node);
  int32_t slot = cw_dictionary_find(&b->slots, CW_KEY(node));
  if (slot == CW_ABSENT) {
    slot = CW_PUSH(b->graph->arena, compiler->operands, node);
    cw_dictionary_set(b->graph->arena, &b->slots, CW_KEY(node), slot);
  }
  return CW_FIRST_SPECIES_ITEM + compiler->draft->variables + slot;
}

static int falling(const void *a, const void *b) {
  return *(const int32_t *)b - *(const int32_t *)a;
}

/* The monomial of a rate. Factors that it has no room for join the moving part. */
static int32_t monomial_of(builder *b, collector *to, rate_law law) {
  const int32_t one = b->compiler->one;
  while (law.count + (law.constant.still != one) + (law.constant.moving != one) > CW_MAX_FACTORS)
    law.constant.moving = times(b->graph, law.constant.moving, law.reactants[--law.count]);
  int32_t items[2 + CW_MAX_FACTORS] = {item_of(b, law.constant.still)};
  items[1] = item_of(b, law.constant.moving);
  for (int32_t i = 0; i < law.count; i++) items[2 + i] = item_of(b, law.reactants[i]);
  qsort(items, CW_COUNT(items), sizeof *items, falling);
  cw_monomial monomial;
  memcpy(monomial.factors, items, sizeof monomial.factors);
  int32_t index = cw_dictionary_find(&to->known, CW_KEY(monomial));
  if (index == CW_ABSENT) {
    index = CW_PUSH(b->graph->arena, to->monomials, monomial);
    cw_dictionary_set(b->graph->arena, &to->known, CW_KEY(monomial), index);
  }
  return index;
}

/* Adds the law, times each net change, to that species' row. */
static void add_terms(builder *b, cw_target target, const cw_draft_reaction *reaction,
                      int32_t column, rate_law law) {
  const cw_draft *draft = b->compiler->draft;
  collector *to = &b->targets[target];
  for (int32_t t = reaction->first_term; t < reaction->end_term; t++) {
    const int32_t row = variable_of(b->graph, draft->species.at[draft->terms.at[t].species].node);
    if (row >= 0) b->changes[row] += draft->terms.at[t].change;
  }
  int32_t monomial = CW_ABSENT;
  for (int32_t t = reaction->first_term; t < reaction->end_term; t++) {
    const int32_t row = variable_of(b->graph, draft->species.at[draft->terms.at[t].species].node);
    if (row < 0 || b->changes[row] == 0) continue;
    if (monomial == CW_ABSENT) monomial = monomial_of(b, to, law);
    const entry added = {row, column, monomial, to->entries.count,
                         b->changes[row] * law.constant.scale};
    CW_PUSH(b->graph->arena, to->entries, added);
    b->changes[row] = 0;
  }
}

static void add_reaction(builder *b, int32_t index) {
  const cw_draft *draft = b->compiler->draft;
  const cw_draft_reaction *reaction = &draft->reactions.at[index];
  rate_law law = {b->compiler->rates[index], 0, {0}};
  for (int32_t t = reaction->first_term; t < reaction->end_term; t++) {
    const int32_t node = draft->species.at[draft->terms.at[t].species].node;
    for (int32_t k = 0; k < draft->terms.at[t].order; k++) {
      if (variable_of(b->graph, node) >= 0)
        law.reactants[law.count++] = node;
      else
        law.constant.still = times(b->graph, law.constant.still, node);
    }
  }
  add_terms(b, CW_RHS, reaction, 0, law);
  for (int32_t i = 0; i < law.count; i++) { /* the product rule */
    rate_law others = law;
    others.reactants[i] = others.reactants[--others.count];
    add_terms(b, CW_JACOBIAN, reaction, variable_of(b->graph, law.reactants[i]), others);
  }
}

static int by_place(const void *a, const void *b) {
  const entry *x = a;
  const entry *y = b;
  if (x->row != y->row) return x->row - y->row;
  if (x->column != y->column) return x->column - y->column;
  return x->monomial != y->monomial ? x->monomial - y->monomial : x->sequence - y->sequence;
}

/* Makes an output of each distinct row and column, and merges like terms. */
static void gather(builder *b, cw_target target) {
  cw_mechanism *mechanism = b->compiler->mechanism;
  cw_arena *arena = &mechanism->arena;
  const collector *from = &b->targets[target];
  const int32_t species = b->compiler->draft->variables;
  const bool pattern = target == CW_JACOBIAN;
  cw_term *terms = CW_NEW(arena, cw_term, from->entries.count);
  int32_t *row_starts = CW_NEW(pattern ? arena : b->graph->arena, int32_t, species + 1);
  int32_t *columns = CW_NEW(pattern ? arena : b->graph->arena, int32_t, from->entries.count);
  cw_polynomials made = {species, b->compiler->operands.count, from->monomials.count,
                         CW_KEEP(arena, from->monomials), .terms = terms};
  if (!terms || !row_starts || !columns || !from->entries.at) return;
  qsort(from->entries.at, from->entries.count, sizeof(entry), by_place);
  for (int32_t i = 0; i < from->entries.count; i++) {
    const entry *e = &from->entries.at[i];
    const bool new_output = i == 0 || e->row != e[-1].row || e->column != e[-1].column;
    if (new_output) columns[made.outputs++] = e->column;
    row_starts[e->row + 1] = made.outputs;
    if (e->monomial < 0) continue;
    if (new_output || e->monomial != e[-1].monomial)
      terms[made.term_count++] = (cw_term){0, made.outputs - 1, e->monomial};
    terms[made.term_count - 1].coefficient += e->coefficient;
  }
  mechanism->polynomials[target] = made;
  if (!pattern) return;
  mechanism->info.entries = made.outputs;
  mechanism->info.row_starts = row_starts;
  mechanism->info.columns = columns;
}

void cw_compile_polynomials(cw_compiler *compiler) {
  cw_draft *draft = compiler->draft;
  split_rates(compiler);
  builder b = {compiler, &draft->graph, .changes = CW_NEW(&draft->arena, double, draft->variables)};
  for (int32_t i = 0; i < draft->variables; i++) { /* these outputs exist even without a term */
    CW_PUSH(&draft->arena, b.targets[CW_RHS].entries, (entry){i, 0, .monomial = -1});
    CW_PUSH(&draft->arena, b.targets[CW_JACOBIAN].entries, (entry){i, i, .monomial = -1});
  }
  for (int32_t r = 0; r < draft->reactions.count && cw_draft_ok(draft); r++) add_reaction(&b, r);
  for (cw_target target = 0; target < CW_TARGETS && cw_draft_ok(draft); target++)
    gather(&b, target);
}
