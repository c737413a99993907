#include <cmath>
#include <random>

#include "core/error.h"
#include "io/samples.h"

namespace {

struct HostRows {
  explicit HostRows(const cw_sparse *matrix) {
    cw_sparse_describe(matrix, &shape);
    starts.resize(shape.rows + 1);
    columns.resize(shape.entries);
    values.resize(shape.entries);
    EXPECT_OK(cw_sparse_export(matrix, starts.data(), columns.data(), values.data()));
  }
  cw_csr shape;
  std::vector<int32_t> starts, columns;
  Values values;
};

cw_status read_sparse(const std::string &content, Sparse &matrix) {
  return cw_read_sparse(test::context(), test::write_file("a.mtx", content).c_str(), matrix.out());
}

// Both readers must see `expected`, by rows.
void expect_matrix(const std::string &content, const Values &expected) {
  SCOPED_TRACE(content);
  Sparse matrix;
  ASSERT_OK(read_sparse(content, matrix));
  const HostRows a(matrix);
  Values dense(a.shape.rows * a.shape.columns);
  for (int32_t i = 0; i < a.shape.rows; i++)
    for (int32_t k = a.starts[i]; k < a.starts[i + 1]; k++)
      dense[i * a.shape.columns + a.columns[k]] = a.values[k];
  EXPECT_EQ(dense, expected);
  EXPECT_EQ(test::read_values("a.mtx"), expected);
}

TEST(Market, ReadsEveryRealForm) {
  expect_matrix(market("coordinate real general", "2 3 3\n2 3 -.5\n1 1 2\n2 3 2\n"),
                {2, 0, 0, 0, 0, 1.5});
  expect_matrix(market("coordinate integer symmetric", "2 2 2\n1 1 4\n2 1 -7\n"), {4, -7, -7, 0});
  expect_matrix(market("coordinate real hermitian", "2 2 1\n1 2 3\n"), {0, 3, 3, 0});
  expect_matrix(market("coordinate real symmetric", "3 3 2\n1 2 3\n3 1 4\n"),
                {0, 3, 4, 3, 0, 0, 4, 0, 0});
  expect_matrix(market("coordinate real skew-symmetric", "2 2 1\n2 1 3\n"), {0, -3, 3, 0});
  expect_matrix(market("coordinate pattern symmetric", "2 2 2\n2 1\n2 2\n"), {0, 1, 1, 1});
  expect_matrix(market("coordinate pattern skew-symmetric", "2 2 1\n2 1\n"), {0, -1, 1, 0});
  expect_matrix(market("coordinate pattern general", "1 2 3\n1 2\n1 1\n1 2\n"), {1, 2});
  expect_matrix(market("coordinate unsigned-integer general", "1 2 0\n"), {0, 0});
  expect_matrix(market("array real general", "2 3\n1\n2\n3\n4\n5\n6\n"), {1, 3, 5, 2, 4, 6});
  expect_matrix(market("array integer symmetric", "2 2\n1\n2\n3\n"), {1, 2, 2, 3});
  expect_matrix(market("array real skew-symmetric", "3 3\n1\n2\n3\n"),
                {0, -1, -2, 1, 0, -3, 2, 3, 0});
}

TEST(Market, ReadsFilesAsPeopleSaveThem) {
  for (const char *content : {
           "%%MatrixMarket matrix coordinate real general\r\n%c\r\n2 2 2\r\n1 1 1.5\r\n2 1 "
           "3\r\n\r\n",
           "%%MatrixMarket matrix coordinate real general\r2 2 2\r1 1 1.5\r2 1 3\r",
           "\xef\xbb\xbf\n%%matrixmarket MATRIX Coordinate Real General \n2 2 2\n1 1 1.5\n2 1 3",
           "%MatrixMarket matrix coordinate double general\n\n 2\t2  2\n\n%\n1\t1\t15D-1 % a\n +2 "
           "1 +3 \n%\n",
           "%%MatrixMarket matrix coordinate real general\n2 2 2\n1.0e+00 1. 1.5\n2.0 01 3\n",
       })
    expect_matrix(content, {1.5, 0, 3, 0});
}

TEST(Market, RefusesBadFilesAndNamesTheCause) {
  const std::string real = "coordinate real general";
  const std::pair<std::string, const char *> cases[] = {
      {"", "a.mtx: the file is empty"},
      {"1 1 1\n1 1 2\n", "does not start with a line like \"%%MatrixMarket"},
      {"\x1f\x8b\x08", "gzip"},
      {"\xff\xfe%", "UTF-16"},
      {std::string("1 1\0 1", 6), "NUL bytes"},
      {market("coordinate complex general", "1 1 1\n1 1 1 2\n"), "line 1: complex"},
      {market("coordinate real", "1 1 0\n"), "symmetry must be"},
      {market("array pattern general", "1 1\n"), "pattern needs"},
      {market(real, "% only a comment\n"), "ends before its size line"},
      {market(real, "2 2\n"), "line 2: expected the numbers of rows, columns and entries"},
      {market(real, "2 -2 0\n"), "negative"},
      {market(real, "99999999999999999999999 2 1\n1 1 1\n"), "too large"},
      {market(real, "2000000000 2000000000 1\n1 1 1\n"), "too large for so few entries"},
      {market(real, "2 2 999999999999\n1 1 1\n"), "calls for 999999999999 entries, and it has 1"},
      {market("array real general", "1000000000 1000000000\n1\n"), "truncated"},
      {market(real, "2 2 3\n1 1 1\n2 "), "truncated"},
      {market(real, "2 2 1\n1 1 1\n2 2 2\n"), "too long"},
      {market(real, "2 2 1\nrow column value\n2 2 2\n"), "line 3: expected a row and a column"},
      {market(real, "2 2 2\n1 1 1\n\n0 1 1\n"),
       "line 5: an index is out of range; indices count from 1: \"0 1 1\""},
      {market(real, "2 3 1\n3 1 1\n"), "row index is out of range"},
      {market(real, "3 2 1\n1 18446744073709551617 1\n"), "column index is out of range"},
      {market(real, "2 2 1\n1.5 1 1\n"), "expected a row and a column"},
      {market(real, "2 2 1\n1 1 1,5\n"), "expected a float64 value"},
      {market(real, "2 2 1\n1 1 1e999\n"), "expected a float64 value"},
      {market(real, "2 2 1\n1 1\n"), "expected a float64 value"},
      {market(real, "2 2 1\n1 1 1 0\n"), "text follows"},
      {market("coordinate pattern general", "2 2 1\n1 1 5\n"), "banner says pattern"},
      {market("array real general", "2 2\n1 2\n3 4\n"), "line 3: expected one float64 value"},
      {market("coordinate real symmetric", "2 3 0\n"), "must be square"},
      {market("coordinate real symmetric", "2 2 2\n1 2 5\n2 1 5\n"), "(2, 1) and its mirror image"},
      {market("coordinate real skew-symmetric", "2 2 1\n1 1 5\n"), "zero diagonal"}};
  Sparse matrix;
  for (const auto &[content, cause] : cases) {
    EXPECT_ERROR(read_sparse(content, matrix), CW_ERROR_FILE, cause);
    EXPECT_EQ(static_cast<cw_sparse *>(matrix), nullptr);
  }
  EXPECT_ERROR(cw_read_sparse(test::context(), "absent.mtx", matrix.out()), CW_ERROR_FILE,
               "absent.mtx: cannot read: No such file");
  EXPECT_ERROR(cw_read_sparse(test::context(), ".", matrix.out()), CW_ERROR_FILE, "a folder");
  EXPECT_ERROR(read_array_status(market(real, "100000 100000 0\n")), CW_ERROR_FILE,
               "too large for a dense array");
}

TEST(Market, ReadsTheSampleMatrices) {
  SKIP_WITHOUT_DATA();
  const struct {
    const char *name;
    int32_t rows, columns, entries;
    double norm;  // of A x, with x[j] = 1 + j mod 5
  } samples[] = {{"karate", 34, 34, 156, 105.607764866},
                 {"bcsstk13", 2003, 2003, 83883, 1.29706108327e+13},
                 {"zenios", 2873, 2873, 27191, 64.7868741159},
                 {"GD98_a", 38, 38, 50, 50.4083326445},
                 {"Ragusa16", 24, 24, 81, 104.057676315},
                 {"ash219", 219, 85, 438, 92.8385695711},
                 {"lp_e226_transposed", 472, 223, 2768, 5993.91877332},
                 {"lp_share1b", 117, 253, 1179, 29920.4524464},
                 {"Franz6_id1959_aug", 10592, 3016, 48472, 6927.33440798},
                 {"impcol_a", 207, 207, 572, 7165.14797675},
                 {"west0067_jumbled", 67, 67, 294, 57.4648796381},
                 {"skew_int32", 6, 6, 20, 152970475.388},
                 {"full_symmetric", 4, 4, 16, 350.279338694},
                 {"comments_full", 3, 3, 9, 4.62130511869},
                 {"empty", 3, 4, 0, 0}};
  for (const auto &sample : samples) {
    SCOPED_TRACE(sample.name);
    Sparse matrix;
    const std::string path = test::data("matrices") / sample.name += ".mtx";
    ASSERT_OK(cw_read_sparse(test::context(), path.c_str(), matrix.out()));
    const HostRows a(matrix);
    EXPECT_EQ(std::tie(a.shape.rows, a.shape.columns, a.shape.entries),
              std::tie(sample.rows, sample.columns, sample.entries));
    double norm = 0;
    for (int32_t i = 0; i < a.shape.rows; i++) {
      double sum = 0;
      for (int32_t k = a.starts[i]; k < a.starts[i + 1]; k++)
        sum += a.values[k] * (1 + a.columns[k] % 5);
      norm = std::hypot(norm, sum);
    }
    EXPECT_NEAR(norm, sample.norm, 1e-10 * sample.norm);
  }
}

TEST(Market, LargeFileIsTheSameOnAnyThreadsAndAfterWriting) {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed)
  std::string content = market("coordinate real symmetric", "900 900 150000\n");
  for (int k = 0; k < 150000; k++) {
    const unsigned row = 1 + random() % 900;
    content += std::to_string(row) + " " + std::to_string(1 + random() % row) + " 0." +
               std::to_string(random()) + (k % 999 ? "\n" : "\n\n% note\n");
  }
  test::Owned<cw_context, cw_context_destroy> one, five;
  for (auto [context, threads] : {std::pair(one.out(), 1), {five.out(), 5}}) {
    const cw_context_options options = {.backend = test::backend(), .threads = threads};
    ASSERT_OK(cw_context_create(&options, context));
  }
  Sparse serial, parallel;
  const std::string path = test::write_file("large.mtx", content);
  ASSERT_OK(cw_read_sparse(one, path.c_str(), serial.out()));
  ASSERT_OK(cw_read_sparse(five, path.c_str(), parallel.out()));
  ASSERT_OK(cw_write_sparse(path.c_str(), parallel));
  ASSERT_OK(cw_read_sparse(five, path.c_str(), parallel.out()));
  const HostRows a(serial), b(parallel);
  EXPECT_TRUE(a.starts == b.starts && a.columns == b.columns && a.values == b.values);

  content[content.size() - 3] = 'x';
  EXPECT_ERROR(cw_read_sparse(five, test::write_file("bad.mtx", content).c_str(), parallel.out()),
               CW_ERROR_FILE, "line 150304:");
}

TEST(Market, WritesEachTypeOfValue) {
  const int32_t starts[] = {0, 0, 2, 2}, columns[] = {0, 3};
  const float singles[] = {0.5F, -3};
  const int64_t integers[] = {INT64_MIN, 7};
  const auto written = [&](const void *values, cw_type type) {
    Sparse matrix;
    const cw_csr csr = {3, 4, 2, starts, columns, values, type};
    EXPECT_OK(cw_sparse_create_csr(test::context(), &csr, matrix.out()));
    EXPECT_OK(cw_write_sparse((test::scratch() / "a.mtx").c_str(), matrix));
    return test::read_file(test::scratch() / "a.mtx");
  };
  EXPECT_EQ(written(nullptr, CW_DOUBLE), market("coordinate pattern general", "3 4 2\n2 1\n2 4\n"));
  EXPECT_EQ(written(singles, CW_FLOAT),
            market("coordinate real general", "3 4 2\n2 1 0.5\n2 4 -3\n"));
  EXPECT_EQ(written(integers, CW_INT64),
            market("coordinate integer general", "3 4 2\n2 1 -9223372036854775808\n2 4 7\n"));
}

TEST(Market, SurvivesEachFailedAllocation) {
  const std::string path =
      test::write_file("a.mtx", market("coordinate pattern symmetric", "3 3 3\n1 2\n3 1\n3 1\n"));
  test::fail_each_allocation([&] {
    Sparse matrix;
    CW_TRY(cw_read_sparse(test::context(), path.c_str(), matrix.out()));
    CW_TRY(cw_write_sparse((path + ".mtx").c_str(), matrix));
    cw_array array;
    const cw_status status = cw_read_array(nullptr, path.c_str(), &array);
    cw_array_free(&array);
    return status;
  });
}

}  // namespace
