// The block matrix: what it puts off must never show.
#include <random>

#include "plugin/robertson.h"

namespace {

using namespace test;

class BlockMatrices : public testing::TestWithParam<cw_layout> {
 protected:
  static constexpr int64_t kCells = 5;
  static constexpr size_t kValues = kCells * Robertson::kEntries;

  Numbers draw(size_t count) {
    Numbers numbers(count);
    for (double &number : numbers) number = double(random() % 9) - 4;
    return numbers;
  }

  Numbers product(const Numbers &values, const Numbers &x) const {
    Numbers y(x.size());
    for (int64_t cell = 0; cell < kCells; cell++)
      for (int k = 0; k < Robertson::kEntries; k++)
        y[model.at(cell, Robertson::kRows[k])] += values[model.at(cell, k, Robertson::kEntries)] *
                                                  x[model.at(cell, Robertson::kColumns[k])];
    return y;
  }

  void scale_add_identity(double c, Numbers &values) const {
    for (int64_t cell = 0; cell < kCells; cell++)
      for (int k = 0; k < Robertson::kEntries; k++) {
        double &value = values[model.at(cell, k, Robertson::kEntries)];
        value = c * value + (Robertson::kRows[k] == Robertson::kColumns[k]);
      }
  }

  const Robertson model{kCells, GetParam()};
  std::mt19937 random{11};  // NOLINT(bugprone-random-generator-seed)
};

INSTANTIATE_TEST_SUITE_P(Layouts, BlockMatrices, testing::Values(CW_CELL_MAJOR, CW_SPECIES_MAJOR));

// Small whole numbers keep all of the arithmetic exact.
TEST_P(BlockMatrices, ActLikePlainArraysUnderRandomOperations) {
  const Matrix first = model.block_matrix();
  const Matrix others[] = {SUNMatClone(first), SUNMatClone(first), model.block_matrix()};
  const SUNMatrix matrices[] = {first, others[0], others[1], others[2]};
  std::vector<Numbers> twins(4, Numbers(kValues));
  const Numbers numbers = draw(3 * kCells);
  const Vector x = batch_vector(3, numbers, GetParam()), y = N_VClone(x);
  for (int turn = 0; turn < 400; turn++) {
    const size_t a = random() % 4, b = random() % 4;
    const double c = double(random() % 4) - 1;
    switch (random() % 7) {
      case 0:
        ASSERT_EQ(SUNMatZero(matrices[a]), 0);
        twins[a].assign(kValues, 0);
        break;
      case 1:
        ASSERT_EQ(SUNMatCopy(matrices[b], matrices[a]), 0);
        twins[a] = twins[b];
        break;
      case 2:
        ASSERT_EQ(SUNMatScaleAddI(c, matrices[a]), 0);
        scale_add_identity(c, twins[a]);
        break;
      case 3:
        ASSERT_EQ(SUNMatScaleAdd(c, matrices[a], matrices[b]), 0);
        for (size_t i = 0; i < kValues; i++) twins[a][i] = c * twins[a][i] + twins[b][i];
        break;
      case 4: write(SUNMatrix_Cellwise_Overwrite(matrices[a]), twins[a] = draw(kValues)); break;
      case 5:
        ASSERT_EQ(read(SUNMatrix_Cellwise_Data(matrices[a]), kValues), twins[a]) << turn;
        break;
      default:
        ASSERT_EQ(SUNMatMatvec(matrices[a], x, y), 0);
        ASSERT_EQ(read(y), product(twins[a], numbers)) << turn;
    }
  }
}

TEST_P(BlockMatrices, AreSolvedAsTheyWereAtTheSetUp) {
  for (const cw_method method : {CW_METHOD_LU, CW_METHOD_BICGSTAB}) {
    const Matrix J = model.block_matrix(), A = SUNMatClone(J);
    Numbers values = draw(kValues);
    write(SUNMatrix_Cellwise_Overwrite(J), values);
    const Numbers expected = draw(3 * kCells);
    const Vector x = batch_vector(3, expected, GetParam());
    const Solver S = solver_for(x, A, kCells, method);
    ASSERT_EQ(SUNMatCopy(J, A), 0);
    ASSERT_EQ(SUNMatScaleAddI(-0.0625, A), 0);
    ASSERT_EQ(SUNLinSolSetup(S, A), 0) << cw_last_error();
    scale_add_identity(-0.0625, values);
    for (SUNMatrix matrix : {SUNMatrix(J), SUNMatrix(A)})
      write(SUNMatrix_Cellwise_Overwrite(matrix), Numbers(kValues, NAN));
    write(x, product(values, expected));
    ASSERT_EQ(SUNLinSolSolve(S, A, x, x, 0), 0) << cw_last_error();
    EXPECT_LT(difference(read(x), expected, 1), 1e-8);
  }
}

TEST(BlockMatrix, RefusesAMissingDiagonalAndOtherShapes) {
  const int32_t starts[] = {0, 1, 2}, columns[] = {0, 0};
  Plan plan;
  ASSERT_OK(cw_plan_create_csr(2, starts, columns, 0, plan.out()));
  EXPECT_EQ(SUNMatrix_Cellwise(context(), plan, 3, CW_CELL_MAJOR, sunctx()), nullptr);
  EXPECT_THAT(cw_last_error(), testing::HasSubstr("lacks entry (1, 1)"));
  const Matrix A = Robertson(2).block_matrix();
  EXPECT_NE(SUNMatCopy(A, Robertson(3).block_matrix()), 0);
  EXPECT_THAT(cw_last_error(), testing::HasSubstr("differ"));
  EXPECT_EQ(SUNMatrix_Cellwise_Data(Robertson(2).sparse_matrix(CSR_MAT)), nullptr);
}

}  // namespace
