#include "io/samples.h"
#include "support/driver.h"

namespace {

using testing::DoubleNear;
using testing::HasSubstr;
using testing::Pointwise;

// Cell c is [c + 2, 1; 1, 3], and its answer is (1, c).
struct SmallBatch {
  explicit SmallBatch(int count) : cells(count) {
    for (int cell = 0; cell < cells; cell++) {
      const double c = cell;
      values.insert(values.end(), {c + 2, 1, 1, 3});
      rhs.insert(rhs.end(), {2 * c + 2, 1 + 3 * c});
      x.insert(x.end(), {1, c});
    }
  }
  void write() const {
    test::write_file("batch/pattern.mtx",
                     market("coordinate pattern general", "2 2 4\n1 1\n1 2\n2 1\n2 2\n"));
    test::write_values("batch/values.npy", cells, values);
    test::write_values("batch/rhs.npy", cells, rhs);
  }
  int cells;
  Values values, rhs, x;
};

// The symmetric tridiagonal matrix (-1, 4, -1), and the b whose answer is all ones.
void write_tridiagonal(int rows) {
  std::ostringstream text;
  text << rows << ' ' << rows << ' ' << 2 * rows - 1 << "\n1 1 4\n";
  for (int i = 2; i <= rows; i++) text << i << ' ' << i << " 4\n" << i << ' ' << i - 1 << " -1\n";
  test::write_file("a.mtx", market("coordinate real symmetric", text.str()));
  Values b(rows, 2);
  b.front() = b.back() = 3;
  test::write_values("b.npy", rows, b);
}

std::string shape_of(const char *name) {
  const std::string header = test::read_file(test::scratch() / name).substr(0, 128);
  return header.substr(header.find('('), header.find(')') - header.find('(') + 1);
}

TEST(Solve, SolvesABatchByEachMethodAndSaysWhatItPicked) {
  const SmallBatch batch(33);
  batch.write();
  for (const std::string method : {"auto", "bicgstab", "cg"}) {
    const test::Outcome ran =
        test::run_driver("solve batch --check --repeat 2 --json -o x.npy --method " + method);
    EXPECT_EQ(ran.status, 0) << ran.err;
    EXPECT_EQ(ran.json("method"), '"' + (method == "auto" ? "lu" : method) + '"');
    EXPECT_THAT(ran.json("backend"), HasSubstr(cw_backend_name(test::backend())));
    EXPECT_EQ(ran.json("cells") + ran.json("failed_cells"), "33[]");
    for (const char *key : {"setup_ns_per_cell", "solve_ns_per_cell", "klu_setup_ns_per_cell",
                            "klu_solve_ns_per_cell"})
      EXPECT_GT(ran.number(key), 0) << key;
    EXPECT_LT(ran.number("klu_worst_difference"), 1e-9);
    EXPECT_THAT(test::read_values("x.npy"), Pointwise(DoubleNear(1e-8), batch.x));
  }
  EXPECT_EQ(shape_of("x.npy"), "(33, 2)");
  EXPECT_THAT(test::run_shell("cellwise solve batch").out,
              testing::ContainsRegex("^backend +cpu\nmethod +lu\n"));
}

TEST(Solve, RepeatsOrCutsTheCellsAcrossChunks) {
  for (const auto &[given, wanted] : {std::pair(7, 3), {7, 100003}, {50001, 150000}}) {
    const SmallBatch batch(given);
    batch.write();
    const test::Outcome ran =
        test::run_driver("solve batch --threads 1 -o x.npy --cells " + std::to_string(wanted));
    EXPECT_EQ(ran.status, 0) << ran.err;
    const Values x = test::read_values("x.npy");
    ASSERT_EQ(x.size(), 2 * wanted);
    for (size_t k = 0; k < x.size(); k++) ASSERT_NEAR(x[k], batch.x[k % batch.x.size()], 1e-9) << k;
  }
}

TEST(Solve, ListsFailedCellsWritesTheOthersAndSavesAReplay) {
  SmallBatch batch(1000);
  batch.values[4 * 777] = NAN;
  batch.values[4 * 5] = batch.values[4 * 5 + 2] = 0;
  batch.write();
  const test::Outcome ran =
      test::run_driver("solve batch --check --json -o x.mtx --save-failed bad");
  EXPECT_EQ(ran.status, 1);
  EXPECT_EQ(ran.json("failed_cells"), "[5,777]");
  EXPECT_THAT(ran.json("failures"), HasSubstr(R"({"reason":"singular","cells":[5]})"));
  EXPECT_THAT(ran.err, HasSubstr("1 of 1000 cells failed: singular"));
  EXPECT_EQ(ran.json("disagreeing_cells"), "[]");
  for (const int k : {10, 11, 1554, 1555}) batch.x[k] = NAN;
  EXPECT_THAT(test::read_values("x.mtx"),
              Pointwise(testing::NanSensitiveDoubleNear(1e-9), batch.x));

  const test::Outcome replayed = test::run_driver("solve bad");
  EXPECT_EQ(replayed.status, 1);
  EXPECT_THAT(replayed.out, HasSubstr("reason singular, cells 0\n"));
  EXPECT_EQ(test::read_file(test::scratch() / "bad/cells.csv"), "cell,original_cell\n0,5\n1,777\n");
  EXPECT_THAT(test::run_driver("solve batch --save-failed ./batch/").err,
              HasSubstr("replace the input"));
}

TEST(Solve, ReportsAnIterationLimitAndACheckThatDisagrees) {
  write_tridiagonal(50);
  const test::Outcome capped =
      test::run_driver("solve a.mtx --method cg --max-iterations 1 --json");
  EXPECT_EQ(capped.status, 1);
  EXPECT_THAT(capped.json("failures"), HasSubstr(cw_cell_status_name(CW_CELL_ITERATION_LIMIT)));
  const test::Outcome rough = test::run_driver("solve a.mtx --method cg --tol 1e-2 --check --json");
  EXPECT_EQ(rough.status, 1);
  EXPECT_EQ(rough.json("failed_cells") + rough.json("disagreeing_cells"), "[][0]");
  EXPECT_GT(rough.number("klu_worst_difference"), 1e-6);
}

TEST(Solve, SolvesOneSystemThatNeedsPivoting) {
  test::write_file("a.mtx", market("array real general", "2 2\n1e-20\n1\n1\n1\n"));
  test::write_file("b.mtx", market("array integer general", "2 1\n1\n2\n"));
  const test::Outcome ran = test::run_driver("solve a.mtx b.mtx -o x.npy --json");
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_EQ(ran.json("rescued") + ran.json("x"), "1[1.0,1.0]");
  EXPECT_EQ(shape_of("x.npy"), "(2,)");
  EXPECT_EQ(test::read_values("x.npy"), Values(2, 1));
}

TEST(Solve, TakesAPatternAndAMissingRightSideAsOnes) {
  test::write_file("a.mtx", market("coordinate pattern general", "2 2 3\n1 2\n2 1\n2 2\n"));
  EXPECT_EQ(test::run_driver("solve a.mtx --cells 2 -o x.npy").status, 0);
  EXPECT_EQ(test::read_values("x.npy"), (Values{0, 1, 0, 1}));
  test::write_file("zero.mtx", market("coordinate real general", "2 2 0\n"));
  EXPECT_EQ(test::run_driver("solve zero.mtx --check --json").json("failed_cells"), "[0]");
}

TEST(Solve, IteratesOnASystemTooLargeForABlock) {
  write_tridiagonal(20000);
  for (const std::string method : {"auto", "cg"}) {
    const test::Outcome ran =
        test::run_driver("solve a.mtx b.npy --check --json -o x.npy --method " + method);
    EXPECT_EQ(ran.status, 0) << ran.err;
    EXPECT_EQ(ran.json("method"), method == "cg" ? "\"cg\"" : "\"bicgstab\"");
    EXPECT_THAT(test::read_values("x.npy"), testing::Each(DoubleNear(1, 1e-7)));
  }
  const test::Outcome direct = test::run_driver("solve a.mtx --method lu");
  EXPECT_EQ(direct.status, 2);
  EXPECT_THAT(direct.err, HasSubstr("limit of 10000"));
}

TEST(Solve, BadInputNamesTheFileAndLeavesTheOutput) {
  SmallBatch(2).write();
  write_tridiagonal(3);
  test::write_values("batch/rhs.npy", 1, {1, 2});
  test::write_file("wide.mtx", market("coordinate real general", "2 3 0\n"));
  test::write_file("bad.mtx", market("coordinate real general", "2 2 1\n3 1 1\n"));
  test::write_file("vast.mtx", market("coordinate real general", "3000000 3000000 1\n1 1 1\n"));
  const std::string output = test::write_file("x.npy", "old");
  const std::pair<std::string, const char *> cases[] = {
      {"absent", "absent: cannot read: No such file"},
      {"wide.mtx", "wide.mtx: the matrix must be square"},
      {"vast.mtx", "vast.mtx: its 3000000 rows are too many"},
      {"bad.mtx", "bad.mtx: line 3: the row index is out of range"},
      {"a.mtx batch/rhs.npy", "needs a vector of length 3"},
      {"batch", "batch/rhs.npy: it has 1 cells"},
      {"batch b.npy", "unexpected argument \"b.npy\""},
      {".", "pattern.mtx: cannot read"}};
  for (const auto &[operands, cause] : cases) {
    const test::Outcome ran = test::run_driver("solve -o x.npy " + operands);
    EXPECT_EQ(ran.status, 2) << operands;
    EXPECT_THAT(ran.err, HasSubstr(cause));
  }
  EXPECT_EQ(test::run_shell("ulimit -f 1; cellwise solve a.mtx --cells 1000 -o x.npy").status, 2);
  EXPECT_EQ(test::read_file(output), "old");
}

TEST(Solve, AgreesWithTheSampleBatches) {
  SKIP_WITHOUT_DATA();
  for (const auto &folder : std::filesystem::directory_iterator(test::data("batches"))) {
    for (const auto &[method, limit] : {std::pair("lu", 1e-11), {"bicgstab", 1e-6}}) {
      const test::Outcome ran = test::run_driver("solve '" + absolute(folder.path()).string() +
                                                 "' --check --json --method " + method);
      EXPECT_EQ(ran.status, 0) << folder << ran.err;
      EXPECT_LT(ran.number("solution_worst_difference"), limit) << folder;
    }
  }
}

TEST(Solve, SolvesTheSampleMatrices) {
  SKIP_WITHOUT_DATA();
  const std::pair<std::string, int> cases[] = {{"impcol_a", 0},   {"west0067_jumbled", 0},
                                               {"skew_int32", 0}, {"bcsstk13", 0},
                                               {"karate", 1},     {"GD98_a", 1}};
  for (const auto &[name, status] : cases) {
    const std::string path = absolute(test::data("matrices") / (name + ".mtx"));
    const test::Outcome ran = test::run_driver("solve --check '" + path + "'");
    EXPECT_EQ(ran.status, status) << name << ran.out << ran.err;
  }
}

}  // namespace
