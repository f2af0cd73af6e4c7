#include "base/pending_file.hpp"

#include <gmock/gmock.h>

#include "base/error.hpp"
#include "tests/support/workspace.hpp"

namespace edgepipe::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using PendingFiles = Workspace;

TEST_F(PendingFiles, AppearOnlyWhenPublished) {
  {
    PendingFile abandoned(path("a"), false);
    abandoned.write("half");
    PendingFile finished(path("b"), false);
    finished.write("whole");
    EXPECT_FALSE(fs::exists(path("b")));
    finished.publish();
  }
  EXPECT_THAT(files(), ElementsAre("b"));
  EXPECT_EQ(read("b"), "whole");
}

TEST_F(PendingFiles, DoNotReplaceAFileThatAppearedMeanwhile) {
  {
    PendingFile file(path("a"), false);
    write("a", "theirs");
    EXPECT_THROW(file.publish(), UsageError);
  }
  EXPECT_THAT(files(), ElementsAre("a"));
  EXPECT_EQ(read("a"), "theirs");
}

TEST_F(PendingFiles, OverwriteThroughALinkAndKeepThePermissions) {
  write("target", "old");
  fs::permissions(path("target"), fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("target", path("link"));
  PendingFile file(path("link"), true);
  file.write("new");
  EXPECT_EQ(read("target"), "old");
  file.publish();
  EXPECT_TRUE(fs::is_symlink(path("link")));
  EXPECT_EQ(read("target"), "new");
  EXPECT_EQ(fs::status(path("target")).permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
}

}  // namespace
}  // namespace edgepipe::test
