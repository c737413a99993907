/* The batch N_Vector: SUNDIALS' vector operations as formulas for its family's queue. */
#include <math.h>

#include "vector_family.h"

static int64_t length_of(N_Vector v) {
  return cw_family_of(v)->shape.cells * cw_family_of(v)->shape.species;
}

static cw_space space_of(N_Vector v) {
  return cw_context_space(cw_family_of(v)->shape.context);
}

static void apply(cw_formula formula, N_Vector z, double a, N_Vector x, double b, N_Vector y) {
  cw_family *family = cw_family_begin(cw_is_batch_vector(z) ? z : x);
  cw_family_push(family, formula, z, a, x, b, y);
  cw_family_end(family);
}

static double reduce(cw_reduction_kind kind, N_Vector x, N_Vector y, N_Vector mask) {
  return cw_family_reduce(kind, x, y, mask).value;
}

static void linear_sum(double a, N_Vector x, double b, N_Vector y, N_Vector z) {
  apply(CW_FORMULA_SUM, z, a, x, b, y);
}
static void constant(double a, N_Vector z) {
  apply(CW_FORMULA_CONSTANT, z, a, NULL, 0, NULL);
}
static void product(N_Vector x, N_Vector y, N_Vector z) {
  apply(CW_FORMULA_PRODUCT, z, 0, x, 0, y);
}
static void quotient(N_Vector x, N_Vector y, N_Vector z) {
  apply(CW_FORMULA_QUOTIENT, z, 0, x, 0, y);
}
static void scale(double a, N_Vector x, N_Vector z) {
  apply(CW_FORMULA_SCALE, z, a, x, 0, NULL);
}
static void absolute(N_Vector x, N_Vector z) {
  apply(CW_FORMULA_ABSOLUTE, z, 0, x, 0, NULL);
}
static void inverse(N_Vector x, N_Vector z) {
  apply(CW_FORMULA_INVERSE, z, 0, x, 0, NULL);
}
static void add_constant(N_Vector x, double a, N_Vector z) {
  apply(CW_FORMULA_SHIFT, z, a, x, 0, NULL);
}
static void compare(double a, N_Vector x, N_Vector z) {
  apply(CW_FORMULA_COMPARE, z, a, x, 0, NULL);
}

static double dot_product(N_Vector x, N_Vector y) {
  return reduce(CW_REDUCE_DOT, x, y, NULL);
}
static double max_norm(N_Vector x) {
  return reduce(CW_REDUCE_ABSOLUTE_MAX, x, NULL, NULL);
}
static double l1_norm(N_Vector x) {
  return reduce(CW_REDUCE_ABSOLUTE_SUM, x, NULL, NULL);
}
static double minimum(N_Vector x) {
  return reduce(CW_REDUCE_MIN, x, NULL, NULL);
}
static double worst_cell_norm(N_Vector x, N_Vector w) {
  return reduce(CW_REDUCE_WORST_CELL_RMS, x, w, NULL);
}
static double masked_worst_cell_norm(N_Vector x, N_Vector w, N_Vector mask) {
  return reduce(CW_REDUCE_WORST_CELL_RMS, x, w, mask);
}
static double squares(N_Vector x, N_Vector w) {
  return reduce(CW_REDUCE_SQUARES, x, w, NULL);
}
static double masked_squares(N_Vector x, N_Vector w, N_Vector mask) {
  return reduce(CW_REDUCE_SQUARES, x, w, mask);
}
static double weighted_l2_norm(N_Vector x, N_Vector w) {
  return sqrt(squares(x, w));
}

static double min_quotient(N_Vector x, N_Vector y) {
  const double least = reduce(CW_REDUCE_MIN_QUOTIENT, x, y, NULL);
  return least > SUN_BIG_REAL ? SUN_BIG_REAL : least;
}

static sunbooleantype invert_if_nonzero(N_Vector x, N_Vector z) {
  const double zeros = reduce(CW_REDUCE_ZEROS, x, NULL, NULL);
  apply(CW_FORMULA_INVERSE_OR, z, 0, x, 0, z);
  return zeros == 0;
}

static sunbooleantype mask_violations(N_Vector constraints, N_Vector x, N_Vector mask) {
  apply(CW_FORMULA_VIOLATION, mask, 0, x, 0, constraints);
  return max_norm(mask) == 0;
}

/* The queue fuses whatever SUNDIALS builds from the operations above. These three make one pass
 * even when a vector is exposed, as CVODE's output often is. */

static int linear_combination(int count, double *a, N_Vector *x, N_Vector z) {
  cw_family *family = cw_family_begin(z);
  cw_family_push(family, CW_FORMULA_SCALE, z, a[0], x[0], 0, NULL);
  for (int k = 1; k < count; k++) cw_family_push(family, CW_FORMULA_SUM, z, a[k], x[k], 1, z);
  return cw_operation_code(cw_family_end(family));
}

static int scale_add_multi(int count, double *a, N_Vector x, N_Vector *y, N_Vector *z) {
  cw_family *family = cw_family_begin(x);
  for (int k = 0; k < count; k++) cw_family_push(family, CW_FORMULA_SUM, z[k], a[k], x, 1, y[k]);
  return cw_operation_code(cw_family_end(family));
}

static int scale_array(int count, double *a, N_Vector *x, N_Vector *z) {
  cw_family *family = cw_family_begin(z[0]);
  for (int k = 0; k < count; k++)
    cw_family_push(family, CW_FORMULA_SCALE, z[k], a[k], x[k], 0, NULL);
  return cw_operation_code(cw_family_end(family));
}

static double *expose_in(cw_space space, N_Vector v) {
  if (space_of(v) != space) return NULL;
  cw_family_lend(v, CW_FOR_EVER);
  return cw_member_of(v)->data;
}
static double *host_array(N_Vector v) {
  return expose_in(CW_HOST, v);
}
static double *device_array(N_Vector v) {
  return expose_in(CW_DEVICE, v);
}

static void set_array(double *data, N_Vector v) {
  cw_member *member = cw_member_of(v);
  cw_family_lend(v, CW_FOR_EVER);
  member->data = data;
}

static N_Vector_ID get_id(N_Vector v) {
  (void)v;
  return SUNDIALS_NVEC_CUSTOM;
}

static sunindextype get_length(N_Vector v) {
  return (sunindextype)length_of(v);
}

static void destroy(N_Vector v) {
  if (!v) return;
  if (v->content) cw_family_leave(v->content);
  free(v->content);
  N_VFreeEmpty(v);
}

bool cw_is_batch_vector(N_Vector v) {
  return v->ops->nvdestroy == destroy;
}

static cw_status create_shell(SUNContext sunctx, N_Vector *v) {
  REQUIRE(sunctx, "a batch vector needs a SUNContext, not NULL");
  *v = N_VNewEmpty(sunctx);
  NEED(*v);
  (*v)->content = calloc(1, sizeof(cw_member));
  NEED((*v)->content);
  return CW_OK;
}

static cw_status allocate_array(N_Vector v) {
  cw_member *member = cw_member_of(v);
  TRY(cw_allocate(member->family->shape.context, space_of(v), length_of(v) * sizeof(double),
                  &member->allocation));
  member->data = member->allocation;
  return CW_OK;
}

static N_Vector keep_if(cw_status status, N_Vector v) {
  if (status == CW_OK) return v;
  destroy(v);
  return NULL;
}

static N_Vector clone_empty(N_Vector relative) {
  N_Vector v = NULL;
  const cw_status status = create_shell(relative->sunctx, &v);
  if (status == CW_OK) {
    *v->ops = *relative->ops;
    cw_family_join(v->content, relative->content);
  }
  return keep_if(status, v);
}

static N_Vector clone(N_Vector relative) {
  N_Vector v = clone_empty(relative);
  const cw_status status = v ? allocate_array(v) : CW_OK;
  if (status == CW_OK || CW_CLONES_MAY_BE_NULL) return keep_if(status, v);
  cw_family *family = cw_family_begin(v);
  family->status = status;
  cw_family_end(family);
  return v;
}

static const struct _generic_N_Vector_Ops operations = {
    .nvgetvectorid = get_id,
    .nvclone = clone,
    .nvcloneempty = clone_empty,
    .nvdestroy = destroy,
    .nvgetarraypointer = host_array,
    .nvgetdevicearraypointer = device_array,
    .nvsetarraypointer = set_array,
    .nvgetlength = get_length,
    .nvlinearsum = linear_sum,
    .nvconst = constant,
    .nvprod = product,
    .nvdiv = quotient,
    .nvscale = scale,
    .nvabs = absolute,
    .nvinv = inverse,
    .nvaddconst = add_constant,
    .nvcompare = compare,
    .nvwrmsnorm = worst_cell_norm,
    .nvwrmsnormmask = masked_worst_cell_norm,
    .nvwl2norm = weighted_l2_norm,
    .nvlinearcombination = linear_combination,
    .nvscaleaddmulti = scale_add_multi,
    .nvscalevectorarray = scale_array,
    /* The local forms serve MPIPlusX. */
    .nvdotprod = dot_product,
    .nvdotprodlocal = dot_product,
    .nvmaxnorm = max_norm,
    .nvmaxnormlocal = max_norm,
    .nvmin = minimum,
    .nvminlocal = minimum,
    .nvl1norm = l1_norm,
    .nvl1normlocal = l1_norm,
    .nvinvtest = invert_if_nonzero,
    .nvinvtestlocal = invert_if_nonzero,
    .nvconstrmask = mask_violations,
    .nvconstrmasklocal = mask_violations,
    .nvminquotient = min_quotient,
    .nvminquotientlocal = min_quotient,
    .nvwsqrsumlocal = squares,
    .nvwsqrsummasklocal = masked_squares,
};

static cw_status create(cw_batch_shape shape, SUNContext sunctx, N_Vector *v) {
  TRY(create_shell(sunctx, v));
  *(*v)->ops = operations;
  TRY(cw_family_found((*v)->content, shape));
  cw_member_of(*v)->exposed = true; /* its maker may keep a pointer across calls of CVode */
  if (get_length(*v) != length_of(*v))
    return FAIL(CW_ERROR_LIMIT, "%" PRId64 " unknowns are too many for this SUNDIALS' indices",
                length_of(*v));
  return CW_OK;
}

N_Vector N_VNew_Cellwise(const cw_context *context, int64_t cells, int32_t species,
                         cw_layout layout, SUNContext sunctx) {
  N_Vector v = NULL;
  cw_status status = create((cw_batch_shape){context, cells, species, layout}, sunctx, &v);
  if (status == CW_OK) status = allocate_array(v);
  return keep_if(status, v);
}

static cw_status adopt_array(N_Vector v, double *data) {
  REQUIRE(data, "N_VMake_Cellwise: data is NULL");
  REQUIRE(space_of(v) != CW_DEVICE || cw_locate(cw_family_of(v)->shape.context, data) == CW_DEVICE,
          "N_VMake_Cellwise: the context has a GPU, but the array is in host memory");
  set_array(data, v);
  return CW_OK;
}

N_Vector N_VMake_Cellwise(const cw_context *context, int64_t cells, int32_t species,
                          cw_layout layout, double *data, SUNContext sunctx) {
  N_Vector v = NULL;
  cw_status status = create((cw_batch_shape){context, cells, species, layout}, sunctx, &v);
  if (status == CW_OK) status = adopt_array(v, data);
  return keep_if(status, v);
}

double *N_VCellwise_Data(N_Vector v) {
  if (!v || !cw_is_batch_vector(v))
    return FAIL(NULL, "N_VCellwise_Data: this is not a batch vector");
  cw_family_lend(v, CW_FOR_NOW);
  return cw_member_of(v)->data;
}
