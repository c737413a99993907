// Owning SUNDIALS' objects, and moving numbers in and out of them wherever they lie.
#ifndef CELLWISE_TESTS_PLUGIN_OBJECTS_H
#define CELLWISE_TESTS_PLUGIN_OBJECTS_H

#include <nvector/nvector_serial.h>
#include <sunmatrix/sunmatrix_sparse.h>

#include <cmath>
#include <cstdint>
#include <memory>
#include <vector>

#include "cellwise/sundials.h"
#include "support/support.h"

namespace test {

using Numbers = std::vector<double>;
using Plan = Owned<cw_plan, cw_plan_destroy>;
using Norm = Owned<cw_cell_norm, cw_cell_norm_destroy>;

template <class Pointer, auto destroy>
class Held {
 public:
  Held(Pointer object = nullptr) : object_(object, destroy) {}
  operator Pointer() const { return object_.get(); }

 private:
  std::unique_ptr<std::remove_pointer_t<Pointer>, decltype(destroy)> object_;
};

using Vector = Held<N_Vector, N_VDestroy>;
using Matrix = Held<SUNMatrix, SUNMatDestroy>;
using Solver = Held<SUNLinearSolver, SUNLinSolFree>;

inline SUNContext sunctx() {
  static const struct Shared {
    Shared() { SUNContext_Create(CW_NO_COMM, &context); }
    ~Shared() { SUNContext_Free(&context); }
    SUNContext context = nullptr;
  } shared;
  return shared.context;
}

// The array of a vector, on the host or the device, with no work pending on it.
inline double *array_of(N_Vector v) {
  if (N_VGetVectorID(v) == SUNDIALS_NVEC_SERIAL) return NV_DATA_S(v);
  double *data =
      N_VGetVectorID(v) == SUNDIALS_NVEC_CUSTOM ? N_VCellwise_Data(v) : N_VGetDeviceArrayPointer(v);
  EXPECT_OK(cw_device_synchronize(context()));
  return data;
}

inline Numbers read(const double *data, size_t count) {
  Numbers numbers(count);
  EXPECT_OK(cw_copy(context(), numbers.data(), data, count * sizeof(double)));
  return numbers;
}

inline void write(double *data, const Numbers &numbers) {
  EXPECT_OK(cw_copy(context(), data, numbers.data(), numbers.size() * sizeof(double)));
}

inline Numbers read(N_Vector v) {
  return read(array_of(v), N_VGetLength(v));
}

inline void write(N_Vector v, const Numbers &numbers) {
  write(array_of(v), numbers);
}

inline Vector serial_vector(const Numbers &numbers) {
  Vector v = N_VNew_Serial(sunindextype(numbers.size()), sunctx());
  write(v, numbers);
  return v;
}

inline Vector batch_vector(int32_t species, const Numbers &numbers,
                           cw_layout layout = CW_CELL_MAJOR) {
  Vector v =
      N_VNew_Cellwise(context(), int64_t(numbers.size()) / species, species, layout, sunctx());
  write(v, numbers);
  return v;
}

inline Solver solver_for(N_Vector y, SUNMatrix A, int64_t cells, cw_method method = CW_METHOD_AUTO,
                         cw_layout layout = CW_CELL_MAJOR) {
  const cw_sundials_options options = {
      .context = context(), .solver = {.method = method}, .layout = layout};
  return SUNLinSol_CellwiseWithOptions(y, A, cells, &options, sunctx());
}

// The largest |a - b| / (|b| + floor); NaN if there is a NaN.
inline double difference(const Numbers &a, const Numbers &b, double floor) {
  double worst = a.size() == b.size() ? 0 : INFINITY;
  for (size_t i = 0; i < a.size() && i < b.size() && !std::isnan(worst); i++) {
    const double here = std::fabs(a[i] - b[i]) / (std::fabs(b[i]) + floor);
    if (!(here <= worst)) worst = here;
  }
  return worst;
}

}  // namespace test

#endif
