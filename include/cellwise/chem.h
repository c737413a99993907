/* Gas-phase mechanisms, and their kinetics over a batch of cells.
 *
 *   cw_mechanism_read(1, (const char *[]){"saprc99.def"}, NULL, &mechanism);
 *   cw_kinetics_create(context, mechanism, &kinetics);
 *   cw_kinetics_set_conditions(kinetics, cells, conditions, (cw_strides){0});
 *   cw_kinetics_rhs(kinetics, &(cw_state){.time = t, .y = y}, f, (cw_strides){0});
 *
 * A cell has variable species, which are integrated, and conditions, which are given: temperature,
 * pressure, local time, fixed species and the rates that the files leave to the host model. */
#ifndef CELLWISE_CHEM_H
#define CELLWISE_CHEM_H

#include <stdbool.h>
#include <stdint.h>

#include "cellwise/context.h"
#include "cellwise/solver.h"

CW_BEGIN_API

#define CW_MAX_REACTIONS 100000

/* SUN is zero outside these local times of day, in seconds. */
#define CW_SUNRISE 16200.0
#define CW_SUNSET 70200.0

/* A mechanism never changes, so any number of threads may use it. */
typedef struct cw_mechanism cw_mechanism;
/* The rate constants of one batch of cells. One thread at a time may use it. */
typedef struct cw_kinetics cw_kinetics;

/* Concentrations keep the unit of their format: molecules/cm3 for KPP, ppm for CAMP and mol/m3 for
 * MUSICA. Time is in seconds. */
typedef enum { CW_FORMAT_KPP = 0, CW_FORMAT_CAMP, CW_FORMAT_MUSICA } cw_mechanism_format;

/* All zeros are the defaults. */
typedef struct {
  bool diurnal; /* multiply by SUN each photolysis rate that does not already depend on time */
} cw_mechanism_options;

/* Every mechanism's first three conditions. */
enum {
  CW_TEMPERATURE = 0, /* "temperature", in K */
  CW_PRESSURE,        /* "pressure", in Pa */
  CW_TIME_OFFSET      /* "time_offset", in s: the cell's local time less the time of the call */
};

typedef enum {
  CW_CONDITION_ENVIRONMENT = 0, /* one of the first three, or MUSICA's "air_density" */
  CW_CONDITION_FIXED_SPECIES,
  CW_CONDITION_PHOTOLYSIS,
  CW_CONDITION_INPUT /* any other value that the files do not define */
} cw_condition_kind;

typedef struct {
  const char *name;
  const char *unit; /* "" if unknown */
  cw_condition_kind kind;
  double value;  /* what the files give, or NaN */
  bool used;     /* some rate depends on it */
  bool required; /* the caller must give it; any other condition may be left at `value` */
} cw_condition;

/* The arrays belong to the mechanism. */
typedef struct {
  cw_mechanism_format format;
  const char *unit; /* of concentrations: "molecules/cm3", "ppm" or "mol/m3" */
  int32_t species;  /* the variable ones, in the files' order */
  const char *const *species_names;
  const double *initial; /* the files' initial concentrations, or 0 */
  int32_t conditions;
  const cw_condition *condition;
  int32_t reactions;
  const char *const *reaction_names; /* the tag or name, or else the number from 1 */
  int32_t entries;                   /* of the Jacobian, with the whole diagonal */
  const int32_t *row_starts;         /* its pattern, from 0, for cw_plan_create_csr */
  const int32_t *columns;
  bool depends_on_time;
  double start, end, step; /* KPP's TSTART, TEND and DT, or NaN */
} cw_mechanism_info;

/* Reads one mechanism from `count` files. Names that end in .json, .yaml or .yml, and folders that
 * hold a config file of such a name, are CAMP or MUSICA; all others are KPP. `options` may be NULL.
 * An error names the file and line. */
cw_status cw_mechanism_read(int32_t count, const char *const *paths,
                            const cw_mechanism_options *options, cw_mechanism **mechanism);
/* Reads KPP text from memory. `name` is its path, for messages and for #INCLUDE. */
cw_status cw_mechanism_parse_kpp(const char *name, const char *text, size_t bytes,
                                 const cw_mechanism_options *options, cw_mechanism **mechanism);
/* The mechanism must outlive the kinetics made from it. */
void cw_mechanism_destroy(cw_mechanism *mechanism);

void cw_mechanism_describe(const cw_mechanism *mechanism, cw_mechanism_info *info);

/* The index of a variable species or of a condition, or -1. Failing an exact match, these take a
 * single match in another letter case, or with or without a prefix of MUSICA's: "CONC.O3" finds
 * "O3", "ENV.pressure" finds "pressure" and "jno2" finds "PHOTO.jno2". */
int32_t cw_mechanism_find_species(const cw_mechanism *mechanism, const char *name);
int32_t cw_mechanism_find_condition(const cw_mechanism *mechanism, const char *name);

/* The number of molecules/cm3 in one unit of concentration. Only ppm depends on the air. */
double cw_mechanism_unit_size(const cw_mechanism *mechanism, double temperature, double pressure);

/* Where the kinetics are evaluated. A cell's local time is its CW_TIME_OFFSET plus its pace times
 * `time`. The right-hand side and Jacobian are per unit of `time`, so the pace multiplies them too.
 * After changing the values of `paces`, set the conditions again. */
typedef struct {
  double time;
  const double *paces; /* one per cell, in the memory of `y`; NULL means ones */
  const double *y;     /* the variable species */
  cw_strides strides;
} cw_state;

/* Kinetics run on the context's back end. On the CPU they are cheap to make, so each thread may
 * have its own, and a call on 64 cells or fewer starts no threads. */
cw_status cw_kinetics_create(const cw_context *context, const cw_mechanism *mechanism,
                             cw_kinetics **kinetics);
void cw_kinetics_destroy(cw_kinetics *kinetics);

/* Sets the size of the batch and each cell's conditions, from host or device memory, and works out
 * all that depends on nothing else. {.cell = 0, .entry = 1} gives every cell the same conditions.
 * Keeps no pointer. Allocates only when the batch is larger than before. */
cw_status cw_kinetics_set_conditions(cw_kinetics *kinetics, int64_t cells, const double *conditions,
                                     cw_strides strides);

/* These allocate nothing. With a GPU their arrays must be device or pinned memory, and the work is
 * queued on the context's stream. The output may not overlap the state. A cell's result does not
 * depend on its place in the batch, nor on the batch's size or layout. */

/* f = dy/dt: `species` values per cell. */
cw_status cw_kinetics_rhs(cw_kinetics *kinetics, const cw_state *state, double *f,
                          cw_strides strides);
/* df/dy, with the rate constants held fixed: `entries` values per cell. */
cw_status cw_kinetics_jacobian(cw_kinetics *kinetics, const cw_state *state, double *jacobian,
                               cw_strides strides);
/* What multiplies the concentrations of each reaction's reactants, fixed ones included:
 * `reactions` values per cell. */
cw_status cw_kinetics_rate_constants(cw_kinetics *kinetics, const cw_state *state, double *k,
                                     cw_strides strides);

/* The most memory of the back end that kinetics hold for each cell. */
int64_t cw_kinetics_bytes_per_cell(const cw_mechanism *mechanism);

CW_END_API

#endif
