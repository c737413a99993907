// Runs a suite on one back end: test_<name> [cpu|cuda] [GoogleTest's options].
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "support/support.h"

namespace {

constexpr int kSkipped = 77;

test::Owned<cw_context, cw_context_destroy> shared_context;

std::filesystem::path scratch_root() {
  return std::filesystem::temp_directory_path() / ("cellwise-test-" + std::to_string(getpid()));
}

}  // namespace

const cw_context *test::context() {
  return shared_context;
}

cw_backend test::backend() {
  return cw_context_backend(context());
}

std::filesystem::path test::data(const std::string &name) {
  const char *folder = std::getenv("CELLWISE_DATA");
  return std::filesystem::path(folder ? folder : "../shared/data") / name;
}

std::filesystem::path test::scratch() {
  const testing::TestInfo *running = testing::UnitTest::GetInstance()->current_test_info();
  auto folder = scratch_root() / running->test_suite_name() / running->name();
  std::filesystem::create_directories(folder);
  return folder;
}

int main(int argc, char **argv) {
  testing::InitGoogleMock(&argc, argv);
  const bool cuda = argc > 1 && std::string(argv[1]) == "cuda";
  const cw_context_options options = {.backend = cuda ? CW_BACKEND_CUDA : CW_BACKEND_CPU};
  if (cw_context_create(&options, shared_context.out()) != CW_OK) {
    std::printf("skipped: %s\n", cw_last_error());
    return kSkipped;
  }
  const int result = RUN_ALL_TESTS();
  std::error_code ignored;
  std::filesystem::remove_all(scratch_root(), ignored);
  return result;
}
