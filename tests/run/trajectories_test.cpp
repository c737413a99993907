// Runs give the right concentrations, however the cells are grouped.
#include "run/runs.h"

namespace runs {
namespace {

std::string mechanism(const std::string &name) {
  return absolute(test::data("mechanisms/" + name)).string() + " ";
}

Csv reference(const std::string &name) {
  return Csv(test::read_file(test::data("reference/" + name + ".csv")));
}

class Reference : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { SKIP_WITHOUT_DATA(); }
  static void expect_match(const std::string &name, const std::string &arguments) {
    const Csv ours = run(arguments + " --rtol 1e-8 --solver " + GetParam());
    const double error = difference(ours, reference(name), 1e4);
    RecordProperty("error", testing::PrintToString(error));
    EXPECT_LT(error, 1e-4);
  }
};

TEST_P(Reference, SmallStrato) {
  expect_match("small_strato", mechanism("small_strato/small_strato.def") + "--every 10800");
}

TEST_P(Reference, Saprc99) {
  expect_match("saprc99", mechanism("saprc99/saprc99.def") + "--every 18000");
}

TEST_P(Reference, Cb05) {
  const Csv start = reference("cb05");
  std::ostringstream values;
  values.precision(17);
  for (size_t i = 1; i < start.names.size(); i++)
    values << start.names[i] << ',' << start.rows[0][i] << '\n';
  const double ppm = 2.1546e13;
  values << "O2," << 209500 * ppm << "\nH2O," << 1000 * ppm << "\nH2," << 0.56 * ppm << "\nM,"
         << 1e6 * ppm << "\npressure," << ppm * 1e12 * 1.380649e-23 * 272.5 << '\n';
  test::write_file("start.csv", values.str());
  expect_match("cb05", mechanism("cb05/cb05cl_ae5_aq.spc") + mechanism("cb05/cb05cl_ae5_aq.eqn") +
                           "--end 7200 --every 300 --temperature 272.5 --conditions start.csv "
                           "--set 'TUV_J_*=1e-4' --set TUV_J_1=0");
}

INSTANTIATE_TEST_SUITE_P(Run, Reference, testing::Values("lu", "bicgstab"),
                         [](const auto &named) { return named.param; });

TEST(Run, MatchesRobertsonsPublishedValuesWithDefaultTolerances) {
  const Csv ours = run(MODELS "robertson.def --every 40");
  EXPECT_NEAR(ours.at(1, "A"), 0.7158270687, 5e-4);
  EXPECT_NEAR(ours.at(1, "B"), 9.185534765e-6, 2e-8);
}

TEST(Run, AnyGroupingMatchesKlu) {
  const std::string grid = varied_troposphere(37) + "--rtol 1e-7 ";
  const Csv klu = run_klu(grid);
  for (const char *options :
       {"", "--group 20 --streams 1", "--group 16 --streams 2 --restart", "--solver bicgstab"})
    EXPECT_LT(difference(run(grid + options), klu, 1e4), 1e-4) << options;
}

// Cells with sunrise a minute apart, over two sunrises and a sunset.
TEST(Run, CellsInTwilightShareTheirSteps) {
  std::string offsets = "time_offset [min]\n";
  for (int cell = 0; cell < 32; cell++) offsets += std::to_string(cell) + "\n";
  test::write_file("grid.csv", offsets);
  const std::string grid = MODELS "troposphere.def --conditions grid.csv --start 3h --end 30h ";
  const test::Outcome outcome =
      test::run_driver("run " + grid + "--every 27h --group 32 --compare --json");
  EXPECT_LT(outcome.number("steps"), 2 * outcome.number("klu_steps"));
  const std::string fine = grid + "--every 9h --rtol 1e-8 --cells 8 ";
  EXPECT_LT(difference(run(fine), run_klu(fine), 1e4), 1e-4);
}

// B multiplies until it has eaten A, at a time that differs in each cell.
TEST(Run, AGroupOfCellsThatIgniteOneByOneIsBrokenUp) {
  test::write_file("fire.def",
                   "#DEFVAR\nA = IGNORE; B = IGNORE; F = IGNORE;\n#EQUATIONS\n"
                   "F = PROD : K;\nA + B = 2 B : 1e4 * exp(-1e3 * C(ind_F));\n#INITVALUES\nA = 1; "
                   "B = 1e-8; F = 1;\n");
  std::string rates = "K\n";
  for (int cell = 0; cell < 1024; cell++) rates += std::to_string(std::pow(1.01, cell)) + "\n";
  test::write_file("grid.csv", rates);
  const test::Outcome outcome = test::run_driver(
      "run fire.def --conditions grid.csv --end 20 --atol 1e-14 --group 1024 --threads 16 "
      "--compare "
      "--json");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_LT(outcome.number("steps"), 10000);
  EXPECT_LT(outcome.number("worst_error"), 0.02);
}

TEST(Run, ThreadsDoNotChangeTheBits) {
  SKIP_ON_GPU();
  const std::string grid = varied_troposphere(50);
  EXPECT_EQ(run(grid + "--threads 1").rows, run(grid + "--threads 3").rows);
  EXPECT_EQ(run_klu(grid + "--threads 1").rows, run_klu(grid + "--threads 3").rows);
}

TEST(Run, DoesNotStepOverADay) {
  test::write_file("sun.def",
                   "#DEFVAR\nA = IGNORE; B = IGNORE;\n#EQUATIONS\nA = B : 1e-5 * SUN;\n"
                   "#INITVALUES\nA = 1;\n");
  const double daylight = 37097.55;  // the integral of SUN over a day
  EXPECT_NEAR(run("sun.def --start 20h --end 68h --rtol 1e-7").at(1, "A"),
              std::exp(-2e-5 * daylight), 1e-4);
}

TEST(Run, OneReactingCellAmongQuietOnesKeepsItsAccuracy) {
  write_decay();
  std::string grid = "K\n1\n";
  for (int cell = 1; cell < 3000; cell++) grid += "0\n";
  test::write_file("grid.csv", grid);
  const std::string common = "decay.def --temperature 300 --end 5 ";
  const double alone = run(common + "--set K=1").at(1, "A");
  EXPECT_NEAR(run(common + "--conditions grid.csv --group 3000").at(3000, "A"), alone, 1e-9);
}

TEST(Run, EndsAtTheEndWhenOutputsDoNotDivideIt) {
  write_decay();
  const Csv ours =
      run("decay.def --set K=1 --temperature 300 --start 1 --end 3.5 --every 1 --rtol 1e-8");
  ASSERT_EQ(ours.rows.size(), 4);
  EXPECT_EQ(ours.at(0, "A"), 1);
  EXPECT_EQ(ours.at(3, "time"), 3.5);
  EXPECT_NEAR(ours.at(3, "A"), std::exp(-2.5), 1e-7);
}

TEST(Run, ReportsAndCompares) {
  const test::Outcome outcome =
      test::run_driver("run " + varied_troposphere(20) + "--compare --json");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.json("failed_cells"), "[]");
  EXPECT_EQ(outcome.number("cells"), 20);
  EXPECT_GT(outcome.number("steps"), 20);
  EXPECT_GT(outcome.number("seconds"), 0);
  for (const char *key : {"worst_error", "klu_worst_error"})
    EXPECT_THAT(outcome.number(key), testing::AllOf(testing::Gt(0), testing::Lt(0.02)));
}

TEST(Run, ComparesASmallSampleOfAGridWithManyDivisors) {
  const test::Outcome outcome =
      test::run_driver("run " MODELS "robertson.def --cells 420 --threads 1 --compare --json");
  EXPECT_THAT(outcome.number("klu_cells"), testing::AllOf(testing::Ge(32), testing::Le(128)));
}

}  // namespace
}  // namespace runs
