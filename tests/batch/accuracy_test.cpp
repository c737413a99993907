// Every method against known solutions and against KLU.
#include "batch/batches.h"
#include "support/allocations.h"

namespace test {

TEST(Accuracy, RealBatchesMatchTheirSolutionsWithoutRescue) {
  SKIP_WITHOUT_DATA();
  for (const char *name :
       {"small_strato", "cb05", "saprc99", "ts1", "geoschem", "mcm_isoprene", "gri30"}) {
    cw_batch_folder folder;
    ASSERT_OK(cw_read_batch(nullptr, (data("batches") / name).c_str(), &folder));
    const Batch batch = copy_of(folder);
    const Values solution(folder.solution, folder.solution + batch.b.size());
    cw_batch_folder_free(&folder);
    for (const cw_method method : {CW_METHOD_LU, CW_METHOD_BICGSTAB}) {
      const Answer answer = answer_of(batch, {method});
      EXPECT_EQ(answer.count(CW_CELL_SOLVED), batch.cells()) << name;
      EXPECT_LT(batch.worst_error(answer.x, solution), error_allowed(method)) << name;
    }
  }
}

TEST(Accuracy, PatternsFromTinyToLargeMatchKlu) {
  for (const cw_method method : kMethods)
    for (const int32_t species : {2, 5, 20, 40, 60, 90, 130, 200, 330, 500})
      expect_right(suited_to(method, species, 19), method);
}

TEST(Accuracy, DensePatternsMatchKlu) {
  for (const cw_method method : {CW_METHOD_LU, CW_METHOD_BICGSTAB})
    for (const int32_t species : {12, 30, 54, 100}) expect_right(chemistry(species, 9, 50), method);
}

TEST(Accuracy, ThreeGammasOnOneJacobianEachMatchKlu) {
  for (const cw_method method : kMethods) {
    Batch batch = suited_to(method, 33, 21);
    Values jacobian = batch.values;
    for (double &value : jacobian) value = -value;
    const Array<double> j(jacobian), b(batch.b), x(batch.b);
    const Solver solver = solver_for(batch, {method});
    Values gammas(batch.cells());
    for (const double gamma : {0.01, 3.0, 0.0, -1.0}) {  // the last stands for one to each cell
      for (int64_t cell = 0; cell < batch.cells(); cell++) {
        gammas[cell] = gamma >= 0 ? gamma : 0.1 * double(cell);
        for (int64_t e = 0, at = cell * batch.entries(); e < batch.entries(); e++, at++)
          batch.values[at] = (batch.rows[e] == batch.columns[e]) - gammas[cell] * jacobian[at];
      }
      const Array<double> each(gammas);
      set_up(solver, {batch.cells(), nullptr, j, gamma, gamma >= 0 ? nullptr : &each[0]});
      solve(solver, {b, x});
      EXPECT_LT(batch.worst_error(x.read(), batch.reference()), error_allowed(method));
    }
  }
}

TEST(Accuracy, AnAbsentDiagonalIsFormedAndNothingMoreIsAllocated) {
  for (const cw_method method : {CW_METHOD_LU, CW_METHOD_BICGSTAB}) {
    for (const cw_space space : {CW_HOST, cw_context_space(context())}) {
      const Batch batch =
          Batch{2, {0, 1}, {0, 0}, {-2, 2}, {1, 0}}.repeated(method == CW_METHOD_LU ? 10000 : 100);
      const Array<double> j(batch.values, space), b(batch.b, space), x(batch.b, space);
      const Solver solver = solver_for(batch, {method});
      const cw_matrices matrices = {.cells = batch.cells(), .jacobian = j, .gamma = 0.5};
      set_up(solver, matrices);
      const int64_t before = allocations();
      solve(solver, {b, x});
      set_up(solver, matrices);
      solve(solver, {b, x});
      EXPECT_EQ(allocations(), before);
      EXPECT_THAT(x.read(), testing::Each(testing::DoubleNear(0.5, 1e-12)));
    }
  }
}

TEST(Accuracy, EmptyRowsOfAJacobianBecomeRowsOfTheIdentity) {
  for (const cw_method method : {CW_METHOD_LU, CW_METHOD_BICGSTAB}) {
    const Batch middle = {3, {1, 1}, {0, 1}, {4, -2}, {1, 2, 3}};
    const Array<double> j(middle.values), b(middle.b), x(middle.b);
    const Solver solver = solver_for(middle, {method});
    set_up(solver, {.cells = 1, .jacobian = j, .gamma = 0.5});
    solve(solver, {b, x});
    EXPECT_THAT(x.read(), testing::Pointwise(testing::DoubleNear(1e-12), Values{1, 2, 3}));

    const Solver empty = solver_for({3}, {method});
    set_up(empty, {.cells = 1, .gamma = 0.5});
    solve(empty, {b, x});
    EXPECT_EQ(x.read(), middle.b);
  }
}

TEST(Accuracy, OneSolverServesBatchesOfChangingSize) {
  for (const cw_method method : kMethods) {
    const Batch all = suited_to(method, 7, 1000);
    const Solver solver = solver_for(all, {method});
    for (const int64_t cells : {1000, 37, 2, 0, 1200}) {
      const Batch batch = all.repeated(cells);
      const Answer answer = answer_of(solver, batch);
      EXPECT_THAT(answer.failed, testing::IsEmpty());
      if (cells > 0) {
        EXPECT_LT(batch.worst_error(answer.x, batch.reference()), error_allowed(method));
      }
    }
  }
}

}  // namespace test
