// Conditions as CSV: their spellings, their units, and which of several values holds.
#include "run/runs.h"

namespace runs {
namespace {

class Conditions : public testing::Test {
 protected:
  void SetUp() override {
    SKIP_ON_GPU();
    write_decay();
  }
  static Csv run_with(const std::string &text, const std::string &options = "--end 1") {
    test::write_file("c.csv", text);
    return run("decay.def --conditions c.csv --rtol 1e-8 " + options);
  }
};

TEST_F(Conditions, GiveTheSameResultsHoweverTheyAreSaved) {
  const Csv clean = run_with("cell,temperature,K,A\n0,300,0.5,2\n1,150,1.25,3\n");
  EXPECT_NEAR(clean.at(2, "A"), 2 * std::exp(-0.5), 1e-6);
  EXPECT_NEAR(clean.at(3, "A"), 3 * std::exp(-0.625), 1e-6);
  for (const char *text :
       {"\xEF\xBB\xBF\"cell\",\"temperature\",K,A\r\n0,300,\"0.5\",2\r\n1,150,1.25,3",
        "# from numpy\n# cell temperature K A\n0 300 0.5 2\n1 150 1.25 3\n",
        "site,temperature,K,A,Remarks\nOslo,300,0.5,2,\nRome,150,1.25,3,\"hot, dry\"\n",
        "cell,temperature,K,A\r0,300,0.5,2\r1,150,1.25,3\r",
        "Cell;TEMPERATURE;k;a\n0;300;0,5;2\n1;150;1,25;3\n",
        "cell\ttemperature\tK\tA\n0\t300\t0.5\t2\n1\t150\t1.25\t3\n",
        "  cell  temperature  K  A\n  0  3.0D2  5e-1  2\n  1  150  1.25  +3\n",
        "By temperature\n\ncell, temperature, K, A,\n,,\n1,150,1.25,3,\n# x\n0,300,.5,2,\n\n",
        "Time Offset [H],Temperature,K,A\n0,300,0.5,2\n0,150,1.25,3\n",
        "temperature (K),K [1/s],A [molecules/cm3]\n300,0.5,2\n150,1.25,3\n",
        "cell,temperature,K,A\n,K,min-1,cm-3\n0,300,30,2\n1,150,75,3\n"})
    EXPECT_EQ(run_with(text).rows, clean.rows) << text;
}

TEST_F(Conditions, AreRefusedWithTheLineAndTheCause) {
  for (const auto &[text, words] : std::vector<std::pair<std::string, std::string>>{
           {"", "c.csv: the file is empty"},
           {"1,2\n3,4\n", "no header"},
           {"K,A\n", "no row of numbers"},
           {"K,A,Z\n1,2,3\n", "c.csv:2: 'Z' is no species or input"},
           {"K,A\n1,2\n#DIV/0!,2\n", "c.csv:3: K is '#DIV/0!'"},
           {"K,A,a\n1,2,3\n", "A is given twice"},
           {"K,A\n1,2\n1,x\n", "c.csv:3: A is 'x'"},
           {"K,A,B\n1,2,3\n1,2\n", "c.csv:3: the header has 3 fields"},
           {"K,A\n1,2,3\n", "'3' stands in a column that has no name"},
           {"K,A\n1,\"101,325\"\n", "decimals or thousands"},
           {"cell,K\n1.5,1\n", "a whole number"},
           {"cell,K\n4,1\n4,2\n", "two rows for cell 4"},
           {"cell,K\n4,1\n5,\n", "cell 5 has no value at the start for K"},
           {"K,temperature [F]\n1,70\n", "use K or degC"}}) {
    test::write_file("c.csv", text);
    expect_refusal("decay.def --conditions c.csv --end 1 --temperature 300", words);
  }
}

TEST_F(Conditions, ConvertUnits) {
  const Csv ours =
      run_with("temperature [degC],pressure [hPa],K,A [ppb],B [mol/m3]\n25,1000,0,40,1e-9\n");
  EXPECT_NEAR(ours.at(0, "A") / (40e-9 * 1e5 / (1.380649e-17 * 298.15)), 1, 1e-12);
  EXPECT_NEAR(ours.at(0, "B") / 6.02214076e8, 1, 1e-12);
}

TEST_F(Conditions, HoldFromTheirTimeUntilTheNext) {
  const Csv ours = run_with("time,cell,K,B\n0,5,1,\n0,9,2,\n0.5,9,0,\n1.5,5,3,\n2,9,,7\n",
                            "--temperature 300 --end 2 --every 1");
  EXPECT_EQ(ours.at(5, "cell"), 9);
  EXPECT_NEAR(ours.at(4, "A"), std::exp(-3), 1e-6);
  EXPECT_NEAR(ours.at(5, "A"), std::exp(-1), 1e-6);
  EXPECT_EQ(ours.at(5, "B"), 7);
}

TEST_F(Conditions, OfACellComeBeforeThoseForAll) {
  test::write_file("all.csv", "A,5\nB,6\nK,1\n");
  const Csv ours =
      run_with("cell,A,lat\n0,2,50\n1,,51\n",
               "--end 0 --conditions all.csv --set A=4 --temperature 300 --ignore lat");
  EXPECT_THAT(ours.rows, testing::ElementsAre(std::vector<double>{0, 0, 2, 6, 0},
                                              std::vector<double>{0, 1, 4, 6, 0}));
}

TEST_F(Conditions, AreRepeatedToTheNumberOfCells) {
  const Csv ours = run_with("K,A\n0,2\n0,3\n", "--end 0 --temperature 300 --cells 3 --species A");
  EXPECT_THAT(ours.rows,
              testing::ElementsAre(std::vector<double>{0, 0, 2}, std::vector<double>{0, 1, 3},
                                   std::vector<double>{0, 2, 2}));
}

TEST_F(Conditions, MayBeMusicasOwnFile) {
  SKIP_WITHOUT_DATA();
  const std::string folder = absolute(test::data("mechanisms/ts1/"));
  const std::string ts1 =
      folder + "ts1.json --conditions " + folder + "initial_conditions.csv --end 0";
  expect_refusal(ts1, "no value at the start for USER.");
  EXPECT_EQ(run(ts1 + " --set 'USER.usr_*=0'").at(0, "O3"), 2.49e-6);
}

}  // namespace
}  // namespace runs
