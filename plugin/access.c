#include "access.h"

#include "ranks.h"

static double *device_array(N_Vector v) {
  return v->ops->nvgetdevicearraypointer ? N_VGetDeviceArrayPointer(v) : NULL;
}

static cw_status local_length(N_Vector v, int64_t *length) {
  REQUIRE(v, "a vector is NULL");
  N_Vector local = cw_local_vector(v);
  REQUIRE(local->ops->nvgetlength, "the vector has no N_VGetLength");
  REQUIRE(!local->ops->nvgetvectorid || N_VGetVectorID(local) != SUNDIALS_NVEC_PARALLEL,
          "NVECTOR_PARALLEL is not supported; wrap each rank's vector with N_VMake_MPIPlusX");
  *length = N_VGetLength(local);
  return CW_OK;
}

cw_status cw_access_open(cw_access *access, const cw_context *context, cw_backend host_backend,
                         N_Vector y, int64_t cells, cw_layout layout) {
  int64_t length = 0;
  TRY(local_length(y, &length));
  REQUIRE((unsigned)layout <= CW_SPECIES_MAJOR, "unknown layout %d", layout);
  REQUIRE(cells > 0 && length > 0 && length % cells == 0,
          "a vector of %" PRId64 " unknowns cannot be divided into %" PRId64 " cells", length,
          cells);
  if (length / cells > CW_MAX_SPECIES)
    return FAIL(CW_ERROR_LIMIT, "%" PRId64 " cells of %" PRId64 " unknowns each: the limit is %d",
                cells, length / cells, CW_MAX_SPECIES);
  access->shape = (cw_batch_shape){context, cells, (int32_t)(length / cells), layout};
  N_Vector local = cw_local_vector(y);
  if (cw_is_batch_vector(local)) {
    const cw_batch_shape own = cw_family_of(local)->shape;
    REQUIRE(own.cells == cells, "the vector has %" PRId64 " cells, not %" PRId64, own.cells, cells);
    access->shape.layout = own.layout;
    if (!context) access->shape.context = own.context;
  } else if (!context) {
    const cw_context_options options = {
        .backend = device_array(local) ? CW_BACKEND_CUDA : host_backend,
        .device = CW_CURRENT_DEVICE};
    TRY(cw_context_create(&options, &access->own_context));
    access->shape.context = access->own_context;
  }
  double *data = NULL;
  return cw_access_array(access, y, CW_FOR_NOW, &data);
}

void cw_access_close(cw_access *access) {
  cw_context_destroy(access->own_context);
}

cw_status cw_access_await(const cw_access *access, const cw_context *writer) {
  const cw_context *context = access->shape.context;
  if (writer && (writer == context || cw_context_space(writer) != CW_DEVICE)) return CW_OK;
  REQUIRE(cw_context_space(context) == CW_DEVICE, "the data is on a GPU, but the context has none");
  if (writer) return cw_context_synchronize(writer);
  return access->own_context ? cw_device_synchronize(context) : CW_OK;
}

cw_status cw_access_array(const cw_access *access, N_Vector v, cw_loan loan, double **data) {
  const cw_batch_shape *shape = &access->shape;
  int64_t length = 0;
  TRY(local_length(v, &length));
  REQUIRE(length == shape->cells * shape->species,
          "a vector has %" PRId64 " unknowns, not %" PRId64 " cells of %d", length, shape->cells,
          shape->species);
  N_Vector local = cw_local_vector(v);
  if (cw_is_batch_vector(local)) {
    const cw_batch_shape *own = &cw_family_of(local)->shape;
    REQUIRE(own->cells == shape->cells && own->layout == shape->layout,
            "the vectors differ in their layout");
    TRY(cw_family_lend(local, loan));
    TRY(cw_access_await(access, own->context));
    *data = cw_member_of(local)->data;
  } else if (device_array(local)) {
    *data = device_array(local);
    TRY(cw_access_await(access, NULL));
  } else {
    *data = local->ops->nvgetarraypointer ? N_VGetArrayPointer(local) : NULL;
  }
  REQUIRE(*data, "the vector does not keep its numbers in one array");
  return CW_OK;
}

cw_status cw_access_check_resident(const cw_access *access, const double *data) {
  const cw_context *context = access->shape.context;
  REQUIRE(cw_context_space(context) != CW_DEVICE || cw_locate(context, data) == CW_DEVICE,
          "the context has a GPU, but the vector is in host memory");
  return CW_OK;
}
