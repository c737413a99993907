// A cell's bits depend on nothing but the cell.
#include <algorithm>
#include <random>
#include <thread>

#include "batch/batches.h"

namespace test {

static Context context_with(const cw_context_options &options) {
  Context made;
  EXPECT_OK(cw_context_create(&options, made.out()));
  return made;
}

// For LU, every seventh cell needs the rescue.
static Batch mixed(cw_method method, int32_t species, int64_t cells) {
  Batch batch = suited_to(method, species, cells);
  for (int64_t cell = 3; cell < cells && method == CW_METHOD_LU; cell += 7)
    for (int32_t i = 0; i < species; i++) batch.at(cell, i, i) *= 1e-7;
  return batch;
}

TEST(Reproducible, WhateverThePositionNeighboursAndThreads) {
  for (const cw_method method : kMethods) {
    const Batch few = mixed(method, 14, 11);
    const Solver solver = solver_for(few, {method});
    std::vector<Values> alone(11);
    for (int64_t cell = 0; cell < 11; cell++) alone[cell] = answer_of(solver, few.pick({cell})).x;
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
    std::vector<int64_t> order(10000);
    Values expected;
    for (int64_t &cell : order) {
      cell = int64_t(random() % 11);
      expected.insert(expected.end(), alone[cell].begin(), alone[cell].end());
    }
    const Batch many = few.pick(order);
    for (const int32_t threads : {1, 8}) {
      const Context own = context_with({.backend = backend(), .threads = threads});
      EXPECT_TRUE(same_bits(answer_of(solver_for(many, {method}, own), many).x, expected));
    }
  }
}

TEST(Reproducible, OverAHundredRepeats) {
  for (const cw_method method : kMethods) {
    const Batch batch = mixed(method, 70, 10);
    const Solver solver = solver_for(batch, {method});
    const Values first = answer_of(solver, batch).x;
    for (int repeat = 0; repeat < 100; repeat++)
      ASSERT_TRUE(same_bits(answer_of(solver, batch).x, first));
  }
}

TEST(Reproducible, LuGivesTheSameBitsOnTheCpuAndTheGpu) {
  SKIP_WITHOUT_GPU();
  const Context cpu = context_with({.backend = CW_BACKEND_CPU});
  for (const int32_t species : {4, 30, 74, 300, 700, 1025, 1800}) {
    const Batch batch = mixed(CW_METHOD_LU, species, species > 500 ? 3 : 20000 / species);
    EXPECT_TRUE(
        same_bits(answer_of(batch).x, answer_of(solver_for(batch, {}, cpu), batch, {}, CW_HOST).x))
        << species;
  }
}

TEST(Reproducible, TwoThreadsShareAPlanOnStreamsOfTheirOwn) {
  const Batch batch = mixed(CW_METHOD_LU, 40, 200);
  const Values right = answer_of(batch).x;
  const Plan plan = batch.plan();
  const Array<double> a(batch.values), source(batch.b);
  const size_t bytes = 8 * right.size();
  const auto work = [&] {
    const Context own = context_with({.backend = backend(), .threads = 1, .own_stream = true});
    const Array<double> x(right);
    Solver solver;
    ASSERT_OK(cw_solver_create(own, plan, nullptr, solver.out()));
    Values result(right.size());
    for (int repeat = 0; repeat < 10; repeat++) {
      set_up(solver, {.cells = batch.cells(), .a = a});
      ASSERT_OK(cw_copy(own, x, source, bytes));  // on the device, only queued
      solve(solver, {x, x});
      ASSERT_OK(cw_copy(own, result.data(), x, bytes));
      EXPECT_TRUE(same_bits(result, right));
    }
  };
  std::thread other(work);
  work();
  other.join();
}

}  // namespace test
