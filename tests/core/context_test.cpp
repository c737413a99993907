#include "core/arena.h"
#include "support/allocations.h"
#include "support/support.h"

namespace {

using Context = test::Owned<cw_context, cw_context_destroy>;

TEST(Context, AutoFallsBackToTheCpuAndCudaSaysWhyNot) {
  int32_t gpus = 0;
  const bool has_gpu = cw_device_count(&gpus) == CW_OK;
  Context context;
  ASSERT_OK(cw_context_create(nullptr, context.out()));
  EXPECT_EQ(cw_context_backend(context), has_gpu ? CW_BACKEND_CUDA : CW_BACKEND_CPU);
  const cw_context_options absent = {.backend = CW_BACKEND_CUDA, .device = gpus};
  EXPECT_NE(cw_context_create(&absent, context.out()), CW_OK);
  EXPECT_THAT(cw_last_error(), testing::ContainsRegex("no (usable GPU|GPU|CUDA)"));
}

TEST(Context, RefusesBadOptions) {
  Context context;
  const cw_context_options options = {.threads = -1};
  EXPECT_ERROR(cw_context_create(&options, context.out()), CW_ERROR_ARGUMENT, "threads");
}

TEST(Context, OwnsAStreamOnTheCurrentDevice) {
  Context context;
  const cw_context_options options = {
      .backend = test::backend(), .device = CW_CURRENT_DEVICE, .own_stream = true};
  ASSERT_OK(cw_context_create(&options, context.out()));
  EXPECT_EQ(cw_context_stream(context) != nullptr, test::backend() == CW_BACKEND_CUDA);
  const test::Array<int> array({1});
  ASSERT_OK(cw_zero(context, array, sizeof(int)));
  ASSERT_OK(cw_device_synchronize(context));
  EXPECT_THAT(array.read(), testing::ElementsAre(0));
}

TEST(Memory, CopiesLocatesAndClears) {
  const test::Array<int> array({1, 2, 3});
  EXPECT_EQ(cw_locate(test::context(), array), cw_context_space(test::context()));
  ASSERT_OK(cw_zero(test::context(), array, sizeof(int)));
  EXPECT_THAT(array.read(), testing::ElementsAre(0, 2, 3));
}

TEST(Arena, KeepsContentWhenResizingAndRefusesOverflow) {
  cw_arena arena = {};
  int *numbers = CW_NEW(&arena, int, 2);
  numbers[1] = 7;
  numbers = static_cast<int *>(cw_arena_resize(&arena, numbers, 100, sizeof(int)));
  EXPECT_EQ(numbers[1], 7);
  EXPECT_EQ(arena.bytes[CW_HOST], 400);
  EXPECT_EQ(CW_NEW(&arena, double, INT64_MAX / 2), nullptr);
  EXPECT_EQ(arena.status, CW_ERROR_MEMORY);
  cw_arena_free(&arena);
}

TEST(Arena, SurvivesEveryFailedAllocation) {
  test::fail_each_allocation([] {
    cw_arena arena = {.context = test::context()};
    for (const cw_space space : {CW_HOST, CW_PINNED, cw_context_space(test::context())})
      cw_arena_take(&arena, space, 10, sizeof(double));
    const cw_status status = arena.status;
    cw_arena_free(&arena);
    return status;
  });
}

}  // namespace
