// Working within a memory budget.
#include "qr/checks.h"

namespace {

TEST(QrStaging, GivesTheOneStageAnswerWithinTheBudget) {
  for (const test::Rows<> &a :
       {test::generate(problem_gradient, 30, 2), test::generate(problem_banded, 700, 40, 6),
        test::transposed(test::generate(problem_gradient, 30, 2))}) {
    const test::Factors whole(a);
    const int64_t budget = whole.info().least_bytes;
    const test::Factors staged(a, {.budget = budget});
    const test::Vector b = test::random_vector(a.height());
    const test::Vector x = whole.solve(b);
    EXPECT_LE(test::distance(staged.solve(b), x), 1e-12 * test::norm(x));
    EXPECT_EQ(whole.info().stages, 1);
    EXPECT_GE(staged.info().stages, 5);
    EXPECT_EQ(staged.info().backend, test::backend());
    EXPECT_LE(staged.info().peak_bytes, budget);
    EXPECT_GE(staged.info().peak_bytes, budget / 2);
    staged.expect_identities();
    if (test::backend() == CW_BACKEND_CUDA) {
      EXPECT_TRUE(staged.r() == whole.r());
    }
  }
}

TEST(QrStaging, SaysHowManyBytesTheLargestFrontNeeds) {
  const test::Factors whole(test::generate(problem_gradient, 12, 2));
  const int64_t least = whole.info().least_bytes;
  const cw_qr_options options = {.budget = least - 1};
  test::Qr qr;
  EXPECT_ERROR(cw_qr_analyze(whole.matrix, &options, qr.out()), CW_ERROR_MEMORY,
               "need " + std::to_string(least) + " bytes");
}

TEST(QrStaging, KeepsTheBudgetWhileFindingTheRank) {
  const test::Rows<> a = test::with_repeats(200, 200, 50, 2);
  test::Qr first;
  const test::Sparse matrix = test::upload(a.csr());
  ASSERT_OK(cw_qr_analyze(matrix, nullptr, first.out()));
  cw_qr_info info;
  cw_qr_describe(first, &info);
  const test::Factors staged(a, {.budget = info.least_bytes});
  staged.expect_agreement_with_spqr();
  if (test::backend() == CW_BACKEND_CUDA) {
    EXPECT_LE(staged.info().peak_bytes, info.least_bytes);
  }
}

TEST(QrStaging, TakesFewerVectorsAtOnceThanWouldBreakTheBudget) {
  const test::Factors whole(test::generate(problem_gradient, 20, 2));
  const int64_t budget = whole.info().peak_bytes + 50000;
  const test::Factors tight(whole.a, {.budget = budget});
  const test::Vector b = test::random_vector(whole.a.height() * 20);
  const test::Vector x = whole.solve(b, 20);
  EXPECT_LE(test::distance(tight.solve(b, 20), x), 1e-12 * test::norm(x));
  EXPECT_LE(tight.info().peak_bytes, budget);
}

}  // namespace
