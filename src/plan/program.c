/* Each entry of L + U is a_ij - sum over k of l_ik u_kj. Its terms are taken in the order in which
 * they can be ready, each sum runs in the earliest step that it can, and a very long one, such as
 * OH's, is cut into parts that run side by side. */
#include "plan/program.h"

#include "core/error.h"
#include "plan/banks.h"
#include "plan/sort.h"

enum {
  MAX_WORK = 4000000,     /* entries and products */
  ENTRIES_PER_PART = 128, /* the parts take slots, which are scarce on chip */
  FREE_PARTS = 8,
  KINDS = 3 * (CW_LONGEST_SUM + 1),
};

typedef struct {
  int32_t ready; /* the earliest step that can use it */
  cw_term slots;
} term;

typedef struct {
  cw_program *program;
  cw_sum *sums;
  int32_t *keys; /* of each sum: its step and its kind */
  int32_t count;
  cw_term *next_term;
  int32_t *ready; /* the step after the latest sum on each slot */
  int32_t longest_part;
} builder;

bool cw_fits_program(const cw_structure *lu) {
  return lu->entries + lu->sparse_products <= MAX_WORK;
}

static int32_t most_parts(const cw_structure *lu) {
  const int32_t empty_slots = lu->constants - lu->entries;
  return FREE_PARTS + (int32_t)cw_max(0, lu->entries / ENTRIES_PER_PART - empty_slots);
}

static int32_t count_parts(int32_t terms, int32_t longest) {
  return terms > longest ? (terms - 1) / longest : 0;
}

/* The shortest parts that the spare slots allow. */
static int32_t choose_longest_part(const cw_structure *lu, const int32_t *term_starts) {
  for (int32_t longest = 3 * CW_LONGEST_SUM;; longest += CW_LONGEST_SUM) {
    int32_t parts = 0;
    for (int32_t at = 0; at < lu->entries; at++)
      parts += count_parts(term_starts[at + 1] - term_starts[at], longest);
    if (parts <= most_parts(lu)) return longest;
  }
}

/* Orders a step so that neighbours are alike, and the slow sums start first. */
static int32_t kind_of(const cw_sum *sum) {
  if (sum->pivot == CW_INVERT) return CW_LONGEST_SUM - sum->count;
  return CW_LONGEST_SUM + 1 + 2 * (CW_LONGEST_SUM - sum->count) + (sum->pivot == CW_NO_SLOT);
}

static void emit(builder *b, int32_t target, int32_t pivot, const term *terms, int32_t count) {
  const cw_sum sum = {target, pivot, count, b->next_term};
  int32_t step = (int32_t)cw_max(b->ready[target], pivot >= 0 ? b->ready[pivot] : 0);
  for (int32_t t = 0; t < count; t++) {
    *b->next_term++ = terms[t].slots;
    step = (int32_t)cw_max(step, terms[t].ready);
  }
  b->keys[b->count] = step * KINDS + kind_of(&sum);
  b->sums[b->count++] = sum;
  b->ready[target] = step + 1;
  b->program->steps = (int32_t)cw_max(b->program->steps, step + 1);
}

/* The odd terms go first, so that the last sum, which others wait for, is a full one. */
static void emit_sums(builder *b, int32_t target, int32_t pivot, const term *terms, int32_t count) {
  if (count == 0 && pivot != CW_NO_SLOT) emit(b, target, pivot, terms, 0);
  while (count > 0) {
    const int32_t taken = (count - 1) % CW_LONGEST_SUM + 1;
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
    terms[t].ready = (int32_t)cw_max(b->ready[terms[t].slots.left], b->ready[terms[t].slots.right]);
  sort_terms(terms, count);
  const int32_t parts = count_parts(count, b->longest_part);
  const int32_t length = count / (parts + 1) / CW_LONGEST_SUM * CW_LONGEST_SUM;
  for (int32_t part = 0; part < parts; part++)
    emit_sums(b, b->program->slots + part, CW_NO_SLOT, terms + part * length, length);

  /* In the entry's own sum, each part stands as one term: the part times -1. */
  term *own = terms + parts * (length - 1);
  for (int32_t part = 0; part < parts; part++) {
    const int32_t slot = b->program->slots++;
    own[part] = (term){b->ready[slot], {slot, b->program->constants + CW_MINUS_ONE_SLOT}};
  }
  count -= parts * (length - 1);
  if (parts > 0) sort_terms(own, count);
  emit_sums(b, target, pivot, own, count);
}

/* Visits every product. Without `terms` this counts them by entry; with it, it files them. */
static void visit_products(const cw_structure *lu, int32_t *ends, term *terms) {
  const int32_t head = lu->species - lu->tail.size;
  for (int32_t i = 0; i < lu->species; i++) {
    for (int32_t l = lu->row_starts[i]; l < lu->pivots[i] && lu->columns[l] < head; l++) {
      const int32_t k = lu->columns[l];
      for (int32_t u = lu->pivots[k] + 1; u < lu->row_starts[k + 1]; u++) {
        const int32_t at = ends[cw_entry_at(lu, i, lu->columns[u])]++;
        if (terms) terms[at].slots = (cw_term){lu->slots[l], lu->slots[u]};
      }
    }
  }
}

static cw_status emit_entries(const cw_structure *lu, cw_arena *arena, builder *b) {
  term *terms = CW_NEW(arena, term, lu->sparse_products);
  int32_t *starts = CW_NEW(arena, int32_t, lu->entries + 2);
  CW_TRY(arena->status);
  visit_products(lu, starts + 2, NULL);
  for (int32_t at = 0; at < lu->entries; at++) starts[at + 2] += starts[at + 1];
  visit_products(lu, starts + 1, terms);
  b->longest_part = choose_longest_part(lu, starts);

  for (int32_t i = 0; i < lu->species; i++) {
    for (int32_t at = lu->row_starts[i]; at < lu->row_starts[i + 1]; at++) {
      const int32_t j = lu->columns[at];
      int32_t pivot = j < i ? lu->slots[lu->pivots[j]] : j == i ? CW_INVERT : CW_NO_SLOT;
      if (lu->slots[at] >= lu->tail.slot) pivot = CW_NO_SLOT;
      emit_entry(b, lu->slots[at], pivot, terms + starts[at], starts[at + 1] - starts[at]);
    }
  }
  return CW_OK;
}

static cw_status arrange(const builder *b, cw_arena *arena) {
  cw_program *program = b->program;
  int32_t *sorted = CW_NEW(arena, int32_t, b->count);
  int32_t *starts = CW_NEW(arena, int32_t, program->steps * KINDS + 1);
  cw_sum *sums = CW_NEW(arena, cw_sum, b->count);
  CW_TRY(arena->status);
  cw_sort_by_key(b->count, NULL, b->keys, program->steps * KINDS, starts, sorted);
  for (int32_t at = 0; at < b->count; at++) sums[at] = b->sums[sorted[at]];
  for (int32_t step = 0; step < program->steps; step++) {
    const int32_t others = starts[step * KINDS + CW_LONGEST_SUM + 1]; /* than the inversions */
    starts[step + 1] = starts[(step + 1) * KINDS];
    cw_spread_over_banks(sums + starts[step], others - starts[step], program->slots);
    cw_spread_over_banks(sums + others, starts[step + 1] - others, program->slots);
  }
  program->starts = starts;
  program->sums = sums;
  return CW_OK;
}

cw_status cw_write_program(const cw_structure *lu, cw_arena *arena, cw_program *program) {
  *program = (cw_program){.slots = lu->slot_count, .constants = lu->constants};
  const int64_t terms = lu->sparse_products + most_parts(lu);
  const int64_t most_sums = lu->entries + most_parts(lu) + terms / CW_LONGEST_SUM;
  builder b = {.program = program};
  b.sums = CW_NEW(arena, cw_sum, most_sums);
  b.keys = CW_NEW(arena, int32_t, most_sums);
  b.next_term = CW_NEW(arena, cw_term, terms);
  b.ready = CW_NEW(arena, int32_t, program->slots + most_parts(lu));
  CW_TRY(emit_entries(lu, arena, &b));
  return arrange(&b, arena);
}
