#include "run/quantity.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "chem/constants.h"
#include "core/error.h"

enum { NAME_BYTES = 256 };

typedef enum { TEMPERATURE, PRESSURE, DURATION, CONCENTRATION, RATE } dimension;

/* A unit's spellings are in the form that `simplify` gives. Concentrations go to molecules/cm3. */
typedef struct {
  dimension of;
  int32_t air_power;
  const char *spellings;
  double scale;
  double shift;
} known_unit;

static const known_unit units[] = {
    {TEMPERATURE, 0, " k kelvin degk degreesk ", 1, 0},
    {TEMPERATURE, 0, " c degc °c celsius degreec degreesc degreecelsius degreescelsius ", 1,
     273.15},
    {PRESSURE, 0, " pa pascal pascals ", 1, 0},
    {PRESSURE, 0, " hpa mb mbar millibar millibars ", 100, 0},
    {PRESSURE, 0, " kpa ", 1e3, 0},
    {PRESSURE, 0, " bar ", 1e5, 0},
    {PRESSURE, 0, " atm ", 101325, 0},
    {DURATION, 0, " s sec second seconds ", 1, 0},
    {DURATION, 0, " min minute minutes ", 60, 0},
    {DURATION, 0, " h hr hour hours ", 3600, 0},
    {DURATION, 0, " d day days ", 86400, 0},
    {CONCENTRATION, 0, " molecules/cm3 molecule/cm3 molec/cm3 #/cm3 1/cm3 cm-3 #cm-3 ", 1, 0},
    {CONCENTRATION, 0, " moleculescm-3 moleculecm-3 moleccm-3 ", 1, 0},
    {CONCENTRATION, 0, " mol/m3 molm-3 ", CW_MOLE_PER_M3, 0},
    {CONCENTRATION, 1, " mol/mol molmol-1 v/v ", 1, 0},
    {CONCENTRATION, 1, " ppm ppmv ", 1e-6, 0},
    {CONCENTRATION, 1, " ppb ppbv nmol/mol nmolmol-1 ", 1e-9, 0},
    {CONCENTRATION, 1, " ppt pptv pmol/mol pmolmol-1 ", 1e-12, 0},
    {RATE, 0, " s-1 1/s /s ", 1, 0},
    {RATE, 0, " min-1 1/min /min ", 1.0 / 60, 0},
    {RATE, 0, " h-1 1/h /h ", 1.0 / 3600, 0},
};

static const char *const examples[] = {"K or degC", "Pa, hPa or atm", "s, min, h or d",
                                       "molecules/cm3, mol/m3, ppm, ppb, ppt or mol/mol", "1/s"};

/* Lower case, without brackets and spacing or a date of origin, and between two blanks. */
static void simplify(const char *unit, char simple[NAME_BYTES]) {
  char *end = simple;
  *end++ = ' ';
  for (; *unit && strncasecmp(unit, " since ", 7) != 0 && end < simple + NAME_BYTES - 2; unit++)
    if (!strchr(" []()^*_.", *unit)) *end++ = (char)tolower((unsigned char)*unit);
  memcpy(end, " ", 2);
}

static const known_unit *find_unit(dimension of, const char *unit) {
  char simple[NAME_BYTES];
  simplify(unit, simple);
  for (size_t i = 0; i < sizeof units / sizeof *units; i++)
    if (units[i].of == of && strstr(units[i].spellings, simple)) return &units[i];
  return NULL;
}

static bool same_unit(const char *a, const char *b) {
  char simple_a[NAME_BYTES];
  char simple_b[NAME_BYTES];
  simplify(a, simple_a);
  simplify(b, simple_b);
  return strcmp(simple_a, simple_b) == 0;
}

static cw_quantity find_name(const cw_mechanism *mechanism, const char *name) {
  cw_mechanism_info info;
  cw_mechanism_describe(mechanism, &info);
  if (strcasecmp(name, "time offset") == 0) name = "time_offset";
  const int32_t species = cw_mechanism_find_species(mechanism, name);
  const int32_t condition = cw_mechanism_find_condition(mechanism, name);
  if (species >= 0 && strcmp(info.species_names[species], name) == 0)
    return (cw_quantity){.role = CW_SPECIES, .index = species, .scale = 1};
  if (condition >= 0) return (cw_quantity){.role = CW_CONDITION, .index = condition, .scale = 1};
  if (strcasecmp(name, "cell") == 0) return (cw_quantity){.role = CW_CELL, .scale = 1};
  if (strcasecmp(name, "time") == 0) return (cw_quantity){.role = CW_TIME, .scale = 1};
  return (cw_quantity){
      .role = species >= 0 ? CW_SPECIES : CW_UNKNOWN, .index = species, .scale = 1};
}

cw_quantity cw_quantity_find(const cw_mechanism *mechanism, const char *heading,
                             const char **unit) {
  *unit = "";
  cw_quantity found = find_name(mechanism, heading);
  for (const char *mark = "[(."; *mark && found.role == CW_UNKNOWN; mark++) {
    const char *cut = strrchr(heading, *mark);
    if (!cut || cut - heading >= NAME_BYTES) continue;
    int length = (int)(cut - heading);
    while (length > 0 && heading[length - 1] == ' ') length--;
    char name[NAME_BYTES];
    snprintf(name, sizeof name, "%.*s", length, heading);
    found = find_name(mechanism, name);
    if (found.role != CW_UNKNOWN) *unit = *mark == '.' ? cut + 1 : cut;
  }
  return found;
}

static dimension dimension_of(const cw_mechanism_info *info, const cw_quantity *quantity) {
  if (quantity->role == CW_TIME) return DURATION;
  if (quantity->role == CW_SPECIES) return CONCENTRATION;
  switch (quantity->index) {
    case CW_TEMPERATURE: return TEMPERATURE;
    case CW_PRESSURE: return PRESSURE;
    case CW_TIME_OFFSET: return DURATION;
    default: break;
  }
  const cw_condition_kind kind = info->condition[quantity->index].kind;
  return kind == CW_CONDITION_FIXED_SPECIES || kind == CW_CONDITION_ENVIRONMENT ? CONCENTRATION
                                                                                : RATE;
}

cw_status cw_quantity_set_unit(const cw_mechanism *mechanism, const char *unit,
                               cw_quantity *quantity) {
  if (quantity->role == CW_UNKNOWN || quantity->role == CW_CELL || same_unit(unit, "") ||
      same_unit(unit, "-"))
    return CW_OK;
  cw_mechanism_info info;
  cw_mechanism_describe(mechanism, &info);
  const dimension of = dimension_of(&info, quantity);
  const known_unit *given = find_unit(of, unit);
  const char *own = of == RATE ? info.condition[quantity->index].unit : "";
  if (of == RATE && (same_unit(unit, own) || (!given && !*own))) return CW_OK;
  if (!given || (*own && !find_unit(RATE, own)))
    return CW_FAIL(CW_ERROR_FILE, "%s cannot be given in '%.60s'; use %s",
                   cw_quantity_name(mechanism, quantity), unit, *own ? own : examples[of]);
  const known_unit *target = of == CONCENTRATION ? find_unit(of, info.unit) : NULL;
  quantity->scale = given->scale / (target ? target->scale : 1);
  quantity->shift = given->shift;
  quantity->air_power = given->air_power - (target ? target->air_power : 0);
  return CW_OK;
}

cw_status cw_quantity_check(const cw_mechanism *mechanism, const cw_quantity *quantity,
                            double given) {
  const double value = quantity->scale * given + quantity->shift;
  const char *rule = NULL;
  if (quantity->role == CW_CELL && !(value >= 0 && value <= 0x1p53 && value == floor(value)))
    rule = "a whole number from 0 on";
  else if (quantity->role == CW_TIME && !isfinite(value))
    rule = "a finite number";
  else if (quantity->role == CW_CONDITION && quantity->index <= CW_PRESSURE && value <= 0)
    rule = quantity->index == CW_TEMPERATURE ? "above 0 K" : "above 0 Pa";
  else if (quantity->role == CW_CONDITION && quantity->index > CW_TIME_OFFSET && value < 0) {
    cw_mechanism_info info;
    cw_mechanism_describe(mechanism, &info);
    if (info.condition[quantity->index].kind != CW_CONDITION_INPUT) rule = "0 or more";
  }
  if (!rule) return CW_OK;
  return CW_FAIL(CW_ERROR_FILE, "%s must be %s, not %g", cw_quantity_name(mechanism, quantity),
                 rule, given);
}

const char *cw_quantity_name(const cw_mechanism *mechanism, const cw_quantity *quantity) {
  cw_mechanism_info info;
  cw_mechanism_describe(mechanism, &info);
  switch (quantity->role) {
    case CW_SPECIES: return info.species_names[quantity->index];
    case CW_CONDITION: return info.condition[quantity->index].name;
    default: return quantity->role == CW_CELL ? "cell" : "time";
  }
}

cw_status cw_parse_seconds(const char *text, double *seconds) {
  char *end = NULL;
  const double number = strtod(text, &end);
  const known_unit *unit = find_unit(DURATION, *end ? end : "s");
  CW_REQUIRE(end != text && unit && isfinite(number * unit->scale),
             "'%s' is no time; give seconds, or a form such as 15min, 2h or 1d", text);
  *seconds = number * unit->scale;
  return CW_OK;
}
