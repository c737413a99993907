// y = alpha op(A) x + beta y, on rows of every shape.
#include "sparse/matrices.h"
#include "support/allocations.h"

namespace test {
namespace {

using Spmv = Owned<cw_spmv, cw_spmv_destroy>;

// The vectors lie in `space`, and y is followed by a guard.
std::vector<double> spmv(const cw_sparse *a, bool transpose, double alpha,
                         const std::vector<double> &x, double beta, std::vector<double> y,
                         cw_space space = cw_context_space(context())) {
  constexpr double kGuard = 777;
  const int64_t length = std::ssize(y);
  y.push_back(kGuard);
  Spmv plan;
  EXPECT_OK(cw_spmv_create(a, transpose, plan.out()));
  const Array<double> from(x, space), to(y, space);
  EXPECT_OK(cw_spmv_apply(plan, alpha, from, std::ssize(x), beta, to, length));
  y = to.read();
  EXPECT_EQ(y.back(), kGuard);
  y.pop_back();
  return y;
}

std::vector<double> unset(int32_t length) {
  std::vector<double> values(length, NAN);
  return values;
}

struct RowShape {
  const char *name;
  int32_t height, width;
  std::function<int32_t(int32_t)> length;
};

const RowShape kRowShapes[] = {
    {"no rows", 0, 5, [](int32_t) { return 0; }},
    {"no columns", 5, 0, [](int32_t) { return 0; }},
    {"no entries", 20000, 9, [](int32_t) { return 0; }},
    {"one entry a row", 20000, 20000, [](int32_t) { return 1; }},
    {"even", 3000, 3000, [](int32_t) { return 7; }},
    {"every length", 600, 5000, [](int32_t i) { return i; }},
    {"lengths about a tile's", 70, 900, [](int32_t i) { return 253 + i % 5; }},
    {"a few rows a tile", 900, 900, [](int32_t i) { return i % 7 == 3 ? 0 : 60 + i % 140; }},
    {"dense", 300, 300, [](int32_t) { return 300; }},
    {"scattered columns", 900, 1000000, [](int32_t i) { return i * 7 % 50; }},
    {"mostly empty", 40000, 800, [](int32_t i) { return i % 997 == 500 ? 300 : 0; }},
    {"half in one row", 70000, 70000, [](int32_t i) { return i == 12345 ? 70000 : 1; }},
    {"huge first and last", 5, 50000, [](int32_t i) { return i % 4 == 0 ? 40000 : i - 1; }},
    {"power law", 9000, 9000, [](int32_t i) { return 9000 / (1 + i * 37 % 9000); }},
};

TEST(Spmv, IsExactOnEveryRowShape) {
  for (const RowShape &shape : kRowShapes) {
    SCOPED_TRACE(shape.name);
    const Rows<> rows = random_rows(shape.height, shape.width, shape.length);
    const Sparse a = upload(rows.csr());
    const std::vector<double> x = sawtooth(shape.width, 11), y = sawtooth(shape.height, 7);
    std::vector<double> expected = times(rows, x);
    EXPECT_TRUE(spmv(a, false, 1, x, 0, unset(shape.height)) == expected);
    for (int32_t i = 0; i < shape.height; i++) expected[i] = 0.5 * expected[i] - 3 * y[i];
    EXPECT_TRUE(spmv(a, false, 0.5, x, -3, y) == expected);

    expected.assign(shape.width, 0);
    for (int32_t i = 0; i < shape.height; i++)
      for (int32_t k = rows.starts[i]; k < rows.starts[i + 1]; k++)
        expected[rows.columns[k]] += rows.values[k] * y[i];
    EXPECT_TRUE(spmv(a, true, 1, y, 0, unset(shape.width)) == expected);
  }
}

TEST(Spmv, IsExactWithHotColumns) {
  const Rows<> rows = with_hot_columns();
  const std::vector<double> x = sawtooth(rows.width, 13);
  EXPECT_TRUE(spmv(upload(rows.csr()), false, 1, x, 0, unset(rows.width)) == times(rows, x));
}

// Each product reads what the last has written, the sum of a full row included.
TEST(Spmv, ChainsProductsWithoutWaiting) {
  constexpr int32_t kSize = 3500000, kFullRow = 3400000;
  Rows<> rows = {kSize};
  for (int32_t i = 0; i < kSize; i++) {
    if (i != kFullRow) rows.add((i + 100000) % kSize, 1);
    for (int32_t j = 0; i == kFullRow && j < kSize; j++) rows.add(j, j % 2 ? 1 : -1);
    rows.end_row();
  }
  const Sparse a = upload(rows.csr());
  Spmv plan;
  ASSERT_OK(cw_spmv_create(a, false, plan.out()));
  std::vector<double> expected = sawtooth(kSize, 13);
  const Array<double> x(expected), y(unset(kSize));
  for (int turn = 0; turn < 3; turn++) {
    ASSERT_OK(cw_spmv_apply(plan, 1, x, kSize, 0, y, kSize));
    ASSERT_OK(cw_spmv_apply(plan, 1, y, kSize, 0, x, kSize));
  }
  for (int turn = 0; turn < 6; turn++) expected = times(rows, expected);
  EXPECT_TRUE(x.read() == expected);
}

TEST(Spmv, TakesVectorsInAnySpace) {
  const Sparse a = upload(from_table({{1, 2}, {0, 0}, {3, 4}}).csr());
  for (const cw_space space : {CW_HOST, CW_PINNED, cw_context_space(context())})
    EXPECT_THAT(spmv(a, false, 2, {1, 10}, 1, {1, 2, 3}, space), testing::ElementsAre(43, 2, 89));
}

TEST(Spmv, KeepsNanToTheRowsThatMeetIt) {
  const Sparse a =
      upload(from_table({{0, 1, 0}, {1, 1, 0}, {0, 2, 0}, {0, 0, 1}, {0, 3, 0}}).csr());
  EXPECT_THAT(spmv(a, false, 1, {NAN, 1, INFINITY}, 0, unset(5)),
              testing::ElementsAre(1, testing::IsNan(), 2, INFINITY, 3));
  EXPECT_EQ(spmv(a, false, 0, unset(3), 1, sawtooth(5, 5)), sawtooth(5, 5));
}

TEST(Spmv, GivesTheSameBitsOnEveryRunAndThreadCount) {
  const Rows<> rows = random_rows(3000, 60000, [](int32_t i) { return 60000 / (1 + i * i); });
  std::vector<double> x(rows.width);
  for (int32_t j = 0; j < rows.width; j++) x[j] = std::sin(j);
  const std::vector<double> first = spmv(upload(rows.csr()), false, 1, x, 0, unset(3000));
  for (const int32_t threads : {1, 3, 8}) {
    const auto other = with_threads(threads);
    EXPECT_TRUE(spmv(upload(rows.csr(), other), false, 1, x, 0, unset(3000)) == first);
  }
}

TEST(Spmv, AppliesOnePlanManyTimesWithoutAllocating) {
  const Rows<> rows = random_rows(40, 30000, [](int32_t i) { return 30000 / (1 + i * i); });
  const Sparse a = upload(rows.csr());
  Spmv plan;
  ASSERT_OK(cw_spmv_create(a, false, plan.out()));
  for (int32_t period = 2; period < 6; period++) {
    const Array<double> x(sawtooth(rows.width, period)), y(unset(40));
    const int64_t before = allocations();
    ASSERT_OK(cw_spmv_apply(plan, 1, x, rows.width, 0, y, 40));
    EXPECT_EQ(allocations(), before);
    EXPECT_EQ(y.read(), times(rows, x.read()));
  }
}

TEST(Spmv, RefusesWhatDoesNotFit) {
  const Sparse a = upload(from_table({{1, 2, 3}, {4, 5, 6}}).csr());
  Spmv plan;
  ASSERT_OK(cw_spmv_create(a, true, plan.out()));
  double x[5] = {}, y[3] = {};
  EXPECT_ERROR(cw_spmv_apply(plan, 1, x, 3, 0, y, 3), CW_ERROR_ARGUMENT,
               "A' is 3 x 2, so x must have 2 elements, not 3");
  EXPECT_ERROR(cw_spmv_apply(plan, 1, x, 2, 0, y, 2), CW_ERROR_ARGUMENT, "y must have 3");
  EXPECT_ERROR(cw_spmv_apply(plan, 1, x, 2, 0, x + 1, 3), CW_ERROR_ARGUMENT, "overlap");
  EXPECT_ERROR(cw_spmv_create(upload(from_table<float>({{1}}).csr()), false, plan.out()),
               CW_ERROR_ARGUMENT, "not float");
}

TEST(Spmv, SurvivesEachFailedAllocation) {
  const Sparse a = upload(random_rows(400, 2, [](int32_t) { return 2; }).csr());
  std::vector<double> x(400), y(2);
  fail_each_allocation([&] {
    Spmv plan;
    const cw_status status = cw_spmv_create(a, true, plan.out());
    return status == CW_OK ? cw_spmv_apply(plan, 1, x.data(), 400, 1, y.data(), 2) : status;
  });
}

}  // namespace
}  // namespace test
