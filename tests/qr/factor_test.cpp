// Factors and solutions, against identities, SPQR and published values.
#include "qr/checks.h"

namespace {

using test::Factors;
using test::Rows;
using test::Vector;

TEST(Qr, AgreesWithSpqrOnEachKindOfProblem) {
  for (const Rows<> &a :
       {test::generate(problem_gradient, 23, 2), test::generate(problem_gradient, 9, 3),
        test::generate(problem_bundle, 14, 200, 4, 12),
        test::generate(problem_banded, 400, 90, 6)}) {
    SCOPED_TRACE(a.height());
    const Factors factors(a);
    factors.expect_identities();
    factors.expect_agreement_with_spqr();
  }
}

TEST(Qr, AgreesWithSpqrOnSeededRandomProblems) {
  for (unsigned seed = 1; seed <= 24; seed++) {
    SCOPED_TRACE(seed);
    const int32_t width = 3 + static_cast<int32_t>(seed * seed % 157);
    const int32_t height = width + static_cast<int32_t>(seed * 37 % 5 * seed * 4);
    const Factors factors(test::with_repeats(height, width, seed % 3 * width / 8, seed));
    factors.expect_identities();
    factors.expect_agreement_with_spqr();
  }
}

TEST(Qr, FactorsDenseFrontsAtTheEdgesOfABundle) {
  for (const int32_t height : {31, 33, 64, 65, 129, 224, 256, 257, 700})
    for (const int32_t width : {1, 31, 37}) {
      SCOPED_TRACE(std::to_string(height) + " by " + std::to_string(width));
      Rows<> a = test::random_rows(height, width, [=](int32_t) { return width; });
      a.values = test::random_vector(a.entries());
      Factors(a).expect_identities();
    }
}

struct Published {
  const char *name;
  int32_t rank;
  double residual;
  double shortest;
  double accuracy;  // of `shortest`
};

// From the SVD, by SciPy, for b[i] = 1 + i mod 7.
constexpr Published kPublished[] = {{"karate", 24, 6.634851319, 16.50987601, 1e-9},
                                    {"bcsstk13", 2003, 0, 0.029853, 1e-4},
                                    {"GD98_a", 14, 21.4848784, 13.33698969, 1e-9},
                                    {"Ragusa16", 18, 10.85079893, 16.94637135, 1e-9},
                                    {"ash219", 85, 24.01950656, 20.47758931, 1e-9},
                                    {"lp_e226_transposed", 223, 47.00250391, 52.43568909, 1e-9},
                                    {"lp_share1b", 117, 0, 559.2908548, 1e-9},
                                    {"Franz6_id1959_aug", 3016, 383.9008962, 6.662731694, 1e-9},
                                    {"impcol_a", 207, 0, 7.7664e+05, 1e-4},
                                    {"west0067_jumbled", 67, 0, 143.0569449, 1e-9},
                                    {"skew_int32", 6, 0, 0.26115, 1e-4},
                                    {"full_symmetric", 4, 0, 0.1831497022, 1e-9},
                                    {"comments_full", 3, 0, 4.057495899, 1e-9},
                                    {"empty", 0, 3.741657387, 0, 0}};

class QrSample : public testing::TestWithParam<Published> {};

TEST_P(QrSample, HasThePublishedRankResidualAndNorm) {
  SKIP_WITHOUT_DATA();
  const Published &sample = GetParam();
  test::Sparse matrix;
  const auto path = test::data("matrices") / (std::string(sample.name) + ".mtx");
  ASSERT_OK(cw_read_sparse(test::context(), path.c_str(), matrix.out()));
  const Rows<> a = test::download(matrix);
  const Vector b = test::sawtooth(a.height(), 7);
  for (const cw_qr_solution solution : {CW_QR_MINIMUM_NORM, CW_QR_BASIC}) {
    const Factors factors(a, {.solution = solution});
    const Vector x = factors.solve(b);
    EXPECT_EQ(factors.info().rank, sample.rank);
    EXPECT_NEAR(test::distance(test::times(a, x), b), sample.residual, 1e-8 * test::norm(b));
    if (solution == CW_QR_BASIC) {
      EXPECT_GE(std::count(x.begin(), x.end(), 0), a.width - sample.rank);
    } else {
      EXPECT_NEAR(test::norm(x), sample.shortest, sample.accuracy * sample.shortest);
      factors.expect_identities();
      if (sample.rank == a.width) break;  // the basic solution is the same
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, QrSample, testing::ValuesIn(kPublished),
                         [](const auto &sample) { return sample.param.name; });

// x = A'y is the shortest solution of A x = A A'y + z, if z is orthogonal to the range of A.
TEST(Qr, GivesTheShortestSolutionOfDeficientSystems) {
  for (const int32_t copies : {1, 40, 110})
    for (const bool wide : {false, true}) {
      SCOPED_TRACE(std::to_string(copies) + (wide ? " wide" : " tall"));
      const Rows<> tall = test::with_repeats(200, 150, copies, 5);
      const Factors factors(wide ? test::transposed(tall) : tall, {.solution = CW_QR_MINIMUM_NORM});
      const Rows<> &a = factors.a;
      const Vector x = test::times(test::transposed(a), test::random_vector(a.height()));
      Vector b = test::times(a, x);
      if (wide) {
        b[0] += 3;
        b[150 - copies] -= 1;  // this row is three times the first
      }
      EXPECT_EQ(factors.info().rank, 150 - copies);
      EXPECT_LE(test::distance(factors.solve(b), x), 1e-11 * test::norm(x));
    }
}

// Taken in order, the first independent columns of a wide band have a condition number over 1e20.
TEST(Qr, KeepsTheRankAndResidualWhenTheFirstColumnsAreAPoorBasis) {
  const Factors wide(test::transposed(test::generate(problem_banded, 200, 40, 6)));
  Rows<> square = wide.a;
  for (int32_t i = 0; i < wide.a.height(); i++) {
    for (int32_t k = wide.a.starts[i]; k < wide.a.starts[i + 1]; k++)
      square.add(wide.a.columns[k], 3 * wide.a.values[k]);
    square.end_row();
  }
  const Vector x = wide.solve(test::random_vector(200));
  Vector b = test::times(square, x);
  b[0] += 3;
  b[200] -= 1;
  const Factors factors(square);
  EXPECT_EQ(factors.info().rank, 200);
  EXPECT_LE(test::distance(factors.solve(b), x), 1e-10 * test::norm(x));

  square.end_row();  // so that its transpose is wide, and the same matrix is factored
  const Factors other(test::transposed(square));
  const Vector c = test::random_vector(400);
  const Vector y = Factors(test::transposed(wide.a)).solve(c);
  Vector shortest(401);
  for (int32_t i = 0; i < 400; i++) shortest[i] = y[i % 200] * (i < 200 ? 0.1 : 0.3);
  EXPECT_LE(test::distance(other.solve(c), shortest), 1e-8 * test::norm(shortest));
}

TEST(Qr, FindsADependenceThatNoSingleColumnShows) {
  const Rows<> a = test::steep_bidiagonal(80, 2);
  for (const Rows<> &rows : {a, test::transposed(a)}) {
    const Factors factors(rows);
    EXPECT_EQ(factors.info().rank, 79);
    const Vector b = test::random_vector(80);
    EXPECT_LE(test::distance(test::times(rows, factors.solve(b)), b), 2);
  }
}

TEST(Qr, ReusesTheAnalysisWhileTheRankChanges) {
  const Rows<> deficient = test::with_repeats(260, 120, 30, 3);
  Factors factors(deficient);
  Vector hollow = test::random_vector(deficient.entries(), 4);
  for (int32_t k = 0; k < deficient.entries(); k++)
    if (deficient.columns[k] % 3 == 0) hollow[k] = 0;
  const std::pair<Vector, int32_t> cases[] = {{test::random_vector(deficient.entries()), 120},
                                              {deficient.values, 90},
                                              {deficient.values, 90},
                                              {hollow, 80},
                                              {Vector(deficient.entries()), 0}};
  for (const auto &[values, rank] : cases) {
    factors.a.values = values;
    ASSERT_OK(cw_qr_factor(factors.qr, test::Array<double>(values)));
    EXPECT_EQ(factors.info().rank, rank);
    factors.expect_identities();
  }
}

TEST(Qr, SolvesManyRightHandSidesLikeOne) {
  constexpr int32_t kCount = 37;
  const Rows<> tall = test::with_repeats(150, 70, 2, 1);
  for (const Rows<> &a : {tall, test::transposed(tall)}) {
    const Factors factors(a);
    const Vector b = test::random_vector(a.height() * kCount);
    const test::Array<double> x(Vector(a.width * kCount, NAN));
    ASSERT_OK(cw_qr_solve(factors.qr, kCount, test::Array<double>(b), x));
    const Vector all = x.read();
    for (const int32_t k : {0, 9, 31, 36}) {
      Vector given, found;
      for (int32_t i = 0; i < a.height(); i++) given.push_back(b[i * kCount + k]);
      for (int32_t j = 0; j < a.width; j++) found.push_back(all[j * kCount + k]);
      EXPECT_LE(test::distance(found, factors.solve(given)), 1e-12 * test::norm(found));
    }
  }
}

TEST(Qr, IsIndifferentToTheScaleOfTheMatrix) {
  const Factors plain(test::with_repeats(60, 40, 3, 1));
  const Vector b = test::random_vector(60);
  for (const int exponent : {-900, 900}) {
    Rows<> a = plain.a;
    for (double &value : a.values) value = std::ldexp(value, exponent);
    Vector x = Factors(a).solve(b);
    for (double &value : x) value = std::ldexp(value, exponent);
    EXPECT_EQ(x, plain.solve(b));
  }
}

TEST(Qr, TakesTheRankToleranceGiven) {
  const Rows<> a = test::from_table<double>({{1, 1}, {0, 1e-7}, {0, 0}});
  EXPECT_EQ(Factors(a).info().rank, 2);
  EXPECT_EQ(Factors(a, {.tolerance = 1e-6}).info().rank, 1);
}

}  // namespace
