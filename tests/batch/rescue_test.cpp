// Cells on which the fixed order fails.
#include "batch/batches.h"
#include "support/allocations.h"

namespace test {

static void expect_rescued(const Batch &batch, const Values &right) {
  const Answer answer = answer_of(batch);
  EXPECT_EQ(answer.count(CW_CELL_RESCUED), batch.cells());
  EXPECT_LT(batch.worst_error(answer.x, right), 1e-13);
}

TEST(Rescue, ATinyPivot) {
  expect_rescued(dense({1e-20, 1, 1, 1}, {1, 2}), {1, 1});
}

TEST(Rescue, GrowthSpreadOverSeveralPivots) {
  const Batch batch = dense({3e-9, -1, 0, 2e-6, 1, 3e-3, 0.01, 0, 0.02}, {1, 2, 3});
  expect_rescued(batch, batch.reference());
}

TEST(Rescue, GrowthThatDefeatsPartialPivoting) {
  const int32_t n = 150;
  Values a(n * n), right(n), b(n);
  for (int32_t i = 0; i < n; i++) right[i] = (i * 37 % 11) - 5;
  for (int32_t i = 0; i < n; i++) {
    for (int32_t j = 0; j < n; j++) {
      a[i * n + j] = j == n - 1 || j == i ? 1 : j < i ? -1 : 0;
      b[i] += a[i * n + j] * right[j];
    }
  }
  expect_rescued(dense(a, b), right);
}

TEST(Rescue, ScalesNearTheEndsOfTheRangeOfDoubles) {
  Batch batch = dense({1e300, 2, 3, 1e-300}, {3e150, 4e-150});
  batch.weights = {1e150, 1e-150};
  expect_rescued(batch, {1e-150, 1e150});
}

TEST(Rescue, ComponentsThatAreExactlyZero) {
  expect_rescued(dense({0, 0, 3, 7, 0.1, 5, 0.3, 9, 1}, {0, 7.1, 9.3}), {1, 1, 0});
}

TEST(Rescue, AMatrixWithAlmostNoDiagonal) {
  SKIP_WITHOUT_DATA();
  Owned<cw_sparse, cw_sparse_destroy> matrix;
  ASSERT_OK(cw_read_sparse(context(), data("matrices/impcol_a.mtx").c_str(), matrix.out()));
  cw_csr csr;
  cw_sparse_describe(matrix, &csr);
  std::vector<int32_t> starts(csr.rows + 1);
  Batch batch = {csr.rows, {}, std::vector<int32_t>(csr.entries), Values(csr.entries)};
  ASSERT_OK(cw_sparse_export(matrix, starts.data(), batch.columns.data(), batch.values.data()));
  for (int32_t i = 0; i < batch.n; i++) {
    batch.rows.resize(starts[i + 1], i);
    batch.b.push_back(std::sin(i + 1));
  }
  expect_rescued(batch, batch.reference());
}

TEST(Rescue, SingularCellsAreNamedAtSetUpAndAtSolve) {
  Batch batch = dense({2, 1, 1, 3}, {3, 4}).repeated(100);
  const Values singular[] = {{0, 1, 0, 1}, {1, 2, 2, 4}, {0, 0, 0, 0}, {0.1, 0.3, 0.7, 2.1}};
  const std::vector<int64_t> bad = {0, 41, 42, 99};
  for (size_t k = 0; k < bad.size(); k++)
    std::copy_n(singular[k].begin(), 4, &batch.values[4 * bad[k]]);
  const Solver solver = solver_for(batch);
  set_up(solver, {.cells = 100, .a = batch.values.data()});
  EXPECT_EQ(failed_cells(solver), bad);
  const Answer answer = answer_of(solver, batch);
  EXPECT_EQ(answer.failed, bad);
  EXPECT_EQ(answer.count(CW_CELL_SINGULAR), 4);
  for (int64_t at = 0; at < 200; at++) {
    const bool failed = answer.reports[at / 2].status == CW_CELL_SINGULAR;
    EXPECT_THAT(answer.x[at], testing::NanSensitiveDoubleEq(failed ? NAN : 1));
  }
}

TEST(Rescue, SingularityHiddenByCancellationElsewhere) {
  const Values hidden[] = {
      {-7, 4, -279999999992, 4, -2, 159999999996, 0, 9, 18},   // off the diagonal
      {-3, 5, -8, -4, 1, -5, -96561725051, -96561725050, -1},  // between the terms of one sum
      {1837382367, -1, 1837382368, -8478691198, -6, -8478691192, 109868806, 109868807,
       -1}};  // twice
  for (const Values &a : hidden)
    EXPECT_EQ(answer_of(dense(a, {1, 1, 1})).reports[0].status, CW_CELL_SINGULAR);
}

TEST(Rescue, CancellationThatDoesNoHarmNeedsNone) {
  Batch pairs = {40};
  for (int32_t e = 0; e < 80; e++) {  // twenty blocks that each lose three digits
    pairs.rows.push_back(e / 2);
    pairs.columns.push_back(e / 4 * 2 + e % 2);
    pairs.values.push_back(e % 4 == 3 ? 1.001 : 1);
  }
  for (int32_t i = 0; i < 40; i++) pairs.b.push_back(i);
  expect_right(pairs, CW_METHOD_LU);
}

TEST(Rescue, NonFiniteInputFailsOnlyItsOwnCell) {
  for (const cw_method method : kMethods) {
    const Batch clean = suited_to(method, 6, 1000);
    const Solver solver = solver_for(clean, {method});
    const Values right = answer_of(solver, clean).x;
    for (int place = 0; place < 4; place++) {
      Batch batch = clean;
      (place == 3 ? batch.b[777 * 6 + 2] : batch.values[777 * batch.entries() + place / 2]) =
          place % 2 ? INFINITY : NAN;
      Answer answer = answer_of(solver, batch);
      EXPECT_THAT(answer.failed, testing::ElementsAre(777));
      EXPECT_EQ(answer.reports[777].status, CW_CELL_NOT_FINITE);
      EXPECT_THAT(slice(answer.x, 777, 6), testing::Each(testing::IsNan()));
      std::copy_n(&right[777 * 6], 6, &answer.x[777 * 6]);
      EXPECT_TRUE(same_bits(answer.x, right));
    }
    EXPECT_THAT(answer_of(solver, clean).failed, testing::IsEmpty());
  }
}

TEST(Rescue, AnAnswerThatOverflowsIsReported) {
  for (const cw_method method : kMethods)
    EXPECT_THAT(answer_of(dense({1e-30}, {1e300}), {method}).failed, testing::ElementsAre(0));
}

TEST(Rescue, ManyCellsAtOnceAfterNone) {
  Batch batch = chemistry(20, 300);
  const Solver solver = solver_for(batch);
  EXPECT_EQ(answer_of(solver, batch).count(CW_CELL_SOLVED), 300);
  for (int64_t cell = 0; cell < 300; cell += 2)
    for (int32_t i = 0; i < 20; i++) batch.at(cell, i, i) *= 1e-9;
  const Answer first = answer_of(solver, batch);
  EXPECT_EQ(first.count(CW_CELL_RESCUED), 150);
  EXPECT_LT(batch.worst_error(first.x, batch.reference()), 1e-11);
  EXPECT_TRUE(same_bits(answer_of(solver, batch).x, first.x));

  const Array<double> a(batch.values), x(batch.b);
  const int64_t before = allocations();
  set_up(solver, {.cells = 300, .a = a});
  solve(solver, {x, x});
  EXPECT_EQ(allocations(), before);
  EXPECT_TRUE(same_bits(x.read(), first.x));
}

}  // namespace test
