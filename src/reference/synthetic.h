/* Made-up chemistry of any size, for tests and benchmarks. */
#ifndef CELLWISE_REFERENCE_SYNTHETIC_H
#define CELLWISE_REFERENCE_SYNTHETIC_H

#include "cellwise/io.h"
#include "core/arena.h"

CW_BEGIN_API

typedef struct {
  int32_t species;
  int32_t reactions; /* per species: 3 is like an atmospheric mechanism, 50 like a dense one */
  int64_t cells;
  uint64_t seed;
} cw_synthetic_recipe;

/* A batch of I - gamma J for mass-action reactions. As in real mechanisms, a few radicals take part
 * in most reactions, and most products are close relatives of their reactant. It has no solution,
 * and its arrays belong to `arena`. */
cw_status cw_synthesise_batch(cw_synthetic_recipe recipe, cw_arena *arena, cw_batch_folder *batch);

CW_END_API

#endif
