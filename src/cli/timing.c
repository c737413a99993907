/* Wall times of a command's work. */
#include <omp.h>

#include "cli/command.h"
#include "core/numeric.h"
#include "core/order.h"

enum { MAX_REPEATS = 1000000 };

double cli_seconds(void) {
  return omp_get_wtime();
}

cw_status cli_time(cli_call *call, int64_t repeats, cw_status (*job)(void *data), void *data,
                   double *seconds) {
  CW_REQUIRE(repeats <= MAX_REPEATS, "--repeat is limited to %d", MAX_REPEATS);
  const int64_t count = cw_max(repeats, 1);
  double *times = CW_NEW(&call->arena, double, count);
  CW_TRY(call->arena.status);
  if (repeats > 0) CW_TRY(job(data));
  CW_TRY(cw_context_synchronize(call->context));
  for (int64_t turn = 0; turn < count; turn++) {
    const double start = cli_seconds();
    CW_TRY(job(data));
    CW_TRY(cw_context_synchronize(call->context));
    times[turn] = cli_seconds() - start;
  }
  *seconds = cw_median(times, count);
  cw_arena_release(&call->arena, times);
  return CW_OK;
}
