/* Any bytes as CSV conditions: refused, or applied to a grid at all of their times. */
#include <math.h>

#include "fuzz.h"
#include "run/csv_text.c"
#include "run/grid.c"
#include "run/netcdf_absent.c"
#include "run/quantity.c"
#include "run/table.c"
#include "run/table_csv.c"

static const char MECHANISM[] =
    "#DEFVAR\nA = IGNORE; O3 = IGNORE;\n#DEFFIX\nM = IGNORE;\n"
    "#EQUATIONS\nA + M = O3 : K * TEMP;\nO3 + hv = A : J;\n";

static void apply_all(const cw_tables *tables) {
  cw_grid grid;
  cw_status status = cw_grid_create(tables, 0, (cw_share){0, 1}, &grid);
  for (double time = 0; status == CW_OK && isfinite(time); time = cw_grid_next_change(&grid))
    status = cw_grid_apply(&grid, time);
  for (int64_t i = 0; status == CW_OK && i < grid.cells * grid.info.species; i++)
    CHECK(isfinite(grid.y[i]) || grid.fates[i / grid.info.species].cause);
  cw_arena_free(&grid.arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static cw_mechanism *mechanism;
  if (!mechanism)
    CHECK(cw_mechanism_parse_kpp("fuzz", MECHANISM, sizeof MECHANISM - 1, NULL, &mechanism) ==
          CW_OK);
  const cw_input input = {.name = "fuzz", .bytes = (const char *)data, .size = size};
  cw_tables tables = {.mechanism = mechanism, .threads = 1};
  if (cw_tables_parse_csv(&tables, &input) == CW_OK) apply_all(&tables);
  cw_arena_free(&tables.arena);
  return 0;
}
