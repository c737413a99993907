/* Writes the programs that fill a cell's slots. A node gets a slot if the polynomials read it, if
 * it is needed twice, or if it changes less often than what needs it; all else stays on the stack.
 */
#include "chem/compile.h"

enum { NO_SLOT = -1, MOST_HEIGHT = 256 /* bounds the recursion */ };

typedef struct {
  int32_t uses, slot;
  int32_t depth, height; /* of the stack and of the tree, down to the slots */
  bool kept;
} usage;

typedef struct {
  cw_compiler *compiler;
  const cw_node *nodes;
  usage *usages;
  CW_LIST(cw_instruction) code;
} writer;

static cw_program_kind program_of(const cw_node *node) {
  if (node->varies & CW_WITH_SPECIES) return CW_PROGRAM_SPECIES;
  return node->varies & CW_WITH_TIME ? CW_PROGRAM_TIME : CW_PROGRAM_CONDITIONS;
}

static void use(writer *w, int32_t index, bool from_afar) {
  const cw_node *node = &w->nodes[index];
  usage *u = &w->usages[index];
  u->uses++;
  if (node->operation == CW_OP_SLOT) w->compiler->used[node->a] = u->kept = true;
  if (cw_operands(node->operation) && (from_afar || u->uses > 1)) u->kept = true;
}

static void count_uses(writer *w, int32_t count) {
  const cw_compiler *compiler = w->compiler;
  for (int32_t slot = 0; slot < compiler->operands.count; slot++) {
    use(w, compiler->operands.at[slot], true);
    w->usages[compiler->operands.at[slot]].slot = slot;
  }
  for (int32_t r = 0; r < compiler->draft->reactions.count; r++) {
    use(w, compiler->rates[r].still, true);
    use(w, compiler->rates[r].moving, true);
  }
  for (int32_t i = count - 1; i >= 0; i--) {
    const cw_node *node = &w->nodes[i];
    for (int32_t k = 0; w->usages[i].uses && k < cw_operands(node->operation); k++) {
      const int32_t operand = k ? node->b : node->a;
      use(w, operand, program_of(&w->nodes[operand]) != program_of(node));
    }
  }
}

static void assign_slots(writer *w, int32_t count) {
  cw_mechanism *mechanism = w->compiler->mechanism;
  mechanism->slots = w->compiler->operands.count;
  for (int32_t i = 0; i < count; i++) {
    const cw_node *node = &w->nodes[i];
    usage *u = &w->usages[i];
    u->depth = 1;
    for (int32_t k = 0; u->uses && k < cw_operands(node->operation); k++) {
      const usage *operand = &w->usages[k ? node->b : node->a];
      u->depth = cw_max(u->depth, k + (operand->kept ? 1 : operand->depth));
      u->height = cw_max(u->height, operand->kept ? 1 : operand->height + 1);
    }
    u->kept |= u->depth == CW_STACK_DEPTH || u->height == MOST_HEIGHT;
    if (u->kept && u->slot == NO_SLOT) u->slot = mechanism->slots++;
  }
}

static void put(writer *w, cw_operation operation, int32_t index, double value) {
  CW_PUSH(&w->compiler->draft->arena, w->code, (cw_instruction){operation, index, {value}});
}

static void push(writer *w, int32_t index);

static void compute(writer *w, int32_t index) {
  const cw_node *node = &w->nodes[index];
  const int32_t operands = cw_operands(node->operation);
  if (operands > 0) push(w, node->a);
  if (node->operation == CW_OP_ADD && w->nodes[node->b].operation == CW_OP_SPECIES) {
    put(w, CW_OP_ADD_SPECIES, w->nodes[node->b].a, 0);
    return;
  }
  if (operands > 1) push(w, node->b);
  put(w, node->operation, operands ? 0 : node->a, node->value);
}

static void push(writer *w, int32_t index) {
  if (w->usages[index].kept)
    put(w, CW_OP_SLOT, w->usages[index].slot, 0);
  else
    compute(w, index);
}

static void write_slots(writer *w, cw_program_kind kind, int32_t count, const int32_t *listed) {
  for (int32_t i = 0; i < count; i++) {
    if (!w->usages[i].kept || program_of(&w->nodes[i]) != kind) continue;
    if (w->nodes[i].operation == CW_OP_SLOT)
      put(w, CW_OP_SPECIES, listed[w->nodes[i].a], 0);
    else
      compute(w, i);
    put(w, CW_OP_STORE, w->usages[i].slot, 0);
  }
}

static void write_constants(writer *w) {
  for (int32_t r = 0; r < w->compiler->draft->reactions.count; r++) {
    const cw_split rate = w->compiler->rates[r];
    put(w, CW_OP_CONSTANT, 0, rate.scale);
    push(w, rate.still);
    put(w, CW_OP_MULTIPLY, 0, 0);
    push(w, rate.moving);
    put(w, CW_OP_MULTIPLY, 0, 0);
    put(w, CW_OP_OUTPUT, r, 0);
  }
}

static cw_program finish(writer *w) {
  int32_t run = 0;
  for (int32_t i = w->code.count - 1; i >= 0; i--) {
    run = w->code.at[i].operation == CW_OP_ADD_SPECIES ? run + 1 : 0;
    if (run) w->code.at[i].run = run;
  }
  const cw_program program = {CW_KEEP(&w->compiler->mechanism->arena, w->code), w->code.count};
  w->code.count = 0;
  return program;
}

void cw_compile_programs(cw_compiler *compiler) {
  cw_draft *draft = compiler->draft;
  const int32_t count = draft->graph.nodes.count;
  writer w = {compiler, draft->graph.nodes.at, .usages = CW_NEW(&draft->arena, usage, count)};
  int32_t *listed = CW_NEW(&draft->arena, int32_t, draft->conditions.count);
  compiler->used = CW_NEW(&draft->arena, bool, draft->conditions.count);
  if (!cw_draft_ok(draft)) return;
  for (int32_t i = 0; i < count; i++) w.usages[i].slot = NO_SLOT;
  count_uses(&w, count);
  assign_slots(&w, count);
  for (int32_t i = 1; i < draft->conditions.count; i++)
    listed[i] = listed[i - 1] + cw_condition_is_listed(compiler, i - 1);
  for (cw_program_kind kind = 0; kind < CW_PROGRAMS; kind++) {
    if (kind == CW_PROGRAM_CONSTANTS)
      write_constants(&w);
    else
      write_slots(&w, kind, count, listed);
    compiler->mechanism->programs[kind] = finish(&w);
  }
}
