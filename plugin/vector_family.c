#include "vector_family.h"

#include <math.h>

cw_status cw_family_found(cw_member *member, cw_batch_shape shape) {
  cw_family *family = malloc(sizeof *family);
  NEED(family);
  *family = (cw_family){.shape = shape, .lock = PTHREAD_MUTEX_INITIALIZER, .members = 1};
  member->family = family;
  return cw_queue_create(shape.context, shape.cells, shape.species, shape.layout, &family->queue);
}

void cw_family_join(cw_member *member, const cw_member *relative) {
  member->family = relative->family;
  pthread_mutex_lock(&member->family->lock);
  member->family->members++;
  pthread_mutex_unlock(&member->family->lock);
}

static void note(cw_family *family, cw_status status) {
  if (status != CW_OK) family->status = status;
}

void cw_family_leave(cw_member *member) {
  cw_family *family = member->family;
  if (!family) return;
  const cw_context *context = family->shape.context;
  pthread_mutex_lock(&family->lock);
  const bool last = --family->members == 0;
  if (!last) note(family, cw_queue_flush(family->queue));
  pthread_mutex_unlock(&family->lock);
  if (member->allocation) cw_free(context, cw_context_space(context), member->allocation);
  if (!last) return;
  cw_queue_destroy(family->queue);
  pthread_mutex_destroy(&family->lock);
  free(family);
}

cw_family *cw_family_begin(N_Vector v) {
  cw_family *family = cw_family_of(v);
  pthread_mutex_lock(&family->lock);
  return family;
}

cw_status cw_family_end(cw_family *family) {
  if (family->urgent) note(family, cw_queue_flush(family->queue));
  if (family->must_wait) note(family, cw_context_synchronize(family->shape.context));
  family->urgent = family->must_wait = false;
  const cw_status status = family->status;
  pthread_mutex_unlock(&family->lock);
  return status;
}

cw_status cw_family_lend(N_Vector v, cw_loan loan) {
  cw_family *family = cw_family_begin(v);
  if (loan == CW_TO_OVERWRITE) cw_queue_discard(family->queue, cw_member_of(v)->data);
  if (loan == CW_FOR_EVER) cw_member_of(v)->exposed = true;
  family->urgent = true;
  return cw_family_end(family);
}

/* Readies a vector that was made apart from the family, and is no clone, for the family's queue. */
static cw_status admit_stranger(cw_family *family, N_Vector v) {
  REQUIRE(cw_is_batch_vector(v), "a batch vector cannot be combined with a vector of another type");
  const cw_batch_shape own = family->shape;
  const cw_batch_shape other = cw_family_of(v)->shape;
  REQUIRE(own.cells == other.cells && own.species == other.species && own.layout == other.layout &&
              cw_context_space(own.context) == cw_context_space(other.context),
          "batch vectors cannot be combined: they differ in cells, species, layout or back end");
  pthread_mutex_unlock(&family->lock); /* holding two locks could deadlock */
  const cw_status status = cw_family_lend(v, CW_FOR_NOW);
  pthread_mutex_lock(&family->lock);
  family->urgent = true;
  if (status != CW_OK || own.context == other.context) return status;
  family->must_wait = true;
  return cw_context_synchronize(other.context);
}

static double *operand(cw_family *family, N_Vector v) {
  if (!v) return NULL;
  if (!cw_is_batch_vector(v) || cw_family_of(v) != family) {
    note(family, admit_stranger(family, v));
    return family->status == CW_OK ? cw_member_of(v)->data : NULL;
  }
  family->urgent |= cw_member_of(v)->exposed;
  return cw_member_of(v)->data;
}

void cw_family_push(cw_family *family, cw_formula formula, N_Vector z, double a, N_Vector x,
                    double b, N_Vector y) {
  cw_operation operation = {.formula = formula, .z = operand(family, z), .a = a, .b = b};
  operation.x = operand(family, x);
  operation.y = operand(family, y);
  if (family->status != CW_OK)
    operation = (cw_operation){.formula = CW_FORMULA_CONSTANT, .z = operation.z, .a = NAN};
  if (operation.z || family->status == CW_OK)
    note(family, cw_queue_push(family->queue, &operation));
}

cw_reduced cw_family_reduce(cw_reduction_kind kind, N_Vector x, N_Vector y, N_Vector mask) {
  cw_family *family = cw_family_begin(x);
  cw_reduction reduction = {.kind = kind, .x = operand(family, x)};
  reduction.y = operand(family, y);
  reduction.mask = operand(family, mask);
  cw_reduced result = {.value = NAN, .cell = -1};
  if (family->status == CW_OK) note(family, cw_queue_reduce(family->queue, &reduction, &result));
  cw_family_end(family);
  return result;
}
