// A factorisation for tests, and the identities that any of them must satisfy.
#ifndef CELLWISE_TESTS_QR_CHECKS_H
#define CELLWISE_TESTS_QR_CHECKS_H

#include <numeric>

#include "cellwise/qr.h"
#include "qr/problems.h"
#include "qr/spqr.h"
#include "sparse/matrices.h"

namespace test {

using Vector = std::vector<double>;
using Qr = Owned<cw_qr, cw_qr_destroy>;

template <class... Sizes>
Rows<> generate(cw_csr (*problem)(cw_arena *, Sizes...), Sizes... sizes) {
  cw_arena arena = {};
  Rows<> rows = download(upload(problem(&arena, sizes...)));
  cw_arena_free(&arena);
  return rows;
}

inline Rows<> transposed(const Rows<> &a) {
  Sparse result;
  EXPECT_OK(cw_sparse_transpose(upload(a.csr()), result.out()));
  return download(result);
}

inline Vector random_vector(size_t length, unsigned seed = 1) {
  std::minstd_rand random(seed);
  Vector values(length);
  for (double &value : values) value = std::uniform_real_distribution(-1.0, 1.0)(random);
  return values;
}

inline double distance(Vector a, const Vector &b) {
  for (size_t i = 0; i < a.size(); i++) a[i] -= b[i];
  return norm(a);
}

struct Factors {
  Rows<> a;
  Sparse matrix = upload(a.csr());
  Qr qr;

  explicit Factors(Rows<> rows, cw_qr_options options = {}) : a(std::move(rows)) {
    EXPECT_OK(cw_qr_analyze(matrix, &options, qr.out()));
    EXPECT_OK(cw_qr_factor(qr, nullptr));
  }

  cw_qr_info info() const {
    cw_qr_info described;
    cw_qr_describe(qr, &described);
    return described;
  }

  Vector solve(const Vector &b, int32_t count = 1) const {
    Vector x(static_cast<size_t>(a.width) * count, NAN);
    EXPECT_OK(cw_qr_solve(qr, count, b.data(), x.data()));
    return x;
  }

  Vector apply_q(bool transpose, Vector x) const {
    EXPECT_OK(cw_qr_apply_q(qr, transpose, 1, x.data(), x.data()));
    return x;
  }

  Rows<> r() const {
    Sparse result;
    EXPECT_OK(cw_qr_r(qr, result.out()));
    return download(result);
  }

  std::vector<int32_t> permutation() const {
    std::vector<int32_t> columns(info().columns);
    EXPECT_OK(cw_qr_permutation(qr, columns.data()));
    return columns;
  }

  // R is a trapezoid, Q is orthogonal, Q R is B P and R'R is (B P)'(B P), on a random vector.
  void expect_identities() const {
    const Rows<> b = info().transposed ? transposed(a) : a;
    const Rows<> upper = r();
    ASSERT_EQ(upper.height(), info().rank);
    for (int32_t i = 0; i < upper.height(); i++) ASSERT_EQ(upper.columns[upper.starts[i]], i);
    const std::vector<int32_t> columns = permutation();
    const auto permute = [&](const Vector &plain) {
      Vector permuted(plain.size());
      for (size_t j = 0; j < plain.size(); j++) permuted[j] = plain[columns[j]];
      return permuted;
    };
    const Vector x = random_vector(b.width);
    const Vector bx = times(b, x);
    Vector rx = times(upper, permute(x));
    const Vector normal = times(transposed(b), bx);
    EXPECT_LE(distance(times(transposed(upper), rx), permute(normal)), 1e-13 * norm(normal));
    rx.resize(b.height());
    EXPECT_LE(distance(apply_q(false, rx), bx), 1e-13 * norm(bx));
    const Vector y = random_vector(b.height());
    const Vector reflected = apply_q(true, y);
    EXPECT_NEAR(norm(reflected), norm(y), 1e-13 * norm(y));
    EXPECT_LE(distance(apply_q(false, reflected), y), 1e-13 * norm(y));
  }

  void expect_agreement_with_spqr() const {
    const cw_csr csr = a.csr();
    const Vector b = random_vector(a.height(), 2);
    Vector theirs(a.width);
    spqr_outcome outcome;
    ASSERT_TRUE(spqr_solve(&csr, b.data(), theirs.data(), &outcome));
    const Vector ours = solve(b);
    EXPECT_EQ(info().rank, outcome.rank);
    EXPECT_NEAR(distance(times(a, ours), b), distance(times(a, theirs), b), 1e-9 * norm(b));
    if (outcome.rank == csr.columns) {
      EXPECT_LE(distance(ours, theirs), 1e-9 * norm(theirs));
    }
  }
};

// No diagonal entry is small, yet one singular value is about slope^-size.
inline Rows<> steep_bidiagonal(int32_t size, double slope) {
  Rows<> a = {size};
  for (int32_t i = 0; i < size; i++) {
    a.add(i, 1);
    if (i + 1 < size) a.add(i + 1, -slope);
    a.end_row();
  }
  return a;
}

// A random matrix in which `copies` columns repeat others.
inline Rows<> with_repeats(int32_t height, int32_t width, int32_t copies, unsigned seed) {
  Rows<> columns = random_rows(
      width - copies, height, [](int32_t j) { return 4 + j % 5; }, seed);
  columns.values = random_vector(columns.entries(), seed);
  for (int32_t copy = 0; copy < copies; copy++) {
    const int32_t j = copy * 7 % (width - copies);
    for (int32_t k = columns.starts[j]; k < columns.starts[j + 1]; k++)
      columns.add(columns.columns[k], 3 * columns.values[k]);
    columns.end_row();
  }
  return transposed(columns);
}

}  // namespace test

#endif
