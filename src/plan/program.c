/* Each entry of L + U is a_ij - sum over k of l_ik u_kj. Its terms are taken in the order in which
 * they can be ready, and a long sum, such as OH's, is cut into parts that run side by side. */
#include "plan/program.h"

#include "core/error.h"
#include "plan/plan.h"

enum {
  MAX_ENTRIES = 60000,
  MAX_PRODUCTS = 2000000,
  SHORTEST_PART = 12 * CW_TERMS,
  ENTRIES_PER_PART = 128, /* the parts take slots, which are scarce on chip */
  FREE_PARTS = 8,
  NEEDS = 2 + 2 * CW_TERMS,
};

typedef struct {
  int32_t ready; /* the earliest step that can use it */
  uint16_t left, right;
} term;

typedef struct {
  const cw_structure *lu;
  cw_program *program;
  int32_t *needs;
  int32_t *writer; /* the latest operation on each slot */
  int32_t *ready;  /* the earliest step after that operation */
  term *terms;
  int32_t longest_part;
} builder;

bool cw_fits_program(const cw_plan *plan) {
  return plan->factor_entries <= MAX_ENTRIES && plan->products <= MAX_PRODUCTS;
}

static int32_t count_parts(int32_t terms, int32_t longest) {
  return terms > longest ? (terms - 1) / longest : 0;
}

/* The shortest parts that the spare slots allow. */
static int32_t choose_longest_part(const int32_t *term_starts, int32_t entries) {
  for (int32_t longest = SHORTEST_PART;; longest += 4 * CW_TERMS) {
    int32_t parts = 0;
    for (int32_t at = 0; at < entries; at++)
      parts += count_parts(term_starts[at + 1] - term_starts[at], longest);
    if (parts <= FREE_PARTS + entries / ENTRIES_PER_PART) return longest;
  }
}

static void emit(builder *b, int32_t target, int32_t pivot, const term *terms, int32_t count) {
  const int32_t index = b->program->graph.tasks++;
  cw_instruction *operation = &b->program->operations[index];
  int32_t *needs = b->needs + index * NEEDS;
  operation->target = (uint16_t)target;
  operation->pivot = (uint16_t)pivot;
  needs[0] = b->writer[target];
  needs[1] = pivot < CW_INVERT ? b->writer[pivot] : CW_NO_TASK;
  int64_t ready = cw_max(b->ready[target], pivot < CW_INVERT ? b->ready[pivot] : 0);
  for (int32_t t = 0; t < CW_TERMS; t++) {
    const uint16_t zero = (uint16_t)b->program->zero;
    const term used = t < count ? terms[t] : (term){.left = zero, .right = zero};
    operation->terms[t][0] = used.left;
    operation->terms[t][1] = used.right;
    needs[2 + 2 * t] = b->writer[used.left];
    needs[3 + 2 * t] = b->writer[used.right];
    ready = cw_max(ready, used.ready);
  }
  b->writer[target] = index;
  b->ready[target] = (int32_t)ready + 1;
}

/* The odd terms go first, so that the last operation, which others wait for, is a full one. */
static void emit_sum(builder *b, int32_t target, int32_t pivot, const term *terms, int32_t count) {
  if (count == 0 && pivot != CW_NO_SLOT) emit(b, target, pivot, terms, 0);
  while (count > 0) {
    const int32_t taken = (count - 1) % CW_TERMS + 1;
    emit(b, target, taken == count ? pivot : CW_NO_SLOT, terms, taken);
    terms += taken;
    count -= taken;
  }
}

/* An insertion sort: it is stable, and the terms come nearly in order. */
static void sort_terms(term *terms, int32_t count) {
  for (int32_t at = 1; at < count; at++) {
    const term moved = terms[at];
    int32_t to = at;
    for (; to > 0 && terms[to - 1].ready > moved.ready; to--) terms[to] = terms[to - 1];
    terms[to] = moved;
  }
}

static void emit_entry(builder *b, int32_t target, int32_t pivot, term *terms, int32_t count) {
  for (int32_t t = 0; t < count; t++)
    terms[t].ready = (int32_t)cw_max(b->ready[terms[t].left], b->ready[terms[t].right]);
  sort_terms(terms, count);
  const int32_t parts = count_parts(count, b->longest_part);
  const int32_t length = count / (parts + 1) / CW_TERMS * CW_TERMS;
  for (int32_t part = 0; part < parts; part++)
    emit_sum(b, b->program->slots + part, CW_NO_SLOT, terms + part * length, length);

  /* In the entry's own sum, each part stands as one term: the part times -1. */
  term *own = terms + parts * (length - 1);
  for (int32_t part = 0; part < parts; part++) {
    const int32_t slot = b->program->slots++;
    own[part] = (term){b->ready[slot], slot, b->lu->entries + CW_MINUS_ONE_SLOT};
  }
  count -= parts * (length - 1);
  if (parts > 0) sort_terms(own, count);
  emit_sum(b, target, pivot, own, count);
}

/* Visits every product. Without `terms` this counts them by entry; with it, it files them. */
static void visit_products(const cw_structure *lu, int32_t *ends, term *terms) {
  for (int32_t i = 0; i < lu->species; i++) {
    for (int32_t l = lu->row_starts[i]; l < lu->pivots[i]; l++) {
      const int32_t k = lu->columns[l];
      for (int32_t u = lu->pivots[k] + 1; u < lu->row_starts[k + 1]; u++) {
        const int32_t at = ends[cw_entry_at(lu, i, lu->columns[u])]++;
        if (terms) terms[at] = (term){.left = lu->slots[l], .right = lu->slots[u]};
      }
    }
  }
}

cw_status cw_write_program(const cw_plan *plan, const cw_structure *lu, cw_arena *arena,
                           cw_program *program) {
  const int32_t most_slots =
      lu->entries + CW_CONSTANT_SLOTS + FREE_PARTS + lu->entries / ENTRIES_PER_PART;
  const int32_t most_operations = 2 * most_slots - lu->entries + (int32_t)plan->products / CW_TERMS;
  *program = (cw_program){.slots = lu->entries + CW_CONSTANT_SLOTS,
                          .zero = lu->entries + CW_ZERO_SLOT,
                          .operations = CW_NEW(arena, cw_instruction, most_operations)};
  builder b = {.lu = lu, .program = program};
  b.needs = CW_NEW(arena, int32_t, most_operations * NEEDS);
  b.writer = CW_NEW(arena, int32_t, most_slots);
  b.ready = CW_NEW(arena, int32_t, most_slots);
  b.terms = CW_NEW(arena, term, plan->products);
  int32_t *starts = CW_NEW(arena, int32_t, lu->entries + 2);
  CW_TRY(arena->status);
  program->graph = (cw_graph){.arity = NEEDS, .needs = b.needs};
  for (int32_t slot = 0; slot < most_slots; slot++) b.writer[slot] = CW_NO_TASK;

  visit_products(lu, starts + 2, NULL);
  for (int32_t at = 0; at < lu->entries; at++) starts[at + 2] += starts[at + 1];
  visit_products(lu, starts + 1, b.terms);
  b.longest_part = choose_longest_part(starts, lu->entries);

  for (int32_t i = 0; i < lu->species; i++) {
    for (int32_t at = lu->row_starts[i]; at < lu->row_starts[i + 1]; at++) {
      const int32_t j = lu->columns[at];
      const int32_t pivot = j < i ? lu->slots[lu->pivots[j]] : j == i ? CW_INVERT : CW_NO_SLOT;
      emit_entry(&b, lu->slots[at], pivot, b.terms + starts[at], starts[at + 1] - starts[at]);
    }
  }
  return CW_OK;
}
