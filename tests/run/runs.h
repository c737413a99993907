// Running `cellwise run`, and reading its results.
#ifndef CELLWISE_TESTS_RUNS_H
#define CELLWISE_TESTS_RUNS_H

#include <algorithm>

#include "support/driver.h"

// The folder of the project's mechanisms, as the start of a word of the shell.
#define MODELS "\"${CELLWISE_MODELS:-" CELLWISE_MODELS "}\"/"

#define SKIP_ON_GPU() \
  if (test::backend() != CW_BACKEND_CPU) GTEST_SKIP() << "does not depend on the back end"

namespace runs {

using testing::HasSubstr;

struct Csv {
  std::vector<std::string> names;
  std::vector<std::vector<double>> rows;

  explicit Csv(const std::string &text) {
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
      const bool header = names.empty();
      if (!header) rows.emplace_back();
      std::istringstream fields(line);
      for (std::string field; std::getline(fields, field, ',');)
        header ? names.push_back(field)
               : rows.back().push_back(std::strtod(field.c_str(), nullptr));
    }
  }

  double at(size_t row, const std::string &name) const {
    return rows.at(row).at(std::find(names.begin(), names.end(), name) - names.begin());
  }
};

// The largest |a - b| / (|b| + trace) over the columns of b; NaN if any is.
inline double difference(const Csv &a, const Csv &b, double trace) {
  EXPECT_EQ(a.rows.size(), b.rows.size());
  EXPECT_FALSE(b.rows.empty());
  double worst = 0;
  for (size_t column = 0; column < b.names.size(); column++)
    for (size_t row = 0; row < b.rows.size(); row++) {
      const double exact = b.rows[row][column];
      const double error = std::abs(a.at(row, b.names[column]) - exact) / (std::abs(exact) + trace);
      if (std::isnan(error)) return error;
      worst = std::max(worst, error);
    }
  return worst;
}

// The results of a run that must succeed.
inline Csv run(const std::string &arguments) {
  const test::Outcome outcome = test::run_driver("run " + arguments);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return Csv(outcome.out);
}

inline Csv run_klu(const std::string &arguments) {
  return Csv(test::run_shell("cellwise run --solver klu " + arguments).out);
}

inline void expect_refusal(const std::string &arguments, const std::string &words) {
  const test::Outcome outcome = test::run_driver("run " + arguments);
  EXPECT_EQ(outcome.status, 2) << arguments;
  EXPECT_THAT(outcome.err, HasSubstr(words)) << arguments;
}

// A falls as exp(-K t TEMP / 300). From C, C rises as 1 / (1 / C - t), and so without bound.
inline void write_decay() {
  test::write_file("decay.def",
                   "#DEFVAR\nA = IGNORE; B = IGNORE; C = IGNORE;\n"
                   "#EQUATIONS\nA = B : K * TEMP / 300;\nC + C = 3 C : 1;\n#INITVALUES\nA = 1;\n");
}

// Cells of the tropospheric model that differ in temperature, pollution and time of day.
inline std::string varied_troposphere(int cells) {
  std::ostringstream text;
  text << "temperature,time_offset [h],NO2\n";
  for (int cell = 0; cell < cells; cell++)
    text << 260 + cell * 7 % 45 << ',' << cell * 5 % 24 << ',' << 1e9 * (1 << cell % 11) << '\n';
  test::write_file("grid.csv", text.str());
  return MODELS "troposphere.def --conditions grid.csv --start 0 --end 1h --every 20min ";
}

}  // namespace runs

#endif
