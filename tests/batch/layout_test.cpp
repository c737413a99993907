// Strides, memory spaces and awkward counts.
#include "batch/batches.h"

namespace test {

constexpr double kUntouched = -7.25;

static Values lay_out(const Values &packed, int64_t cells, cw_strides strides) {
  const auto length = int64_t(packed.size()) / cells;
  Values laid((cells - 1) * strides.cell + (length - 1) * strides.entry + 40, kUntouched);
  for (int64_t at = 0; at < cells * length; at++)
    laid[at / length * strides.cell + at % length * strides.entry] = packed[at];
  return laid;
}

using Layout = cw_strides (*)(int64_t cells, int64_t length);
constexpr Layout kLayouts[] = {[](int64_t, int64_t length) {
                                 return cw_strides{length, 1};
                               },
                               [](int64_t cells, int64_t) {
                                 return cw_strides{1, cells};
                               },
                               [](int64_t cells, int64_t) {
                                 return cw_strides{1, cells + 1};
                               },
                               [](int64_t, int64_t length) {
                                 return cw_strides{length + 3, 1};
                               },
                               [](int64_t cells, int64_t) {
                                 return cw_strides{2, 2 * cells + 1};
                               }};

// x must have the bits of `right`, and everything between and after its elements must be as it was.
static void expect_same(cw_solver *solver, const Batch &batch, const Values &right, Layout layout,
                        cw_space of_matrices, cw_space of_vectors, bool in_place,
                        bool guess = false) {
  const int64_t cells = batch.cells();
  const cw_strides for_a = layout(cells, batch.entries());
  const cw_strides strides = layout(cells, batch.n);
  const Values ones(batch.b.size(), 1);
  const Array<double> a(lay_out(batch.values, cells, for_a), of_matrices);
  const Array<double> b(lay_out(batch.b, cells, strides), of_vectors);
  const Array<double> w(lay_out(batch.weights.empty() ? ones : batch.weights, cells, strides),
                        of_vectors);
  const Array<double> x(lay_out(ones, cells, strides), of_vectors);
  set_up(solver, {.cells = cells, .a = a, .strides = for_a});
  solve(solver, {.b = b, .x = in_place ? b : x, .strides = strides, .weights = w, .guess = guess});
  EXPECT_TRUE(same_bits((in_place ? b : x).read(), lay_out(right, cells, strides)))
      << cells << " cells of " << batch.n << ", strides " << strides.cell << ' ' << strides.entry;
}

TEST(Layout, OddCountsAreRightAndWriteNothingElse) {
  const cw_space space = cw_context_space(context());
  for (const cw_method method : kMethods) {
    for (const int32_t species : {1, 3, 33}) {
      const Batch all = suited_to(method, species, 1001);
      const Solver solver = solver_for(all, {method});
      const Values right = answer_of(solver, all).x;
      EXPECT_LT(all.worst_error(right, all.reference()), error_allowed(method));
      for (const int64_t cells : {1, 3, 31, 33, 1001})
        expect_same(solver, all.repeated(cells), slice(right, 0, cells * species), kLayouts[0],
                    space, space, false);
    }
  }
}

static Batch with_a_rescue(cw_method method) {
  Batch batch = suited_to(method, 21, 45);
  for (int32_t i = 0; i < 21 && method == CW_METHOD_LU; i++) batch.at(17, i, i) *= 1e-9;
  return batch;
}

TEST(Layout, EveryLayoutAndSpaceGivesTheSameBits) {
  const cw_space own = cw_context_space(context());
  for (const cw_method method : kMethods) {
    const Batch batch = with_a_rescue(method);
    const Solver solver = solver_for(batch, {method});
    const Values right = answer_of(solver, batch).x;
    int turn = 0;
    for (const Layout layout : kLayouts)
      for (const auto &[matrices, vectors] : {std::pair{own, own},
                                              {CW_HOST, CW_HOST},
                                              {CW_PINNED, CW_PINNED},
                                              {own, CW_HOST},
                                              {CW_HOST, own}})
        expect_same(solver, batch, right, layout, matrices, vectors, turn++ % 2);
  }
}

TEST(Layout, AGuessIsReadInEveryLayout) {
  const Batch batch = suited_to(CW_METHOD_BICGSTAB, 21, 75);
  const Solver solver = solver_for(batch, {CW_METHOD_BICGSTAB});
  Values ones(batch.b.size(), 1);
  const Values right = answer_of(solver, batch, {.x = ones.data(), .guess = true}).x;
  EXPECT_FALSE(same_bits(right, answer_of(solver, batch).x));
  for (const Layout layout : kLayouts)
    expect_same(solver, batch, right, layout, CW_HOST, CW_HOST, false, true);
}

// Enough cells for every thread to take several runs of them, and for the GPU's stages to be
// reused.
TEST(Layout, LongHostBatchesGiveTheSameBits) {
  const bool gpu = backend() == CW_BACKEND_CUDA;
  for (const cw_method method : {CW_METHOD_LU, CW_METHOD_BICGSTAB}) {
    const Batch batch = with_a_rescue(method).repeated(gpu ? 30011 : 2011);
    const Values right = answer_of(batch, {method}).x;
    int turn = 0;
    for (const int64_t budget : {0, gpu ? 8000000 : 0}) {
      const Solver solver = solver_for(batch, {.method = method, .device_bytes = budget});
      for (const Layout layout : kLayouts)
        for (const cw_space space : {CW_HOST, CW_PINNED})
          expect_same(solver, batch, right, layout, space, space, turn++ % 3 == 0);
    }
  }
}

TEST(Layout, AutoKeepsASmallHostBatchOnTheCpuAndStillTakesDeviceVectors) {
  SKIP_WITHOUT_GPU();
  Context automatic;
  ASSERT_OK(cw_context_create(nullptr, automatic.out()));
  const Batch batch = with_a_rescue(CW_METHOD_LU);
  const Values right = answer_of(batch).x;
  const Solver solver = solver_for(batch, {}, automatic);
  for (const cw_space space : {CW_HOST, CW_DEVICE}) {
    expect_same(solver, batch, right, kLayouts[3], space, CW_DEVICE, false);
    cw_solver_info info;
    cw_solver_describe(solver, &info);
    EXPECT_EQ(info.backend, space == CW_HOST ? CW_BACKEND_CPU : CW_BACKEND_CUDA);
  }
}

}  // namespace test
