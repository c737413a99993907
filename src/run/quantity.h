/* What a name in the conditions stands for, and how its values turn into the mechanism's units. */
#ifndef CELLWISE_RUN_QUANTITY_H
#define CELLWISE_RUN_QUANTITY_H

#include "cellwise/chem.h"

typedef enum { CW_UNKNOWN = 0, CW_CELL, CW_TIME, CW_SPECIES, CW_CONDITION } cw_role;

/* The mechanism's value is (scale * given + shift) * air^power, with air in molecules/cm3. */
typedef struct {
  cw_role role;
  int32_t index; /* of the species or the condition */
  double scale;
  double shift;
  int32_t air_power;
} cw_quantity;

/* Looks up a heading such as "O3", "O3 [ppb]", "temperature (K)" or "ENV.pressure.Pa". `unit` is
 * left pointing at the unit within it, or at "". An unknown name has the role CW_UNKNOWN. */
cw_quantity cw_quantity_find(const cw_mechanism *mechanism, const char *heading, const char **unit);

/* Sets the conversion from `unit`; "" is the mechanism's own. Fails on a unit that does not fit. */
cw_status cw_quantity_set_unit(const cw_mechanism *mechanism, const char *unit,
                               cw_quantity *quantity);

/* Fails on a value, in its given unit, that the quantity cannot have. NaN passes: it marks a cell
 * that cannot be integrated. */
cw_status cw_quantity_check(const cw_mechanism *mechanism, const cw_quantity *quantity,
                            double given);

const char *cw_quantity_name(const cw_mechanism *mechanism, const cw_quantity *quantity);

/* Reads a time such as "900", "15min" or "2 h" into seconds. */
cw_status cw_parse_seconds(const char *text, double *seconds);

#endif
