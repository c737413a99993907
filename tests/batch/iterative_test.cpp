// The stopping rule of BiCGStab and CG, and the ways in which they can fail.
#include "batch/batches.h"

namespace test {

constexpr cw_method kIterative[] = {CW_METHOD_BICGSTAB, CW_METHOD_CG};

// ||W r|| and ||W D^-1 r|| in one cell.
static std::pair<double, double> norms_of(Batch &batch, int64_t cell, const Values &x) {
  std::vector<long double> r(&batch.b[cell * batch.n], &batch.b[cell * batch.n] + batch.n);
  for (int32_t e = 0; e < batch.entries(); e++)
    r[batch.rows[e]] -= (long double)batch.values[cell * batch.entries() + e] *
                        x[cell * batch.n + batch.columns[e]];
  std::pair<double, double> norms;
  for (int32_t i = 0; i < batch.n; i++) {
    const double weighted = double(r[i]) * batch.weights[cell * batch.n + i];
    norms = {std::hypot(norms.first, weighted),
             std::hypot(norms.second, weighted / batch.at(cell, i, i))};
  }
  return norms;
}

TEST(Iterative, BothNormsMeetTheToleranceAndThePlainOneIsReported) {
  for (const cw_method method : kIterative) {
    for (const auto preconditioner : {CW_PRECONDITIONER_JACOBI, CW_PRECONDITIONER_NONE}) {
      Batch batch = suited_to(method, 40, 12);
      batch.weights = chemistry(40, 12).weights;
      const Answer relative = answer_of(batch, {method, preconditioner}, {.tolerance = 1e-5});
      const Answer absolute =
          answer_of(batch, {method, preconditioner}, {.absolute_tolerance = 1e-3});
      for (int64_t cell = 0; cell < batch.cells(); cell++) {
        const auto [plain_b, jacobi_b] = norms_of(batch, cell, Values(batch.b.size()));
        const auto [plain, jacobi] = norms_of(batch, cell, relative.x);
        EXPECT_LE(plain, 1e-5 * plain_b);
        EXPECT_LE(jacobi, 1e-5 * jacobi_b);
        EXPECT_NEAR(relative.reports[cell].residual, plain, 1e-12 * plain_b);
        EXPECT_THAT(norms_of(batch, cell, absolute.x),
                    testing::Pair(testing::Le(1e-3), testing::Le(1e-3)));
      }
    }
  }
}

TEST(Iterative, TrivialSystemsTakeAtMostOneIteration) {
  for (const cw_method method : kIterative) {
    Batch batch = definite(9, 3);
    std::fill_n(&batch.b[9], 9, 0);
    const Answer zero = answer_of(batch, {method});
    EXPECT_EQ(zero.reports[1].iterations, 0);
    EXPECT_EQ(slice(zero.x, 1, 9), Values(9));

    Values exact = batch.reference();
    exact[9] = 5;  // a poor guess where b is zero
    const Answer guessed = answer_of(batch, {method}, {.x = exact.data(), .guess = true});
    EXPECT_THAT(guessed.reports, testing::Each(testing::Field(&cw_cell_report::iterations, 0)));
    EXPECT_EQ(guessed.count(CW_CELL_SOLVED), 3);
    EXPECT_EQ(slice(guessed.x, 1, 9), Values(9));

    const Answer identity = answer_of(dense({1, 0, 0, 1}, {3, 4}), {method});
    EXPECT_EQ(identity.reports[0].iterations, 1);
    EXPECT_EQ(identity.x, (Values{3, 4}));
  }
}

TEST(Iterative, TheIterationCapIsReportedPerCell) {
  for (const cw_method method : kIterative) {
    Batch batch = definite(30, 3);
    std::fill_n(&batch.b[30], 30, 0);
    const Answer answer = answer_of(batch, {.method = method, .max_iterations = 1});
    EXPECT_THAT(answer.failed, testing::ElementsAre(0, 2));
    EXPECT_EQ(answer.count(CW_CELL_ITERATION_LIMIT), 2);
    EXPECT_EQ(answer.reports[0].iterations, 1);
  }
}

TEST(Iterative, AToleranceUnderRoundingStagnates) {
  for (const cw_method method : kIterative)
    EXPECT_EQ(answer_of(definite(50, 1), {method}, {.tolerance = 1e-25}).reports[0].status,
              CW_CELL_STAGNATED);
}

TEST(Iterative, HugeAndTinySystemsAreSolved) {
  for (const cw_method method : kIterative) {
    const Batch plain = definite(12, 2);
    const Values right = plain.reference();
    for (const auto &[of_a, of_b] :
         {std::pair{1.0, 1e250}, {1.0, 1e-250}, {1e200, 1.0}, {1e-200, 1e-180}}) {
      Batch batch = plain;
      for (double &value : batch.values) value *= of_a;
      for (double &value : batch.b) value *= of_b;
      Values x = answer_of(batch, {method}).x;
      for (double &value : x) value *= of_a / of_b;
      EXPECT_LT(plain.worst_error(x, right), 1e-8) << of_a << ' ' << of_b;
    }
  }
}

TEST(Iterative, AwkwardCellsAreRightOrReported) {
  const Batch awkward[] = {dense({0, 1, -1, 0}, {1, 0}),         dense({1, 0, 0, -1}, {1, 1}),
                           dense({1, 50, 0, 1}, {1, 1}),         dense({1, 2, 2, 1}, {1, 0}),
                           dense({0, 1, 0, 1}, {1, 2}),          dense({1e-20, 1, 1, 1}, {1, 2}),
                           dense({1e300, 1, 1, 1e-290}, {1, 1}), chemistry(30, 8)};
  for (const cw_method method : kIterative) {
    for (const Batch &batch : awkward) {
      const Answer answer = answer_of(batch, {method});
      const Values right = batch.reference();
      for (int64_t cell = 0; cell < batch.cells(); cell++) {
        const Values x = slice(answer.x, cell, batch.n);
        if (answer.reports[cell].status == CW_CELL_SOLVED)
          EXPECT_LT(batch.pick({cell}).worst_error(x, slice(right, cell, batch.n)), 1e-6);
        else
          EXPECT_THAT(x, testing::Each(testing::IsNan()));
      }
    }
  }
}

}  // namespace test
