// The sample matrices, against values from SciPy.
#include "sparse/matrices.h"

namespace test {
namespace {

struct Sample {
  const char *name;
  double norm;  // of A x, with x = 1, 2, 3, 4, 5, 1, ...
  int64_t triangles = -1;
  int64_t valued_triangles = triangles;
};

constexpr Sample kSamples[] = {
    {"karate", 105.607764866, 45},
    {"bcsstk13", 1.29706108327e+13, 342300},
    {"zenios", 64.7868741159, 63103, 1153},
    {"GD98_a", 50.4083326445, 2},
    {"Ragusa16", 104.057676315, 45},
    {"ash219", 92.8385695711},
    {"lp_e226_transposed", 5993.91877332},
    {"lp_share1b", 29920.4524464},
    {"Franz6_id1959_aug", 6927.33440798},
    {"impcol_a", 7165.14797675, 82},
    {"west0067_jumbled", 57.4648796381, 120},
    {"skew_int32", 152970475.388, 4, 2},
    {"full_symmetric", 350.279338694, 4},
    {"comments_full", 4.62130511869, 1},
    {"empty", 0},
};

Sparse read_sample(const std::string &name) {
  Sparse matrix;
  EXPECT_OK(cw_read_sparse(context(), data("matrices/" + name + ".mtx").c_str(), matrix.out()));
  return matrix;
}

TEST(Samples, MultiplyAVectorIntoOneFullOfNan) {
  SKIP_WITHOUT_DATA();
  for (const Sample &sample : kSamples) {
    const Sparse a = read_sample(sample.name);
    cw_csr shape;
    cw_sparse_describe(a, &shape);
    Owned<cw_spmv, cw_spmv_destroy> plan;
    ASSERT_OK(cw_spmv_create(a, false, plan.out()));
    const Array<double> x(sawtooth(shape.columns, 5)), y(std::vector<double>(shape.rows, NAN));
    ASSERT_OK(cw_spmv_apply(plan, 1, x, shape.columns, 0, y, shape.rows));
    EXPECT_NEAR(norm(y.read()), sample.norm, 1e-11 * sample.norm) << sample.name;
  }
}

TEST(Samples, CountTriangles) {
  SKIP_WITHOUT_DATA();
  for (const Sample &sample : kSamples) {
    if (sample.triangles < 0) continue;
    const Sparse a = read_sample(sample.name);
    for (const bool valued : {false, true}) {
      int64_t triangles = -1;
      ASSERT_OK(cw_count_triangles(a, valued, &triangles));
      EXPECT_EQ(triangles, valued ? sample.valued_triangles : sample.triangles) << sample.name;
    }
  }
}

TEST(Samples, SolveAnIllConditionedSystemByCg) {
  SKIP_WITHOUT_DATA();
  const Sparse a = read_sample("bcsstk13");
  const cw_solver_options options = {CW_METHOD_CG};
  Owned<cw_iterative, cw_iterative_destroy> solver;
  ASSERT_OK(cw_iterative_create(a, &options, solver.out()));
  std::vector<double> x = sawtooth(2003, 7);
  const cw_vectors vectors = {.b = x.data(), .x = x.data()};
  cw_cell_report report;
  ASSERT_OK(cw_iterative_solve(solver, &vectors, 2003, &report));
  EXPECT_EQ(report.status, CW_CELL_SOLVED);
  EXPECT_NEAR(norm(x), 0.029853, 1e-6);
}

}  // namespace
}  // namespace test
