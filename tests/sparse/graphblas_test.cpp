// The masked product against SuiteSparse:GraphBLAS, for every semiring, type and bucket.
#include <set>

#include "sparse/masked.h"
#include "sparse/matrices.h"

extern "C" {
#include <GraphBLAS.h>
}

#define EXPECT_GRB(call) EXPECT_EQ(call, GrB_SUCCESS)

namespace test {
namespace {

// GraphBLAS works in double throughout, which is exact for these values in any of our types.
class Oracle {
 public:
  Oracle(int32_t height, int32_t width) {
    static const GrB_Info started = GrB_init(GrB_BLOCKING);
    EXPECT_GRB(started);
    EXPECT_GRB(GrB_Matrix_new(&matrix_, GrB_FP64, height, width));
  }
  explicit Oracle(const Rows<> &rows) : Oracle(rows.height(), rows.width) {
    std::vector<GrB_Index> i;
    const std::vector<GrB_Index> j(rows.columns.begin(), rows.columns.end());
    for (int32_t row = 0; row < rows.height(); row++) i.resize(rows.starts[row + 1], row);
    EXPECT_GRB(GrB_Matrix_build_FP64(matrix_, i.data(), j.data(), rows.values.data(), j.size(),
                                     GrB_PLUS_FP64));
  }
  Oracle(const Oracle &) = delete;
  ~Oracle() { GrB_Matrix_free(&matrix_); }
  operator GrB_Matrix() const { return matrix_; }

 private:
  GrB_Matrix matrix_ = nullptr;
};

GrB_Semiring semiring_of(cw_semiring semiring) {
  const GrB_Semiring all[] = {GrB_PLUS_TIMES_SEMIRING_FP64, GrB_MIN_PLUS_SEMIRING_FP64,
                              GrB_MAX_PLUS_SEMIRING_FP64,   GrB_MAX_MIN_SEMIRING_FP64,
                              GrB_LOR_LAND_SEMIRING_BOOL,   GxB_PLUS_PAIR_FP64};
  return all[semiring];
}

GrB_Descriptor descriptor_of(const cw_masked_options &options) {
  const GrB_Descriptor all[] = {GrB_DESC_S, GrB_DESC_ST0, GrB_DESC_ST1, GrB_DESC_ST0T1,
                                nullptr,    GrB_DESC_T0,  GrB_DESC_T1,  GrB_DESC_T0T1};
  return all[4 * options.valued_mask + 2 * options.transpose_b + options.transpose_a];
}

Rows<> expected_product(const Rows<> &a, const Rows<> &b, const Rows<> &mask,
                        const cw_masked_options &options) {
  const Oracle c(mask.height(), mask.width);
  EXPECT_GRB(GrB_mxm(c, Oracle(mask), nullptr, semiring_of(options.semiring), Oracle(a), Oracle(b),
                     descriptor_of(options)));
  Rows<> rows = {mask.width};
  for (int32_t i = 0; i < mask.height(); i++) {
    for (int32_t k = mask.starts[i]; k < mask.starts[i + 1]; k++) {
      double value = 0;
      if (GrB_Matrix_extractElement_FP64(&value, c, i, mask.columns[k]) == GrB_SUCCESS)
        rows.add(mask.columns[k], value);
    }
    rows.end_row();
  }
  return rows;
}

template <class T>
Rows<T> converted(const Rows<> &rows) {
  return {rows.width, rows.starts, rows.columns, {rows.values.begin(), rows.values.end()}};
}

template <class T>
void expect_product(const Rows<> &a, const Rows<> &b, const Rows<> &mask,
                    const cw_masked_options &options, int32_t panel_entries,
                    const Rows<> &expected) {
  const Sparse left = upload(converted<T>(a).csr()), right = upload(converted<T>(b).csr());
  Sparse c;
  ASSERT_OK(cw_masked_product_in_panels(left, &a == &b ? left : right, upload(mask.csr()), options,
                                        panel_entries, c.out()));
  EXPECT_TRUE(download<T>(c) == converted<T>(expected))
      << cw_semiring_name(options.semiring) << " in " << cw_type_name(kTypeOf<T>) << ", panels of "
      << panel_entries;
}

void compare_every_semiring(const Rows<> &a, const Rows<> &b, const Rows<> &mask,
                            cw_masked_options options = {.transpose_b = true},
                            int32_t panel_entries = 0) {
  for (int semiring = CW_PLUS_TIMES; semiring <= CW_PLUS_PAIR; semiring++) {
    options.semiring = static_cast<cw_semiring>(semiring);
    const Rows<> expected = expected_product(a, b, mask, options);
    expect_product<double>(a, b, mask, options, panel_entries, expected);
    expect_product<float>(a, b, mask, options, panel_entries, expected);
    expect_product<int64_t>(a, b, mask, options, panel_entries, expected);
  }
}

std::set<cw_bucket> buckets_of(const Rows<> &a, const Rows<> &b, const Rows<> &mask) {
  cw_product product = {{a.csr()}, {b.csr()}, mask.csr()};
  product.mask.values = nullptr;
  std::set<cw_bucket> buckets;
  for (int32_t k = 0; k < mask.entries(); k++) {
    const cw_spans spans = cw_spans_of(&product, cw_row_of(&product.mask, k), k);
    buckets.insert(cw_bucket_of(cw_pair_of(&product, spans)));
  }
  return buckets;
}

TEST(Graphblas, AgreesInEveryBucket) {
  constexpr int32_t kWidth = 40000;
  constexpr int32_t kLengths[] = {0, 1, 5, 16, 17, 33, 64, 200, 700, 3000, 8500, 14000, kWidth};
  constexpr int32_t kCount = std::size(kLengths);
  const auto length = [&](int32_t i) { return kLengths[i]; };
  const Rows<> a = random_rows(kCount, kWidth, length, 1),
               b = random_rows(kCount, kWidth, length, 2);
  const Rows<> mask = random_rows(kCount, kCount, [](int32_t) { return kCount; });
  EXPECT_EQ(buckets_of(a, b, mask).size(), CW_BUCKETS);
  compare_every_semiring(a, b, mask);
}

TEST(Graphblas, AgreesOnShortRowsThatOftenMeet) {
  const auto length = [](int32_t i) { return i * 7 % 91; };
  compare_every_semiring(random_rows(60, 90, length, 3), random_rows(70, 90, length, 4),
                         random_rows(60, 70, length, 5));
}

// Some rows are longer than the smaller panels, and the second mask misses most rows and columns.
TEST(Graphblas, AgreesOnEveryTranspositionAndKindOfMask) {
  const auto length = [](int32_t i) { return i % 17 == 5 ? 28 : i % 13; };
  const Rows<> masks[] = {random_rows(40, 30, length, 6),
                          random_rows(
                              40, 30, [](int32_t i) { return i % 9 == 3 ? 2 : 0; }, 7)};
  for (int choice = 0; choice < 8; choice++) {
    const cw_masked_options options = {CW_PLUS_TIMES, (choice & 1) != 0, (choice & 2) != 0,
                                       (choice & 4) != 0};
    const Rows<> a =
        options.transpose_a ? random_rows(50, 40, length) : random_rows(40, 50, length);
    const Rows<> b =
        options.transpose_b ? random_rows(30, 50, length) : random_rows(50, 30, length);
    for (const Rows<> &mask : masks) {
      const Rows<> expected = expected_product(a, b, mask, options);
      for (const int32_t panel_entries : {0, 1, 20, 100})
        expect_product<double>(a, b, mask, options, panel_entries, expected);
    }
  }
}

TEST(Graphblas, AgreesOnSumsOverPanels) {
  const auto length = [](int32_t i) { return i == 7 ? 60 : i * 5 % 23; };
  const Rows<> a = random_rows(20, 60, length, 8), b = random_rows(20, 60, length, 9);
  const Rows<> mask = random_rows(60, 60, length, 10);
  compare_every_semiring(a, b, mask, {.transpose_a = true}, 50);
  compare_every_semiring(a, a, mask, {.transpose_a = true}, 50);
}

}  // namespace
}  // namespace test
