/* Collects element-wise operations and hands them to a back end together. */
#include "vector/queue.h"

#include "core/context.h"
#include "core/error.h"
#include "vector/formulas.h"

#define OPERAND_COUNT(name, count) [name] = (count),
static const int8_t formula_operands[] = {CW_EACH_FORMULA(OPERAND_COUNT)};
static const int8_t reduction_operands[] = {CW_EACH_REDUCTION(OPERAND_COUNT)};

cw_strides cw_layout_strides(cw_layout layout, int64_t cells, int64_t elements) {
  return layout == CW_SPECIES_MAJOR ? (cw_strides){.cell = 1, .entry = cells}
                                    : (cw_strides){.cell = elements, .entry = 1};
}

cw_status cw_check_batch(int64_t cells, int32_t elements, cw_layout layout) {
  CW_REQUIRE(cells > 0, "a batch needs at least one cell, not %lld", (long long)cells);
  CW_REQUIRE(elements > 0, "a cell needs at least one element, not %d", elements);
  CW_REQUIRE((unsigned)layout <= CW_SPECIES_MAJOR, "unknown layout %d", layout);
  if (cells > INT64_MAX / 64 / elements)
    return CW_FAIL(CW_ERROR_LIMIT, "%lld cells of %d elements are more than memory can hold",
                   (long long)cells, elements);
  return CW_OK;
}

cw_status cw_queue_create(const cw_context *context, int64_t cells, int32_t elements,
                          cw_layout layout, cw_queue **queue) {
  CW_REQUIRE(queue, "cw_queue_create: queue is NULL");
  *queue = NULL;
  CW_REQUIRE(context, "a batch vector needs a context, not NULL");
  CW_TRY(cw_check_batch(cells, elements, layout));
  cw_arena arena = {.context = context};
  cw_queue *made = CW_NEW(&arena, cw_queue, 1);
  CW_TRY(arena.status);
  *made = (cw_queue){.context = context,
                     .backend = CW_PICK(context->backend, &cw_cpu_queue, &cw_cuda_queue),
                     .arena = arena,
                     .cells = cells,
                     .elements = elements,
                     .layout = layout};
  const cw_status status = made->backend->prepare ? made->backend->prepare(made) : CW_OK;
  if (status == CW_OK)
    *queue = made;
  else
    cw_queue_destroy(made);
  return status;
}

void cw_queue_destroy(cw_queue *queue) {
  if (!queue) return;
  cw_arena arena = queue->arena; /* which holds the queue itself */
  cw_arena_free(&arena);
}

/* Clears the operands that are not read, and says whether the others are there. */
static bool trim_operands(int count, const double **x, const double **y) {
  if (count < 1) *x = NULL;
  if (count < 2) *y = NULL;
  return (count < 1 || *x) && (count < 2 || *y);
}

cw_status cw_queue_push(cw_queue *queue, const cw_operation *operation) {
  CW_REQUIRE(queue && operation, "cw_queue_push: an argument is NULL");
  cw_operation next = *operation;
  CW_REQUIRE((unsigned)next.formula < sizeof formula_operands, "unknown formula %d", next.formula);
  CW_REQUIRE(trim_operands(formula_operands[next.formula], &next.x, &next.y) && next.z,
             "an array of a vector operation is NULL");
  if (queue->count == CW_QUEUE_LENGTH) CW_TRY(cw_queue_flush(queue));
  queue->operations[queue->count++] = next;
  return CW_OK;
}

void cw_queue_discard(cw_queue *queue, const double *z) {
  while (queue && queue->count > 0 && queue->operations[queue->count - 1].z == z) queue->count--;
}

cw_status cw_queue_flush(cw_queue *queue) {
  CW_REQUIRE(queue, "cw_queue_flush: queue is NULL");
  if (queue->count == 0) return CW_OK;
  const cw_status status = queue->backend->run(queue);
  queue->count = 0;
  return status;
}

cw_status cw_queue_reduce(cw_queue *queue, const cw_reduction *reduction, cw_reduced *result) {
  CW_REQUIRE(queue && reduction && result, "cw_queue_reduce: an argument is NULL");
  cw_reduction asked = *reduction;
  CW_REQUIRE((unsigned)asked.kind < sizeof reduction_operands, "unknown reduction %d", asked.kind);
  CW_REQUIRE(trim_operands(reduction_operands[asked.kind], &asked.x, &asked.y),
             "an array of a reduction is NULL");
  CW_TRY(queue->backend->reduce(queue, &asked, result));
  if (cw_is_minimum(asked.kind)) result->value = -result->value;
  if (asked.kind == CW_REDUCE_WORST_CELL_RMS)
    result->value = sqrt(result->value / queue->elements);
  else
    result->cell = -1;
  return CW_OK;
}
