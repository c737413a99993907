// Bad arguments, and memory that runs out.
#include "batch/batches.h"
#include "support/allocations.h"

namespace test {

TEST(Misuse, BadArgumentsAreNamed) {
  Batch batch = chemistry(4, 3);
  const double *a = batch.values.data();
  double *x = batch.b.data();
  const Solver solver = solver_for(batch);
  const auto setting_up = [&](const cw_matrices &given) { return cw_solver_setup(solver, &given); };
  const auto solving = [&](const cw_vectors &given) { return cw_solver_solve(solver, &given); };
  EXPECT_ERROR(solving({x, x}), CW_ERROR_ARGUMENT, "set-up before it");
  EXPECT_ERROR(setting_up({3}), CW_ERROR_ARGUMENT, "both are NULL");
  EXPECT_ERROR(setting_up({3, a, a}), CW_ERROR_ARGUMENT, "not both");
  EXPECT_ERROR(setting_up({3, a, nullptr, 0.5}), CW_ERROR_ARGUMENT, "gamma goes with");
  EXPECT_ERROR(setting_up({-1, a}), CW_ERROR_ARGUMENT, "-1 cells");
  EXPECT_ERROR(setting_up({int64_t(1) << 40, a}), CW_ERROR_LIMIT, "over the limit");
  EXPECT_ERROR(setting_up({.cells = 3, .a = a, .strides = {1, 2}}), CW_ERROR_ARGUMENT, "overlap");
  ASSERT_OK(setting_up({3, a}));
  EXPECT_ERROR(solving({x, nullptr}), CW_ERROR_ARGUMENT, "x is NULL");
  EXPECT_ERROR(solving({x, x, {0, 1}}), CW_ERROR_ARGUMENT, "overlap");
  EXPECT_ERROR(solving({.b = x, .x = x, .tolerance = NAN}), CW_ERROR_ARGUMENT, "tolerance");
  cw_cell_report report;
  EXPECT_ERROR(cw_solver_report(solver, 3, 1, &report), CW_ERROR_ARGUMENT, "outside the batch");
  Solver other;
  const cw_solver_options options = {.max_iterations = -1};
  EXPECT_ERROR(cw_solver_create(context(), batch.plan(), &options, other.out()), CW_ERROR_ARGUMENT,
               "max_iterations");
}

static cw_status whole_life(const Batch &batch, cw_method method, Values &x) {
  Plan plan;
  Solver solver;
  const cw_solver_options options = {method};
  const cw_matrices matrices = {batch.cells(), batch.values.data()};
  const cw_vectors vectors = {batch.b.data(), x.data()};
  cw_status status = cw_plan_create_coo(batch.n, batch.entries(), batch.rows.data(),
                                        batch.columns.data(), 0, plan.out());
  if (status == CW_OK) status = cw_solver_create(context(), plan, &options, solver.out());
  if (status == CW_OK) status = cw_solver_setup(solver, &matrices);
  return status == CW_OK ? cw_solver_solve(solver, &vectors) : status;
}

TEST(Misuse, EachAllocationMayFail) {
  const Batch batch = dense({1e-20, 1, 1, 1}, {1, 2}).repeated(5);
  Values x(10);
  for (const cw_method method : {CW_METHOD_BICGSTAB, CW_METHOD_LU})
    fail_each_allocation([&] { return whole_life(batch, method, x); });
  EXPECT_EQ(x, Values(10, 1));
}

TEST(Misuse, TenThousandSolversLeakNothing) {
  const Batch batch = dense({2, 1, 1, 3}, {3, 4});
  const Plan plan = batch.plan();
  const Array<double> a(batch.values), b(batch.b), x(batch.b);
  int64_t before = 0;
  for (int repeat = 0; repeat <= 10000; repeat++) {
    if (repeat == 1) before = live_allocations();  // CUDA loads each kernel at its first launch
    Solver solver;
    ASSERT_OK(cw_solver_create(context(), plan, nullptr, solver.out()));
    set_up(solver, {1, a});
    solve(solver, {b, x});
  }
  EXPECT_EQ(live_allocations(), before);
  EXPECT_EQ(x.read(), Values(2, 1));
}

}  // namespace test
