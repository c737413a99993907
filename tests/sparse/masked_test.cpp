// The masked product, the reduction and the triangle count, on cases worked out on paper.
#include <numeric>

#include "sparse/matrices.h"
#include "support/allocations.h"

namespace test {
namespace {

template <class T = double>
Rows<T> masked(const Rows<T> &a, const Rows<T> &b, const Rows<> &mask, cw_masked_options options) {
  Sparse c;
  EXPECT_OK(
      cw_masked_product(upload(a.csr()), upload(b.csr()), upload(mask.csr()), &options, c.out()));
  return download<T>(c);
}

template <class T>
T reduce(const Rows<T> &rows, cw_monoid monoid) {
  T result = 0;
  EXPECT_OK(cw_sparse_reduce(upload(rows.csr()), monoid, &result));
  return result;
}

TEST(Masked, KnowsEachSemiring) {
  const Rows<> a = from_table({{2, 3, 9}}), b = from_table({{5}, {1}, {0}});
  const double expected[] = {13, 4, 7, 2, 1, 2};
  for (int semiring = CW_PLUS_TIMES; semiring <= CW_PLUS_PAIR; semiring++)
    EXPECT_EQ(masked(a, b, from_table({{1}}), {static_cast<cw_semiring>(semiring)}),
              from_table({{expected[semiring]}}));
}

TEST(Masked, DropsEmptyIntersectionsButKeepsZeroSums) {
  const Rows<> a = from_table({{1, 1}, {0, 1}}), b = from_table({{1, 2}, {-1, 0}});
  Rows<> mask = from_table({{1, 1}, {1, 1}});
  mask.values[1] = 0;
  EXPECT_EQ(masked(a, b, mask, {}), (Rows<>{2, {0, 2, 3}, {0, 1, 0}, {0, 2, -1}}));
  EXPECT_EQ(masked(a, b, mask, {.valued_mask = true}), (Rows<>{2, {0, 1, 2}, {0, 0}, {0, -1}}));
  const Rows<> nothing = from_table({{0, 0}, {0, 0}});
  EXPECT_EQ(masked(a, b, nothing, {}), nothing);
  EXPECT_EQ(masked(nothing, b, mask, {}), nothing);
}

TEST(Masked, KeepsAllBitsOfAnInteger) {
  constexpr int64_t kOdd = (int64_t{1} << 60) + 1;
  EXPECT_EQ(masked(from_table<int64_t>({{kOdd, 1}}), from_table<int64_t>({{3}, {4}}),
                   from_table({{1}}), {}),
            from_table<int64_t>({{3 * kOdd + 4}}));
}

TEST(Masked, RefusesWhatDoesNotFit) {
  const Sparse wide = upload(from_table({{1, 2, 3}, {4, 5, 6}}).csr());
  const Sparse floats = upload(from_table<float>({{1}}).csr());
  const cw_masked_options flip = {.transpose_a = true};
  Sparse c;
  EXPECT_ERROR(cw_masked_product(wide, wide, wide, nullptr, c.out()), CW_ERROR_ARGUMENT,
               "A is 2 x 3 and B is 2 x 3, so they cannot be multiplied");
  EXPECT_ERROR(cw_masked_product(wide, wide, wide, &flip, c.out()), CW_ERROR_ARGUMENT,
               "A' B is 3 x 3, but the mask is 2 x 3");
  EXPECT_ERROR(cw_masked_product(wide, floats, wide, &flip, c.out()), CW_ERROR_ARGUMENT,
               "one type");
  int64_t triangles = 0;
  EXPECT_ERROR(cw_count_triangles(wide, false, &triangles), CW_ERROR_ARGUMENT, "square");
}

TEST(Reduce, KnowsEachMonoidAndItsIdentity) {
  Rows<int64_t> many = random_rows<int64_t>(300, 100, [](int32_t) { return 70; });
  many.values[20000] = -50;
  many.values[7] = 60;
  EXPECT_EQ(reduce(many, CW_PLUS), std::accumulate(many.values.begin(), many.values.end(), 0L));
  EXPECT_EQ(reduce(many, CW_MIN), -50);
  EXPECT_EQ(reduce(many, CW_MAX), 60);
  EXPECT_EQ(reduce(many, CW_OR), 1);
  EXPECT_EQ(reduce(from_table<float>({{NAN, 2.5, 3}}), CW_MIN), 2.5);
  EXPECT_EQ(reduce(Rows<>{}, CW_PLUS), 0);
  EXPECT_EQ(reduce(Rows<>{}, CW_MIN), INFINITY);
  EXPECT_EQ(reduce(Rows<int64_t>{}, CW_MAX), INT64_MIN);
}

TEST(Triangles, CountsACompleteGraphHoweverItIsStored) {
  constexpr int64_t kVertices = 150;
  Rows<> full = {kVertices}, one_way = {kVertices};
  for (int32_t i = 0; i < kVertices; i++) {
    for (int32_t j = 0; j < kVertices; j++) {
      full.add(j, i - j);
      if ((i < j) == ((i + j) % 2 == 0)) one_way.add(j, 1);
    }
    full.end_row();
    one_way.end_row();
  }
  for (const Rows<> &graph : {full, one_way}) {
    int64_t triangles = 0;
    ASSERT_OK(cw_count_triangles(upload(graph.csr()), true, &triangles));
    EXPECT_EQ(triangles, kVertices * (kVertices - 1) * (kVertices - 2) / 6);
  }
}

// Rows of eight ones, in the first columns of many.
Sparse ones(int32_t height, int32_t width) {
  std::vector<int32_t> starts(height + 1), columns(8 * height);
  for (int32_t i = 0; i <= height; i++) starts[i] = 8 * i;
  for (int32_t k = 0; k < 8 * height; k++) columns[k] = k % 8;
  const std::vector<double> values(columns.size(), 1);
  return upload(
      {height, width, 8 * height, starts.data(), columns.data(), values.data(), CW_DOUBLE});
}

// All that is allocated counts, even if it is freed again. The first operands just fill a panel.
TEST(Masked, TakesNoMoreMemoryForLargerOperands) {
  const auto bytes_for = [](int32_t height, int32_t width) {
    const Sparse a = ones(height, 8), b = ones(height, width), mask = ones(8, width);
    const cw_masked_options options = {.transpose_a = true};
    Sparse c;
    const int64_t before = allocated_bytes();
    EXPECT_OK(cw_masked_product(a, b, mask, &options, c.out()));
    const int64_t bytes = allocated_bytes() - before;
    EXPECT_EQ(download(c).values, std::vector<double>(64, height));
    return bytes;
  };
  const int32_t panel_entries = backend() == CW_BACKEND_CUDA ? 1 << 21 : 1 << 19;
  const int64_t bytes = bytes_for(panel_entries / 8, 10000);
  EXPECT_LT(bytes, 45 * panel_entries);
  EXPECT_LE(bytes_for(5 * panel_entries / 8, CW_MAX_SPARSE), bytes);
}

TEST(Masked, SurvivesEachFailedAllocation) {
  const Rows<> rows = random_rows(30, 30, [](int32_t i) { return i; });
  const Sparse a = upload(rows.csr()), b = upload(rows.csr());
  const Sparse mask = upload(random_rows(30, 30, [](int32_t i) { return i % 3 == 0; }).csr());
  fail_each_allocation([&] {
    const cw_masked_options options = {.transpose_a = true};
    Sparse c;
    return cw_masked_product(a, b, mask, &options, c.out());
  });
  fail_each_allocation([&] {
    int64_t triangles = 0;
    return cw_count_triangles(a, false, &triangles);
  });
}

}  // namespace
}  // namespace test
