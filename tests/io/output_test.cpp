#include "io/output.h"

#include <sys/resource.h>

#include <csignal>

#include "io/samples.h"

namespace {

namespace fs = std::filesystem;

int64_t files_in_scratch() {
  return std::distance(fs::directory_iterator(test::scratch()), {});
}

TEST(Output, AppearsOnlyWhenClosedWithoutError) {
  const std::string path = test::write_file("x", "old");
  for (const cw_status status : {CW_ERROR_DEVICE, CW_OK}) {
    cw_output output;
    ASSERT_OK(cw_output_open(path.c_str(), &output));
    fputs("new", output.stream);
    ASSERT_OK(cw_output_flush(&output));
    EXPECT_EQ(test::read_file(path), "old");
    EXPECT_EQ(cw_output_close(&output, status), status);
    EXPECT_EQ(files_in_scratch(), 1);
  }
  EXPECT_EQ(test::read_file(path), "new");
}

TEST(Output, CanBeAbandoned) {
  const std::string path = test::write_file("x", "old");
  for (int turn = 0; turn < 20; turn++) {
    cw_output output;
    ASSERT_OK(cw_output_open(path.c_str(), &output));
    cw_output_abandon_all();
    EXPECT_EQ(files_in_scratch(), 1);
    EXPECT_EQ(cw_output_close(&output, CW_OK), CW_ERROR_FILE);
  }
  EXPECT_EQ(test::read_file(path), "old");
}

TEST(Output, AFailedWriteKeepsTheOldFile) {
  const Values values(200000, 0.1);
  for (const char *name : {"x.npy", "x.mtx"}) {
    const std::string path = test::write_file(name, "old");
    rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    const rlimit small = {4096, before.rlim_max};
    std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &small);
    const cw_status status = cw_write_vector(nullptr, path.c_str(), values.size(), values.data());
    setrlimit(RLIMIT_FSIZE, &before);
    EXPECT_ERROR(status, CW_ERROR_FILE, "cannot write: File too large");
    EXPECT_EQ(test::read_file(path), "old");
  }
  EXPECT_EQ(files_in_scratch(), 2);
}

TEST(Output, KeepsLinksAndPermissions) {
  const fs::path target = test::write_file("target.npy", "old"),
                 link = test::scratch() / "link.npy";
  const fs::perms secret = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(target, secret);
  fs::create_symlink(target, link);
  const double value = 7;
  ASSERT_OK(cw_write_vector(nullptr, link.c_str(), 1, &value));
  EXPECT_TRUE(fs::is_symlink(link));
  EXPECT_EQ(test::read_values(target), Values{7});
  EXPECT_EQ(fs::status(target).permissions(), secret);
}

TEST(Output, FollowsLinksToAFileThatIsNotThereYet) {
  const fs::path folder = test::scratch();
  fs::create_directory(folder / "far");
  fs::create_symlink("far/next.npy", folder / "link.npy");
  fs::create_symlink("target.npy", folder / "far/next.npy");
  const double value = 7;
  ASSERT_OK(cw_write_vector(nullptr, (folder / "link.npy").c_str(), 1, &value));
  EXPECT_TRUE(fs::is_symlink(folder / "link.npy"));
  EXPECT_EQ(test::read_values(folder / "far/target.npy"), Values{7});
}

TEST(Output, IsCheckedWithoutATrace) {
  EXPECT_OK(cw_output_check((test::scratch() / "x.npy").c_str()));
  EXPECT_ERROR(cw_output_check((test::scratch() / "no/x.npy").c_str()), CW_ERROR_FILE,
               "No such file");
  EXPECT_ERROR(cw_output_check(test::scratch().c_str()), CW_ERROR_FILE, "Is a directory");
  EXPECT_EQ(files_in_scratch(), 0);
}

}  // namespace
