// Making, transposing and reading back a general sparse matrix.
#include <map>

#include "sparse/matrices.h"
#include "support/allocations.h"

namespace test {
namespace {

TEST(Matrix, SortsAListAndAddsItsRepeats) {
  constexpr int32_t kHeight = 300, kWidth = 70, kListed = 20000;
  std::vector<int32_t> rows, columns;
  std::vector<double> values;
  std::vector<std::map<int32_t, double>> sums(kHeight);
  for (int32_t k = 0; k < kListed; k++) {
    rows.push_back(1 + 2 * (k * k % 1009 % (kHeight / 2 - 1)));
    columns.push_back(k * 7919 % 1013 % kWidth);
    values.push_back(std::sin(k));
    sums[rows[k]][columns[k]] += values[k];
  }
  Rows<> expected = {kWidth};
  for (const auto &row : sums) {
    for (const auto &[column, sum] : row) expected.add(column, sum);
    expected.end_row();
  }
  for (const cw_space space : {CW_HOST, cw_context_space(context())}) {
    const Array<int32_t> i(rows, space), j(columns, space);
    const Array<double> a(values, space);
    const cw_coo list = {kHeight, kWidth, kListed, i, j, a, CW_DOUBLE};
    Sparse matrix;
    ASSERT_OK(cw_sparse_create_coo(context(), &list, matrix.out()));
    EXPECT_TRUE(download(matrix) == expected);
  }
}

TEST(Matrix, SortsRowsAndKeepsZeros) {
  const Rows<int64_t> jumbled = {4, {0, 0, 4, 5}, {3, 0, 3, 1, 2}, {5, 0, -5, INT64_MAX, 7}};
  const Rows<int64_t> sorted = {4, {0, 0, 3, 4}, {0, 1, 3, 2}, {0, INT64_MAX, 0, 7}};
  EXPECT_EQ(download<int64_t>(upload(jumbled.csr())), sorted);
}

TEST(Matrix, ReadsAPatternAsOnes) {
  const Rows<float> rows = from_table<float>({{0, 1}, {1, 1}});
  cw_csr pattern = rows.csr();
  pattern.values = nullptr;
  EXPECT_EQ(download<float>(upload(pattern)), rows);
}

TEST(Matrix, Transposes) {
  Sparse flipped, back;
  ASSERT_OK(cw_sparse_transpose(upload(from_table({{1, 0, 2}, {0, 0, 3}}).csr()), flipped.out()));
  EXPECT_EQ(download(flipped), from_table({{1, 0}, {0, 0}, {2, 3}}));

  const Rows<> rows = random_rows(2000, 700, [](int32_t i) { return i % 41; });
  ASSERT_OK(cw_sparse_transpose(upload(rows.csr()), flipped.out()));
  ASSERT_OK(cw_sparse_transpose(flipped, back.out()));
  EXPECT_TRUE(download(back) == rows);
}

TEST(Matrix, NamesWhatIsWrongWithItsArrays) {
  Sparse matrix;
  const auto create = [&](const Rows<> &rows) {
    const cw_csr csr = rows.csr();
    return cw_sparse_create_csr(context(), &csr, matrix.out());
  };
  EXPECT_ERROR(create({2, {0, 1, 2}, {0, 2}, {1, 1}}), CW_ERROR_ARGUMENT, "entry 1 lies at (1, 2)");
  EXPECT_ERROR(create({2, {0, 1, 2}, {-1, 0}, {1, 1}}), CW_ERROR_ARGUMENT, "(0, -1)");
  EXPECT_ERROR(create({2, {1, 2, 3}, {1, 2}, {1, 1}}), CW_ERROR_ARGUMENT, "must run from 0");
  EXPECT_ERROR(create({2, {0, 3, 2}, {0, 1}, {1, 1}}), CW_ERROR_ARGUMENT, "falls from 3 to 2");
  EXPECT_ERROR(create({-1}), CW_ERROR_ARGUMENT, "-1 columns");
  EXPECT_ERROR(create({INT32_MAX}), CW_ERROR_LIMIT, "at most");
  const cw_coo list = {2, 2, 1};
  EXPECT_ERROR(cw_sparse_create_coo(context(), &list, matrix.out()), CW_ERROR_ARGUMENT, "NULL");
}

TEST(Matrix, SurvivesEachFailedAllocation) {
  const Rows<> jumbled = {3, {0, 2, 3}, {2, 0, 1}, {1, 2, 3}};
  cw_csr pattern = jumbled.csr();
  pattern.values = nullptr;
  fail_each_allocation([&] {
    Sparse matrix, flipped;
    double ones[3];
    cw_status status = cw_sparse_create_csr(context(), &pattern, matrix.out());
    if (status == CW_OK) status = cw_sparse_transpose(matrix, flipped.out());
    return status == CW_OK ? cw_sparse_export(flipped, nullptr, nullptr, ones) : status;
  });
}

}  // namespace
}  // namespace test
