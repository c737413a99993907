// Running the driver as a user would. Call cellwise_test_driver(name) in the suite's
// CMakeLists.txt.
#ifndef CELLWISE_TESTS_DRIVER_H
#define CELLWISE_TESTS_DRIVER_H

#include <jansson.h>
#include <sys/wait.h>

#include <cmath>
#include <cstdlib>

#include "support/files.h"

namespace test {

struct Outcome {
  int status;  // the exit status
  std::string out;
  std::string err;

  // A member of the object that --json printed, as JSON text; empty if there is none.
  std::string json(const char *key) const {
    json_t *object = json_loads(out.c_str(), 0, nullptr);
    std::string text(2 * out.size(), '\0');
    text.resize(json_dumpb(json_object_get(object, key), text.data(), text.size(),
                           JSON_ENCODE_ANY | JSON_COMPACT));
    json_decref(object);
    return text;
  }

  // The same as a number; NaN if it is none.
  double number(const char *key) const {
    const std::string text = json(key);
    char *end = nullptr;
    const double value = std::strtod(text.c_str(), &end);
    return end == text.c_str() ? NAN : value;
  }
};

// Runs a shell line in the test's scratch folder, where `cellwise` is the driver.
inline Outcome run_shell(const std::string &line) {
  const std::string script =
      "cd '" + scratch().string() + "' && PATH='" +
      std::filesystem::read_symlink("/proc/self/exe").parent_path().string() + "':$PATH && (" +
      line + ") >../out 2>../err";
  const int status = std::system(script.c_str());  // NOLINT(bugprone-command-processor)
  return {WEXITSTATUS(status), read_file(scratch() / "../out"), read_file(scratch() / "../err")};
}

// Runs a command, such as "solve a.mtx --json", on the back end under test.
inline Outcome run_driver(const std::string &command) {
  return run_shell("cellwise " + command + " --backend " + cw_backend_name(backend()));
}

}  // namespace test

#endif
