#include "core/error.h"
#include "io/samples.h"

namespace {

using testing::ElementsAre;

// Two cells of two species and three entries, in the scratch folder.
class Folder : public testing::Test {
 protected:
  void SetUp() override {
    set_pattern("general", "2 2 3\n2 2\n1 1\n2 1\n");
    test::write_values("values.npy", 2, {1, 2, 3, 4, 5, 6});
    test::write_values("rhs.npy", 2, {7, 8, 9, 10});
  }
  void TearDown() override { cw_batch_folder_free(&batch); }

  static void set_pattern(const std::string &symmetry, const std::string &body) {
    test::write_file("pattern.mtx", market("coordinate pattern " + symmetry, body));
  }
  cw_status read() {
    cw_batch_folder_free(&batch);
    return cw_read_batch(test::context(), folder.c_str(), &batch);
  }
  std::vector<int32_t> places() const {
    std::vector<int32_t> all(batch.entries);
    for (int32_t k = 0; k < batch.entries; k++) all[k] = 10 * batch.rows[k] + batch.columns[k];
    return all;
  }
  Values values() const { return {batch.values, batch.values + batch.cells * batch.entries}; }
  Values vectors(const double *array) const { return {array, array + batch.cells * batch.species}; }

  const std::string folder = test::scratch();
  cw_batch_folder batch = {};
};

TEST_F(Folder, KeepsThePatternsOrderAndTakesAnyNpy) {
  test::write_file("weights.npy",
                   npy("'>f4'", "(2, 2)", bytes_of<float>({1, 2, 3, 4}, true), true));
  ASSERT_OK(read());
  EXPECT_THAT(places(), ElementsAre(11, 0, 10));
  EXPECT_THAT(values(), ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(vectors(batch.rhs), ElementsAre(7, 8, 9, 10));
  EXPECT_THAT(vectors(batch.weights), ElementsAre(1, 3, 2, 4));
  EXPECT_EQ(batch.solution, nullptr);
}

TEST_F(Folder, SumsRepeatsAndMirrorsATriangle) {
  set_pattern("general", "2 2 3\n2 1\n1 1\n2 1\n");
  ASSERT_OK(read());
  EXPECT_THAT(places(), ElementsAre(10, 0));
  EXPECT_THAT(values(), ElementsAre(4, 2, 10, 5));
  set_pattern("symmetric", "2 2 3\n1 1\n2 1\n2 2\n");
  ASSERT_OK(read());
  EXPECT_THAT(places(), ElementsAre(0, 10, 11, 1));
  EXPECT_THAT(values(), ElementsAre(1, 2, 3, 2, 4, 5, 6, 5));
}

TEST_F(Folder, RefusesFilesThatDoNotMatch) {
  test::write_values("weights.npy", 2, {1, 1, 0, 1});
  EXPECT_ERROR(read(), CW_ERROR_FILE, "weights must be positive, but that of cell 1, species 0");
  test::write_values("rhs.npy", 1, {1, 2});
  EXPECT_ERROR(read(), CW_ERROR_FILE, "rhs.npy: it has 1 cells, but values.npy has 2");
  set_pattern("symmetric", "2 2 2\n1 1\n2 1\n");
  EXPECT_ERROR(read(), CW_ERROR_FILE, "save it as \"general\"");
  set_pattern("general", "2 2 1\n1 1\n");
  EXPECT_ERROR(read(), CW_ERROR_FILE, "[2, 3], but the entries of pattern.mtx call for [cells, 1]");
  set_pattern("general", "2 3 0\n");
  EXPECT_ERROR(read(), CW_ERROR_FILE, "must be square");
  set_pattern("general", "10001 10001 0\n");
  EXPECT_ERROR(read(), CW_ERROR_LIMIT, "10000 species");
  std::filesystem::remove(folder + "/rhs.npy");
  EXPECT_ERROR(read(), CW_ERROR_FILE, "rhs.npy: cannot read");
}

// A plan of J = [a 0; b 0], whose second diagonal entry is absent.
class Cells : public Folder {
 protected:
  void SetUp() override {
    const int32_t rows[] = {1, 0}, columns[] = {0, 0};
    ASSERT_OK(cw_plan_create_coo(2, 2, rows, columns, 0, plan.out()));
  }
  cw_status write(const cw_matrices &matrices, const cw_vectors *given,
                  const std::vector<int64_t> &cells) {
    return cw_write_cells(test::context(), plan, &matrices, given, cells.size(), cells.data(),
                          folder.c_str());
  }
  test::Owned<cw_plan, cw_plan_destroy> plan;
};

TEST_F(Cells, AreGatheredFromAnyLayoutAndSpace) {
  const int64_t cells = 20000;
  Values numbers(3 * cells);
  for (size_t k = 0; k < numbers.size(); k++) numbers[k] = k + 1;
  for (const cw_space space : {CW_HOST, cw_context_space(test::context())}) {
    const test::Array<double> array(numbers, space);
    for (const cw_strides strides : {cw_strides{0, 0}, {3, 1}, {3, 0}, {1, 2 * cells}}) {
      const cw_vectors given = {.b = array, .strides = strides, .weights = array};
      ASSERT_OK(write({.cells = cells, .a = array, .strides = strides}, &given, {cells - 1, 0}));
      const double last = 1 + (cells - 1) * (strides.cell ? strides.cell : 2);
      const double step = strides.entry ? strides.entry : 1;
      const Values expected = {last, last + step, 1, 1 + step};
      ASSERT_OK(read());
      EXPECT_THAT(places(), ElementsAre(10, 0));
      EXPECT_EQ(values(), expected);
      EXPECT_EQ(vectors(batch.rhs), expected);
      EXPECT_EQ(vectors(batch.weights), expected);
    }
  }
  EXPECT_EQ(test::read_file(folder + "/cells.csv"), "cell,original_cell\n0,19999\n1,0\n");
}

TEST_F(Cells, FormTheMatrixFromTheJacobianAndReplaceAnOlderBatch) {
  test::write_values("solution.npy", 1, {1, 2, 3});
  const test::Array<double> jacobian({2, -2, 4, -8}), gammas({0.5, 0.25});
  ASSERT_OK(write({.cells = 2, .jacobian = jacobian, .gamma = 0.5}, nullptr, {1}));
  ASSERT_OK(read());
  EXPECT_THAT(places(), ElementsAre(10, 0, 11));
  EXPECT_THAT(values(), ElementsAre(-2, 5, 1));
  EXPECT_THAT(vectors(batch.rhs), ElementsAre(1, 1));
  EXPECT_EQ(batch.solution, nullptr);
  ASSERT_OK(write({.cells = 2, .jacobian = jacobian, .gammas = gammas}, nullptr, {1, 0}));
  ASSERT_OK(read());
  EXPECT_THAT(values(), ElementsAre(-1, 3, 1, -1, 2, 1));
}

TEST_F(Cells, AFailedCallLeavesTheFolderAsItWas) {
  const test::Array<double> a({1, 2});
  const std::string old = test::write_file("values.npy", "old");
  EXPECT_ERROR(write({.cells = 1, .a = a}, nullptr, {1}), CW_ERROR_ARGUMENT, "no cell 1");
  std::filesystem::create_directory(folder + "/pattern.mtx");
  EXPECT_ERROR(write({.cells = 1, .a = a}, nullptr, {0}), CW_ERROR_FILE, "pattern.mtx");
  EXPECT_EQ(test::read_file(old), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), 2);
}

TEST_F(Cells, SurviveEachFailedAllocation) {
  const test::Array<double> jacobian({2, -2});
  test::fail_each_allocation([&] {
    CW_TRY(write({.cells = 1, .jacobian = jacobian, .gamma = 1}, nullptr, {0}));
    set_pattern("symmetric", "2 2 3\n1 1\n2 1\n2 2\n");
    test::write_file("rhs.npy", npy("'<i4'", "(2,)", bytes_of<int32_t>({1, 2})));
    const cw_status status = read();
    cw_batch_folder_free(&batch);
    return status;
  });
}

}  // namespace
