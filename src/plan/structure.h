/* The pattern of L + U, with rows and columns numbered in pivot order.
 *
 * While a cell is factored, each entry has a slot. A's entries come first, in the caller's order,
 * and the fill follows. Then come the tail's slots, and two constants. */
#ifndef CELLWISE_PLAN_STRUCTURE_H
#define CELLWISE_PLAN_STRUCTURE_H

#include "cellwise/plan.h"
#include "core/arena.h"
#include "plan/bits.h"

enum { CW_PANEL = 4 };
enum { CW_ZERO_SLOT, CW_MINUS_ONE_SLOT, CW_CONSTANT_SLOTS };

/* The last rows and columns, which are so nearly full that they are factored as a dense matrix.
 * Its entry (i, j) has the slot `slot` + i * (size + 1) + j: the odd pitch suits memory banks. */
typedef struct {
  int32_t size; /* a multiple of CW_PANEL */
  int32_t slot;
} cw_tail;

/* Entries are stored by rows, with rising columns. */
typedef struct {
  int32_t species;
  int32_t entries;
  int32_t slot_count;
  int32_t given_slots; /* the first ones, all of which hold entries that the caller gives */
  int32_t constants;   /* the first of their slots */
  cw_tail tail;
  int64_t sparse_products;    /* of the pivots before the tail */
  const int32_t *entry_slots; /* the slot of each of A's entries */
  const int32_t *row_starts;
  const int32_t *pivots; /* each row's diagonal entry */
  const int32_t *columns;
  const int32_t *slots;
  const int32_t *below_starts; /* where each column of L starts in `below` */
  const int32_t *below;        /* the rows of L's entries, by columns */
  const uint64_t *bits;        /* the pattern again, a row of bits each */
  const int32_t *word_starts;  /* the entries before each word of `bits` */
} cw_structure;

/* These two take a position that the structure holds. */
CW_INLINE int32_t cw_entry_at(const cw_structure *lu, int32_t row, int32_t column) {
  const int32_t word = row * cw_words_for(lu->species) + (column >> 6);
  return lu->word_starts[word] + cw_count_bits(lu->bits[word] & (cw_bit(column) - 1));
}

CW_INLINE int32_t cw_slot_at(const cw_structure *lu, int32_t row, int32_t column) {
  return lu->slots[cw_entry_at(lu, row, column)];
}

cw_status cw_find_structure(const cw_plan *plan, cw_arena *arena, cw_structure *lu);

#endif
