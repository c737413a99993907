// Odd shapes, bad input and failed allocations.
#include "qr/checks.h"
#include "support/allocations.h"

namespace {

TEST(QrInterface, TakesMatricesWithoutRowsOrColumns) {
  for (const auto &[height, width] : {std::pair(0, 0), {0, 3}, {3, 0}, {3, 3}}) {
    const test::Factors factors(test::random_rows(height, width, [](int32_t) { return 0; }));
    EXPECT_EQ(factors.info().rank, 0);
    EXPECT_EQ(factors.solve(test::Vector(height, 1)), test::Vector(width, 0));
    factors.expect_identities();
  }
}

template <class T>
void expect_solution_of_type() {
  const test::Sparse matrix = test::upload(test::from_table<T>({{2, 0}, {1, 4}}).csr());
  const double b[] = {2, 9};
  double x[2];
  test::Qr qr;
  ASSERT_OK(cw_qr_analyze(matrix, nullptr, qr.out()));
  ASSERT_OK(cw_qr_factor(qr, nullptr));
  ASSERT_OK(cw_qr_solve(qr, 1, b, x));
  EXPECT_THAT(x, testing::Pointwise(testing::DoubleNear(1e-14), {1, 2}));
}

TEST(QrInterface, FactorsFloatsAndIntegersAsDoubles) {
  expect_solution_of_type<float>();
  expect_solution_of_type<int64_t>();
}

TEST(QrInterface, NamesTheCauseOfBadInput) {
  const test::Factors factors(test::from_table<double>({{1e-200, 0, 1e-200}, {0, 1e-200, 0}}));
  double b[] = {1, NAN};
  double x[3];
  EXPECT_ERROR(cw_qr_solve(factors.qr, 1, b, x), CW_ERROR_ARGUMENT, "NaN");
  b[1] = 1e200;
  EXPECT_ERROR(cw_qr_solve(factors.qr, 1, b, x), CW_ERROR_LIMIT, "too large");
  EXPECT_ERROR(cw_qr_solve(factors.qr, -1, b, x), CW_ERROR_ARGUMENT, "number of vectors");
  EXPECT_ERROR(cw_qr_solve(factors.qr, 1, nullptr, x), CW_ERROR_ARGUMENT, "NULL");
  const double values[] = {1, NAN, 1};
  EXPECT_ERROR(cw_qr_factor(factors.qr, values), CW_ERROR_ARGUMENT, "row 0 and column 2");
  EXPECT_ERROR(cw_qr_solve(factors.qr, 1, b, x), CW_ERROR_ARGUMENT, "no factorisation");
  test::Qr qr;
  const cw_qr_options options = {.tolerance = NAN};
  EXPECT_ERROR(cw_qr_analyze(factors.matrix, &options, qr.out()), CW_ERROR_ARGUMENT, "tolerance");
}

TEST(QrInterface, RefusesAFullRowThatWouldFillAnyMemory) {
  constexpr int32_t kSize = 1000000;
  const test::Sparse matrix =
      test::upload(test::random_rows(1, kSize, [](int32_t) { return kSize; }).csr());
  const cw_qr_options options = {.solution = CW_QR_BASIC};
  test::Qr qr;
  EXPECT_ERROR(cw_qr_analyze(matrix, &options, qr.out()), CW_ERROR_MEMORY, "need at least");
}

TEST(QrInterface, AllocatesNothingToFactorAndSolveAgain) {
  const test::Factors factors(test::with_repeats(60, 40, 3, 1));
  const test::Array<double> b(test::Vector(60, 1));
  const test::Array<double> x(test::Vector(40, 0));
  const int64_t before = test::allocations();
  ASSERT_OK(cw_qr_factor(factors.qr, factors.a.values.data()));
  ASSERT_OK(cw_qr_solve(factors.qr, 1, b, x));
  EXPECT_EQ(test::allocations(), before);
}

// Calls all that there is to call.
cw_status use_everything(const cw_sparse *matrix, cw_qr_options options, double *vectors) {
  test::Qr qr;
  test::Sparse r;
  int32_t permutation[16];
  cw_status status = cw_qr_analyze(matrix, &options, qr.out());
  if (status == CW_OK) status = cw_qr_factor(qr, nullptr);
  if (status == CW_OK) status = cw_qr_solve(qr, 2, vectors, vectors + 32);
  if (status == CW_OK) status = cw_qr_apply_q(qr, true, 1, vectors, vectors);
  if (status == CW_OK) status = cw_qr_r(qr, r.out());
  return status == CW_OK ? cw_qr_permutation(qr, permutation) : status;
}

TEST(QrInterface, SurvivesEveryFailedAllocation) {
  const test::Array<double> vectors(test::Vector(64, 1));
  // These take a second QR of the null space, of R', and of the damped matrix.
  for (const test::Rows<> &a :
       {test::transposed(test::with_repeats(12, 8, 1, 1)),
        test::from_table<double>({{1, 2, 0, 0}, {0, 0, 1, 3}, {0, 0, 0, 0}, {0, 0, 0, 0}}),
        test::steep_bidiagonal(8, 1000)}) {
    const test::Sparse matrix = test::upload(a.csr());
    test::fail_each_allocation(
        [&] { return use_everything(matrix, {.solution = CW_QR_MINIMUM_NORM}, vectors); });
  }
}

}  // namespace
