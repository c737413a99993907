/* Device data stays on the GPU. For host data the bus limits the GPU, so the choice weighs bytes on
 * the bus against the CPU's work. The rates are those of a recent server with PCIe 5. */
#include "batch/choice.h"

#include <math.h>

#include "core/context.h"
#include "plan/plan.h"

enum { SOLVES_PER_SETUP = 6, PRODUCTS_PER_SOLVE = 20 };

/* In nanoseconds, and bytes or multiply-adds per nanosecond. */
static const double gpu_call_time = 80e3;
static const double bus_rate = 40;
static const double packed_rate = 13; /* of pageable vectors, which are copied twice */
static const double thread_copy_rate = 6;
static const double thread_read_rate = 15;
static const double host_read_rate = 60;
static const double cache_bytes = 60e6;
static const double thread_product_rate = 3;

cw_method cw_choose_method(const cw_plan *plan) {
  return plan->factor_entries <= CW_MAX_FACTOR_ENTRIES ? CW_METHOD_LU : CW_METHOD_BICGSTAB;
}

cw_backend cw_choose_backend(const cw_context *context, const cw_plan *plan, cw_method method,
                             const cw_systems *systems) {
  const cw_view *values = &systems->arrays[CW_VALUES];
  const cw_view *gammas = &systems->arrays[CW_GAMMAS];
  if (context->backend == CW_BACKEND_CPU || !context->automatic || values->space == CW_DEVICE ||
      gammas->space == CW_DEVICE)
    return context->backend;

  const double cells = (double)systems->cells;
  const double entries = plan->pattern.entries;
  const double vectors = 2.0 * plan->pattern.species;
  const bool pinned = values->space == CW_PINNED;
  const double rate = pinned ? bus_rate : fmin(bus_rate * 0.7, thread_copy_rate * context->threads);
  const double gpu =
      (1 + SOLVES_PER_SETUP) * (gpu_call_time + 10.0 * plan->factor_entries) +
      cells * sizeof(double) *
          (entries / rate + SOLVES_PER_SETUP * vectors / (pinned ? rate : fmin(rate, packed_rate)));

  const bool direct = method == CW_METHOD_LU;
  const double threads = fmax(1, fmin(context->threads, cells / 2));
  const double stored = direct ? plan->factor_entries : entries;
  const double read = entries + stored + SOLVES_PER_SETUP * (stored + vectors);
  const double products = direct ? (double)plan->products
                                 : SOLVES_PER_SETUP * PRODUCTS_PER_SOLVE * (entries + 4 * vectors);
  const double most_rate =
      cells * stored * sizeof(double) > cache_bytes ? host_read_rate : INFINITY;
  const double cpu = cells * (sizeof(double) * read / fmin(most_rate, thread_read_rate * threads) +
                              products / (thread_product_rate * threads));
  return gpu < cpu ? CW_BACKEND_CUDA : CW_BACKEND_CPU;
}
