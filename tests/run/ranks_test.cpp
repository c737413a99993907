// Under MPI the ranks divide the cells and write one output, and they fail together.
#include "run/runs.h"

#ifdef CELLWISE_MPI

namespace runs {
namespace {

// A shell of each rank's own expands `arguments`, in which $rank is its number. The variables let
// Open MPI run in a small container; it leaks by design.
test::Outcome launch(int ranks, const std::string &arguments) {
  return test::run_shell(
      "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 "
      "OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe "
      "OMPI_MCA_btl=self,vader OMPI_MCA_pml=ob1 ASAN_OPTIONS=detect_leaks=0 "
      "timeout 60 " CELLWISE_MPI " -n " +
      std::to_string(ranks) + " sh -c 'rank=${PMIX_RANK:-$PMI_RANK}; exec cellwise run " +
      arguments + " --backend " + cw_backend_name(test::backend()) + "'");
}

TEST(Ranks, GiveTheResultsOfOneProcess) {
  const std::string grid = varied_troposphere(11) + "--rtol 1e-7 ";
  const Csv klu = run_klu(grid);
  for (int count = 1; count <= 3; count++) {
    const test::Outcome outcome = launch(count, grid + "--json --output out.csv");
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(outcome.number("cells"), 11);
    EXPECT_EQ(outcome.json("ranks"), count > 1 ? std::to_string(count) : "");
    EXPECT_LT(difference(Csv(test::read_file(test::scratch() / "out.csv")), klu, 1e4), 1e-4);
  }
}

TEST(Ranks, MayOutnumberTheCellsAndNameAnotherRanksFailedCell) {
  write_decay();
  test::write_file("c.csv", "K,C\n1,0\n1,2\n");
  const test::Outcome outcome =
      launch(3, "decay.def --conditions c.csv --temperature 300 --end 1 --json -o out.csv");
  EXPECT_EQ(outcome.status, 1) << outcome.err;
  EXPECT_EQ(outcome.json("failed_cells"), "[1]");
  EXPECT_NEAR(Csv(test::read_file(test::scratch() / "out.csv")).at(2, "A"), std::exp(-1), 1e-3);
}

TEST(Ranks, AllEndWhenOneCannotStart) {
  write_decay();
  test::write_file("0.csv", "K\n1\n");
  test::write_file("1.csv", "K\n1\n");
  const test::Outcome outcome =
      launch(3, "decay.def --conditions $rank.csv --temperature 300 --end 1 -o out.csv");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("rank 2: 2.csv"));
  EXPECT_EQ(test::run_shell("ls -A").out, "0.csv\n1.csv\ndecay.def\n");
}

// Rank 0 would go on for days. Rank 1 meets a value that it cannot convert after one second.
TEST(Ranks, AllEndWhenOneFailsLater) {
  test::write_file("sun.def",
                   "#DEFVAR\nA = IGNORE; B = IGNORE;\n#EQUATIONS\nA = B : K * SUN;\nB = A : K;\n"
                   "#INITVALUES\nA = 1;\n");
  test::write_file("c.csv", "cell,time,K,A [ppb]\n0,0,1e-3,\n1,0,1e-3,\n1,1,,40\n");
  const test::Outcome outcome =
      launch(2, "sun.def --conditions c.csv --end 1e13 --max-steps 1e15 -o out.csv");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("rank 1: converting A"));
  EXPECT_EQ(test::run_shell("ls -A").out, "c.csv\nsun.def\n");
}

}  // namespace
}  // namespace runs

#endif
