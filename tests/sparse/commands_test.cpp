// cellwise spmv, mxm and triangles, as a user runs them.
#include "sparse/matrices.h"
#include "support/driver.h"

namespace test {
namespace {

using testing::ElementsAre;

void write_matrix(const std::string &name, const Rows<> &rows) {
  EXPECT_OK(cw_write_sparse((scratch() / name).c_str(), upload(rows.csr())));
}

void expect_refusal(const std::string &command, const std::string &words) {
  const Outcome outcome = run_driver(command);
  EXPECT_EQ(outcome.status, 2) << command;
  EXPECT_THAT(outcome.err, testing::HasSubstr(words));
}

TEST(SparseCommands, Spmv) {
  write_matrix("a.mtx", from_table({{1, 0, 1}, {0, 2, 0}}));
  write_values("x.npy", 3, {1, 2, 2});
  write_values("y.mtx", 2, {1, 10});
  EXPECT_EQ(run_driver("spmv a.mtx x.npy --json --output z.npy").number("norm"), 5);
  EXPECT_THAT(read_values("z.npy"), ElementsAre(3, 4));
  run_driver(
      "spmv a.mtx y.mtx --transpose --alpha -1 --add x.npy --beta 2 --repeat 3 --output z.mtx");
  EXPECT_THAT(read_values("z.mtx"), ElementsAre(1, -16, 3));
  expect_refusal("spmv a.mtx y.mtx", "length 3");
  expect_refusal("spmv a.mtx x.npy --beta 2", "--add");
}

TEST(SparseCommands, Mxm) {
  write_matrix("a.mtx", from_table({{1, 2}, {0, 3}}));
  write_matrix("b.mtx", from_table({{4, 0, 0.5}, {5, 6, 0}}));
  write_matrix("m.mtx", {3, {0, 2, 4}, {0, 1, 0, 2}, {1, 0, 1, 1}});
  EXPECT_EQ(run_driver("mxm a.mtx b.mtx --mask m.mtx --json --output c.mtx").number("sum"), 41);
  Sparse c;
  ASSERT_OK(cw_read_sparse(context(), (scratch() / "c.mtx").c_str(), c.out()));
  EXPECT_EQ(download(c), from_table({{14, 12, 0}, {15, 0, 0}}));
  const auto sum = [](const std::string &words) {
    return run_driver("mxm --json a.mtx " + words).number("sum");
  };
  EXPECT_EQ(sum("b.mtx --mask m.mtx --valued --semiring min-plus --transpose-a --type float"),
            13.5);
  EXPECT_EQ(sum("a.mtx --mask a.mtx --transpose-b --type int64 --repeat 2"), 20);
  expect_refusal("mxm a.mtx b.mtx --mask m.mtx --type int64", "whole numbers");
  expect_refusal("mxm a.mtx b.mtx --mask a.mtx", "the mask is 2 x 2");
}

TEST(SparseCommands, Triangles) {
  write_matrix("a.mtx", {4, {0, 3, 5, 6, 6}, {1, 2, 3, 2, 3, 3}, {1, 1, 1, 1, 1, 0}});
  EXPECT_EQ(run_driver("triangles a.mtx --json").number("triangles"), 4);
  EXPECT_EQ(run_driver("triangles a.mtx --valued --json").number("triangles"), 2);
}

TEST(SparseCommands, StartAGpuOnlyIfItPaysOrIsAskedFor) {
  write_matrix("a.mtx", random_rows(3000, 3000, [](int32_t) { return 20; }));
  write_values("x.npy", 3000, std::vector<double>(3000, 1));
  for (const std::string command :
       {"spmv a.mtx x.npy", "triangles a.mtx", "mxm a.mtx a.mtx --mask a.mtx"}) {
    EXPECT_THAT(run_shell("cellwise " + command).out, testing::ContainsRegex("backend +cpu"));
    EXPECT_EQ(run_shell("CUDA_VISIBLE_DEVICES= cellwise " + command + " --backend cuda").status, 2);
    if (backend() != CW_BACKEND_CUDA) continue;
    EXPECT_THAT(run_shell("cellwise " + command + " --repeat 2 --threads 1").out,
                testing::ContainsRegex("backend +cuda"));
  }
}

}  // namespace
}  // namespace test
