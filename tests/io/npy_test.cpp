#include <unistd.h>

#include <cmath>
#include <numeric>

#include "io/samples.h"

namespace {

Values read_npy(const std::string &content) {
  return test::read_values(test::write_file("v.npy", content));
}

template <class T>
void expect_type(const std::string &code, const std::vector<T> &values) {
  for (const bool swapped : {false, true})
    EXPECT_EQ(
        read_npy(npy((swapped ? "'>" : "'<") + code + "'", "(2,)", bytes_of(values, swapped))),
        Values(values.begin(), values.end()))
        << code;
}

TEST(Npy, ReadsEachRealTypeInEitherByteOrder) {
  expect_type<double>("f8", {0.1, -1e300});
  expect_type<float>("f4", {0.1F, -3e30F});
  expect_type<int64_t>("i8", {-5, INT64_MIN});
  expect_type<int32_t>("i4", {-5, INT32_MAX});
  expect_type<int16_t>("i2", {-300, 300});
  expect_type<int8_t>("i1", {-128, 127});
  expect_type<uint64_t>("u8", {5, UINT64_MAX});
  expect_type<uint32_t>("u4", {5, UINT32_MAX});
  EXPECT_EQ(read_npy(npy("'|b1'", "(2,)", {1, 0})), (Values{1, 0}));
  EXPECT_EQ(read_npy(npy("'<f2'", "(3,)", bytes_of<uint16_t>({0xbe00, 1, 0x7c00}))),
            (Values{-1.5, 0x1p-24, INFINITY}));
}

TEST(Npy, ReadsFortranOrderAndEachVersion) {
  Values by_rows(3 * 70), by_columns;
  std::iota(by_rows.begin(), by_rows.end(), 0);
  for (int k = 0; k < 3 * 70; k++) by_columns.push_back(by_rows[k % 70 * 3 + k / 70]);
  for (const char version : {1, 2, 3})
    EXPECT_EQ(read_npy(npy("'<f8'", "(70, 3)", bytes_of(by_columns), true, version)), by_rows);
  EXPECT_EQ(read_npy(npy("'<f8'", "(1L, 1L)", bytes_of<double>({4}))), Values{4});
  EXPECT_EQ(read_npy(npy("'<f8'", "()", bytes_of<double>({4}))), Values{4});
  EXPECT_EQ(read_npy(npy("'<f8'", "(0,)", "")), Values{});
}

TEST(Npy, RefusesBadFilesAndNamesTheCause) {
  const std::string one = bytes_of<double>({1});
  const std::pair<std::string, const char *> cases[] = {
      {npy("'<f8'", "(2,)", one),
       "truncated: its shape calls for 16 bytes of values, and it has 8"},
      {npy("'<f4'", "(1,)", one), "too long"},
      {npy("'<f8'", "(4294967296, 4294967296)", ""), "truncated"},
      {npy("'<f8'", "(99999999999999999999999,)", one), "truncated"},
      {npy("'<f8'", "(-1,)", one), "no valid shape"},
      {npy("'<f8'", "(1, 1, 1)", one), "3 dimensions"},
      {npy("'<c16'", "(1,)", one + one), "complex"},
      {npy("'|O'", "(1,)", one), "type '|O' is not supported"},
      {npy("[('a', '<f8')]", "(1,)", one), "not supported"},
      {npy("'<f8'", "(1,)", one, false, 4), "version 4"},
      {"PK\x03\x04", ".npz"},
      {"1.0\n2.0\n", "not a .npy or Matrix Market file"}};
  for (const auto &[content, cause] : cases)
    EXPECT_ERROR(read_array_status(content), CW_ERROR_FILE, cause);
  const std::string whole = npy("'<f8'", "(1,)", one);
  for (size_t size = 6; size < whole.size(); size++)
    EXPECT_ERROR(read_array_status(whole.substr(0, size)), CW_ERROR_FILE, "truncated");
}

TEST(Arrays, AreWrittenAsTheExtensionSays) {
  const Values values = {1, -0.0, 0.1, 1e-310, INFINITY, 1.0 / 3};
  for (const char *name : {"a.npy", "a.MTX"}) {
    test::write_values(name, 2, values);
    EXPECT_EQ(bytes_of(test::read_values(name)), bytes_of(values));
  }
  const std::string path = test::scratch() / "a.npy";
  EXPECT_EQ(test::read_file(path), npy("'<f8'", "(2, 3)", bytes_of(values)));
  ASSERT_OK(cw_write_vector(nullptr, path.c_str(), 6, values.data()));
  EXPECT_EQ(test::read_file(path), npy("'<f8'", "(6,)", bytes_of(values)));
  EXPECT_ERROR(cw_write_vector(nullptr, "x.txt", 6, values.data()), CW_ERROR_ARGUMENT,
               ".npy or .mtx");
}

TEST(Arrays, AVectorIsARowOrAColumnOfTheRightLength) {
  const auto read = [](int64_t rows, int64_t length) {
    test::write_values("v.npy", rows, {1, 2, 3, 4});
    cw_array vector;
    const cw_status status =
        cw_read_vector(nullptr, (test::scratch() / "v.npy").c_str(), length, &vector);
    EXPECT_EQ(vector.rows, status == CW_OK ? length : 0);
    cw_array_free(&vector);
    return status;
  };
  EXPECT_OK(read(1, 4));
  EXPECT_OK(read(4, 4));
  EXPECT_ERROR(read(2, 4), CW_ERROR_FILE, "2 by 2");
  EXPECT_ERROR(read(4, 5), CW_ERROR_FILE, "length 5");
}

TEST(Arrays, AreReadFromAPipe) {
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  const std::string content = npy("'<f8'", "(2,)", bytes_of<double>({4, 5}));
  ASSERT_EQ(write(ends[1], content.data(), content.size()), content.size());
  close(ends[1]);
  EXPECT_EQ(test::read_values("/dev/fd/" + std::to_string(ends[0])), (Values{4, 5}));
  close(ends[0]);
}

}  // namespace
