// Small files for the tests of readers and writers.
#ifndef CELLWISE_TESTS_IO_SAMPLES_H
#define CELLWISE_TESTS_IO_SAMPLES_H

#include "support/allocations.h"
#include "support/files.h"

using Values = std::vector<double>;
using Sparse = test::Owned<cw_sparse, cw_sparse_destroy>;

inline std::string market(const std::string &form, const std::string &body) {
  return "%%MatrixMarket matrix " + form + "\n" + body;
}

// The bytes of `values`, in this machine's order or in the other.
template <class T>
std::string bytes_of(const std::vector<T> &values, bool swapped = false) {
  std::string bytes(reinterpret_cast<const char *>(values.data()), values.size() * sizeof(T));
  for (auto at = bytes.begin(); swapped && at != bytes.end(); at += sizeof(T))
    std::reverse(at, at + sizeof(T));
  return bytes;
}

// A .npy file laid out as numpy.save does it.
inline std::string npy(const std::string &type, const std::string &shape, const std::string &data,
                       bool fortran = false, char version = 1) {
  std::string header = "{'descr': " + type + ", 'fortran_order': " + (fortran ? "True" : "False") +
                       ", 'shape': " + shape + ", }";
  const std::string start = std::string("\x93NUMPY") + version + '\0';
  const size_t length_bytes = version == 1 ? 2 : 4;
  header.resize(127 - start.size() - length_bytes, ' ');
  std::string length(length_bytes, '\0');
  length[0] = header.size() + 1;
  return start + length + header + "\n" + data;
}

inline cw_status read_array_status(const std::string &content) {
  cw_array array;
  const cw_status status = cw_read_array(nullptr, test::write_file("v", content).c_str(), &array);
  EXPECT_TRUE(status == CW_OK || !array.values);
  cw_array_free(&array);
  return status;
}

#endif
