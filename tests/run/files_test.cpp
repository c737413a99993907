// NetCDF in and out, plots and progress.
#include "run/runs.h"

extern "C" {
#include "run/progress.h"
}

namespace runs {
namespace {

#define SKIP_WITHOUT_TOOL(name) \
  if (test::run_shell("command -v " name).status != 0) GTEST_SKIP() << "needs " name

// Enough values that a file is written beside the run, unlike standard output.
std::string large_run() {
  write_decay();
  test::write_file("k.csv", "K,A\n1e-3,1\n2e-3,2\n3e-3,3\n");
  return "cellwise run decay.def --conditions k.csv --temperature 300 --cells 70001 --end 2 "
         "--every 1 --restart --species B,A --backend cpu";
}

TEST(Results, OfALargeGridAreTheSameInAFileAsOnStandardOutput) {
  SKIP_ON_GPU();
  const std::string command = large_run();
  EXPECT_EQ(test::run_shell(command + " --output a.csv && " + command + " | cmp a.csv").status, 0);
}

#ifdef CELLWISE_NETCDF

class Netcdf : public testing::Test {
 protected:
  void SetUp() override {
    SKIP_ON_GPU();
    SKIP_WITHOUT_TOOL("ncgen");
    write_decay();
  }
  static void generate(const std::string &body, const std::string &kind = "classic") {
    test::write_file("c.cdl", "netcdf c {" + body + "}");
    ASSERT_EQ(test::run_shell("ncgen -k " + kind + " -o c.nc c.cdl").status, 0);
  }
};

TEST_F(Netcdf, ResultsHaveNamesAndUnitsAndCanStartARun) {
  const std::string grid = varied_troposphere(5);
  run(grid + "--output out.nc");
  const std::string header = test::run_shell("ncdump -h out.nc").out;
  EXPECT_THAT(header, HasSubstr("double O3(time, cell)"));
  EXPECT_THAT(header, HasSubstr("O3:units = \"molecules/cm3\""));
  const Csv csv = run(grid);
  EXPECT_EQ(run(MODELS "troposphere.def --conditions out.nc --start 40min --end 40min").rows,
            std::vector(csv.rows.begin() + 10, csv.rows.begin() + 15));
}

TEST_F(Netcdf, ResultsOfALargeGridHoldEveryValue) {
  const std::string command = large_run();
  const std::string read_back =
      "cellwise run decay.def --conditions a.nc --set K=0 --temperature 300 --start 1 --end 1 "
      "--species B,A --backend cpu";
  const test::Outcome outcome =
      test::run_shell(command + " --output a.nc && " + command + " | grep ^1, >a.csv && " +
                      read_back + " | grep ^1, | cmp a.csv");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

TEST_F(Netcdf, ConditionsMayBeGriddedPackedAndTimed) {
  for (const char *kind : {"classic", "netCDF-4"}) {
    generate(
        "dimensions: time = 2; lat = 2; lon = 2;"
        "variables: float time(time); time:units = \"minutes since 2020-01-01\";"
        "short A(lat, lon); A:scale_factor = 0.5; A:add_offset = 1.; A:_FillValue = -9s;"
        "double K(time, lat, lon); double temperature; temperature:units = \"degC\";"
        "data: time = 0, 1; A = 0, 2, -9, 6; K = 0, 0, 0, 0.01, 0, 0.01, 0, 0.02; temperature = "
        "26.85;",
        kind);
    const test::Outcome outcome =
        test::run_driver("run decay.def --conditions c.nc --end 2min --rtol 1e-8");
    EXPECT_THAT(outcome.err, HasSubstr("cell 2 failed at 0 s: A is missing"));
    EXPECT_NEAR(Csv(outcome.out).at(5, "A"), 2 * std::exp(-0.6), 1e-6);
    EXPECT_NEAR(Csv(outcome.out).at(7, "A"), 4 * std::exp(-1.8), 1e-6);
  }
}

TEST_F(Netcdf, AValueThatWasNeverWrittenIsMissingInAnyType) {
  for (const std::string type : {"short", "ushort", "int", "uint", "int64", "uint64", "float"}) {
    generate("dimensions: x = 2; variables: " + type +
                 " A(x); A:scale_factor = 1e-30; A:add_offset = 1.; data: A = 1, _;",
             "netCDF-4");
    EXPECT_THAT(
        test::run_driver("run decay.def --conditions c.nc --set K=1 --temperature 300 --end 1").err,
        HasSubstr("cell 1 failed at 0 s: A is missing"))
        << type;
  }
}

TEST_F(Netcdf, EveryMissingValueIsMissingInTheVariablesOwnPrecision) {
  for (const std::string declaration :
       {"double A(x); A:missing_value = -1., 1e20;", "float A(x); A:missing_value = 1e20;"}) {
    generate("dimensions: x = 2; variables: " + declaration + " data: A = 1, 1e20;");
    EXPECT_THAT(
        test::run_driver("run decay.def --conditions c.nc --set K=1 --temperature 300 --end 1").err,
        HasSubstr("cell 1 failed at 0 s: A is missing"))
        << declaration;
  }
}

TEST_F(Netcdf, IntegersMarkedUnsignedAreReadSo) {
  const std::string arguments = "decay.def --conditions c.nc --set K=1 --temperature 300 --end 1";
  generate("dimensions: x = 2; variables: double A(x); data: A = 100001, 165534;");
  const Csv expected = run(arguments);
  generate(
      "dimensions: x = 2; variables: short A(x); A:_Unsigned = \"true\"; A:add_offset = 1e5;"
      "data: A = 1, -2;");
  EXPECT_EQ(run(arguments).rows, expected.rows);
}

TEST_F(Netcdf, AnAttributeThatCannotBeHonouredIsRefused) {
  for (const auto &[attribute, cause] :
       {std::pair{"scale_factor = \"0.5\"", "scale_factor is not a number"},
        {"missing_value = \"-999\"", "missing_value is not a number"},
        {"add_offset = 1., 2.", "add_offset has 2 values"},
        {"units = 1.", "units must be a short text"}}) {
    generate(std::string("dimensions: x = 1; variables: double A(x); A:") + attribute +
             "; data: A = 1;");
    expect_refusal("decay.def --conditions c.nc --set K=1 --temperature 300 --end 1",
                   std::string("variable A: its attribute ") + cause);
  }
}

TEST_F(Netcdf, AFileThatIsMostlyHeaderIsReadUnlessItIsCutShort) {
  const std::string arguments = "decay.def --conditions c.nc --set K=1 --temperature 300 --end 1";
  for (const char *kind : {"classic", "64-bit-offset", "cdf5"}) {
    for (const size_t history : {100, 1000, 5000}) {
      SCOPED_TRACE(testing::Message() << kind << " " << history);
      generate("dimensions: x = 2; variables: double A(x); :history = \"" +
                   std::string(history, 'x') + "\"; data: A = 3, 4;",
               kind);
      EXPECT_EQ(run(arguments).at(1, "A"), 4);
      const std::filesystem::path path = test::scratch() / "c.nc";
      for (const int lost : {1, 40}) {
        std::filesystem::resize_file(path, std::filesystem::file_size(path) - lost);
        expect_refusal(arguments, "cut short");
      }
    }
  }
}

TEST_F(Netcdf, BadConditionsAreRefused) {
  const std::string arguments = "decay.def --conditions c.nc --end 1 --temperature 300";
  generate(
      "dimensions: x = 2; y = 2; variables: double A(x, y); double K(y, x);"
      "data: A = 1, 2, 3, 4; K = 1, 2, 3, 4;");
  expect_refusal(arguments, "variable K: its dimensions differ");
  generate("dimensions: x = 1; variables: double wind(x); data: wind = 1;");
  expect_refusal(arguments, "no variable is named");
  generate("dimensions: x = 4000; variables: double K(x); data: K = 1;");
  std::filesystem::resize_file(test::scratch() / "c.nc", 9000);
  expect_refusal(arguments, "cut short");
}

#else

TEST(Netcdf, IsRefusedByABuildWithoutIt) {
  expect_refusal(MODELS "robertson.def --output out.nc", "has no NetCDF");
}

#endif

TEST(Progress, ShowsTheShareDoneAndTheTimeLeftOnceItIsDue) {
  const std::string path = test::write_file("log", "");
  FILE *log = std::fopen(path.c_str(), "w");
  ASSERT_NE(log, nullptr);
  cw_progress progress = cw_progress_start(log, 400);
  progress.next = INFINITY;
  cw_progress_add(&progress, 40);
  progress.began -= 1190;
  progress.next = 0;
  cw_progress_add(&progress, 60);
  std::fclose(log);
  EXPECT_EQ(test::read_file(path), " 25% done, about 60 min left\n");
}

TEST(Plot, ShowsTheChosenSpeciesAndTheirSpread) {
  SKIP_ON_GPU();
  const std::string grid = varied_troposphere(12);
  if (!CELLWISE_PLOTS) return expect_refusal(grid + "--plot p.svg", "draws no plots");
  SKIP_WITHOUT_TOOL("gnuplot");
  run(grid + "--species O3,NO2 --plot \"it's.svg\"");
  const std::string picture = test::read_file(test::scratch() / "it's.svg");
  for (const char *words : {">O3<", ">NO2<", "molecules/cm3", "Median of 12 cells", "<polygon"})
    EXPECT_THAT(picture, HasSubstr(words));
  expect_refusal(grid + "--plot p.svg", "--species");
  expect_refusal(grid + "--species O3 --plot p.gif", ".png, .svg or .pdf");
}

}  // namespace
}  // namespace runs
