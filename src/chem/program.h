/* Rate constants as programs for a stack machine, valid as C and as CUDA. A program works out some
 * of a cell's slots: the values that the cell keeps between calls. */
#ifndef CELLWISE_CHEM_PROGRAM_H
#define CELLWISE_CHEM_PROGRAM_H

#include "cellwise/chem.h"
#include "chem/operations.h"

enum { CW_STACK_DEPTH = 8 };

/* Each program may read the slots of those before it. */
typedef enum {
  CW_PROGRAM_CONDITIONS = 0, /* its "species" are the caller's conditions */
  CW_PROGRAM_TIME,
  CW_PROGRAM_SPECIES,
  CW_PROGRAM_CONSTANTS, /* puts out each reaction's rate constant */
  CW_PROGRAMS
} cw_program_kind;

typedef struct {
  int32_t operation;
  int32_t index; /* of a slot, species or output */
  union {
    double value;
    int32_t run; /* how many CW_OP_ADD_SPECIES come in a row, from this one on */
  };
} cw_instruction;

typedef struct {
  const cw_instruction *code;
  int32_t length;
} cw_program;

/* One call's arrays. Slots are interleaved over groups of cells; the last group is filled up with
 * copies of the last cell. */
typedef struct {
  int64_t cells;
  double *slots; /* [cells / group][slot_count][group] */
  int32_t slot_count, group;
  cw_state state;
  double *output;
  cw_strides output_strides;
} cw_kinetics_job;

CW_INLINE double cw_pace(const cw_state *state, int64_t cell) {
  return state->paces ? state->paces[cell] : 1;
}

#if defined(_OPENMP) && !defined(__cplusplus)
#define CW_IN_LANES _Pragma("omp simd") for (int lane = 0; lane < lanes; lane++)
#else
#define CW_IN_LANES for (int lane = 0; lane < lanes; lane++)
#endif

/* Runs a program on the `lanes` cells of one group from `first` on. `stack` has room for
 * CW_STACK_DEPTH * lanes values. */
CW_INLINE void cw_run_program(cw_program program, const cw_kinetics_job *job, int64_t first,
                              int lanes, double *__restrict__ stack) {
  const int64_t group = job->group;
  double *slots = job->slots + (first - first % group) * job->slot_count + first % group;
  const cw_state state = job->state;
#define CW_CELL cw_min(first + lane, job->cells - 1)
#define CW_SPECIES(index) state.y[CW_CELL * state.strides.cell + (index)*state.strides.entry]
#define CW_APPLY(name, operands, value)                     \
  case CW_OP_##name:                                        \
    next -= ((operands)-1) * lanes;                         \
    CW_IN_LANES {                                           \
      const double a = next[lane - lanes];                  \
      const double b = next[lane + ((operands)-2) * lanes]; \
      (void)b;                                              \
      next[lane - lanes] = (value);                         \
    }                                                       \
    continue;
  double *next = stack;
  for (const cw_instruction *at = program.code; at < program.code + program.length; at++) {
    switch (at->operation) { /* NOLINTNEXTLINE(bugprone-branch-clone): it is blind to OpenMP */
      CW_OPERATIONS(CW_APPLY)
      case CW_OP_ADD_SPECIES:
        for (int32_t k = 0; k < at->run; k++) CW_IN_LANES
        next[lane - lanes] += CW_SPECIES(at[k].index);
        at += at->run - 1;
        continue;
      case CW_OP_STORE:
        next -= lanes;
        CW_IN_LANES
        slots[at->index * group + lane] = next[lane];
        continue;
      case CW_OP_OUTPUT:
        next -= lanes;
        CW_IN_LANES
        if (first + lane < job->cells) {
          job->output[CW_CELL * job->output_strides.cell + at->index * job->output_strides.entry] =
              next[lane];
        }
        continue;
      case CW_OP_CONSTANT:
        CW_IN_LANES
        next[lane] = at->value;
        break;
      case CW_OP_SLOT:
        CW_IN_LANES
        next[lane] = slots[at->index * group + lane];
        break;
      case CW_OP_SPECIES:
        CW_IN_LANES
        next[lane] = CW_SPECIES(at->index);
        break;
      default: CW_IN_LANES next[lane] = state.time * cw_pace(&state, CW_CELL);
    }
    next += lanes;
  }
#undef CW_APPLY
#undef CW_SPECIES
#undef CW_CELL
}

#endif
