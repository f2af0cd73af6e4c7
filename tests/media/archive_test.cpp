#include "outputs/recording/archive.hpp"

#include <fstream>

#include <gmock/gmock.h>

#include "tests/support/workspace.hpp"

namespace edgepipe::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

class Archives : public Workspace {
 protected:
  void make(const std::string& name, const std::string& date) const {
    write(name, std::string(1000, 'x'));
    succeed("touch -d '" + date + "' '" + name + "'");
  }

  void tidy(const Archive::Rules& limits, std::uint64_t pending_bytes = 0) const {
    Archive archive(path("a+b.mp4"));
    archive.survey();
    archive.make_room(limits, pending_bytes);
  }
};

TEST_F(Archives, NameFilesInUtcAndNeverTwiceAlike) {
  const Archive archive(path("a+b.mp4"));
  const Date date(1'000'000'000s);
  EXPECT_EQ(archive.names().unused_name(date), path("a+b_2001-09-09_01-46-40Z.mp4"));
  succeed("ln -s nowhere a+b_2001-09-09_01-46-40Z.mp4");
  EXPECT_EQ(archive.names().unused_name(date), path("a+b_2001-09-09_01-46-40Z_2.mp4"));
}

TEST_F(Archives, DeleteTheOldestByDateNotByName) {
  make("a+b_2030-01-01_00-00-00Z.mp4", "3 hours ago");
  make("a+b_1970-01-01_00-00-00Z.mp4", "2 hours ago");
  make("a+b_1970-01-01_00-00-00Z_2.mp4", "1 hour ago");
  tidy({3000, {}});
  EXPECT_EQ(files().size(), 3);
  tidy({3000, {}}, 1);
  EXPECT_THAT(files(),
              ElementsAre("a+b_1970-01-01_00-00-00Z.mp4", "a+b_1970-01-01_00-00-00Z_2.mp4"));
  tidy({{}, 90min});
  EXPECT_THAT(files(), ElementsAre("a+b_1970-01-01_00-00-00Z_2.mp4"));
}

TEST_F(Archives, TakeAFileFromTheFutureForTheNewest) {
  make("a+b_2020-01-01_00-00-00Z.mp4", "2 minutes");
  make("a+b_2020-01-01_00-00-01Z.mp4", "5 days ago");
  tidy({1000, {}});
  EXPECT_THAT(files(), ElementsAre("a+b_2020-01-01_00-00-00Z.mp4"));
}

TEST_F(Archives, LeaveWhatIsNotTheirsAndWhatIsDatedInTheFuture) {
  for (const char* name :
       {"a+b.mp4", "aab_2020-01-01_00-00-00Z.mp4", "a+b_2020-01-01_00-00-00Z.mkv",
        "a+b_2020-01-01_00-00-00Z_keep.mp4", "a+b_2_2020-01-01_00-00-00Z.mp4",
        "a+b_2020-01-01_00-00-00Z_1.mp4", "a+b_2020-01-01_00-00-00Z_20260101.mp4"}) {
    make(name, "1 year ago");
  }
  make("a+b_2020-01-01_00-00-01Z.mp4", "next year");
  succeed("ln -s a+b.mp4 a+b_2020-01-01_00-00-02Z.mp4; mkdir a+b_2020-01-01_00-00-03Z.mp4");
  const std::vector<std::string> before = files();
  tidy({1000, 1h});
  EXPECT_EQ(files(), before);
}

TEST_F(Archives, HoldADeletedFilesRoomButSpareItsOtherNamesAndItsReaders) {
  const std::string contents(1'000'000, 'x');
  for (const char* name : {"linked", "open"}) write(name, contents);
  std::filesystem::create_hard_link(path("linked"), path("backup"));
  std::ifstream reader(path("open"));
  for (const char* name : {"linked", "open"}) {
    HeldRoom room;
    std::error_code error;
    EXPECT_TRUE(room.remove(path(name), error));
    room.shrink_to(500'000);
  }
  EXPECT_THAT(files(), ElementsAre("backup"));
  EXPECT_EQ(read("backup"), contents);
  EXPECT_EQ(std::string(std::istreambuf_iterator<char>(reader), {}), contents);
}

}  // namespace
}  // namespace edgepipe::test
