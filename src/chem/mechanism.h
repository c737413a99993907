/* A finished mechanism: its description, and the tables that the back ends run. */
#ifndef CELLWISE_CHEM_MECHANISM_H
#define CELLWISE_CHEM_MECHANISM_H

#include "cellwise/chem.h"
#include "chem/program.h"
#include "chem/schedule.h"

typedef enum { CW_RHS = 0, CW_JACOBIAN, CW_TARGETS } cw_target;

enum { CW_HOST_SLICE_WIDTH = 4 };

struct cw_mechanism {
  cw_arena arena;
  cw_mechanism_info info;
  int32_t slots;
  cw_program programs[CW_PROGRAMS];
  cw_polynomials polynomials[CW_TARGETS];
  cw_schedule host_schedules[CW_TARGETS]; /* here, so that all threads share them */
  struct cw_mechanism_names *names;
};

#endif
