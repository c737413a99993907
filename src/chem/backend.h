/* What a back end does for the kinetics. */
#ifndef CELLWISE_CHEM_BACKEND_H
#define CELLWISE_CHEM_BACKEND_H

#include "chem/mechanism.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The slots of a batch are padded to a multiple of this many cells. */
enum { CW_KINETICS_PADDING = 32 };

typedef struct {
  const cw_context *context;
  const cw_mechanism *mechanism;
  const void *tables;                /* the back end's own */
  double *workspace;                 /* in its memory */
  bool within_schedule[CW_PROGRAMS]; /* `evaluate` does this program's work itself */
} cw_kinetics_engine;

typedef struct {
  int32_t group;     /* cells whose slots are interleaved */
  int64_t workspace; /* doubles; never fewer for more cells */
} cw_kinetics_layout;

typedef struct {
  /* Sets the engine's tables; may be NULL. */
  cw_status (*prepare)(cw_kinetics_engine *engine, cw_arena *arena);
  cw_kinetics_layout (*layout)(const cw_kinetics_engine *engine, int64_t cells);
  cw_status (*run)(const cw_kinetics_engine *engine, cw_program_kind program,
                   const cw_kinetics_job *job);
  cw_status (*evaluate)(const cw_kinetics_engine *engine, cw_target target,
                        const cw_kinetics_job *job);
} cw_kinetics_backend;

extern const cw_kinetics_backend cw_cpu_kinetics, cw_cuda_kinetics;

#ifdef __cplusplus
}
#endif

#endif
