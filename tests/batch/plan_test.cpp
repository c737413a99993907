#include "batch/batches.h"

namespace test {

TEST(Plan, OrdersAnArrowSoThatNothingFillsIn) {
  cw_plan_info info;
  const Batch arrow = {4, {0, 0, 0, 0, 1, 1, 2, 2, 3, 3}, {0, 1, 2, 3, 0, 1, 0, 2, 0, 3}};
  cw_plan_describe(arrow.plan(), &info);
  EXPECT_EQ(info.factor_entries, 10);
  EXPECT_EQ(info.products, 3);
}

TEST(Plan, TakesRowsOrColumnsCountedFromZeroOrOne) {
  const int32_t starts[2][3] = {{0, 2, 3}, {1, 3, 4}};
  const int32_t indices[2][3] = {{1, 0, 1}, {2, 1, 2}};
  for (int base = 0; base < 2; base++) {
    Plan plan;
    cw_plan_info info;
    ASSERT_OK(cw_plan_create_csr(2, starts[base], indices[base], base, plan.out()));
    cw_plan_describe(plan, &info);
    EXPECT_THAT(std::vector(info.rows, info.rows + 3), testing::ElementsAre(0, 0, 1));
    ASSERT_OK(cw_plan_create_csc(2, starts[base], indices[base], base, plan.out()));
    cw_plan_describe(plan, &info);
    EXPECT_THAT(std::vector(info.rows, info.rows + 3), testing::ElementsAre(1, 0, 1));
  }
}

TEST(Plan, NamesWhatIsWrongWithAPattern) {
  Plan plan;
  const int32_t starts[] = {0, 2, 3};
  const int32_t falling[] = {0, 2, 1};
  const int32_t outside[] = {0, 2, 1};
  const int32_t twice[] = {1, 1, 0};
  EXPECT_ERROR(cw_plan_create_csr(2, starts, outside, 0, plan.out()), CW_ERROR_ARGUMENT,
               "(0, 2), is outside");
  EXPECT_ERROR(cw_plan_create_csr(2, starts, twice, 0, plan.out()), CW_ERROR_ARGUMENT,
               "(0, 1) twice");
  EXPECT_ERROR(cw_plan_create_csc(2, falling, twice, 0, plan.out()), CW_ERROR_ARGUMENT, "column 1");
  EXPECT_ERROR(cw_plan_create_csr(2, starts, twice, 1, plan.out()), CW_ERROR_ARGUMENT,
               "start at 1");
  EXPECT_ERROR(cw_plan_create_csr(0, starts, twice, 0, plan.out()), CW_ERROR_ARGUMENT,
               "one species");
  EXPECT_ERROR(cw_plan_create_csr(CW_MAX_SPECIES + 1, starts, twice, 0, plan.out()), CW_ERROR_LIMIT,
               "limit of 10000");
}

}  // namespace test
