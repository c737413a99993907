// Many cells, large cells, and little memory.
#include "batch/batches.h"

namespace test {

// Fills the back end's memory with a few cells over and over.
static void fill(double *to, const Values &few, int64_t count) {
  int64_t filled = std::min<int64_t>(count, int64_t(few.size()));
  ASSERT_OK(cw_copy(context(), to, few.data(), 8 * filled));
  for (; filled < count; filled *= 2)
    ASSERT_OK(cw_copy(context(), to + filled, to, 8 * std::min(filled, count - filled)));
}

static void expect_last_cell_right(const Batch &few, int64_t cells, cw_method method) {
  cw_arena arena = {context()};
  const cw_space space = cw_context_space(context());
  auto *a = static_cast<double *>(cw_arena_take(&arena, space, cells * few.entries(), 8));
  auto *x = static_cast<double *>(cw_arena_take(&arena, space, cells * few.n, 8));
  ASSERT_OK(arena.status);
  fill(a, few.values, cells * few.entries());
  fill(x, few.b, cells * few.n);
  const Solver solver = solver_for(few, {method});
  set_up(solver, {.cells = cells, .a = a});
  solve(solver, {x, x});
  EXPECT_THAT(failed_cells(solver), testing::IsEmpty());
  Values last(few.n);
  EXPECT_OK(cw_copy(context(), last.data(), x + (cells - 1) * few.n, 8 * last.size()));
  Batch expected = few.pick({(cells - 1) % few.cells()});
  expected.weights.clear();
  EXPECT_LT(expected.worst_error(last, expected.reference()), error_allowed(method));
  cw_arena_free(&arena);
}

TEST(Scale, TheLastOfAMillionCellsIsRight) {
  for (const cw_method method : kMethods)
    for (const int64_t cells : {65536, 1000003})
      expect_last_cell_right(suited_to(method, 3, 7), cells, method);
}

TEST(Scale, MoreValuesThanThirtyOneBitsCount) {
  cw_device_info card = {};
  if (backend() == CW_BACKEND_CUDA) cw_device_describe(0, &card);
  if (card.free_bytes < int64_t(50e9) && !std::getenv("CELLWISE_HUGE"))
    GTEST_SKIP() << "needs 50 GB; set CELLWISE_HUGE to run it in host memory";
  SKIP_WITHOUT_DATA();
  cw_batch_folder folder;
  ASSERT_OK(cw_read_batch(nullptr, data("batches/geoschem").c_str(), &folder));
  const Batch few = copy_of(folder);
  cw_batch_folder_free(&folder);
  for (const cw_method method : {CW_METHOD_LU, CW_METHOD_BICGSTAB})
    expect_last_cell_right(few, 600000, method);
}

TEST(Scale, CellsTooLargeForSharedMemory) {
  for (const cw_method method : kMethods) {
    expect_right(suited_to(method, 1025, 3), method);
    expect_right(definite(6000, 3), method);
    expect_right(definite(CW_MAX_SPECIES, 2), method);
  }
  expect_right(chemistry(1800, 2), CW_METHOD_LU);
}

// One cell to a block; a program that runs off chip; and too much fill for any program.
TEST(Scale, LargeFactorsAreRightAndStillGuarded) {
  for (const auto &[species, reactions] : {std::pair{700, 3}, {1100, 3}, {640, 20}}) {
    Batch batch = chemistry(species, 3, reactions);
    batch.at(1, 100, 100) = NAN;
    const Answer answer = answer_of(batch);
    EXPECT_EQ(answer.reports[1].status, CW_CELL_NOT_FINITE);
    EXPECT_EQ(answer.count(CW_CELL_SOLVED), 2);
    const Batch last = batch.pick({2});
    EXPECT_LT(last.worst_error(slice(answer.x, 2, species), last.reference()), 1e-11);
  }
}

TEST(Scale, ALargeCellIsRescued) {
  Batch batch = definite(1025, 3);
  for (int32_t i = 1; i < 1025; i += 2) batch.at(1, i, i) = 0;
  const Answer answer = answer_of(batch);
  EXPECT_EQ(answer.reports[1].status, CW_CELL_RESCUED);
  EXPECT_LT(batch.worst_error(answer.x, batch.reference()), 1e-11);
}

TEST(Scale, MemoryIsAsQueriedAndCloseToThatOfTheFactors) {
  const Batch batch = chemistry(60, 8).repeated(5000);
  cw_plan_info plan;
  cw_plan_describe(batch.plan(), &plan);
  const Solver solver = solver_for(batch);
  int64_t queried = 0;
  ASSERT_OK(cw_solver_memory(solver, 5000, &queried));
  answer_of(solver, batch);
  cw_solver_info info;
  cw_solver_describe(solver, &info);
  EXPECT_EQ(info.bytes, queried);
  EXPECT_LE(double(info.bytes), 1.2 * 8 * plan.factor_entries * 5000);
}

TEST(Scale, HostBatchesPassThroughInPartsAndStayWithinABudget) {
  SKIP_WITHOUT_GPU();
  for (const cw_method method : kMethods) {
    Batch batch = suited_to(method, 30, 13);
    for (int32_t i = 0; i < 30 && method == CW_METHOD_LU; i++) batch.at(5, i, i) *= 1e-9;
    batch = batch.repeated(3001);
    batch.values[2999 * batch.entries()] = NAN;
    const Answer right = answer_of(batch, {method});
    for (const int64_t budget : {0, 1500000}) {
      const Solver solver = solver_for(batch, {.method = method, .device_bytes = budget});
      const Answer answer = answer_of(solver, batch, {}, CW_HOST);
      EXPECT_THAT(answer.failed, testing::ElementsAre(2999));
      EXPECT_EQ(answer.count(CW_CELL_RESCUED), right.count(CW_CELL_RESCUED));
      EXPECT_TRUE(same_bits(answer.x, right.x));
      cw_solver_info info;
      cw_solver_describe(solver, &info);
      EXPECT_TRUE(budget == 0 || info.bytes <= budget) << info.bytes;
    }
  }
}

TEST(Scale, DeviceDataWhoseFactorsDoNotFitIsRefused) {
  SKIP_WITHOUT_GPU();
  const Batch batch = chemistry(30, 2000);
  const Array<double> a(batch.values);
  const cw_matrices matrices = {.cells = 2000, .a = a};
  EXPECT_ERROR(cw_solver_setup(solver_for(batch, {.device_bytes = 1000000}), &matrices),
               CW_ERROR_MEMORY, "2000 cells needs");
}

}  // namespace test
