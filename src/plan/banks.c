#include "plan/banks.h"

#include <string.h>

enum {
  MOST_SLOTS = 30000, /* more fit no shared memory */
  MAX_BANKS = 16,
  PASS = 2 * MAX_BANKS, /* the cost of one */
  SEARCH = 200,         /* the operands tried for each place */
};

/* What a group of neighbouring sums asks of the banks in one access. It takes as many passes as
 * its deepest bank holds different slots. */
typedef struct {
  uint16_t slot[MAX_BANKS]; /* the latest, plus one */
  uint8_t depth[MAX_BANKS];
  uint8_t cost[MAX_BANKS]; /* of one more: little, unless it adds a pass */
  uint8_t passes;
} access;

typedef struct {
  int32_t mask;
  access target, pivot;
  access terms[CW_LONGEST_SUM][2];
} group;

static int32_t clash(const access *a, int32_t mask, int32_t slot) {
  return (a->slot[slot & mask] != slot + 1) * a->cost[slot & mask];
}

static void claim(access *a, int32_t mask, int32_t slot) {
  if (a->slot[slot & mask] == slot + 1) return;
  a->slot[slot & mask] = slot + 1;
  a->passes = cw_max(a->passes, ++a->depth[slot & mask]);
  for (int32_t bank = 0; bank <= mask; bank++)
    a->cost[bank] = a->depth[bank] < a->passes ? a->depth[bank] : PASS;
}

static int32_t clash_of_term(const group *g, int32_t t, cw_term term) {
  return clash(&g->terms[t][0], g->mask, term.left) + clash(&g->terms[t][1], g->mask, term.right);
}

/* Puts the term that clashes least in place t, the better way round, and gives its clashes. */
static int32_t place_term(const group *g, const cw_sum *sum, int32_t t) {
  int32_t least = INT32_MAX;
  int32_t best = t;
  cw_term chosen = sum->terms[t];
  for (int32_t at = t; at < sum->count && least > 0; at++) {
    const cw_term ways[] = {sum->terms[at], {sum->terms[at].right, sum->terms[at].left}};
    for (int way = 0; way < 2; way++) {
      const int32_t clashes = clash_of_term(g, t, ways[way]);
      if (clashes < least) least = clashes, best = at, chosen = ways[way];
    }
  }
  sum->terms[best] = sum->terms[t];
  sum->terms[t] = chosen;
  return least;
}

/* Fits a sum to the group, and gives its clashes; gives up once they reach `enough`. */
static int32_t fit(const group *g, const cw_sum *sum, int32_t enough) {
  int32_t total = 2 * clash(&g->target, g->mask, sum->target);
  if (sum->pivot >= 0) total += clash(&g->pivot, g->mask, sum->pivot);
  for (int32_t t = 0; t < sum->count && total < enough; t++) total += place_term(g, sum, t);
  return total;
}

static void join(group *g, const cw_sum *sum) {
  claim(&g->target, g->mask, sum->target);
  if (sum->pivot >= 0) claim(&g->pivot, g->mask, sum->pivot);
  for (int32_t t = 0; t < sum->count; t++) {
    claim(&g->terms[t][0], g->mask, sum->terms[t].left);
    claim(&g->terms[t][1], g->mask, sum->terms[t].right);
  }
}

/* The more slots a cell has, the fewer cells share a row of banks, and the more sums. The limits
 * suit the tiles of a card with 228 KB of shared memory, but hold on every back end, as the order
 * must. */
static int32_t banks_for(int32_t slots) {
  return slots > 14400 ? 16 : slots > 1770 ? 8 : slots > 885 ? 4 : 2;
}

void cw_spread_over_banks(cw_sum *sums, int32_t count, int32_t slots) {
  if (slots > MOST_SLOTS) return;
  const int32_t banks = banks_for(slots);
  group g = {0};
  for (int32_t at = 0; at < count; at++) {
    if (at % banks == 0) g = (group){.mask = banks - 1};
    const int32_t end = (int32_t)cw_min(count, at + SEARCH / (sums[at].count + 2));
    int32_t best = at;
    int32_t least = INT32_MAX;
    for (int32_t tried = at; tried < end && least > 0 && sums[tried].count == sums[at].count;
         tried++) {
      const int32_t clashes = fit(&g, &sums[tried], least);
      if (clashes < least) least = clashes, best = tried;
    }
    const cw_sum chosen = sums[best];
    memmove(sums + at + 1, sums + at, (best - at) * sizeof chosen);
    sums[at] = chosen;
    join(&g, &chosen);
  }
}
