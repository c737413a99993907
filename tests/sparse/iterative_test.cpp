// CG and BiCGStab for one large system.
#include <future>

#include "sparse/matrices.h"
#include "support/allocations.h"

namespace test {
namespace {

using Iterative = Owned<cw_iterative, cw_iterative_destroy>;

constexpr cw_method kKrylovMethods[] = {CW_METHOD_CG, CW_METHOD_BICGSTAB};

// Diffusion on a square grid. A `wind` makes it unsymmetric. With a `hub`, the last unknown is tied
// to all the others, which makes one very long row.
Rows<> diffusion(int32_t side, double wind = 0, bool hub = false) {
  const int32_t points = side * side;
  Rows<> a = {points + hub};
  for (int32_t i = 0; i < points; i++) {
    if (i >= side) a.add(i - side, -1);
    if (i % side > 0) a.add(i - 1, -1 - wind);
    a.add(i, 4.01 + 0.01 * (i % 5));
    if (i % side < side - 1) a.add(i + 1, -1 + wind);
    if (i < points - side) a.add(i + side, -1);
    if (hub) a.add(points, -0.01);
    a.end_row();
  }
  if (!hub) return a;
  for (int32_t j = 0; j <= points; j++) a.add(j, j < points ? -0.01 : 0.02 * points);
  a.end_row();
  return a;
}

struct Solution {
  cw_cell_report report;
  std::vector<double> x;
};

// `vectors` gives all but b and x; x starts as `guess`, or as NaN.
Solution solve(const Rows<> &a, const std::vector<double> &b, cw_solver_options options,
               cw_vectors vectors = {}, const std::vector<double> &guess = {},
               const cw_context *owner = context()) {
  const Sparse matrix = upload(a.csr(), owner);
  Iterative solver;
  EXPECT_OK(cw_iterative_create(matrix, &options, solver.out()));
  const Array<double> right(b), x(guess.empty() ? std::vector<double>(b.size(), NAN) : guess);
  vectors.b = right;
  vectors.x = x;
  vectors.guess = !guess.empty();
  Solution solution = {};
  EXPECT_OK(cw_iterative_solve(solver, &vectors, std::ssize(b), &solution.report));
  solution.x = x.read();
  return solution;
}

std::vector<double> residual(const Rows<> &a, const std::vector<double> &x, std::vector<double> b) {
  const std::vector<double> product = times(a, x);
  for (size_t i = 0; i < b.size(); i++) b[i] -= product[i];
  return b;
}

void expect_solved(const Rows<> &a, const std::vector<double> &b, const Solution &solution) {
  EXPECT_EQ(solution.report.status, CW_CELL_SOLVED);
  const double left = norm(residual(a, solution.x, b));
  EXPECT_LE(left, 1.001e-10 * norm(b));
  EXPECT_NEAR(solution.report.residual, left, 1e-12 * norm(b));
}

TEST(Iterative, SolvesWithEachMethodAndPreconditioner) {
  for (const cw_method method : kKrylovMethods) {
    for (const auto preconditioner : {CW_PRECONDITIONER_JACOBI, CW_PRECONDITIONER_NONE}) {
      const Rows<> a = diffusion(23, method == CW_METHOD_CG ? 0 : 0.3);
      const std::vector<double> b = sawtooth(a.width, 7);
      expect_solved(a, b, solve(a, b, {method, preconditioner}));
    }
  }
}

TEST(Iterative, SolvesWithAVeryLongRowToTheSameBitsOnAnyThreads) {
  Rows<> a = diffusion(190, 0, true);
  for (double &value : a.values) value *= value > 0 ? 4 : 1;
  const std::vector<double> b = sawtooth(a.width, 7);
  for (const cw_method method : kKrylovMethods) {
    const Solution first = solve(a, b, {method}, {}, {}, with_threads(1));
    expect_solved(a, b, first);
    EXPECT_TRUE(solve(a, b, {method}, {}, {}, with_threads(3)).x == first.x);
  }
}

TEST(Iterative, SolvesWithHotColumns) {
  const Rows<> a = with_hot_columns();
  const std::vector<double> b = sawtooth(a.width, 7);
  expect_solved(a, b, solve(a, b, {}));
}

TEST(Iterative, SolvesInTwoThreadsOnStreamsOfTheirOwn) {
  const Rows<> a = diffusion(40);
  const std::vector<double> b = sawtooth(a.width, 7);
  const auto run = [&] {
    const cw_context_options options = {.backend = backend(), .threads = 1, .own_stream = true};
    Owned<cw_context, cw_context_destroy> own;
    EXPECT_OK(cw_context_create(&options, own.out()));
    return solve(a, b, {CW_METHOD_CG}, {}, {}, own);
  };
  std::future<Solution> other = std::async(std::launch::async, run);
  const Solution first = run();
  expect_solved(a, b, first);
  EXPECT_EQ(other.get().x, first.x);
}

// CG needs n / 2 iterations here, and more if an audit makes it restart.
TEST(Iterative, AuditsALongRunWithoutRestartingIt) {
  constexpr int32_t kLength = 1500;
  Rows<> a = {kLength};
  for (int32_t i = 0; i < kLength; i++) {
    for (int32_t j = std::max(i - 1, 0); j <= std::min(i + 1, kLength - 1); j++)
      a.add(j, j == i ? 2 : -1);
    a.end_row();
  }
  const Solution solution = solve(a, sawtooth(kLength, 1), {CW_METHOD_CG}, {.tolerance = 1e-7});
  EXPECT_EQ(solution.report.status, CW_CELL_SOLVED);
  EXPECT_EQ(solution.report.iterations, kLength / 2);
  EXPECT_NEAR(solution.x[0], kLength / 2.0, 1e-6);
}

TEST(Iterative, MeasuresTheResidualWithTheWeights) {
  const Rows<> a = diffusion(20);
  const std::vector<double> b = sawtooth(a.width, 7);
  std::vector<double> weights(a.width, 1);
  weights[33] = 1e4;
  for (const cw_method method : kKrylovMethods) {
    const Solution solution =
        solve(a, b, {method}, {.weights = weights.data(), .absolute_tolerance = 1e-3});
    std::vector<double> r = residual(a, solution.x, b);
    r[33] *= weights[33];
    EXPECT_LE(norm(r), 1e-3);
    EXPECT_NEAR(solution.report.residual, norm(r), 1e-8);
  }
}

TEST(Iterative, SolvesAtAnyScale) {
  const Rows<> a = diffusion(9);
  for (const cw_method method : kKrylovMethods) {
    for (const double scale : {1e-250, 1e250}) {
      const std::vector<double> b(a.width, scale);
      expect_solved(a, b, solve(a, b, {method}));
    }
  }
}

TEST(Iterative, StopsAtOnceOnTrivialSystems) {
  const Rows<> a = diffusion(6);
  const std::vector<double> x = sawtooth(a.width, 3), zeros(a.width);
  for (const cw_method method : kKrylovMethods) {
    EXPECT_EQ(solve(a, zeros, {method}, {}, x).x, zeros);
    const Solution exact = solve(a, times(a, x), {method}, {}, x);
    EXPECT_EQ(exact.report.iterations, 0);
    EXPECT_EQ(exact.x, x);
    const Solution identity = solve(from_table({{1, 0}, {0, 1}}), {3, 4}, {method});
    EXPECT_EQ(identity.report.iterations, 1);
    EXPECT_THAT(identity.x, testing::ElementsAre(3, 4));
    EXPECT_EQ(solve({}, {}, {method}).report.status, CW_CELL_SOLVED);
  }
}

TEST(Iterative, ReportsWhatItCannotSolve) {
  const Rows<> a = diffusion(12);
  std::vector<double> b = sawtooth(a.width, 7);
  const auto failure = [](const Solution &solution) {
    EXPECT_THAT(solution.x, testing::Each(testing::IsNan()));
    return solution.report.status;
  };
  for (const cw_method method : kKrylovMethods) {
    EXPECT_EQ(failure(solve(a, b, {.method = method, .max_iterations = 1})),
              CW_CELL_ITERATION_LIMIT);
    EXPECT_GE(failure(solve(a, b, {method}, {.tolerance = 1e-20})), CW_CELL_ITERATION_LIMIT);
    EXPECT_GE(failure(solve(from_table({{0, 1}, {0, 1}}), {1, 2}, {method})), CW_CELL_NOT_FINITE);
  }
  EXPECT_EQ(failure(solve(from_table({{1, 2}, {2, 1}}), {1, -1}, {CW_METHOD_CG})),
            CW_CELL_BREAKDOWN);
  const std::vector<double> tiny(a.width, 1e-200);  // whose square is 0, although b is not
  EXPECT_EQ(failure(solve(a, tiny, {}, {.weights = tiny.data()})), CW_CELL_NOT_FINITE);
  b[77] = NAN;
  EXPECT_EQ(failure(solve(a, b, {})), CW_CELL_NOT_FINITE);
}

TEST(Iterative, RefusesWhatDoesNotFit) {
  Iterative solver;
  EXPECT_ERROR(cw_iterative_create(upload(from_table({{1, 2}}).csr()), nullptr, solver.out()),
               CW_ERROR_ARGUMENT, "square, not 1 x 2");
  const Sparse a = upload(from_table({{2}}).csr());
  const cw_solver_options direct = {CW_METHOD_LU};
  EXPECT_ERROR(cw_iterative_create(a, &direct, solver.out()), CW_ERROR_ARGUMENT, "method");
  ASSERT_OK(cw_iterative_create(a, nullptr, solver.out()));
  double x = 1;
  const double weight = 0;
  const cw_vectors vectors = {.b = &x, .x = &x, .weights = &weight};
  cw_cell_report report;
  EXPECT_ERROR(cw_iterative_solve(solver, &vectors, 2, &report), CW_ERROR_ARGUMENT, "2 elements");
  EXPECT_ERROR(cw_iterative_solve(solver, &vectors, 1, &report), CW_ERROR_ARGUMENT, "positive");
  EXPECT_EQ(x, 1);
}

TEST(Iterative, SurvivesEachFailedAllocation) {
  const Sparse a = upload(diffusion(2).csr());
  fail_each_allocation([&] {
    double x[] = {1, 2, 3, 4};
    const double weights[] = {1, 1, 1, 1};
    const cw_vectors vectors = {.b = x, .x = x, .weights = weights};
    cw_cell_report report;
    Iterative solver;
    const cw_status status = cw_iterative_create(a, nullptr, solver.out());
    return status == CW_OK ? cw_iterative_solve(solver, &vectors, 4, &report) : status;
  });
}

}  // namespace
}  // namespace test
