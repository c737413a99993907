// CVODES has CVODE's symbols, so it needs a program of its own.
#include <cvodes/cvodes.h>
#include <sunlinsol/sunlinsol_klu.h>

#include "plugin/trajectory.h"

namespace {

using namespace test;

// The sensitivity at t = 4 to a factor on all rates, which CVODES finds by differences.
Numbers sensitivity(Robertson &model, N_Vector y, SUNMatrix A, SUNLinearSolver S, int method) {
  Cvode cvodes(model, y, A, S);
  const Vector result = N_VClone(y);
  N_Vector results[] = {result};
  N_VConst(0, result);
  EXPECT_EQ(CVodeSensInit1(cvodes, 1, method, nullptr, results), 0);
  CVodeSetSensParams(cvodes, &model.haste, nullptr, nullptr);
  CVodeSensEEtolerances(cvodes);
  CVodeSetSensErrCon(cvodes, SUNTRUE);
  EXPECT_EQ(cvodes.advance(4), CV_SUCCESS) << cw_last_error();
  double reached = 0;
  EXPECT_EQ(CVodeGetSens(cvodes, &reached, results), 0);
  return read(result);
}

TEST(Cvodes, SensitivitiesMatchKlu) {
  Robertson model(9);
  const Vector serial = serial_vector(model.initial());
  const Matrix sparse = model.sparse_matrix(CSC_MAT);
  const Solver klu = SUNLinSol_KLU(serial, sparse, sunctx());
  const Numbers expected = sensitivity(model, serial, sparse, klu, CV_STAGGERED);
  EXPECT_LT(expected[0], -0.01);
  for (const cw_method method : {CW_METHOD_LU, CW_METHOD_BICGSTAB})
    for (const int corrector : {CV_SIMULTANEOUS, CV_STAGGERED}) {
      const Vector y = model.batch_state();
      const Matrix A = model.block_matrix();
      const Solver S = solver_for(y, A, model.cells, method);
      EXPECT_LT(difference(sensitivity(model, y, A, S, corrector), expected, kTrace), 1e-4);
    }
}

}  // namespace
