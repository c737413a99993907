// The linear solver, called directly.
#include "plugin/robertson.h"
#include "support/allocations.h"

namespace {

using namespace test;
using testing::HasSubstr;

struct Entry {
  sunindextype index;
  double value;
};

Matrix sparse_of(const std::vector<std::vector<Entry>> &lines, int type = CSR_MAT) {
  const auto size = sunindextype(lines.size());
  SUNMatrix A = SUNSparseMatrix(size, size, 4 * size, type, sunctx());
  sunindextype stored = 0;
  for (sunindextype line = 0; line < size; line++) {
    for (const Entry entry : lines[line]) {
      SM_INDEXVALS_S(A)[stored] = entry.index;
      SM_DATA_S(A)[stored++] = entry.value;
    }
    SM_INDEXPTRS_S(A)[line + 1] = stored;
  }
  return A;
}

// Sets up and solves in place.
Numbers solution(SUNLinearSolver S, SUNMatrix A, const Numbers &b) {
  const Vector x = serial_vector(b);
  EXPECT_EQ(SUNLinSolSetup(S, A), 0) << cw_last_error();
  EXPECT_EQ(SUNLinSolSolve(S, A, x, x, 0), 0) << cw_last_error();
  return read(x);
}

class TwoCells : public testing::Test {
 protected:
  const Vector y = serial_vector(Numbers(4));
  const Matrix diagonal = sparse_of({{{0, 1}}, {{1, 2}}, {{2, 4}}, {{3, 8}}});
  const Solver S = solver_for(y, diagonal, 2);
};

TEST_F(TwoCells, TellsRowsFromColumns) {
  const std::vector<std::vector<Entry>> lines = {
      {{0, 1}, {1, 2}}, {{1, 1}}, {{2, 1}, {3, 4}}, {{3, 1}}};
  EXPECT_EQ(solution(S, sparse_of(lines, CSR_MAT), {1, 1, 1, 1}), (Numbers{-1, 1, -3, 1}));
  EXPECT_EQ(solution(S, sparse_of(lines, CSC_MAT), {1, 1, 1, 1}), (Numbers{1, -1, 1, -3}));
}

TEST_F(TwoCells, UnitesBlocksAndSumsRepeatedEntries) {
  EXPECT_EQ(solution(S, diagonal, {8, 8, 8, 8}), (Numbers{8, 4, 2, 1}));
  const Matrix A = sparse_of({{{1, 2}, {0, 1}}, {{1, 1}}, {{2, 1}}, {{3, 1}, {2, 4}, {3, 1}}});
  EXPECT_EQ(solution(S, A, {1, 1, 1, 1}), (Numbers{-1, 1, 1, -1.5}));
  const cw_solver *united = SUNLinSol_Cellwise_Solver(S);
  EXPECT_EQ(solution(S, diagonal, {8, 8, 8, 8}), (Numbers{8, 4, 2, 1}));
  EXPECT_EQ(SUNLinSol_Cellwise_Solver(S), united);
}

TEST_F(TwoCells, RescuesATinyPivotAndAMissingDiagonal) {
  const Matrix A = sparse_of({{{0, 1e-20}, {1, 1}}, {{0, 1}, {1, 1}}, {{3, 2}}, {{2, 4}}});
  EXPECT_LT(difference(solution(S, A, {1, 2, 2, 4}), {1, 1, 1, 1}, 0), 1e-15);
}

TEST_F(TwoCells, ReportsASingularCellAsRecoverable) {
  const Matrix A = sparse_of({{{0, 1}}, {{1, 1}}, {{3, 1}}, {{3, 1}}});
  EXPECT_EQ(SUNLinSolSetup(S, A), SUNLS_LUFACT_FAIL);
  EXPECT_EQ(SUNLinSolLastFlag(S), SUNLS_LUFACT_FAIL);
  EXPECT_THAT(cw_last_error(), HasSubstr("cell 1: singular"));
}

TEST_F(TwoCells, ReportsANanInTheRightHandSideAsRecoverable) {
  const Vector b = serial_vector({NAN, 1, 4, 8});
  ASSERT_EQ(SUNLinSolSetup(S, diagonal), 0);
  EXPECT_EQ(SUNLinSolSolve(S, diagonal, y, b, 0), SUNLS_PACKAGE_FAIL_REC);
  EXPECT_THAT(cw_last_error(), HasSubstr("cell 0"));
  EXPECT_EQ(read(y)[3], 1);
}

TEST_F(TwoCells, RefusesBadIndices) {
  const auto expect_fatal = [&](SUNMatrix A, const char *words) {
    EXPECT_LT(SUNLinSolSetup(S, A), 0);
    EXPECT_THAT(cw_last_error(), HasSubstr(words));
    EXPECT_LT(SUNLinSolSolve(S, A, y, y, 0), 0);
  };
  expect_fatal(sparse_of({{{0, 1}}, {{1, 1}}, {{2, 1}}, {{3, 1}, {1, 1}}}),
               "(3, 1) of the sparse matrix, counting from 0, couples");
  expect_fatal(sparse_of({{{0, 1}}, {{1, 1}}, {{2, 1}}, {{4, 1}}}), "lies outside");
  expect_fatal(sparse_of({{{-1, 1}}, {{1, 1}}, {{2, 1}}, {{3, 1}}}), "lies outside");
  expect_fatal(sparse_of({{}, {}, {}, {}}), "no entries");
  SM_INDEXPTRS_S(static_cast<SUNMatrix>(diagonal))[4] = 0;
  expect_fatal(diagonal, "index pointers are invalid at row 3");
}

TEST_F(TwoCells, RefusesWhatDoesNotFit) {
  const auto expect_refusal = [](const Solver &solver, const char *words) {
    EXPECT_EQ(static_cast<SUNLinearSolver>(solver), nullptr);
    EXPECT_THAT(cw_last_error(), HasSubstr(words));
  };
  expect_refusal(solver_for(y, diagonal, 3), "cannot be divided into 3 cells");
  expect_refusal(solver_for(y, diagonal, 0), "cannot be divided into 0 cells");
  expect_refusal(solver_for(y, nullptr, 2), "needs a matrix");
  expect_refusal(solver_for(nullptr, diagonal, 2), "needs a vector");
  expect_refusal(solver_for(serial_vector(Numbers(6)), diagonal, 2), "is 4 by 4");
  expect_refusal(solver_for(batch_vector(2, Numbers(4)), diagonal, 4), "has 2 cells, not 4");
  expect_refusal(solver_for(y, Robertson(2).block_matrix(), 2), "2 cells of 3 species");
  expect_refusal(solver_for(y, diagonal, 2, cw_method(9)), "unknown method");
}

// The whole vector's tolerance is 1, so each of 100 cells gets 0.1.
TEST(Tolerance, IsSharedAmongTheCellsUnlessItIsPerCell) {
  const Robertson model(100);
  const Matrix identity = model.block_matrix();
  SUNMatScaleAddI(0, identity);
  const Vector b = batch_vector(3, Numbers(300, 1e-3)), x = N_VClone(b);
  const Vector weights = batch_vector(3, Numbers(300, 100));
  for (const bool per_cell : {false, true}) {
    const cw_sundials_options options = {.solver = {.method = CW_METHOD_CG},
                                         .tolerance_is_per_cell = per_cell};
    const Solver S = SUNLinSol_CellwiseWithOptions(b, identity, 100, &options, sunctx());
    ASSERT_EQ(SUNLinSolSetup(S, identity), 0) << cw_last_error();
    SUNLinSolSetScalingVectors(S, weights, weights);
    SUNLinSolSetZeroGuess(S, SUNTRUE);
    ASSERT_EQ(SUNLinSolSolve(S, identity, x, b, 1), 0) << cw_last_error();
    EXPECT_NEAR(read(x)[299], per_cell ? 0 : 1e-3, 1e-15);
  }
}

// The outcome of a plugin call, for fail_each_allocation.
cw_status status_of(bool succeeded) {
  return succeeded ? CW_OK : CW_ERROR_MEMORY;
}

TEST(Allocation, MayFailAnywhereOnTheDropInPath) {
  const Vector y = serial_vector(Numbers(4, 1));
  const Matrix A = sparse_of({{{0, 1}, {1, 2}}, {{1, 1}}, {{2, 1}}, {{2, 4}, {3, 1}}});
  const cw_sundials_options options = {.context = context()};
  fail_each_allocation([&] {
    const Solver S = SUNLinSol_CellwiseWithOptions(y, A, 2, &options, sunctx());
    return status_of(S && SUNLinSolSetup(S, A) == 0 && SUNLinSolSolve(S, A, y, y, 0) == 0);
  });
}

TEST(Allocation, MayFailAnywhereInTheBlockMatrixAndBatchVector) {
  Plan plan;
  ASSERT_OK(cw_plan_create_csr(3, Robertson::kRowStarts, Robertson::kColumns, 0, plan.out()));
  for (const cw_method method : {CW_METHOD_LU, CW_METHOD_BICGSTAB})
    fail_each_allocation([&] {
      const Vector y = N_VNew_Cellwise(context(), 5, 3, CW_CELL_MAJOR, sunctx());
      const Matrix A =
          y ? SUNMatrix_Cellwise(context(), plan, 5, CW_CELL_MAJOR, sunctx()) : nullptr;
      const Solver S = A ? solver_for(y, A, 5, method) : Solver();
      // SUNDIALS 6's N_VClone and SUNMatClone would crash where even a few bytes are refused.
      const Vector x = S ? N_Vector(y)->ops->nvclone(y) : nullptr;
      if (!x || SUNLinSolInitialize(S) != 0) return status_of(false);
      const Matrix saved = SUNMatrix(A)->ops->clone(A);
      if (!saved || SUNMatCopy(A, saved) != 0) return status_of(false);
      N_VConst(1, y);
      SUNMatScaleAddI(0, A);
      SUNLinSolSetZeroGuess(S, SUNTRUE);
      return status_of(SUNLinSolSetup(S, A) == 0 && SUNLinSolSolve(S, A, x, y, 0) == 0);
    });
}

TEST(Allocation, MayFailAnywhereInACellNorm) {
  const Vector y = serial_vector(Numbers(6));
  fail_each_allocation([&] {
    Norm norm;
    return cw_cell_norm_attach(nullptr, y, 2, CW_CELL_MAJOR, norm.out());
  });
}

}  // namespace
