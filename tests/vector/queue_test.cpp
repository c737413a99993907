#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>
#include <random>

#include "support/allocations.h"
#include "support/support.h"

namespace {

using Queue = test::Owned<cw_queue, cw_queue_destroy>;
using Numbers = std::vector<double>;

constexpr double kGuard = 777;

struct Shape {
  int64_t cells;
  int32_t elements;
  cw_layout layout;
  int64_t length() const { return cells * elements; }
  int64_t at(int64_t cell, int element) const {
    return layout == CW_CELL_MAJOR ? cell * elements + element : element * cells + cell;
  }
};

// Arrays on the back end, each with a guard after it, and their twins on the host.
struct Batch {
  Batch(Shape batch, int count, std::mt19937 &random) : shape(batch) {
    EXPECT_OK(
        cw_queue_create(test::context(), shape.cells, shape.elements, shape.layout, queue.out()));
    std::uniform_real_distribution<double> draw(-2, 2);
    for (int k = 0; k < count; k++) {
      Numbers numbers(shape.length() + 1, kGuard);
      std::generate(numbers.begin(), numbers.end() - 1, [&] { return draw(random); });
      arrays.emplace_back(numbers);
      twins.push_back(numbers);
    }
  }

  void set(int array, int64_t at, double value) {
    twins[array][at] = value;
    EXPECT_OK(
        cw_copy(test::context(), static_cast<double *>(arrays[array]) + at, &value, sizeof value));
  }

  cw_reduced reduce(cw_reduction_kind kind, int x, int y, int mask = -1) {
    const cw_reduction reduction = {kind, arrays[x], arrays[y],
                                    mask < 0 ? nullptr : static_cast<double *>(arrays[mask])};
    cw_reduced result = {};
    EXPECT_OK(cw_queue_reduce(queue, &reduction, &result));
    return result;
  }

  cw_reduced worst_twin(int x, int y, int mask = -1) const {
    cw_reduced worst = {-1, -1};
    for (int64_t cell = 0; cell < shape.cells; cell++) {
      double sum = 0;
      for (int element = 0; element < shape.elements; element++) {
        const int64_t i = shape.at(cell, element);
        if (mask < 0 || twins[mask][i] > 0) sum += std::pow(twins[x][i] * twins[y][i], 2);
      }
      const double norm = std::sqrt(sum / shape.elements);
      if (norm > worst.value) worst = {norm, cell};
    }
    return worst;
  }

  Shape shape;
  Queue queue;
  std::deque<test::Array<double>> arrays;
  std::vector<Numbers> twins;
};

// Coefficients are powers of two, so a fused multiply-add changes no bit.
void push_random_operation(Batch &batch, std::mt19937 &random) {
  const auto any = [&] { return random() % batch.arrays.size(); };
  const size_t z = any(), x = any(), y = any();
  const double a = random() % 2 ? 0.5 : -1, b = random() % 2 ? 1 : -0.25;
  const cw_formula formulas[] = {CW_FORMULA_SUM,   CW_FORMULA_SUM,      CW_FORMULA_SUM,
                                 CW_FORMULA_SCALE, CW_FORMULA_ABSOLUTE, CW_FORMULA_SHIFT};
  const cw_formula formula = formulas[random() % std::size(formulas)];
  const cw_operation operation = {formula, batch.arrays[z], a, batch.arrays[x], b, batch.arrays[y]};
  EXPECT_OK(cw_queue_push(batch.queue, &operation));
  const double *from = batch.twins[x].data(), *other = batch.twins[y].data();
  double *to = batch.twins[z].data();
  for (int64_t i = 0, length = batch.shape.length(); i < length; i++)
    to[i] = formula == CW_FORMULA_SUM     ? a * from[i] + b * other[i]
            : formula == CW_FORMULA_SCALE ? a * from[i]
            : formula == CW_FORMULA_SHIFT ? from[i] + a
                                          : std::fabs(from[i]);
}

class Queues : public testing::TestWithParam<std::tuple<std::pair<int, int>, cw_layout>> {
 protected:
  const Shape shape = {std::get<0>(GetParam()).first, std::get<0>(GetParam()).second,
                       std::get<1>(GetParam())};
  std::mt19937 random{7};  // NOLINT(bugprone-random-generator-seed)
};

INSTANTIATE_TEST_SUITE_P(
    Shapes, Queues,
    testing::Combine(testing::ValuesIn(std::vector<std::pair<int, int>>{
                         {1, 1}, {1, 700}, {3, 3}, {31, 33}, {33, 209}, {1001, 1}, {601, 74}}),
                     testing::Values(CW_CELL_MAJOR, CW_SPECIES_MAJOR)));

// Twenty arrays are more than one kernel holds, and sixty operations more than the queue does.
TEST_P(Queues, RandomProgramsMatchPlainLoops) {
  for (const int count : {3, 20}) {
    Batch batch(shape, count, random);
    for (const int run : {1, 2, 5, 9, 0, 60, 3}) {
      for (int k = 0; k < run; k++) push_random_operation(batch, random);
      const int x = int(random() % count), y = int(random() % count);
      const double expected = batch.worst_twin(x, y).value;
      EXPECT_NEAR(batch.reduce(CW_REDUCE_WORST_CELL_RMS, x, y).value, expected, 1e-13 * expected);
    }
    ASSERT_OK(cw_queue_flush(batch.queue));
    for (int k = 0; k < count; k++) ASSERT_TRUE(batch.arrays[k].read() == batch.twins[k]) << k;
  }
}

TEST_P(Queues, ReductionsMatchPlainLoops) {
  Batch batch(shape, 3, random);
  batch.set(0, shape.length() - 1, 0);
  double dot = 0, squares = 0, sum = 0, largest = 0, least = INFINITY, quotient = INFINITY;
  for (int64_t i = 0; i < shape.length(); i++) {
    const double x = batch.twins[0][i], y = batch.twins[1][i];
    dot += x * y;
    squares += batch.twins[2][i] > 0 ? x * y * x * y : 0;
    sum += std::fabs(x);
    largest = std::max(largest, std::fabs(x));
    least = std::min(least, x);
    if (x != 0) quotient = std::min(quotient, y / x);
  }
  EXPECT_NEAR(batch.reduce(CW_REDUCE_DOT, 0, 1).value, dot, 1e-13 * sum);
  EXPECT_NEAR(batch.reduce(CW_REDUCE_SQUARES, 0, 1, 2).value, squares, 1e-12 * squares);
  EXPECT_NEAR(batch.reduce(CW_REDUCE_ABSOLUTE_SUM, 0, 0).value, sum, 1e-12 * sum);
  EXPECT_EQ(batch.reduce(CW_REDUCE_ABSOLUTE_MAX, 0, 0).value, largest);
  EXPECT_EQ(batch.reduce(CW_REDUCE_MIN, 0, 0).value, least);
  EXPECT_EQ(batch.reduce(CW_REDUCE_MIN_QUOTIENT, 1, 0).value, quotient);
  EXPECT_EQ(batch.reduce(CW_REDUCE_ZEROS, 0, 0).value, 1);
  const cw_reduced worst = batch.reduce(CW_REDUCE_WORST_CELL_RMS, 0, 1, 2);
  EXPECT_NEAR(worst.value, batch.worst_twin(0, 1, 2).value, 1e-13);
  EXPECT_EQ(worst.cell, batch.worst_twin(0, 1, 2).cell);
}

TEST_P(Queues, ANanReachesEveryReductionAndNamesItsFirstCell) {
  Batch batch(shape, 2, random);
  batch.set(0, shape.at(shape.cells - 1, 0), NAN);
  batch.set(0, shape.at(shape.cells / 2, shape.elements / 2), NAN);
  for (int kind = CW_REDUCE_DOT; kind <= CW_REDUCE_WORST_CELL_RMS; kind++)
    EXPECT_TRUE(std::isnan(batch.reduce(cw_reduction_kind(kind), 0, 1).value)) << kind;
  EXPECT_EQ(batch.reduce(CW_REDUCE_WORST_CELL_RMS, 0, 1).cell, shape.cells / 2);
}

TEST(Queue, SumsHaveTheSameBitsOnAnyNumberOfThreads) {
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed)
  Batch batch({9001, 20, CW_CELL_MAJOR}, 2, random);
  const double expected = batch.reduce(CW_REDUCE_DOT, 0, 1).value;
  for (const int threads : {1, 5}) {
    test::Owned<cw_context, cw_context_destroy> context;
    const cw_context_options options = {.backend = test::backend(), .threads = threads};
    ASSERT_OK(cw_context_create(&options, context.out()));
    ASSERT_OK(cw_queue_create(context, 9001, 20, CW_CELL_MAJOR, batch.queue.out()));
    EXPECT_EQ(batch.reduce(CW_REDUCE_DOT, 0, 1).value, expected);
    batch.queue.out();
  }
}

TEST(Queue, RefusesBadArguments) {
  Queue queue;
  EXPECT_ERROR(cw_queue_create(test::context(), 0, 3, CW_CELL_MAJOR, queue.out()),
               CW_ERROR_ARGUMENT, "one cell");
  EXPECT_ERROR(cw_queue_create(test::context(), INT64_MAX, 3, CW_CELL_MAJOR, queue.out()),
               CW_ERROR_LIMIT, "memory");
  ASSERT_OK(cw_queue_create(test::context(), 1, 1, CW_CELL_MAJOR, queue.out()));
  const cw_operation no_arrays = {CW_FORMULA_SUM};
  EXPECT_ERROR(cw_queue_push(queue, &no_arrays), CW_ERROR_ARGUMENT, "NULL");
}

TEST(Queue, SurvivesEveryFailedAllocation) {
  test::fail_each_allocation([] {
    Queue queue;
    return cw_queue_create(test::context(), 10, 3, CW_CELL_MAJOR, queue.out());
  });
}

}  // namespace
