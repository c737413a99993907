/* What the batched solver asks of a back end, and the jobs that it hands over. */
#ifndef CELLWISE_BATCH_BACKEND_H
#define CELLWISE_BATCH_BACKEND_H

#include "batch/systems.h"
#include "plan/bundles.h"
#include "plan/pieces.h"
#include "plan/stream.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { CW_WIDEST_TILE = 16 };

/* The teams that run at once, and the memory that each needs off chip. */
typedef struct {
  int32_t teams;
  int64_t scratch_bytes;
  int64_t work; /* on the CPU: roughly the multiply-adds of one cell in one call */
} cw_crowd;

typedef struct {
  int32_t tile;    /* the most cells that are factored together */
  int32_t members; /* that share a cell's work */
  cw_bundle_shape bundles;
  int32_t tiles_ahead;  /* on the GPU: of the one whose values a block prefetches */
  int32_t solve_width;  /* see cw_order_stream */
  int64_t cached_bytes; /* larger factors are stored past the caches */
  int32_t rescue_teams;
  cw_crowd crowd;
} cw_lu_shape;

/* The cells that the guard flagged, and room for their pivoted factors. If there are more cells
 * than berths, each solve factors them anew. */
typedef struct {
  int32_t *count;
  int32_t *cells;
  int32_t berths;
  int32_t teams;
  char *berth_memory;
  char *bench_memory; /* a bench for each team */
} cw_rescue_pool;

/* Place p of cell c's stream is at factors[(c / tile * length + p) * tile + c % tile]. A flagged
 * cell keeps A's entries there instead. */
typedef struct {
  cw_lu_shape shape;
  cw_pattern pattern;
  const int32_t *order;
  int32_t slots;
  int32_t given_slots;        /* as in the structure */
  int32_t constants;          /* as in the structure */
  const int32_t *entry_slots; /* as in the structure */
  const int32_t *pivot_slots; /* of each species */
  const char *loads, *stores; /* the slots of the given entries and of the stream, dealt */
  cw_tail tail;
  cw_bundles bundles;     /* or, if there are none, */
  cw_structure structure; /* this */
  cw_stream stream;

  int32_t tile;
  double *factors;
  char *scratch;
  uint8_t *verdicts; /* the statuses that set-up gave */
  cw_rescue_pool rescue;

  cw_systems systems;
  int64_t first; /* where their cells start among the stored ones; a multiple of the tile */
  cw_outcome outcome;
  uint32_t solves; /* since the set-up, this one included */
} cw_lu_job;

typedef struct {
  cw_piece_shape pieces;
  cw_crowd crowd;
  int32_t kernel; /* the back end's own number for it */
} cw_krylov_shape;

/* The vectors of which each member of an iterating team keeps its own rows. */
enum { CW_Y, CW_R, CW_SHADOW, CW_P, CW_V, CW_T, CW_OWN, CW_NORM_0, CW_NORM_1, CW_KEPT };

/* The lanes of memory that a team shares. */
CW_INLINE int64_t cw_shared_lanes(cw_piece_shape shape) {
  return (4 * shape.rows + 1) * shape.threads;
}

/* The lanes that its members keep. */
CW_INLINE int64_t cw_kept_lanes(cw_piece_shape shape) {
  return (int64_t)(CW_KEPT * shape.rows + CW_PIECE * shape.pieces) * shape.threads;
}

typedef struct {
  cw_crowd crowd;
  int32_t kernel;
  cw_pieces pieces;
  cw_method method;
  bool jacobi;
  int32_t max_iterations;
  char *scratch;

  cw_systems systems;
  cw_outcome outcome;
  cw_cell_progress *progress;
} cw_krylov_job;

typedef cw_status cw_lu_step(const cw_context *context, const cw_lu_job *job);

typedef struct {
  cw_lu_shape (*shape_lu)(const cw_context *context, const cw_plan *plan, int32_t slots);
  int32_t (*tile_for)(const cw_lu_job *job, int64_t cells);
  cw_lu_step *factor;
  cw_lu_step *rescue; /* factors the flagged cells */
  cw_lu_step *solve;  /* solves them too */
  cw_krylov_shape (*shape_krylov)(const cw_context *context, const cw_pattern *pattern);
  cw_status (*iterate)(const cw_context *context, const cw_krylov_job *job);
} cw_batch_backend;

extern const cw_batch_backend cw_cpu_batch;
extern const cw_batch_backend cw_cuda_batch;

#ifdef __cplusplus
}
#endif

#endif
