// A cell that cannot be integrated is named, and the others keep their results.
#include "run/runs.h"

namespace runs {
namespace {

// Forty cells, of which 107 has `bad` for its K and C.
test::Outcome run_with_bad_cell(const std::string &bad, const std::string &options) {
  write_decay();
  std::string grid = "cell,K,C\n";
  for (int cell = 0; cell < 40; cell++)
    grid += std::to_string(100 + cell) + "," + (cell == 7 ? bad : std::to_string(cell) + "e-2,0") +
            "\n";
  test::write_file("grid.csv", grid);
  const test::Outcome outcome = test::run_shell(
      "cellwise run decay.def --conditions grid.csv --temperature 300 --end 3 --every 1 --rtol "
      "1e-6 "
      "--json --output out.csv --backend " +
      std::string(cw_backend_name(test::backend())) + options);
  EXPECT_EQ(outcome.status, 1) << outcome.err;
  EXPECT_EQ(outcome.json("failed_cells"), "[107]");
  const Csv results(test::read_file(test::scratch() / "out.csv"));
  EXPECT_TRUE(std::isnan(results.at(127, "A")));
  for (int row = 0; row < 160; row++)
    if (row % 40 != 7) {
      EXPECT_NEAR(results.at(row, "A"), std::exp(-0.01 * (row % 40) * results.at(row, "time")),
                  1e-4);
    }
  return outcome;
}

TEST(Failure, OfACellThatGrowsWithoutBoundKeepsItsEarlierOutputs) {
  for (const char *options :
       {"", " --restart", " --solver bicgstab", " --solver klu --backend cpu"}) {
    if (test::backend() == CW_BACKEND_CUDA && std::string(options).ends_with("cpu")) continue;
    EXPECT_THAT(run_with_bad_cell("1,0.4", options).err, HasSubstr("cell 107 failed at 2.4"));
    EXPECT_NEAR(Csv(test::read_file(test::scratch() / "out.csv")).at(87, "C"), 2, 1e-2) << options;
  }
}

TEST(Failure, OfAMissingValueNamesIt) {
  EXPECT_THAT(run_with_bad_cell("nan,0", "").err,
              HasSubstr("cell 107 failed at 0 s: K is missing"));
}

TEST(Failure, OfOverflowingRatesIsFoundAtOnce) {
  EXPECT_THAT(run_with_bad_cell("1,1e200", "").err, HasSubstr("rates are not finite"));
}

TEST(Failure, OfTheStepLimitSaysSo) {
  const test::Outcome outcome = test::run_driver("run " MODELS "chapman.def --max-steps 5 --json");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("--max-steps"));
}

TEST(Failure, OfBadUsageNamesTheCause) {
  SKIP_ON_GPU();
  write_decay();
  expect_refusal("decay.def --end 1 --temperature 300", "no value at the start for K");
  const std::string good = "decay.def --set K=1 --temperature 300 ";
  for (const auto &[options, words] : std::vector<std::pair<std::string, std::string>>{
           {"", "needs --end"},
           {"--start 2 --end 1", "comes before the start"},
           {"--end 1 --every 0", "must be positive"},
           {"--end 1 --every 1e-9", "at most 100000000 output times"},
           {"--end soon", "'soon' is no time"},
           {"--end 1 --rtol 2", "relative tolerance"},
           {"--end 1 --cells 1e10", "at most 2000000000 cells"},
           {"--end 1 --set Q=1", "'Q' is no species or input"},
           {"--end 1 --set A", "NAME=VALUE"},
           {"--end 1 --set A=1,5", "not a number"},
           {"--end 1 --set A=-999", "A is negative in cell 0"},
           {"--end 1 --set A=3kg", "cannot be given in 'kg'"},
           {"--end 1 --set A=3ppb", "needs the temperature and the pressure"},
           {"--end 1 --temperature -5", "above 0 K"},
           {"--end 1 --species A,Z", "no variable species 'Z'"},
           {"--end 1 --conditions absent.csv", "absent.csv"}})
    expect_refusal(good + options, words);
}

TEST(Failure, LeavesAnOldOutputAsItWas) {
  SKIP_ON_GPU();
  test::write_file("out.csv", "old");
  // The larger is written beside the run.
  for (const std::string size : {"--cells 100", "--cells 50000 --end 1e-9 --every 1e-9"}) {
    const test::Outcome outcome = test::run_shell(
        "ulimit -f 8; cellwise run " MODELS "robertson.def --backend cpu --output out.csv " + size);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("cannot write"));
    EXPECT_EQ(test::run_shell("ls -A; cat out.csv").out, "out.csv\nold");
  }
}

}  // namespace
}  // namespace runs
