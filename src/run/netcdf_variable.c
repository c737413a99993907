#include "run/netcdf_variable.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { MAX_MISSING_VALUES = 64 };

typedef struct {
  double scale;
  double offset;
  double wrap; /* added to a negative number, which then stands for an unsigned one */
  int marks;
  double mark[1 + MAX_MISSING_VALUES]; /* the fill value, then the missing values */
} packing;

cw_status cw_netcdf_read_text(int file, int variable, const char *name,
                              char text[CW_NETCDF_TEXT_BYTES]) {
  nc_type type = NC_NAT;
  size_t length = 0;
  memset(text, 0, CW_NETCDF_TEXT_BYTES);
  if (cw_netcdf.inq_att(file, variable, name, &type, &length) != NC_NOERR) return CW_OK;
  if (type == NC_CHAR && length < CW_NETCDF_TEXT_BYTES) {
    CW_NETCDF(get_att_text(file, variable, name, text));
    return CW_OK;
  }
  if (type != NC_STRING || length != 1)
    return CW_FAIL(CW_ERROR_FILE, "its attribute %s must be a short text", name);
  char *string = NULL;
  CW_NETCDF(get_att_string(file, variable, name, &string));
  snprintf(text, CW_NETCDF_TEXT_BYTES, "%s", string ? string : "");
  cw_netcdf.free_string(1, &string);
  return CW_OK;
}

/* Overwrites as many of `numbers` as the attribute has, which is none if it is absent. */
static cw_status read_numbers(int file, int variable, const char *name, size_t most,
                              double *numbers) {
  nc_type type = NC_NAT;
  size_t length = 0;
  if (cw_netcdf.inq_att(file, variable, name, &type, &length) != NC_NOERR) return CW_OK;
  if (type == NC_CHAR || type >= NC_STRING)
    return CW_FAIL(CW_ERROR_FILE, "its attribute %s is not a number", name);
  if (length > most)
    return CW_FAIL(CW_ERROR_FILE, "its attribute %s has %zu values; the limit is %zu", name, length,
                   most);
  CW_NETCDF(get_att_double(file, variable, name, numbers));
  return CW_OK;
}

/* What stands where nothing was written. By convention, bytes have no such value. */
static double default_fill(nc_type type) {
  switch (type) {
    case NC_SHORT: return NC_FILL_SHORT;
    case NC_USHORT: return NC_FILL_USHORT;
    case NC_INT: return NC_FILL_INT;
    case NC_UINT: return NC_FILL_UINT;
    case NC_INT64: return (double)NC_FILL_INT64;
    case NC_UINT64: return (double)NC_FILL_UINT64;
    default: return NC_FILL_DOUBLE; /* which a float's equals */
  }
}

/* How many values a signed integer type has; 0 for other types. */
static double signed_range(nc_type type) {
  switch (type) {
    case NC_BYTE: return 0x1p8;
    case NC_SHORT: return 0x1p16;
    case NC_INT: return 0x1p32;
    default: return 0;
  }
}

static double unwrap(const packing *packed, double stored) {
  return stored < 0 ? stored + packed->wrap : stored;
}

static cw_status read_packing(int file, int variable, packing *packed) {
  nc_type type = NC_NAT;
  char is_unsigned[CW_NETCDF_TEXT_BYTES];
  CW_NETCDF(inq_var(file, variable, NULL, &type, NULL, NULL, NULL));
  CW_TRY(cw_netcdf_read_text(file, variable, "_Unsigned", is_unsigned));
  *packed = (packing){.scale = 1, .wrap = strcasecmp(is_unsigned, "true") ? 0 : signed_range(type)};
  CW_TRY(read_numbers(file, variable, "scale_factor", 1, &packed->scale));
  CW_TRY(read_numbers(file, variable, "add_offset", 1, &packed->offset));

  double given[1 + MAX_MISSING_VALUES] = {default_fill(type)};
  for (int i = 1; i <= MAX_MISSING_VALUES; i++) given[i] = NAN;
  CW_TRY(read_numbers(file, variable, "_FillValue", 1, given));
  CW_TRY(read_numbers(file, variable, "missing_value", MAX_MISSING_VALUES, given + 1));
  /* Files often mark floats with a double, such as 1e20, that no float equals. */
  for (int i = 0; i <= MAX_MISSING_VALUES; i++)
    if (!isnan(given[i]))
      packed->mark[packed->marks++] = type == NC_FLOAT ? (float)given[i] : unwrap(packed, given[i]);
  return CW_OK;
}

static double unpack(const packing *packed, double stored) {
  const double number = unwrap(packed, stored);
  for (int i = 0; i < packed->marks; i++)
    if (number == packed->mark[i]) return NAN;
  return packed->scale * number + packed->offset;
}

cw_status cw_netcdf_read_values(int file, int variable, int64_t count, double *values) {
  packing packed;
  CW_TRY(read_packing(file, variable, &packed));
  CW_NETCDF(get_var_double(file, variable, values));
  for (int64_t i = 0; i < count; i++) values[i] = unpack(&packed, values[i]);
  return CW_OK;
}
