/* The rates are those of a recent server with a data-centre GPU on PCIe 5. */
#include "batch/choice.h"

#include <math.h>

#include "core/context.h"
#include "plan/plan.h"

enum { SOLVES_PER_SETUP = 6, PRODUCTS_PER_SOLVE = 20 };

/* In seconds, and in values or multiply-adds per second. */
static const double thread_read_rate = 2.2e9;
static const double thread_product_rate = 2.5e9;
static const double host_read_rate = 14e9;
static const double cached_values = 8e6;
static const double team_call_time = 5e-6;
static const double least_cells = 3.5; /* a thread takes as long over fewer as over these */

static const double device_read_rate = 300e9;
static const double device_product_rate = 1000e9;
static const double launch_time = 8e-6;
static const double entry_latency = 1e-8; /* of a lone cell's factors, in each call */

static const double bus_call_time = 25e-6;
static const double bus_rate = 5.5e9; /* each way at once */
static const double packing_call_time = 40e-6;
static const double packing_rate = 4.5e9; /* of pageable arrays, for all threads and for one */
static const double thread_packing_rate = 0.7e9;

/* For each cell. */
typedef struct {
  double stored, read, products;
} effort;

static effort effort_of(cw_round round) {
  const double entries = round.plan->pattern.entries;
  const double vectors = 2.0 * round.plan->pattern.species;
  if (round.method != CW_METHOD_LU)
    return (effort){entries, round.solves * (entries + vectors),
                    round.solves * PRODUCTS_PER_SOLVE * (entries + 4 * vectors)};
  const double factors = round.plan->factor_entries;
  return (effort){factors, entries + factors + round.solves * (factors + vectors),
                  (double)round.plan->products};
}

double cw_cpu_seconds(cw_round round, int32_t threads) {
  const effort e = effort_of(round);
  const double cells = (double)round.cells;
  const double share = fmax(cells / threads, least_cells);
  const double reading =
      fmax(share * e.read / thread_read_rate,
           cells * e.stored > cached_values ? cells * e.read / host_read_rate : 0);
  return (threads > 1) * (1 + round.solves) * team_call_time + reading +
         share * e.products / thread_product_rate;
}

double cw_gpu_seconds(cw_round round, cw_space space, int32_t threads) {
  const effort e = effort_of(round);
  const double cells = (double)round.cells;
  const double calls = 1 + round.solves;
  const double latency = calls * (launch_time + e.stored * entry_latency);
  const double work = cells * (e.read / device_read_rate + e.products / device_product_rate);
  if (space == CW_DEVICE) return latency + work;

  const double values = cells * round.plan->pattern.entries;
  const double vectors = cells * round.solves * round.plan->pattern.species;
  const double weights = round.method == CW_METHOD_LU ? 0 : vectors;
  const double bus = fmax(work, (values + vectors + weights) / bus_rate);
  if (space == CW_PINNED) return latency + calls * bus_call_time + bus;
  const double packing =
      (values + 2 * vectors + weights) / fmin(packing_rate, thread_packing_rate * threads);
  return latency + calls * (bus_call_time + packing_call_time) + fmax(bus, packing);
}

cw_method cw_choose_method(const cw_plan *plan) {
  return plan->factor_entries <= CW_MAX_FACTOR_ENTRIES ? CW_METHOD_LU : CW_METHOD_BICGSTAB;
}

cw_backend cw_choose_backend(const cw_context *context, const cw_plan *plan, cw_method method,
                             const cw_systems *systems) {
  const cw_space space = systems->arrays[CW_VALUES].space;
  if (context->backend == CW_BACKEND_CPU || !context->automatic || space == CW_DEVICE ||
      systems->arrays[CW_GAMMAS].space == CW_DEVICE)
    return context->backend;
  const cw_round round = {plan, method, systems->cells, SOLVES_PER_SETUP};
  return cw_gpu_seconds(round, space, context->threads) < cw_cpu_seconds(round, context->threads)
             ? CW_BACKEND_CUDA
             : CW_BACKEND_CPU;
}
