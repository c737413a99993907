/* Kinetics on the CPU. Eight cells fill the vector lanes; a lone cell runs the same code one lane
 * wide, with the same bits. */
#include <omp.h>

#include "chem/backend.h"
#include "chem/collections.h"
#include "core/context.h"

enum { LANES = 8, CELLS_PER_THREAD = 64, WIDTH = CW_HOST_SLICE_WIDTH };

#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define CW_CLONED __attribute__((target_clones("avx512f", "fma", "default")))
#else
#define CW_CLONED
#endif

typedef double quad __attribute__((vector_size(32), aligned(8), may_alias));

/* Transposes a block of 4 x 4, whose rows lie `from_step` and `to_step` apart. */
CW_INLINE void transpose(const double *from, int64_t from_step, double *to, int64_t to_step) {
  const quad a = *(const quad *)from;
  const quad b = *(const quad *)(from + from_step);
  const quad c = *(const quad *)(from + 2 * from_step);
  const quad d = *(const quad *)(from + 3 * from_step);
  const quad ab_even = __builtin_shufflevector(a, b, 0, 4, 2, 6);
  const quad ab_odd = __builtin_shufflevector(a, b, 1, 5, 3, 7);
  const quad cd_even = __builtin_shufflevector(c, d, 0, 4, 2, 6);
  const quad cd_odd = __builtin_shufflevector(c, d, 1, 5, 3, 7);
  *(quad *)to = __builtin_shufflevector(ab_even, cd_even, 0, 1, 4, 5);
  *(quad *)(to + to_step) = __builtin_shufflevector(ab_odd, cd_odd, 0, 1, 4, 5);
  *(quad *)(to + 2 * to_step) = __builtin_shufflevector(ab_even, cd_even, 2, 3, 6, 7);
  *(quad *)(to + 3 * to_step) = __builtin_shufflevector(ab_odd, cd_odd, 2, 3, 6, 7);
}

/* Lanes past the `present` cells repeat the last of them. */
CW_INLINE void load_species(int32_t count, const double *y, cw_strides strides, int present,
                            int lanes, double *restrict to) {
  int64_t i = 0;
  if (present == LANES && strides.entry == 1) {
    for (; i + 4 <= count; i += 4)
      for (int64_t lane = 0; lane < LANES; lane += 4)
        transpose(y + lane * strides.cell + i, strides.cell, to + i * LANES + lane, LANES);
  } else if (present == lanes && strides.cell == 1) {
    for (; i < count; i++) CW_IN_LANES
    to[i * lanes + lane] = y[i * strides.entry + lane];
  }
  for (; i < count; i++)
    for (int lane = 0; lane < lanes; lane++)
      to[i * lanes + lane] = y[cw_min(lane, present - 1) * strides.cell + i * strides.entry];
}

CW_INLINE void multiply(const cw_schedule *s, int factors, int64_t lanes, double *items) {
  const cw_monomial *products = s->products;
  double *to = items + s->first_product * lanes;
  for (int32_t i = s->products_end[factors - 1], end = s->products_end[factors]; i < end; i++) {
    const int32_t *at = products[i].factors;
    CW_IN_LANES {
      double product = items[at[0] * lanes + lane] * items[at[1] * lanes + lane];
      if (factors > 2) product *= items[at[2] * lanes + lane];
      if (factors > 3) product *= items[at[3] * lanes + lane];
      to[i * lanes + lane] = product;
    }
  }
}

CW_INLINE void add(const cw_schedule *s, int64_t lanes, double *items) {
  const double *coefficients = s->coefficients;
  const int32_t *sources = s->sources;
  for (int32_t slice = 0; slice < s->level_starts[s->levels]; slice++) {
    double sums[WIDTH][LANES] = {{0}};
    for (int32_t t = s->slice_starts[slice]; t < s->slice_starts[slice + 1]; t += WIDTH)
      _Pragma("GCC unroll 4") for (int k = 0; k < WIDTH; k++) {
        const double *item = items + sources[t + k] * lanes;
        CW_IN_LANES
        sums[k][lane] = fma(coefficients[t + k], item[lane], sums[k][lane]);
      }
    double *to = items + (CW_FIRST_SUM_ITEM + slice * WIDTH) * lanes;
    _Pragma("GCC unroll 4") for (int k = 0; k < WIDTH; k++) {
      CW_IN_LANES
      to[k * lanes + lane] = sums[k][lane];
    }
  }
}

CW_INLINE void store(const cw_schedule *s, const double *items, const double *paces, int present,
                     int64_t lanes, double *restrict to, cw_strides strides) {
  const double *coefficients = s->coefficients + s->first_output;
  const int32_t *sources = s->sources + s->first_output;
  int64_t i = 0;
  if (present == LANES && strides.entry == 1) {
    for (; i + 4 <= s->outputs; i += 4) {
      _Alignas(64) double block[4][LANES];
      _Pragma("GCC unroll 4") for (int k = 0; k < 4; k++) {
        CW_IN_LANES
        block[k][lane] = coefficients[i + k] * items[sources[i + k] * lanes + lane] * paces[lane];
      }
      transpose(block[0], LANES, to + i, strides.cell);
      transpose(block[0] + 4, LANES, to + 4 * strides.cell + i, strides.cell);
    }
  } else if (present == lanes && strides.cell == 1) {
    for (; i < s->outputs; i++) CW_IN_LANES
    to[i * strides.entry + lane] = coefficients[i] * items[sources[i] * lanes + lane] * paces[lane];
  }
  for (; i < s->outputs; i++)
    for (int lane = 0; lane < present; lane++)
      to[lane * strides.cell + i * strides.entry] =
          coefficients[i] * items[sources[i] * lanes + lane] * paces[lane];
}

CW_INLINE void evaluate_group(const cw_schedule *s, const cw_kinetics_job *job, int64_t first,
                              int lanes, double *items) {
  const int present = lanes == 1 ? 1 : (int)cw_min(lanes, job->cells - first);
  double *species = items + (int64_t)CW_FIRST_SPECIES_ITEM * lanes;
  CW_IN_LANES
  items[lane] = 1;
  load_species(s->species, job->state.y + first * job->state.strides.cell, job->state.strides,
               present, lanes, species);
  memcpy(species + (int64_t)s->species * lanes, job->slots + first * job->slot_count,
         sizeof(double) * s->slots * lanes);
  multiply(s, 2, lanes, items);
  multiply(s, 3, lanes, items);
  multiply(s, 4, lanes, items);
  add(s, lanes, items);
  _Alignas(64) double paces[LANES];
  for (int lane = 0; lane < lanes; lane++)
    paces[lane] = cw_pace(&job->state, first + cw_min(lane, present - 1));
  store(s, items, paces, present, lanes, job->output + first * job->output_strides.cell,
        job->output_strides);
}

/* What each thread does: the program if there is no schedule. */
typedef struct {
  const cw_kinetics_job *job;
  const cw_schedule *schedule;
  cw_program program;
} task;

CW_INLINE void work_in_lanes(const task *t, int64_t first, int64_t end, int lanes, double *items) {
  _Alignas(64) double stack[CW_STACK_DEPTH * LANES];
  for (; first < end; first += lanes) {
    if (t->schedule)
      evaluate_group(t->schedule, t->job, first, lanes, items);
    else
      cw_run_program(t->program, t->job, first, lanes, stack);
  }
}

CW_CLONED static void work(const task *t, int64_t first, int64_t end, double *items) {
  if (t->job->group == 1)
    work_in_lanes(t, first, end, 1, items);
  else
    work_in_lanes(t, first, end, LANES, items);
}

static int threads_for(const cw_kinetics_engine *engine, int64_t cells) {
  return (int)cw_min(engine->context->threads, cw_divide_up(cells, CELLS_PER_THREAD));
}

static int64_t thread_workspace(const cw_kinetics_engine *engine) {
  const cw_schedule *schedules = engine->mechanism->host_schedules;
  return LANES * cw_max(schedules[CW_RHS].items, schedules[CW_JACOBIAN].items);
}

static cw_status share(const cw_kinetics_engine *engine, task t) {
  const int64_t cells = t.job->cells;
  if (threads_for(engine, cells) == 1) {
    work(&t, 0, cells, engine->workspace);
    return CW_OK;
  }
  /* A smaller team would make OpenMP end its spare threads, and start them again later. */
#pragma omp parallel num_threads(engine->context->threads)
  {
    const int64_t thread = omp_get_thread_num();
    const int64_t busy = cw_min(threads_for(engine, cells), omp_get_num_threads());
    const int64_t each = cw_round_up(cw_divide_up(cells, busy), LANES);
    if (thread < busy)
      work(&t, thread * each, cw_min(cells, (thread + 1) * each),
           engine->workspace + thread * thread_workspace(engine));
  }
  return CW_OK;
}

static cw_kinetics_layout layout(const cw_kinetics_engine *engine, int64_t cells) {
  return (cw_kinetics_layout){cells == 1 ? 1 : LANES,
                              threads_for(engine, cells) * thread_workspace(engine)};
}

static cw_status run(const cw_kinetics_engine *engine, cw_program_kind kind,
                     const cw_kinetics_job *job) {
  return share(engine, (task){job, .program = engine->mechanism->programs[kind]});
}

static cw_status evaluate(const cw_kinetics_engine *engine, cw_target target,
                          const cw_kinetics_job *job) {
  return share(engine, (task){job, .schedule = &engine->mechanism->host_schedules[target]});
}

const cw_kinetics_backend cw_cpu_kinetics = {.layout = layout, .run = run, .evaluate = evaluate};
