#include "support/driver.h"

namespace {

using testing::HasSubstr;

TEST(Frame, PrintsHelpAndTheVersion) {
  const std::pair<const char *, std::string> cases[] = {
      {"--help", "  solve "},
      {"help solve", "--method auto|lu|bicgstab|cg"},
      {"solve -h", "--backend auto|cpu|cuda"},
      {"--version", cw_version()}};
  for (const auto &[words, text] : cases) {
    const test::Outcome ran = test::run_shell(std::string("cellwise ") + words);
    EXPECT_EQ(ran.status, 0) << words;
    EXPECT_THAT(ran.out, HasSubstr(text));
  }
}

TEST(Frame, RefusesBadUsageWithStatus2) {
  const std::pair<const char *, const char *> cases[] = {
      {"", "usage:"},
      {"slove", "unknown command \"slove\""},
      {"solve", "solve needs BATCH_DIR | A.mtx [b]"},
      {"solve a b c", "unexpected argument \"c\""},
      {"solve a --fast", "unknown option --fast"},
      {"solve a --cells", "--cells needs a value"},
      {"solve a --cells 0", "whole number from 1"},
      {"solve a --cells 2.5", "whole number from 1"},
      {"solve a --cells 1e12", "limited to 1e9"},
      {"solve a --tol -1", "positive number"},
      {"solve a --tol nan", "takes a number"},
      {"solve a --tol 1e10", "below 1"},
      {"solve a --method qr", "takes auto|lu|bicgstab|cg, not \"qr\""},
      {"solve a --check=yes", "takes no value"},
      {"solve a --output x.txt", "must be .npy|.mtx"},
      {"solve a --output no/x.npy", "no/x.npy: cannot write"},
      {"info --threads 100000", "number of threads"},
      {"info >/dev/full", "standard output"}};
  for (const auto &[words, cause] : cases) {
    const test::Outcome ran = test::run_shell(std::string("cellwise ") + words);
    EXPECT_EQ(ran.status, 2) << words;
    EXPECT_EQ(ran.out, "");
    EXPECT_THAT(ran.err, HasSubstr(cause));
  }
}

TEST(Frame, KeepsSmallFilesOnTheCpuUnlessTold) {
  test::write_values("one.mtx", 1, {2});
  EXPECT_EQ(test::run_shell("cellwise spmv one.mtx one.mtx --json").json("backend"), "\"cpu\"");
  EXPECT_THAT(test::run_driver("spmv one.mtx one.mtx").out,
              HasSubstr(cw_backend_name(test::backend())));
}

TEST(Info, DescribesTheMachine) {
  const test::Outcome ran = test::run_driver("info --threads 3 --json --output info.json");
  EXPECT_EQ(ran.status, 0);
  EXPECT_EQ(ran.json("backend"), std::string("\"") + cw_backend_name(test::backend()) + "\"");
  EXPECT_EQ(ran.number("threads"), 3);
  EXPECT_EQ(test::read_file(test::scratch() / "info.json"), ran.out);
  if (test::backend() == CW_BACKEND_CUDA) {
    EXPECT_THAT(ran.json("gpus"), HasSubstr("total_bytes"));
  }
}

TEST(Info, WithoutAGpuAutoFallsBackAndCudaIsAnError) {
  const test::Outcome automatic = test::run_shell("CUDA_VISIBLE_DEVICES= cellwise info --json");
  EXPECT_EQ(automatic.json("backend"), "\"cpu\"");
  EXPECT_NE(automatic.json("no_gpu_because"), "");
  const test::Outcome forced =
      test::run_shell("CUDA_VISIBLE_DEVICES= cellwise info --backend cuda");
  EXPECT_EQ(forced.status, 2);
  EXPECT_THAT(forced.err, testing::AnyOf(HasSubstr("CUDA"), HasSubstr("GPU")));
}

}  // namespace
