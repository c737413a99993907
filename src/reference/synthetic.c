#include "reference/synthetic.h"

#include <math.h>

#include "core/error.h"
#include "core/numeric.h"

enum { REACTANTS = 2, PARTIES = 4, RELATIVES = 12, LEAST_RADICALS = 3, SPECIES_PER_RADICAL = 50 };

/* Two reactants give two products. entries[r][p] is where reactant r's effect on party p goes. */
typedef struct {
  int32_t parties[PARTIES];
  int32_t entries[REACTANTS][PARTIES];
  double rate;
} reaction;

typedef struct {
  cw_synthetic_recipe recipe;
  int32_t count;
  reaction *reactions;
  int32_t *entry_after; /* one more than the entry at each position, by rows; 0 if there is none */
  int32_t *rows, *columns;
  int32_t entries;
} network;

static double uniform(uint64_t *seed) {
  *seed = *seed * 6364136223846793005U + 1442695040888963407U;
  return (double)(*seed >> 11) * 0x1p-53;
}

static void draw_reactions(network *net, uint64_t *seed) {
  const int32_t n = net->recipe.species;
  const double radicals = (double)cw_min(n, LEAST_RADICALS + n / SPECIES_PER_RADICAL);
  const double reach = RELATIVES * net->recipe.reactions / 3.0;
  for (int32_t k = 0; k < net->count; k++) {
    reaction *r = &net->reactions[k];
    r->parties[0] = k % n;
    r->parties[1] = (int32_t)(radicals * pow(uniform(seed), 2));
    r->parties[2] = (k + 1 + (int32_t)(reach * uniform(seed))) % n;
    r->parties[3] = (int32_t)(radicals * uniform(seed));
    r->rate = pow(10, 4 * uniform(seed) - 3);
    for (int i = 0; i < REACTANTS; i++)
      for (int p = 0; p < PARTIES; p++) net->entry_after[r->parties[p] * n + r->parties[i]] = 1;
  }
}

static void number_entries(network *net) {
  const int32_t n = net->recipe.species;
  for (int32_t at = 0; at < n * n; at++) {
    if (!net->entry_after[at]) continue;
    net->rows[net->entries] = at / n;
    net->columns[net->entries] = at % n;
    net->entry_after[at] = ++net->entries;
  }
  for (reaction *r = net->reactions; r < net->reactions + net->count; r++)
    for (int i = 0; i < REACTANTS; i++)
      for (int p = 0; p < PARTIES; p++)
        r->entries[i][p] = net->entry_after[r->parties[p] * n + r->parties[i]] - 1;
}

static void draw_cell(const network *net, uint64_t *seed, double *a, double *b, double *weights) {
  static const double yields[PARTIES] = {-1, -1, 0.9, 0.3};
  const int32_t n = net->recipe.species;
  const double gamma = pow(10, 3 * uniform(seed) - 2);
  for (int32_t i = 0; i < n; i++) {
    weights[i] = pow(10, 3 * uniform(seed)); /* the inverse of a concentration */
    b[i] = (2 * uniform(seed) - 1) / weights[i];
    a[net->entry_after[i * n + i] - 1] = 1;
  }
  for (const reaction *r = net->reactions; r < net->reactions + net->count; r++)
    for (int i = 0; i < REACTANTS; i++)
      for (int p = 0; p < PARTIES; p++)
        a[r->entries[i][p]] -= gamma * yields[p] * r->rate / weights[r->parties[1 - i]];
}

cw_status cw_synthesise_batch(cw_synthetic_recipe recipe, cw_arena *arena, cw_batch_folder *batch) {
  const int64_t n = recipe.species;
  CW_REQUIRE(n >= 1 && n <= CW_MAX_SPECIES && recipe.reactions >= 1 && recipe.reactions <= 1000,
             "cannot make up %d species with %d reactions each", recipe.species, recipe.reactions);
  network net = {.recipe = recipe, .count = recipe.species * recipe.reactions};
  net.reactions = CW_NEW(arena, reaction, net.count);
  net.entry_after = CW_NEW(arena, int32_t, n * n);
  net.rows = CW_NEW(arena, int32_t, net.count * REACTANTS * PARTIES);
  net.columns = CW_NEW(arena, int32_t, net.count * REACTANTS * PARTIES);
  CW_TRY(arena->status);
  draw_reactions(&net, &recipe.seed);
  number_entries(&net);

  double *values = CW_NEW(arena, double, recipe.cells *net.entries);
  double *rhs = CW_NEW(arena, double, recipe.cells *n);
  double *weights = CW_NEW(arena, double, recipe.cells *n);
  CW_TRY(arena->status);
  for (int64_t cell = 0; cell < recipe.cells; cell++)
    draw_cell(&net, &recipe.seed, values + cell * net.entries, rhs + cell * n, weights + cell * n);
  cw_arena_release(arena, net.entry_after);
  *batch = (cw_batch_folder){.species = recipe.species,
                             .entries = net.entries,
                             .rows = net.rows,
                             .columns = net.columns,
                             .cells = recipe.cells,
                             .values = values,
                             .rhs = rhs,
                             .weights = weights};
  return CW_OK;
}
