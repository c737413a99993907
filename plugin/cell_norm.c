/* The worst cell's WRMS norm for vectors of other types.
 *
 * A vector operation gets no argument that could carry the shape of the batch, so the norms in use
 * are kept in a list, and a vector finds its own by its SUNContext, type and length. */
#include <math.h>

#include "access.h"
#include "ranks.h"

struct cw_cell_norm {
  cw_cell_norm *next;
  SUNContext sunctx;
  N_Vector (*clone)(N_Vector); /* tells the types apart, with the local part's */
  N_Vector (*local_clone)(N_Vector);
  cw_access access;
  cw_queue *queue;
  N_Vector ranks;
};

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static cw_cell_norm *list;

static bool serves(const cw_cell_norm *norm, N_Vector v) {
  N_Vector local = cw_local_vector(v);
  return norm->sunctx == v->sunctx && norm->clone == v->ops->nvclone &&
         norm->local_clone == local->ops->nvclone &&
         norm->access.shape.cells * norm->access.shape.species == N_VGetLength(local);
}

static cw_cell_norm *find(N_Vector v) {
  pthread_mutex_lock(&list_lock);
  cw_cell_norm *norm = list;
  while (norm && !serves(norm, v)) norm = norm->next;
  pthread_mutex_unlock(&list_lock);
  return norm;
}

static cw_status reduce_arrays(const cw_cell_norm *norm, N_Vector x, N_Vector w, N_Vector mask,
                               cw_reduced *worst) {
  REQUIRE(norm, "the vector is no batch vector and has no cw_cell_norm, or that was destroyed");
  double *arrays[3] = {NULL};
  N_Vector vectors[3] = {x, w, mask};
  for (int k = 0; k < (mask ? 3 : 2); k++)
    TRY(cw_access_array(&norm->access, vectors[k], CW_FOR_NOW, &arrays[k]));
  const cw_reduction reduction = {CW_REDUCE_WORST_CELL_RMS, arrays[0], arrays[1], arrays[2]};
  return cw_queue_reduce(norm->queue, &reduction, worst);
}

/* Of this rank's cells. */
static cw_reduced find_worst(const cw_cell_norm *norm, N_Vector x, N_Vector w, N_Vector mask) {
  if (cw_is_batch_vector(cw_local_vector(x)))
    return cw_family_reduce(CW_REDUCE_WORST_CELL_RMS, cw_local_vector(x), cw_local_vector(w),
                            mask ? cw_local_vector(mask) : NULL);
  cw_reduced worst;
  if (reduce_arrays(norm, x, w, mask, &worst) != CW_OK) return (cw_reduced){NAN, -1};
  return worst;
}

static double masked_norm(N_Vector x, N_Vector w, N_Vector mask) {
  const cw_cell_norm *norm = find(x);
  if (!norm) return FAIL(NAN, "a vector is in use after its cw_cell_norm was destroyed");
  return cw_ranks_max(norm->ranks, find_worst(norm, x, w, mask).value);
}

static double plain_norm(N_Vector x, N_Vector w) {
  return masked_norm(x, w, NULL);
}

int64_t N_VCellwise_WorstCell(N_Vector x, N_Vector w) {
  if (!x || !w) return FAIL(-1, "N_VCellwise_WorstCell: a vector is NULL");
  return find_worst(find(x), x, w, NULL).cell;
}

static cw_status prepare(cw_cell_norm *norm, const cw_context *context, N_Vector y, int64_t cells,
                         cw_layout layout) {
  NEED(norm);
  TRY(cw_access_open(&norm->access, context, CW_BACKEND_CPU, y, cells, layout));
  const cw_batch_shape shape = norm->access.shape;
  const cw_cell_norm *twin = find(y);
  REQUIRE(!twin || (twin->access.shape.cells == cells && twin->access.shape.layout == shape.layout),
          "this SUNContext already has a norm for such vectors, with other cells or layout");
  norm->sunctx = y->sunctx;
  norm->clone = y->ops->nvclone;
  norm->local_clone = cw_local_vector(y)->ops->nvclone;
  double *data = NULL;
  TRY(cw_access_array(&norm->access, y, CW_FOR_NOW, &data));
  TRY(cw_access_check_resident(&norm->access, data));
  return cw_queue_create(shape.context, cells, shape.species, shape.layout, &norm->queue);
}

cw_status cw_cell_norm_attach(const cw_context *context, N_Vector y, int64_t cells,
                              cw_layout layout, cw_cell_norm **norm) {
  REQUIRE(y && norm, "cw_cell_norm_attach: an argument is NULL");
  *norm = NULL;
  N_Vector ranks = NULL;
  TRY(cw_ranks_open(y, &ranks));
  cw_cell_norm *made = calloc(1, sizeof *made);
  const cw_status status = cw_ranks_agree(ranks, prepare(made, context, y, cells, layout));
  if (status != CW_OK || !made) {
    if (ranks) N_VDestroy(ranks);
    cw_cell_norm_destroy(made);
    return status;
  }
  made->ranks = ranks;
  pthread_mutex_lock(&list_lock);
  made->next = list;
  list = *norm = made;
  pthread_mutex_unlock(&list_lock);
  y->ops->nvwrmsnorm = plain_norm;
  y->ops->nvwrmsnormmask = masked_norm;
  y->ops->nvwrmsnormvectorarray = NULL; /* SUNDIALS then loops over the two above */
  y->ops->nvwrmsnormmaskvectorarray = NULL;
  return CW_OK;
}

void cw_cell_norm_destroy(cw_cell_norm *norm) {
  if (!norm) return;
  pthread_mutex_lock(&list_lock);
  cw_cell_norm **link = &list;
  while (*link && *link != norm) link = &(*link)->next;
  if (*link) *link = norm->next;
  pthread_mutex_unlock(&list_lock);
  if (norm->ranks) N_VDestroy(norm->ranks);
  cw_queue_destroy(norm->queue);
  cw_access_close(&norm->access);
  free(norm);
}
