// SUNDIALS' own tests of a vector, a matrix and a linear solver. Each of the three sets gives the
// same names to its hooks, so CMakeLists.txt compiles them with the prefixes used here.
#include "plugin/robertson.h"

#define SetTiming vector_SetTiming
#define has_data vector_has_data
#define sync_device vector_sync_device
#define sunctx vector_sunctx
#include <test_nvector.h>
#undef SetTiming
#undef has_data
#undef sync_device
#undef sunctx
#define SetTiming matrix_SetTiming
#define sync_device matrix_sync_device
#include <test_sunmatrix.h>
#undef SetTiming
#undef sync_device
#include <test_sunlinsol.h>

int check_ans(double ans, N_Vector X, sunindextype local_length) {
  return !(test::difference(test::read(X), test::Numbers(local_length, ans), 1) < 1e-14);
}
int check_vector(N_Vector expected, N_Vector computed, double tol) {
  return !(test::difference(test::read(computed), test::read(expected), 1) <= tol);
}
sunbooleantype vector_has_data(N_Vector X) {
  return N_VCellwise_Data(X) != nullptr;
}
void set_element_range(N_Vector X, sunindextype is, sunindextype ie, double val) {
  test::write(test::array_of(X) + is, test::Numbers(ie - is + 1, val));
}
void set_element(N_Vector X, sunindextype i, double val) {
  set_element_range(X, i, i, val);
}
double get_element(N_Vector X, sunindextype i) {
  return test::read(test::array_of(X) + i, 1)[0];
}
double max_time(N_Vector, double time) {
  return time;
}
void vector_sync_device(N_Vector) {}
void matrix_sync_device(SUNMatrix) {}
void sync_device() {}

namespace {

constexpr int kConformanceCells = 41;

test::Numbers entries_of(SUNMatrix A) {
  return test::read(SUNMatrix_Cellwise_Data(A), kConformanceCells * test::Robertson::kEntries);
}

}  // namespace

int check_matrix(SUNMatrix A, SUNMatrix B, double tolerance) {
  return !(test::difference(entries_of(A), entries_of(B), 1) <= tolerance);
}
int check_matrix_entry(SUNMatrix A, double value, double tolerance) {
  const test::Numbers entries = entries_of(A);
  return !(test::difference(entries, test::Numbers(entries.size(), value), 1) <= tolerance);
}
sunbooleantype has_data(SUNMatrix A) {
  return SUNMatrix_Cellwise_Data(A) != nullptr;
}
sunbooleantype is_square(SUNMatrix) {
  return SUNTRUE;
}

namespace {

using namespace test;

// One cell has the norms that SUNDIALS expects. Of the others, only the masked ones differ.
TEST(Conformance, OfTheBatchVector) {
  constexpr int n = 1000;
  for (const int species : {n, 8}) {
    const Vector x = batch_vector(species, Numbers(n)), y = N_VClone(x), z = N_VClone(x);
    EXPECT_EQ(Test_N_VGetVectorID(x, SUNDIALS_NVEC_CUSTOM, 0), 0);
    EXPECT_EQ(Test_N_VGetLength(x, 0) + Test_N_VGetCommunicator(x, nullptr, 0), 0);
    EXPECT_EQ(Test_N_VCloneEmpty(x, 0) + Test_N_VCloneEmptyVectorArray(5, x, 0), 0);
    EXPECT_EQ(Test_N_VCloneVectorArray(5, x, n, 0), 0);
    for (const auto check :
         {Test_N_VClone, Test_N_VConst, Test_N_VMaxNorm, Test_N_VMin, Test_N_VL1Norm,
          Test_N_VLinearCombination, Test_N_VScaleAddMulti, Test_N_VDotProdMulti,
          Test_N_VLinearSumVectorArray, Test_N_VScaleVectorArray, Test_N_VConstVectorArray,
          Test_N_VWrmsNormVectorArray, Test_N_VScaleAddMultiVectorArray,
          Test_N_VLinearCombinationVectorArray, Test_N_VMaxNormLocal, Test_N_VMinLocal,
          Test_N_VL1NormLocal})
      EXPECT_EQ(check(y, n, 0), 0);
    for (const auto check : {Test_N_VScale, Test_N_VAbs, Test_N_VInv, Test_N_VAddConst,
                             Test_N_VDotProd, Test_N_VWrmsNorm, Test_N_VWL2Norm, Test_N_VCompare,
                             Test_N_VInvTest, Test_N_VMinQuotient, Test_N_VDotProdLocal,
                             Test_N_VWSqrSumLocal, Test_N_VInvTestLocal, Test_N_VMinQuotientLocal})
      EXPECT_EQ(check(y, z, n, 0), 0);
    for (const auto check : {Test_N_VLinearSum, Test_N_VProd, Test_N_VDiv, Test_N_VConstrMask,
                             Test_N_VWSqrSumMaskLocal, Test_N_VConstrMaskLocal})
      EXPECT_EQ(check(x, y, z, n, 0), 0);
    if (species == n) {
      EXPECT_EQ(Test_N_VWrmsNormMask(x, y, z, n, 0) + Test_N_VWrmsNormMaskVectorArray(y, n, 0), 0);
    }
    if (backend() == CW_BACKEND_CPU) {
      EXPECT_EQ(Test_N_VGetArrayPointer(y, n, 0) +
                    Test_N_VSetArrayPointer(Vector(N_VCloneEmpty(x)), n, 0),
                0);
    }
  }
}

// Cells that differ, with A x = b.
class BlockConformance : public testing::Test {
 protected:
  BlockConformance() {
    Numbers values, solution, product(3 * kConformanceCells);
    for (int i = 0; i < 3 * kConformanceCells; i++) solution.push_back(1 + i % 5);
    for (int cell = 0; cell < kConformanceCells; cell++)
      for (int k = 0; k < Robertson::kEntries; k++) {
        const int row = Robertson::kRows[k], column = Robertson::kColumns[k];
        values.push_back(row == column ? 8 + cell : (cell + k) % 4 - 1);
        product[3 * cell + row] += values.back() * solution[3 * cell + column];
      }
    write(SUNMatrix_Cellwise_Overwrite(A), values);
    write(x, solution);
    write(b, product);
  }

  const Robertson model{kConformanceCells};
  const Matrix A = model.block_matrix();
  const Vector x = model.batch_state(), b = N_VClone(x);
};

TEST_F(BlockConformance, OfTheMatrix) {
  const Matrix identity = SUNMatClone(A);
  SUNMatScaleAddI(0, identity);
  EXPECT_EQ(Test_SUNMatGetID(A, SUNMATRIX_CUSTOM, 0), 0);
  for (const auto check : {Test_SUNMatClone, Test_SUNMatCopy, Test_SUNMatZero})
    EXPECT_EQ(check(A, 0), 0);
  EXPECT_EQ(Test_SUNMatScaleAdd(A, identity, 0), 0);
  EXPECT_EQ(Test_SUNMatScaleAddI(A, identity, 0), 0);
  EXPECT_EQ(Test_SUNMatMatvec(A, x, b, 0), 0);
}

TEST_F(BlockConformance, OfTheSolver) {
  const Vector ones = N_VClone(x);
  N_VConst(1, ones);
  for (const cw_method method : {CW_METHOD_LU, CW_METHOD_BICGSTAB}) {
    const Solver S = solver_for(x, A, kConformanceCells, method);
    const bool direct = method == CW_METHOD_LU;
    EXPECT_EQ(Test_SUNLinSolGetType(
                  S, direct ? SUNLINEARSOLVER_DIRECT : SUNLINEARSOLVER_MATRIX_ITERATIVE, 0),
              0);
    EXPECT_EQ(Test_SUNLinSolGetID(S, SUNLINEARSOLVER_CUSTOM, 0), 0);
    EXPECT_EQ(Test_SUNLinSolSetScalingVectors(S, ones, ones, 0), 0);
    EXPECT_EQ(Test_SUNLinSolSetZeroGuess(S, 0), 0);
    EXPECT_EQ(Test_SUNLinSolInitialize(S, 0), 0);
    EXPECT_EQ(Test_SUNLinSolSetup(S, A, 0), 0);
    for (const bool zero_guess : {true, false})
      EXPECT_EQ(Test_SUNLinSolSolve(S, A, x, b, direct ? 1e-15 : 1e-11, zero_guess, 0), 0);
    EXPECT_EQ(Test_SUNLinSolLastFlag(S, 0), 0);
  }
}

}  // namespace
