// Whole files as strings, and arrays as vectors.
#ifndef CELLWISE_TESTS_FILES_H
#define CELLWISE_TESTS_FILES_H

#include <fstream>
#include <sstream>

#include "support/support.h"

namespace test {

inline std::string read_file(const std::filesystem::path &path) {
  std::ostringstream content;
  content << std::ifstream(path).rdbuf();
  return content.str();
}

// Writes a file in the test's scratch folder, and returns its path.
inline std::string write_file(const std::string &name, const std::string &content) {
  const std::filesystem::path path = scratch() / name;
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path) << content;
  return path;
}

// The values of a .npy or .mtx file, in C order. A relative path starts in the scratch folder.
inline std::vector<double> read_values(const std::filesystem::path &path) {
  cw_array array;
  EXPECT_OK(cw_read_array(context(), (scratch() / path).c_str(), &array));
  std::vector<double> values(array.values, array.values + array.rows * array.columns);
  cw_array_free(&array);
  return values;
}

// Writes `values` as an array of `rows` rows in the scratch folder.
inline void write_values(const std::string &name, int64_t rows, std::vector<double> values) {
  const cw_array array = {2, rows, static_cast<int64_t>(values.size()) / rows, values.data()};
  EXPECT_OK(cw_write_array(context(), write_file(name, "").c_str(), &array));
}

}  // namespace test

#endif
