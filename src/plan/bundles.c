#include "plan/bundles.h"

#include "core/error.h"

typedef struct {
  int32_t next;   /* bundle */
  int32_t passed; /* barriers */
  int32_t load;   /* bundles in the present step */
} worker;

typedef struct {
  const cw_program *program;
  cw_bundle_shape shape;
  worker *workers;
  cw_bundle *bundles; /* NULL while they are only counted */
  char *instructions;
} dealer;

static void set_field(char *records, cw_bundle_shape shape, int64_t record, int field,
                      int32_t slot) {
  if (shape.narrow)
    ((int16_t *)records)[record * CW_FIELDS + field] = (int16_t)slot;
  else
    ((int32_t *)records)[record * CW_FIELDS + field] = slot;
}

/* The instruction that takes a sum's terms from `first` on. */
static void write_instruction(const dealer *d, int64_t at, const cw_sum *sum, int32_t first) {
  const int32_t zero = d->program->constants + CW_ZERO_SLOT;
  const int32_t minus_one = d->program->constants + CW_MINUS_ONE_SLOT;
  set_field(d->instructions, d->shape, at, CW_TARGET, sum->target);
  set_field(d->instructions, d->shape, at, CW_PIVOT, sum->pivot >= 0 ? sum->pivot : minus_one);
  for (int t = 0; t < CW_TERMS; t++) {
    const cw_term term = first + t < sum->count ? sum->terms[first + t] : (cw_term){zero, zero};
    set_field(d->instructions, d->shape, at, CW_FACTORS + 2 * t, term.left);
    set_field(d->instructions, d->shape, at, CW_FACTORS + 2 * t + 1, term.right);
  }
}

/* Gives a worker the bundles that do `count` sums side by side. */
static void give(const dealer *d, worker *to, int32_t step, const cw_sum *sums, int32_t count) {
  int32_t terms = 0;
  int ending = CW_ENDS;
  for (int32_t k = 0; k < count; k++) {
    terms = (int32_t)cw_max(terms, sums[k].count);
    ending |= sums[k].pivot == CW_INVERT ? CW_INVERTS : sums[k].pivot >= 0 ? CW_SCALES : 0;
  }
  for (int32_t first = 0; first == 0 || first < terms; first += CW_TERMS, to->next++, to->load++) {
    if (!d->bundles) continue;
    const int flags = (first == 0 ? CW_STARTS : 0) | (first + CW_TERMS >= terms ? ending : 0);
    d->bundles[to->next] =
        (cw_bundle){step + 1 - to->passed, count, cw_min(terms - first, CW_TERMS) | flags};
    to->passed = step + 1;
    for (int32_t k = 0; k < count; k++)
      write_instruction(d, (int64_t)to->next * d->shape.size + k, &sums[k], first);
  }
}

/* Of the `most` sums here, those that can share a bundle: all invert, or none does. */
static int32_t count_alike(const cw_sum *sums, int32_t most) {
  int32_t count = 1;
  while (count < most && (sums[count].pivot == CW_INVERT) == (sums->pivot == CW_INVERT)) count++;
  return count;
}

/* The one with the least to do in this step and, among those, the one that has rested longest. */
static worker *choose_worker(const dealer *d, int32_t *turn) {
  int32_t best = *turn;
  for (int32_t k = 1; k < d->shape.workers; k++) {
    const int32_t other = (*turn + k) % d->shape.workers;
    if (d->workers[other].load < d->workers[best].load) best = other;
  }
  *turn = (best + 1) % d->shape.workers;
  return &d->workers[best];
}

static void deal(const dealer *d) {
  const cw_program *program = d->program;
  for (int32_t step = 0, turn = 0; step < program->steps; step++) {
    const int32_t end = program->starts[step + 1];
    for (int32_t w = 0; w < d->shape.workers; w++) d->workers[w].load = 0;
    for (int32_t at = program->starts[step], count; at < end; at += count) {
      count = count_alike(program->sums + at, (int32_t)cw_min(d->shape.size, end - at));
      give(d, choose_worker(d, &turn), step, program->sums + at, count);
    }
  }
  for (int32_t w = 0; w < d->shape.workers; w++) give(d, &d->workers[w], program->steps, NULL, 0);
}

cw_status cw_deal_bundles(const cw_program *program, cw_bundle_shape shape, cw_arena *arena,
                          cw_bundles *bundles) {
  dealer d = {.program = program, .shape = shape, .workers = CW_NEW(arena, worker, shape.workers)};
  CW_TRY(arena->status);
  deal(&d);
  int32_t count = 0;
  for (int32_t w = 0; w < shape.workers; w++)
    count = (int32_t)cw_max(count, d.workers[w].next + CW_SPARE_BUNDLES);
  for (int32_t w = 0; w < shape.workers; w++) d.workers[w] = (worker){.next = w * count};
  d.bundles = CW_NEW(arena, cw_bundle, count * shape.workers);
  d.instructions = CW_NEW(arena, char, cw_record_bytes(shape) * shape.size * count * shape.workers);
  CW_TRY(arena->status);
  deal(&d);
  *bundles = (cw_bundles){count, d.bundles, d.instructions};
  return CW_OK;
}

cw_status cw_deal_slots(const int32_t *slots, int32_t count, int32_t members, cw_bundle_shape shape,
                        cw_arena *arena, const char **records) {
  char *dealt = CW_NEW(arena, char, cw_count_records(count, members) * cw_record_bytes(shape));
  CW_TRY(arena->status);
  for (int32_t at = 0; at < count; at++) {
    const int32_t turn = at / members;
    set_field(dealt, shape, turn / CW_FIELDS * members + at % members, turn % CW_FIELDS, slots[at]);
  }
  *records = dealt;
  return CW_OK;
}
