// General sparse matrices for tests: plain rows on the host, and the way to and from the library.
#ifndef CELLWISE_TESTS_SPARSE_MATRICES_H
#define CELLWISE_TESTS_SPARSE_MATRICES_H

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>

#include "support/support.h"

namespace test {

using Sparse = Owned<cw_sparse, cw_sparse_destroy>;

template <class T>
constexpr cw_type kTypeOf = std::is_same_v<T, double>  ? CW_DOUBLE
                            : std::is_same_v<T, float> ? CW_FLOAT
                                                       : CW_INT64;

template <class T = double>
struct Rows {
  int32_t width = 0;
  std::vector<int32_t> starts = {0};
  std::vector<int32_t> columns;
  std::vector<T> values;

  int32_t height() const { return static_cast<int32_t>(starts.size()) - 1; }
  int32_t entries() const { return static_cast<int32_t>(columns.size()); }
  void add(int32_t column, T value) {
    columns.push_back(column);
    values.push_back(value);
  }
  void end_row() { starts.push_back(entries()); }
  cw_csr csr() const {
    return {height(), width, entries(), starts.data(), columns.data(), values.data(), kTypeOf<T>};
  }
  bool operator==(const Rows &) const = default;
};

inline Sparse upload(const cw_csr &csr, const cw_context *owner = context()) {
  Sparse matrix;
  EXPECT_OK(cw_sparse_create_csr(owner, &csr, matrix.out()));
  return matrix;
}

template <class T = double>
Rows<T> download(const cw_sparse *matrix) {
  cw_csr csr;
  cw_sparse_describe(matrix, &csr);
  EXPECT_EQ(csr.type, kTypeOf<T>);
  Rows<T> rows = {csr.columns, std::vector<int32_t>(csr.rows + 1),
                  std::vector<int32_t>(csr.entries), std::vector<T>(csr.entries)};
  EXPECT_OK(cw_sparse_export(matrix, rows.starts.data(), rows.columns.data(), rows.values.data()));
  return rows;
}

// A dense table as a matrix that stores all but its zeros.
template <class T = double>
Rows<T> from_table(const std::vector<std::vector<T>> &table) {
  Rows<T> rows = {static_cast<int32_t>(table[0].size())};
  for (const std::vector<T> &line : table) {
    for (int32_t j = 0; j < rows.width; j++)
      if (line[j] != 0) rows.add(j, line[j]);
    rows.end_row();
  }
  return rows;
}

// Row i has length(i) entries, one in each equal part of the width. The values are whole numbers
// from -4 to 4, so that sums are exact in any order.
template <class T = double>
Rows<T> random_rows(int32_t height, int32_t width, const std::function<int32_t(int32_t)> &length,
                    unsigned seed = 1) {
  std::minstd_rand random(seed);
  Rows<T> rows = {width};
  for (int32_t i = 0; i < height; i++) {
    const int64_t count = std::min(length(i), width);
    for (int64_t k = 0; k < count; k++) {
      const int64_t first = k * width / count, end = (k + 1) * width / count;
      const int64_t column = first + random() % (end - first);
      rows.add(static_cast<int32_t>(column), static_cast<T>(random() % 9) - 4);
    }
    rows.end_row();
  }
  return rows;
}

// A dominant diagonal, scattered entries, and a few columns so well used that the GPU keeps their
// elements of x on chip.
inline Rows<> with_hot_columns() {
  Rows<> rows = {100000};
  for (int32_t i = 0; i < rows.width; i++) {
    rows.add(i, 256);
    rows.add(i * 7919 % rows.width, 1);
    rows.add(i % 50 * 1999, -2);
    rows.end_row();
  }
  return rows;
}

// 1, 2, ... period, 1, 2, ...
inline std::vector<double> sawtooth(int32_t length, int32_t period) {
  std::vector<double> values(length);
  for (int32_t i = 0; i < length; i++) values[i] = 1 + i % period;
  return values;
}

inline std::vector<double> times(const Rows<> &a, const std::vector<double> &x) {
  std::vector<double> y(a.height());
  for (int32_t i = 0; i < a.height(); i++)
    for (int32_t k = a.starts[i]; k < a.starts[i + 1]; k++) y[i] += a.values[k] * x[a.columns[k]];
  return y;
}

inline double norm(const std::vector<double> &values) {
  double sum = 0;
  for (const double value : values) sum = std::hypot(sum, value);
  return sum;
}

inline Owned<cw_context, cw_context_destroy> with_threads(int32_t threads) {
  const cw_context_options options = {.backend = backend(), .threads = threads};
  Owned<cw_context, cw_context_destroy> made;
  EXPECT_OK(cw_context_create(&options, made.out()));
  return made;
}

}  // namespace test

#endif
