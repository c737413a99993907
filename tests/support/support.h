// What every suite uses: the back end under test, arrays on it, sample data and status checks.
#ifndef CELLWISE_TESTS_SUPPORT_H
#define CELLWISE_TESTS_SUPPORT_H

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "cellwise/cellwise.h"

#define ASSERT_OK(call) ASSERT_EQ(call, CW_OK) << cw_last_error()
#define EXPECT_OK(call) EXPECT_EQ(call, CW_OK) << cw_last_error()

// The call fails with `status`, and its message contains `words`.
#define EXPECT_ERROR(call, status, words)                    \
  do {                                                       \
    EXPECT_EQ(call, status);                                 \
    EXPECT_THAT(cw_last_error(), testing::HasSubstr(words)); \
  } while (0)

#define SKIP_WITHOUT_DATA()                            \
  if (!std::filesystem::exists(test::data("batches"))) \
  GTEST_SKIP() << "no sample data; set CELLWISE_DATA"

#define SKIP_WITHOUT_GPU() \
  if (test::backend() != CW_BACKEND_CUDA) GTEST_SKIP() << "concerns the CUDA back end"

namespace test {

// The back end named on the command line, and a context on it.
cw_backend backend();
const cw_context *context();

// A path under the sample data.
std::filesystem::path data(const std::string &name);

// An empty folder of the running test's own, removed when the program ends.
std::filesystem::path scratch();

// Owns a handle: Owned<cw_plan, cw_plan_destroy> plan; cw_plan_create_csr(..., plan.out()).
template <class T, void (*destroy)(T *)>
class Owned {
 public:
  Owned() = default;
  Owned(Owned &&other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  ~Owned() { destroy(handle_); }
  T **out() {
    destroy(std::exchange(handle_, nullptr));
    return &handle_;
  }
  operator T *() const { return handle_; }

 private:
  T *handle_ = nullptr;
};

// A copy of a vector in the back end's memory, or in another space.
template <class T>
class Array {
 public:
  explicit Array(const std::vector<T> &values, cw_space space = cw_context_space(context()))
      : size_(values.size()), space_(space) {
    EXPECT_OK(cw_allocate(context(), space_, size_ * sizeof(T), &memory_));
    EXPECT_OK(cw_copy(context(), memory_, values.data(), size_ * sizeof(T)));
  }
  Array(const Array &) = delete;
  ~Array() { cw_free(context(), space_, memory_); }
  operator T *() const { return static_cast<T *>(memory_); }
  std::vector<T> read() const {
    std::vector<T> values(size_);
    EXPECT_OK(cw_copy(context(), values.data(), memory_, size_ * sizeof(T)));
    return values;
  }

 private:
  size_t size_;
  cw_space space_;
  void *memory_ = nullptr;
};

}  // namespace test

#endif
