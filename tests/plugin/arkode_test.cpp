#include <arkode/arkode_arkstep.h>
#include <sunlinsol/sunlinsol_klu.h>

#include "plugin/robertson.h"

// SUNDIALS 7.1 renamed these.
#if SUNDIALS_VERSION_MAJOR * 100 + SUNDIALS_VERSION_MINOR >= 701
#define ARK(name) ARKode##name
#else
#define ARK(name) ARKStep##name
#endif

namespace {

using namespace test;

// M y' = f, with M = 2 I if there is a `mass_solver`.
Numbers by_arkode(Robertson &model, N_Vector y, SUNMatrix A, SUNLinearSolver S, double end,
                  SUNMatrix M = nullptr, SUNLinearSolver mass_solver = nullptr) {
  void *memory = ARKStepCreate(nullptr, Robertson::rhs, 0, y, sunctx());
  ARK(SetUserData)(memory, &model);
  ARK(SStolerances)(memory, 1e-7, 1e-7 * kTrace);
  ARK(SetMaxNumSteps)(memory, 5000);
  ARK(SetStopTime)(memory, end);
  EXPECT_EQ(ARK(SetLinearSolver)(memory, S, A), 0);
  ARK(SetJacFn)
  (memory,
   [](double t, N_Vector v, N_Vector f, SUNMatrix J, void *user, N_Vector, N_Vector, N_Vector) {
     SUNMatZero(J);  // which ARKODE leaves to the callback under an iterative method
     return Robertson::jacobian(t, v, f, J, user, nullptr, nullptr, nullptr);
   });
  if (mass_solver) {
    EXPECT_EQ(ARK(SetMassLinearSolver)(memory, mass_solver, M, SUNFALSE), 0);
    ARK(SetMassFn)
    (memory, [](double, SUNMatrix mass, void *, N_Vector, N_Vector, N_Vector) {
      return SUNMatScaleAddI(0, mass) | SUNMatScaleAddI(1, mass);
    });
  }
  double reached = 0;
  EXPECT_GE(ARK(Evolve)(memory, end, y, &reached, ARK_NORMAL), 0) << cw_last_error();
  ARK(Free)(&memory);
  return read(y);
}

Numbers by_arkode_and_klu(Robertson &model) {
  const Vector y = serial_vector(model.initial());
  const Matrix A = model.sparse_matrix(CSC_MAT);
  const Solver S = SUNLinSol_KLU(y, A, sunctx());
  return by_arkode(model, y, A, S, 0.4);
}

TEST(Arkode, MatchesKlu) {
  Robertson model(9);
  const Numbers expected = by_arkode_and_klu(model);
  for (const cw_method method : {CW_METHOD_LU, CW_METHOD_BICGSTAB})
    for (const bool batch : {false, true}) {
      const Vector y = batch ? model.batch_state() : serial_vector(model.initial());
      const Matrix A = batch ? model.block_matrix() : model.sparse_matrix(CSR_MAT);
      const Solver S = solver_for(y, A, model.cells, method);
      EXPECT_LT(difference(by_arkode(model, y, A, S, 0.4), expected, kTrace), 5e-6);
    }
}

TEST(Arkode, TakesTwiceAsLongWithTwiceTheMass) {
  Robertson model(9);
  const Vector y = model.batch_state();
  const Matrix A = model.block_matrix(), M = model.block_matrix();
  const Solver S = solver_for(y, A, model.cells), mass_solver = solver_for(y, M, model.cells);
  const Numbers state = by_arkode(model, y, A, S, 0.8, M, mass_solver);
  EXPECT_LT(difference(state, by_arkode_and_klu(model), kTrace), 5e-6);
}

}  // namespace
