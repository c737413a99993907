// No hostile cell gets a wrong answer. CELLWISE_HOSTILE_CELLS sets the cells for each pattern.
#include "batch/hostile.h"
#include "support/support.h"

namespace test {

static hostile_score score_of(int patterns, double decades, bool singular) {
  const char *asked = std::getenv("CELLWISE_HOSTILE_CELLS");
  const auto cells = int32_t(asked ? std::strtol(asked, nullptr, 10) : 20);
  hostile_score score = {};
  for (int seed = 1; seed <= patterns; seed++)
    EXPECT_OK(try_hostile_batch(
        context(), {uint64_t(seed + 1000 * decades), cells, decades, singular}, &score));
  std::cout << score.cells << " cells: " << score.rescued << " rescued, " << score.failed
            << " reported, " << score.wrong << " wrong; worst error " << score.worst << '\n';
  return score;
}

TEST(Hostile, ScaledCellsAreAllRight) {
  const hostile_score score = score_of(500, 15, false);
  EXPECT_EQ(score.wrong, 0);
  EXPECT_EQ(score.failed, 0);
  EXPECT_GT(score.rescued, score.cells / 10);
  EXPECT_LT(score.rescued, score.cells * 9 / 10);
}

TEST(Hostile, WildlyScaledCellsAreRightOrReported) {
  for (const double decades : {30, 60, 140}) EXPECT_EQ(score_of(60, decades, false).wrong, 0);
}

TEST(Hostile, SingularCellsAreAllReported) {
  const hostile_score score = score_of(200, 15, true);
  EXPECT_EQ(score.failed, score.cells);
}

}  // namespace test
