// The general kernels beside their peers, on one GPU. Each result is checked against the peer's.
//
//   bench_sparse [spmv] [cg] [others] [transposed] [triangles | rmat-18 ... rmat-22]
//
// With no words it runs them all.
#include <map>
#include <string>

#include "masked.cuh"
#include "matrices.cuh"
#include "vendor.cuh"

namespace bench {
namespace {

__global__ void fill_random(double *x, int64_t length) {
  const int64_t i = cw::sparse::thread_index();
  if (i < length) x[i] = uniform(i) - 0.25;
}

// A square matrix, a random vector, and room for our answer and the peer's.
struct Problem {
  const char *name;
  Matrix matrix;
  cw_csr a = describe(matrix);
  Buffer<double> given{a.rows}, ours{a.rows}, theirs{a.rows};
  cusparseSpMVAlg_t algorithm = CUSPARSE_SPMV_CSR_ALG1;  // the faster one
  double vendor_seconds = INFINITY;                      // of its product

  explicit Problem(const Case &recipe) : name(recipe.name), matrix(recipe.make()) {
    must(cw::launch(gpu(), fill_random, cw::sparse::each(a.rows), given.data, int64_t{a.rows}));
    for (const auto candidate : {CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2}) {
      const VendorProduct product(a, candidate, given.data, theirs.data);
      const double time = time_product(std::cref(product));
      if (time < vendor_seconds) algorithm = candidate;
      vendor_seconds = std::min(time, vendor_seconds);
    }
  }

  // Products are queued back to back, for a millisecond or more.
  double time_product(const std::function<void()> &product) const {
    const int calls = std::clamp(400000000 / a.entries, 4, 200);
    return median_seconds(5,
                          [&] {
                            for (int call = 0; call < calls; call++) product();
                          }) /
           calls;
  }
};

double compare_spmv(const Problem &problem) {
  const int32_t n = problem.a.rows;
  cw_spmv *plan = nullptr;
  const double planning =
      seconds([&] { must(cw_spmv_create(problem.matrix.get(), false, &plan)); });
  must(cudaMemset(problem.ours.data, 0xFF, n * sizeof(double)));
  const double time = problem.time_product(
      [&] { must(cw_spmv_apply(plan, 1, problem.given.data, n, 0, problem.ours.data, n)); });
  cw_spmv_destroy(plan);
  check(difference(n, problem.ours.data, problem.theirs.data) < 1e-12, "the products differ");
  std::printf(
      "spmv %-16s %9d rows %9d entries  plan %5.1f ms  %7.1f us  cuSPARSE %7.1f us  %5.2fx\n",
      problem.name, n, problem.a.entries, 1e3 * planning, 1e6 * time, 1e6 * problem.vendor_seconds,
      problem.vendor_seconds / time);
  return problem.vendor_seconds / time;
}

// The time of a whole solve over its iterations. The tolerance is looser for larger systems, to
// keep the run short, and the peer takes as many iterations as we did.
double compare_cg(const Problem &problem) {
  const int32_t n = problem.a.rows;
  cw_solver_options options = {};
  options.method = CW_METHOD_CG;
  cw_vectors vectors = {};
  vectors.b = problem.given.data;
  vectors.x = problem.ours.data;
  vectors.tolerance = n > 1000000 ? 0.5 : 1e-8;
  cw_iterative *solver = nullptr;
  cw_cell_report report = {};
  must(cw_iterative_create(problem.matrix.get(), &options, &solver));
  const int runs = n > 500000 ? 1 : 5;
  const double time =
      median_seconds(runs, [&] { must(cw_iterative_solve(solver, &vectors, n, &report)); });
  cw_iterative_destroy(solver);

  const VendorCg peer(problem.a, problem.algorithm);
  double vendor_time = INFINITY;
  for (const bool resident : {false, true}) {
    const auto solve = [&](int count) {
      peer.solve(vectors.b, problem.theirs.data, count, resident);
    };
    solve(2);
    for (int run = 0; run < runs; run++)
      vendor_time = std::min(vendor_time, seconds([&] { solve(report.iterations); }));
  }
  check(difference(n, problem.ours.data, problem.theirs.data) < 1e-6, "the solutions differ");
  std::printf(
      "cg   %-16s %9d rows %6d iterations                %7.1f us  loop     %7.1f us  %5.2fx\n",
      problem.name, n, report.iterations, 1e6 * time / report.iterations,
      1e6 * vendor_time / report.iterations, vendor_time / time);
  return vendor_time / time;
}

void compare_on(const std::vector<Case> &cases, bool spmv, bool cg) {
  std::map<std::string, std::vector<double>> ratios;
  for (const Case &recipe : cases) {
    if (!spmv && !(cg && recipe.definite)) continue;
    const Problem problem(recipe);
    if (spmv) ratios["spmv"].push_back(compare_spmv(problem));
    if (cg && recipe.definite)
      ratios[problem.a.rows <= 100000 ? "cg up to 1e5 rows" : "cg above"].push_back(
          compare_cg(problem));
  }
  for (const auto &[title, list] : ratios) summarize(title.c_str(), list);
}

}  // namespace
}  // namespace bench

int main(int count, char **words) {
  using namespace bench;
  setlinebuf(stdout);
  const auto wanted = [&](const std::string &part) {
    return count == 1 || std::find(words + 1, words + count, part) != words + count;
  };
  std::printf("%s, %d CPU threads\n", gpu()->card.name, cw_context_threads(gpu()));
  compare_on(listed_cases(), wanted("spmv"), wanted("cg"));
  compare_on(other_cases(), wanted("others"), wanted("others"));
  if (wanted("transposed")) compare_transposed();
  std::vector<double> ratios;
  for (int32_t scale = 18; scale <= 22; scale++)
    if (wanted("triangles") || wanted("rmat-" + std::to_string(scale)))
      ratios.push_back(compare_triangles(scale));
  summarize("triangles", ratios);
  return disagreements > 0;
}
