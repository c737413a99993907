/* The block SUNMatrix, held as  scale * values + shift * I.
 *
 * Zero and ScaleAddI change the two numbers, and Copy shares the values, so CVODE's way from J to
 * I - gamma J reaches the solver as J and gamma. Whatever needs the entries themselves first
 * settles the matrix: it makes the pass that was put off. */
#include <string.h>

#include "matrices.h"
#include "ranks.h"

typedef struct {
  cw_values *values; /* unset while `scale` is 0 */
  double scale;
  double shift;
  bool hollow;          /* a clone that got no memory */
  pthread_mutex_t lock; /* lets the threads of a callback each ask for the data */
} block_matrix;

static void destroy(SUNMatrix A) {
  if (!A) return;
  block_matrix *matrix = A->content;
  if (matrix) {
    cw_values_withdraw(&matrix->values);
    pthread_mutex_destroy(&matrix->lock);
  }
  free(matrix);
  SUNMatFreeEmpty(A);
}

const cw_store *cw_store_of(SUNMatrix A) {
  if (!A || A->ops->destroy != destroy) return NULL;
  return ((const block_matrix *)A->content)->values->store;
}

static bool is_settled(const block_matrix *matrix) {
  return matrix->scale == 1 && matrix->shift == 0;
}

static cw_status check_memory(const block_matrix *matrix) {
  if (!matrix->hollow) return CW_OK;
  return FAIL(CW_ERROR_MEMORY, "out of memory for a clone of the block matrix");
}

/* Gives the matrix an array of its own, to be filled with its entries. */
static cw_status start_afresh(block_matrix *matrix) {
  TRY(check_memory(matrix));
  TRY(cw_values_unshare(&matrix->values));
  matrix->scale = 1;
  matrix->shift = 0;
  return CW_OK;
}

/* Leaves the entries in an array of the matrix's own. */
static cw_status settle_alone(block_matrix *matrix) {
  const double scale = matrix->scale;
  const double shift = matrix->shift;
  const double *from = matrix->values->data;
  TRY(start_afresh(matrix));
  cw_store *store = matrix->values->store;
  double *to = matrix->values->data;
  const cw_formula formula = scale == 0 ? CW_FORMULA_CONSTANT : CW_FORMULA_SCALE;
  if (scale != 1 || to != from)
    TRY(cw_store_apply(store, (cw_operation){.formula = formula, .z = to, .a = scale, .x = from}));
  return shift == 0 ? CW_OK : cw_blocks_shift(store->blocks, shift, to);
}

static cw_status settle(block_matrix *matrix) {
  return is_settled(matrix) ? CW_OK : settle_alone(matrix);
}

static cw_status check_alike(SUNMatrix A, SUNMatrix B) {
  const cw_store *a = cw_store_of(A);
  const cw_store *b = cw_store_of(B);
  REQUIRE(a && b, "a block matrix cannot be combined with a matrix of another type");
  const size_t bytes = a->pattern.entries * sizeof(int32_t);
  REQUIRE(a == b || (a->context == b->context && a->cells == b->cells && a->layout == b->layout &&
                     a->pattern.entries == b->pattern.entries &&
                     memcmp(a->pattern.rows, b->pattern.rows, bytes) == 0 &&
                     memcmp(a->pattern.columns, b->pattern.columns, bytes) == 0),
          "block matrices cannot be combined: they differ in context, cells, layout or pattern");
  return CW_OK;
}

static int zero(SUNMatrix A) {
  block_matrix *matrix = A->content;
  matrix->scale = matrix->shift = 0;
  return 0;
}

static int scale_add_identity(double c, SUNMatrix A) {
  block_matrix *matrix = A->content;
  matrix->scale *= c;
  matrix->shift = c * matrix->shift + 1;
  return 0;
}

static cw_status copy_into(block_matrix *to, const block_matrix *from) {
  TRY(check_memory(to));
  cw_store *store = to->values->store;
  if (store == from->values->store) {
    cw_values_share(&to->values, from->values);
  } else {
    TRY(cw_values_unshare(&to->values));
    TRY(cw_store_apply(
        store,
        (cw_operation){
            .formula = CW_FORMULA_SCALE, .z = to->values->data, .a = 1, .x = from->values->data}));
  }
  to->scale = from->scale;
  to->shift = from->shift;
  return CW_OK;
}

static int copy(SUNMatrix A, SUNMatrix B) {
  const cw_status status = check_alike(A, B);
  return cw_operation_code(status == CW_OK ? copy_into(B->content, A->content) : status);
}

/* a = c a + b */
static cw_status add_to(double c, block_matrix *a, block_matrix *b) {
  TRY(settle(a));
  TRY(settle(b));
  cw_operation sum = {
      .formula = CW_FORMULA_SUM, .a = c, .x = a->values->data, .b = 1, .y = b->values->data};
  TRY(start_afresh(a));
  sum.z = a->values->data;
  return cw_store_apply(a->values->store, sum);
}

static int scale_add(double c, SUNMatrix A, SUNMatrix B) {
  const cw_status status = check_alike(A, B);
  return cw_operation_code(status == CW_OK ? add_to(c, A->content, B->content) : status);
}

static cw_status multiply(block_matrix *matrix, N_Vector x, N_Vector y) {
  REQUIRE(x && y, "SUNMatMatvec: a vector is NULL");
  if (matrix->scale == 0) TRY(settle(matrix));
  const cw_store *store = matrix->values->store;
  cw_access access = {
      .shape = {store->context, store->cells, store->pattern.species, store->layout}};
  N_Vector local = cw_local_vector(x);
  if (cw_is_batch_vector(local)) access.shape.layout = cw_family_of(local)->shape.layout;
  double *from = NULL;
  double *to = NULL;
  TRY(cw_access_array(&access, x, CW_FOR_NOW, &from));
  TRY(cw_access_array(&access, y, CW_FOR_NOW, &to));
  TRY(cw_access_check_resident(&access, from));
  TRY(cw_access_check_resident(&access, to));
  TRY(cw_blocks_multiply(store->blocks, matrix->scale, matrix->values->data, matrix->shift,
                         access.shape.layout, from, to));
  return cw_context_synchronize(store->context); /* `y` may belong to another stream */
}

static int matvec(SUNMatrix A, N_Vector x, N_Vector y) {
  return cw_operation_code(multiply(A->content, x, y));
}

static SUNMatrix_ID get_id(SUNMatrix A) {
  (void)A;
  return SUNMATRIX_CUSTOM;
}

static cw_status create_shell(SUNContext sunctx, SUNMatrix *A) {
  REQUIRE(sunctx, "a block matrix needs a SUNContext, not NULL");
  *A = SUNMatNewEmpty(sunctx);
  NEED(*A);
  block_matrix *matrix = (*A)->content = malloc(sizeof *matrix);
  NEED(matrix);
  *matrix = (block_matrix){.lock = PTHREAD_MUTEX_INITIALIZER};
  return CW_OK;
}

static cw_status clone_into(SUNMatrix relative, SUNMatrix *A) {
  TRY(create_shell(relative->sunctx, A));
  *(*A)->ops = *relative->ops;
  block_matrix *matrix = (*A)->content;
  cw_values *values = ((block_matrix *)relative->content)->values;
  const cw_status status = cw_store_grow(values->store, &matrix->values);
  if (status == CW_OK || CW_CLONES_MAY_BE_NULL) return status;
  matrix->hollow = true;
  cw_values_share(&matrix->values, values);
  return CW_OK;
}

static SUNMatrix clone(SUNMatrix relative) {
  SUNMatrix A = NULL;
  if (clone_into(relative, &A) == CW_OK) return A;
  destroy(A);
  return NULL;
}

static cw_status create(const cw_context *context, const cw_plan *plan, int64_t cells,
                        cw_layout layout, SUNContext sunctx, SUNMatrix *A) {
  REQUIRE(context && plan, "a block matrix needs a context and a plan, not NULL");
  const int32_t absent = cw_absent_diagonal(plan);
  REQUIRE(absent < 0,
          "a block matrix must store its whole diagonal, but the pattern lacks entry (%d, %d), "
          "counting from 0",
          absent, absent);
  TRY(create_shell(sunctx, A));
  *(*A)->ops = (struct _generic_SUNMatrix_Ops){.getid = get_id,
                                               .clone = clone,
                                               .destroy = destroy,
                                               .zero = zero,
                                               .copy = copy,
                                               .scaleadd = scale_add,
                                               .scaleaddi = scale_add_identity,
                                               .matvec = matvec};
  block_matrix *matrix = (*A)->content;
  return cw_store_create(context, plan, cells, layout, &matrix->values);
}

SUNMatrix SUNMatrix_Cellwise(const cw_context *context, const cw_plan *plan, int64_t cells,
                             cw_layout layout, SUNContext sunctx) {
  SUNMatrix A = NULL;
  if (create(context, plan, cells, layout, sunctx, &A) == CW_OK) return A;
  destroy(A);
  return NULL;
}

static double *lend(SUNMatrix A, cw_status (*prepare)(block_matrix *)) {
  if (!A || A->ops->destroy != destroy) return FAIL(NULL, "this is not a cellwise block matrix");
  block_matrix *matrix = A->content;
  pthread_mutex_lock(&matrix->lock);
  double *data = prepare(matrix) == CW_OK ? matrix->values->data : NULL;
  pthread_mutex_unlock(&matrix->lock);
  return data;
}

double *SUNMatrix_Cellwise_Data(SUNMatrix A) {
  return lend(A, settle_alone);
}

double *SUNMatrix_Cellwise_Overwrite(SUNMatrix A) {
  return lend(A, start_afresh);
}

static cw_status check_blocks(SUNMatrix A, const cw_batch_shape *shape) {
  const cw_store *store = cw_store_of(A);
  REQUIRE(store->cells == shape->cells && store->pattern.species == shape->species,
          "the matrix has %" PRId64 " cells of %d species, but the vector %" PRId64 " of %d",
          store->cells, store->pattern.species, shape->cells, shape->species);
  return CW_OK;
}

static cw_status read_blocks(SUNMatrix A, const cw_access *access, cw_reading *reading) {
  block_matrix *matrix = A->content;
  if (matrix->shift != 1 || matrix->scale == 0) TRY(settle(matrix));
  const cw_store *store = matrix->values->store;
  cw_values_share(&reading->borrowed, matrix->values);
  reading->plan = store->plan;
  reading->matrices = (cw_matrices){
      .cells = store->cells,
      .strides = cw_layout_strides(store->layout, store->cells, store->pattern.entries)};
  if (is_settled(matrix)) {
    reading->matrices.a = matrix->values->data;
  } else {
    reading->matrices.jacobian = matrix->values->data;
    reading->matrices.gamma = -matrix->scale;
  }
  return cw_access_await(access, store->context);
}

const cw_matrix_kind cw_block_matrix_kind = {check_blocks, read_blocks};
