// cellwise qr, as a user runs it.
#include "support/driver.h"

namespace {

using testing::DoubleNear;
using testing::HasSubstr;
using testing::Pointwise;

class QrDriver : public testing::Test {
 protected:
  void SetUp() override {
    test::write_file("a.mtx",
                     "%%MatrixMarket matrix coordinate real general\n3 2 4\n"
                     "1 1 1\n1 2 1\n2 1 1\n2 2 1\n");
    test::write_values("b.npy", 3, {1, 3, 1});
  }
};

TEST_F(QrDriver, ReportsRankAndResidualAndWritesTheResults) {
  const test::Outcome outcome = test::run_driver(
      "qr a.mtx b.npy --solution minimum-norm --json --output x.npy --save-r r.mtx "
      "--save-permutation p.npy");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.number("rank"), 1);
  EXPECT_NEAR(outcome.number("residual_norm"), std::sqrt(3), 1e-14);
  EXPECT_THAT(test::read_values("x.npy"), Pointwise(DoubleNear(1e-14), {1, 1}));
  EXPECT_THAT(test::read_values("r.mtx"), testing::Each(DoubleNear(-std::sqrt(2), 1e-14)));
  EXPECT_THAT(test::read_values("p.npy"), testing::UnorderedElementsAre(0, 1));
}

TEST_F(QrDriver, TakesSeveralRightHandSidesOrOneAsARow) {
  test::write_values("two.mtx", 3, {1, 2, 3, 6, 1, 2});
  test::write_values("row.mtx", 1, {1, 3, 1});
  EXPECT_NEAR(test::run_driver("qr a.mtx two.mtx --json").number("residual_norm"), std::sqrt(15),
              1e-14);
  EXPECT_NEAR(test::run_driver("qr a.mtx row.mtx --json").number("solution_norm"), 2, 1e-14);
}

TEST_F(QrDriver, RefusesAMismatchedVectorAndTooSmallABudget) {
  test::write_values("short.npy", 2, {1, 2});
  const test::Outcome mismatched = test::run_driver("qr a.mtx short.npy");
  EXPECT_EQ(mismatched.status, 2);
  EXPECT_THAT(mismatched.err, HasSubstr("3 rows"));
  const test::Outcome cramped = test::run_driver("qr a.mtx b.npy --budget 100");
  EXPECT_EQ(cramped.status, 2);
  EXPECT_THAT(cramped.err, HasSubstr("budget is 100"));
}

TEST_F(QrDriver, NamesTheFileThatIsNotFinite) {
  test::write_values("bad.npy", 3, {1, INFINITY, 1});
  const test::Outcome outcome = test::run_driver("qr a.mtx bad.npy");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("bad.npy: "));
  test::write_values("bad.mtx", 3, {1, NAN, 1});
  EXPECT_THAT(test::run_driver("qr bad.mtx b.npy").err, HasSubstr("bad.mtx: the entry in row 1"));
}

}  // namespace
