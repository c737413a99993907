#include "chem/schedule.h"

#include <stdlib.h>

#include "chem/collections.h"
#include "core/numeric.h"

/* Products are numbered from UNPLACED until the number of sums before them is known. */
enum { LOOK_AHEAD = 128, UNPLACED = 1 << 30 };

/* A run of the scheduler's terms, and the term that takes its sum. */
typedef struct {
  int32_t first, count;
  int32_t result;
} piece;

typedef struct {
  cw_arena arena;
  cw_schedule_shape shape;
  cw_schedule *schedule;
  CW_LIST(cw_term) terms; /* those still to be added up, by output */
  int32_t sums;
  CW_LIST(int32_t) slice_starts;
  CW_LIST(double) coefficients;
  CW_LIST(int32_t) sources;
} scheduler;

/* A lone factor is multiplied by 1, since the sums will overwrite it. */
static int32_t degree(const cw_monomial *monomial) {
  if (monomial->factors[0] == CW_ITEM_ONE) return 0;
  int32_t count = 2;
  while (count < CW_MAX_FACTORS && monomial->factors[count] != CW_ITEM_ONE) count++;
  return count;
}

/* How many of a monomial's factors lie in the bank of a different one of its `count` neighbours'.
 */
static int32_t clashes(const cw_monomial *monomial, const cw_monomial *neighbours, int32_t count,
                       int32_t banks) {
  int32_t found = 0;
  for (int32_t i = 0; i < count; i++)
    for (int32_t k = 0; k < CW_MAX_FACTORS; k++) {
      const int32_t apart = monomial->factors[k] - neighbours[i].factors[k];
      found += apart != 0 && apart % banks == 0;
    }
  return found;
}

/* Brings to the front of `order` the nearby monomial that best follows the products so far. */
static void choose_product(const cw_monomial *monomials, int32_t *order, int32_t count,
                           const cw_monomial *products, int32_t placed, int32_t banks) {
  const int32_t beside = placed % banks;
  for (int32_t i = 0, least = INT32_MAX; i < cw_min(count, LOOK_AHEAD) && least > 0; i++) {
    const int32_t candidate = order[i];
    const int32_t cost = clashes(&monomials[candidate], products + placed - beside, beside, banks);
    if (cost >= least) continue;
    least = cost;
    order[i] = order[0];
    order[0] = candidate;
  }
}

/* Gives each monomial its item, and copies the terms with those as their sources. */
static void place_products(scheduler *s, cw_arena *kept, const cw_polynomials *from) {
  cw_schedule *to = s->schedule;
  int32_t *items = CW_NEW(&s->arena, int32_t, from->monomial_count);
  int32_t *order = CW_NEW(&s->arena, int32_t, from->monomial_count);
  cw_monomial *products = CW_NEW(kept, cw_monomial, from->monomial_count);
  if (!items || !order || !products) return;

  int32_t count = 0;
  for (int32_t factors = 2; factors <= CW_MAX_FACTORS; factors++) {
    int32_t end = count;
    for (int32_t i = 0; i < from->monomial_count; i++)
      if (degree(&from->monomials[i]) == factors) order[end++] = i;
    for (; count < end; count++) {
      choose_product(from->monomials, order + count, end - count, products, count, s->shape.banks);
      products[count] = from->monomials[order[count]];
      items[order[count]] = UNPLACED + count;
    }
    to->products_end[factors] = count;
  }
  to->products = products;

  for (int32_t i = 0; i < from->term_count; i++) {
    cw_term term = from->terms[i];
    term.source = items[term.source];
    if (term.coefficient != 0) CW_PUSH(&s->arena, s->terms, term);
  }
}

static void emit(scheduler *s, double coefficient, int32_t source) {
  CW_PUSH(&s->arena, s->coefficients, coefficient);
  CW_PUSH(&s->arena, s->sources, source);
}

/* Orders a piece's terms so that each step's avoids the banks `taken` in that step, and counts
 * those that cannot. */
static int32_t arrange(const scheduler *s, piece p, const uint32_t *taken) {
  cw_term *terms = s->terms.at + p.first;
  int32_t clashing = 0;
  for (int32_t step = 0; step < p.count; step++) {
    int32_t i = step;
    while (i < p.count && taken[step] >> terms[i].source % s->shape.banks & 1) i++;
    clashing += i == p.count;
    const cw_term displaced = terms[step];
    if (i == p.count) continue;
    terms[step] = terms[i];
    terms[i] = displaced;
  }
  return clashing;
}

/* Reorders pieces of equal length, and their terms, so that neighbours read different banks. */
static void spread_over_banks(const scheduler *s, piece *pieces, int32_t count) {
  uint32_t taken[CW_MAX_PIECE];
  for (piece *next = pieces; next < pieces + count; next++) {
    if ((next - pieces) % s->shape.banks == 0) memset(taken, 0, sizeof taken);
    const int32_t end = cw_min(pieces + count - next, LOOK_AHEAD);
    for (int32_t i = 0, least = INT32_MAX; i < end && next[i].count == next->count && least; i++) {
      const piece candidate = next[i];
      const int32_t cost = arrange(s, candidate, taken);
      if (cost >= least) continue;
      least = cost;
      next[i] = *next;
      *next = candidate;
    }
    for (int32_t step = 0; step < next->count; step++)
      taken[step] |= 1U << s->terms.at[next->first + step].source % s->shape.banks;
  }
}

/* Short pieces, and missing ones, are filled up with 0 * 1. */
static void emit_slice(scheduler *s, const piece *pieces, int32_t count) {
  for (int32_t step = 0; step < pieces[0].count; step++)
    for (int32_t i = 0; i < s->shape.width; i++) {
      const bool filler = i >= count || step >= pieces[i].count;
      const cw_term term =
          filler ? (cw_term){.source = CW_ITEM_ONE} : s->terms.at[pieces[i].first + step];
      emit(s, term.coefficient, term.source);
    }
  CW_PUSH(&s->arena, s->slice_starts, s->sources.count);
}

static int longest_first(const void *a, const void *b) {
  const piece *x = a;
  const piece *y = b;
  return x->count != y->count ? y->count - x->count : x->first - y->first;
}

/* Replaces each output's terms with one term for each piece of them. False if none has several. */
static bool add_level(scheduler *s) {
  const cw_term *terms = s->terms.at;
  piece *pieces = CW_NEW(&s->arena, piece, s->terms.count);
  cw_term *results = CW_NEW(&s->arena, cw_term, s->terms.count);
  if (!pieces || !results) return false;
  int32_t piece_count = 0;
  int32_t result_count = 0;
  for (int32_t first = 0, end = 0; first < s->terms.count;) {
    while (end < s->terms.count && terms[end].output == terms[first].output) end++;
    const int32_t count = cw_divide_up(end - first, cw_divide_up(end - first, s->shape.piece));
    results[result_count] = terms[first];
    if (count > 1) pieces[piece_count++] = (piece){first, count, result_count};
    result_count++;
    first += count;
  }
  qsort(pieces, piece_count, sizeof *pieces, longest_first);
  spread_over_banks(s, pieces, piece_count);
  for (int32_t i = 0; i < piece_count; i++) {
    if (i % s->shape.width == 0) emit_slice(s, pieces + i, piece_count - i);
    results[pieces[i].result].coefficient = 1;
    results[pieces[i].result].source = CW_FIRST_SUM_ITEM + s->sums + i;
  }
  s->sums += cw_round_up(piece_count, s->shape.width);
  s->terms.at = results;
  s->terms.count = result_count;
  return piece_count > 0;
}

static void emit_outputs(scheduler *s) {
  s->schedule->first_output = s->sources.count;
  for (int32_t output = 0, next = 0; output < s->schedule->outputs; output++) {
    const bool has_term = next < s->terms.count && s->terms.at[next].output == output;
    const cw_term term = has_term ? s->terms.at[next++] : (cw_term){0, output, CW_ITEM_ONE};
    emit(s, term.coefficient, term.source);
  }
}

static void number_products(const scheduler *s) {
  cw_schedule *to = s->schedule;
  const int32_t before = CW_FIRST_SUM_ITEM + cw_max(to->species + to->slots, s->sums);
  to->first_product = cw_round_up(before, s->shape.banks);
  to->items = to->first_product + to->products_end[CW_MAX_FACTORS];
  for (int32_t i = 0; i < s->sources.count; i++)
    if (s->sources.at[i] >= UNPLACED) s->sources.at[i] += to->first_product - UNPLACED;
}

cw_status cw_schedule_build(cw_arena *arena, const cw_polynomials *polynomials,
                            cw_schedule_shape shape, cw_schedule *schedule) {
  *schedule = (cw_schedule){.species = polynomials->species,
                            .slots = polynomials->slots,
                            .outputs = polynomials->outputs};
  scheduler s = {.shape = shape, .schedule = schedule};
  place_products(&s, arena, polynomials);
  CW_PUSH(&s.arena, s.slice_starts, 0);
  while (add_level(&s)) schedule->level_starts[++schedule->levels] = s.slice_starts.count - 1;
  emit_outputs(&s);
  number_products(&s);
  if (arena->status == CW_OK) arena->status = s.arena.status;
  schedule->slice_starts = CW_KEEP(arena, s.slice_starts);
  schedule->coefficients = CW_KEEP(arena, s.coefficients);
  schedule->sources = CW_KEEP(arena, s.sources);
  cw_arena_free(&s.arena);
  return arena->status;
}
