#include "batch/batch.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/support/clips.hpp"
#include "tests/support/process.hpp"

namespace edgepipe::test {
namespace {

using testing::HasSubstr;

class Batches : public Clips {
 protected:
  static constexpr const char* kBatch = "edgepipe batch mine.yaml --device cpu ";

  void SetUp() override {
    Clips::SetUp();
    write("mine.yaml", "stages: [{type: gaussian, size: 3}]");
    make_clip_with_sound("clip.mp4", 0.2);
  }

  void add(const std::vector<std::string>& names) const {
    for (const std::string& name : names) write(name, read("clip.mp4"));
  }

  /// What is in a folder and below it, but for the ledger.
  std::string listing(const std::string& folder) const {
    return succeed(
        "cd " + folder +
        "; find . -type f ! -path './.edgepipe/*' -printf '%P\\n' | LC_ALL=C sort | paste -sd'|'");
  }

  /// "1 made, 0 skipped, 0 failed"
  std::string outcomes(const std::string& arguments, int status = 0) {
    const Finished finished = shell(kBatch + arguments + " --report report.json");
    EXPECT_EQ(finished.status, status) << finished.err;
    said = finished.err;
    const nlohmann::json report = read_json("report.json");
    return fmt::format("{} made, {} skipped, {} failed", report["made"].dump(),
                       report["skipped"].dump(), report["failed"].dump());
  }

  std::string said;
};

TEST(UsualJobs, KeepEveryDecoderBusyUnlessAnEncoderSetsThePace) {
  const auto jobs = [](const std::string& result, int cores, int decoders) {
    const Graph graph = graph_of("stages: [{type: histogram}]", {{"test://"}, {result}, {}});
    return batch::usual_jobs(graph, cores, decoders);
  };
  EXPECT_EQ(jobs("a.jsonl", 16, 7), 14);
  EXPECT_EQ(jobs("a.y4m", 8, 7), 8);
  EXPECT_EQ(jobs("a.jsonl", 1, 7), 2);
  EXPECT_EQ(jobs("a.jsonl", 64, 0), 4);
  EXPECT_EQ(jobs("a.mp4", 16, 7), 4);
}

TEST_F(Batches, WarnOnceOfAStageThatNothingReads) {
  write("mine.yaml", "stages: [{name: lost, type: flip}, {type: gaussian, input: input}]");
  add({"in/a.mp4", "in/b.mp4"});
  EXPECT_EQ(outcomes("in -o out"), "2 made, 0 skipped, 0 failed");
  const std::string warning = "mine.yaml:1: no stage or output reads 'lost'";
  EXPECT_THAT(said, HasSubstr(warning));
  EXPECT_EQ(said.find(warning), said.rfind(warning));
}

TEST_F(Batches, MirrorTheTreeAndGiveWhatRunGives) {
  add({"in/a.MP4", "in/2024/day 1/b #!%d'ж.mov", "in/2024/c.mkv", "in/.trash/d.mp4", "in/._a.MP4",
       "in/notes.txt"});
  make_clip("in/2024/photo.jpg", 0.04);
  succeed("mv in/2024/photo.jpg 'in/2024/%d.jpg'; ln -s .. in/2024/loop");
  EXPECT_EQ(outcomes("in -o in/out --set output.codec=h264"), "4 made, 0 skipped, 0 failed");
  EXPECT_THAT(said, HasSubstr("not named like a video or a picture: 1 of the files"));
  EXPECT_EQ(listing("in/out"), "2024/%d.jpg|2024/c.mkv|2024/day 1/b #!%d'ж.mp4|a.MP4\n");
  succeed(
      "edgepipe run mine.yaml --device cpu -i clip.mp4 -o alone.mp4 && cmp alone.mp4 in/out/a.MP4");
  EXPECT_EQ(outcomes("in -o in/out --set output.codec=h264"), "0 made, 4 skipped, 0 failed");
}

TEST_F(Batches, NeverGiveTwoInputsOneResult) {
  add({"x/a.mp4", "x/a.mov", "x/a.avi", "x/A.MP4", "x/a.mov.mp4", "x/b.mov", "x/b.mp4/c.mp4",
       "y/a.mp4"});
  EXPECT_EQ(outcomes("x y/a.mp4 ./y/a.mp4 x/a.mov -o out"), "8 made, 0 skipped, 0 failed");
  EXPECT_EQ(listing("out"),
            "x/A.MP4|x/a.avi.mp4|x/a.mov-2.mp4|x/a.mov.mp4|x/a.mp4.mp4|x/b.mov.mp4|x/b.mp4/c.mp4|y/"
            "a.mp4\n");

  // Nor from one run to the next.
  EXPECT_EQ(outcomes("x/a.mp4 -o flat"), "1 made, 0 skipped, 0 failed");
  EXPECT_EQ(outcomes("y/a.mp4 -o flat", 1), "0 made, 0 skipped, 1 failed");
  EXPECT_THAT(
      said, testing::ContainsRegex("'flat/a.mp4' already exists, and was made from '.*/x/a.mp4'"));
}

TEST_F(Batches, MakeAgainOnlyWhatHasChanged) {
  add({"in/a.mp4", "in/b.mp4", "in/c.mp4"});
  write("look.cube", "LUT_1D_SIZE 2\n0 0 0\n1 1 1\n");
  write("mine.yaml", "stages: [{type: lut, file: look.cube}, {type: gaussian, size: 3}]");
  outcomes("in -o out");
  write("mine.yaml",
        "# The same.\nstages:\n- {file: look.cube, type: lut}\n- type: gaussian\n  size: 3\n");
  succeed("mv in moved");
  EXPECT_EQ(outcomes("moved -o out"), "0 made, 3 skipped, 0 failed");
  succeed("mv moved in; touch in/a.mp4; rm out/b.mp4");
  EXPECT_EQ(succeed(kBatch + std::string("in -o out --dry-run")),
            "in/a.mp4 -> out/a.mp4\nin/b.mp4 -> out/b.mp4\nin/c.mp4 -> out/c.mp4 (finished)\n");
  EXPECT_EQ(outcomes("in -o out", 1), "1 made, 1 skipped, 1 failed");
  EXPECT_THAT(said, HasSubstr("'out/a.mp4' already exists, and its input has changed since"));
  EXPECT_EQ(outcomes("in -o out --overwrite"), "3 made, 0 skipped, 0 failed");
  write("look.cube", "LUT_1D_SIZE 2\n0 0 0\n1 1 0.5\n");
  for (const std::string change : {"", "--set gaussian.size=5", "--duration 0.1"}) {
    const std::string before = read("out/c.mp4");
    EXPECT_EQ(outcomes("in -o out " + change, 1), "0 made, 0 skipped, 3 failed") << change;
    EXPECT_THAT(said, HasSubstr("was made with another pipeline or other options"));
    EXPECT_TRUE(read("out/c.mp4") == before);
    EXPECT_EQ(outcomes("in -o out --overwrite " + change), "3 made, 0 skipped, 0 failed") << change;
    EXPECT_EQ(outcomes("in -o out " + change), "0 made, 3 skipped, 0 failed") << change;
  }
}

TEST_F(Batches, KeepAFinishedResultWhateverBecomesOfItsInput) {
  make_clip("whole.mkv");
  make_clip("-vf negate other.mkv", 3);
  write("in/a.mkv", read("whole.mkv"));
  outcomes("in -o out");
  const std::string finished = read("out/a.mkv");
  const std::string cut = read("whole.mkv").substr(0, read("whole.mkv").size() / 2);
  for (const std::string& input : {cut, read("other.mkv"), std::string("junk")}) {
    write("in/a.mkv", input);
    EXPECT_EQ(outcomes("in -o out", 1), "0 made, 0 skipped, 1 failed");
    EXPECT_TRUE(read("out/a.mkv") == finished);
  }
  write("in/a.mkv", cut);
  EXPECT_EQ(outcomes("in -o out --overwrite", 1), "0 made, 0 skipped, 1 failed");
  EXPECT_THAT(said, HasSubstr("it is cut short; its earlier result is kept"));
  EXPECT_TRUE(read("out/a.mkv") == finished);
}

TEST_F(Batches, ReplaceAPartialResultOnlyFromTheSameInput) {
  make_clip("whole.mkv");
  make_clip("-vf negate other.mkv", 3);
  write("in/a.mkv", read("whole.mkv").substr(0, read("whole.mkv").size() / 2));
  outcomes("in -o out", 1);
  const std::string partial = read("out/a.mkv");
  write("in/a.mkv", read("other.mkv"));
  outcomes("in -o out", 1);
  EXPECT_TRUE(read("out/a.mkv") == partial);
  write("in/a.mkv", read("whole.mkv"));
  EXPECT_EQ(outcomes("in -o out"), "1 made, 0 skipped, 0 failed");
  EXPECT_EQ(count_frames("out/a.mkv"), 50);
}

TEST_F(Batches, SpareAFileThatWasPutInAResultsPlaceAfterAFailure) {
  add({"in/a.mp4"});
  outcomes("in -o out");
  write("in/a.mp4", "junk");
  outcomes("in -o out --overwrite", 1);
  write("out/a.mp4", "precious");
  add({"in/a.mp4"});
  EXPECT_EQ(outcomes("in -o out", 1), "0 made, 0 skipped, 1 failed");
  EXPECT_EQ(read("out/a.mp4"), "precious");
}

TEST_F(Batches, MendAResultThatIsCutShortButSpareAFileInItsPlace) {
  add({"in/a.mp4", "in/b.mp4"});
  succeed(kBatch + std::string("in -o out --report out/report.json"));
  const std::string whole = read("out/a.mp4");
  write("out/a.mp4", whole.substr(0, 1000));
  write("out/b.mp4", "edited by its owner");
  EXPECT_EQ(outcomes("in -o out", 1), "1 made, 0 skipped, 1 failed");
  EXPECT_EQ(read("out/a.mp4"), whole);
  EXPECT_EQ(read("out/b.mp4"), "edited by its owner");
  expect_refusal(kBatch + std::string("in -o out --report out/a.mp4"), 2, "the name of a result");
}

TEST_F(Batches, ReadTheRecordsOfFormat1) {
  add({"in/a.mp4"});
  write("out/a.mp4", "12345");
  succeed("touch -d @1700000000.25 in/a.mp4");
  write(
      "out/.edgepipe/44a495b536d74285",
      fmt::format(
          R"({{"format":1,"result":"a.mp4","bytes":5,"input":"/elsewhere/a.mp4","input_bytes":{},"input_modified":1700000000250000000,"pipeline":"0becad7dd8cb796d"}})",
          read("clip.mp4").size()));
  EXPECT_EQ(outcomes("in -o out"), "0 made, 1 skipped, 0 failed");
}

TEST_F(Batches, GoOnAfterABadFileAndLoseNothing) {
  add({"in/a.mp4", "in/theirs.mp4", "in/z.mp4"});
  write("in/bad.mp4", "no video");
  write("in/empty.mp4", "");
  write("out/theirs.mp4", "precious");
  make_clip("whole.mkv");
  write("in/cut.mkv", read("whole.mkv").substr(0, read("whole.mkv").size() * 3 / 4));
  EXPECT_EQ(outcomes("in in/gone.mp4 -o out", 1), "2 made, 0 skipped, 5 failed");
  for (const char* cause : {"cannot read 'in/bad.mp4': it is not a video",
                            "cannot read 'in/empty.mp4': the file is empty",
                            "cannot read all of 'in/cut.mkv': it is cut short",
                            "cannot read 'in/gone.mp4': No such file",
                            "'out/theirs.mp4' already exists, and no batch made it"}) {
    EXPECT_THAT(said, HasSubstr(cause));
  }
  EXPECT_EQ(listing("out"), "a.mp4|cut.mkv|theirs.mp4|z.mp4\n");
  EXPECT_EQ(read("out/theirs.mp4"), "precious");
  EXPECT_EQ(outcomes("in -o out", 1), "0 made, 2 skipped, 4 failed");
  EXPECT_EQ(outcomes("in/a.mp4 -o in --overwrite", 1), "0 made, 0 skipped, 1 failed");
  EXPECT_EQ(read("in/a.mp4"), read("clip.mp4"));
}

TEST_F(Batches, RefuseAtOnceWhatIsWrongForEveryFile) {
  add({"in/a.mp4"});
  succeed("mkdir none");
  const std::map<std::string, std::string> refusals{
      {"in -o in", "the results would be taken for inputs"},
      {"in -o clip.mp4", "the results go into a folder"},
      {"gone -o out", "cannot read 'gone'"},
      {"none -o out", "no file there is named like a video"},
      {"in -o out --shard 5/4", "write I/N"},
      {"in -o out --set gaussian.size=4", "'size' must be an odd"},
      {"in -o out --set input.loop=true", "in real time"},
      {"in -o out --report in/a.mp4", "is also an input"}};
  for (const auto& [arguments, message] : refusals) expect_refusal(kBatch + arguments, 2, message);
  EXPECT_FALSE(exists(path("out")));
}

TEST_F(Batches, GiveEachOfSeveralOutputsItsOwnFile) {
  add({"in/a.mov"});
  write("mine.yaml",
        "sources: {camera: {uri: 'csi://0', mode: 2, fps: 60}}\nstages: [{type: histogram}]\n"
        "outputs: {video: {uri: day.mkv, segment: 1min}, counts: {uri: day.jsonl}}");
  outcomes("in -o out");
  EXPECT_EQ(listing("out"), "a.counts.jsonl|a.video.mkv\n");
  expect_same_times("out/a.video.mkv", "clip.mp4");
}

TEST_F(Batches, EndTheSameAfterAKillHalfway) {
  make_clip("-frames:v 3 silent.mp4");
  succeed(
      "for i in {1..200}; do mkdir -p in/$((i % 7)); cp $( ((i % 10)) && echo silent || echo "
      "clip).mp4 in/$((i % 7))/$i.mp4; done");
  EXPECT_EQ(outcomes("in -o unbroken -j 1"), "200 made, 0 skipped, 0 failed");
  for (const auto& [signal, files] : {std::pair{"INT", 30}, {"KILL", 100}}) {
    const Finished stopped = shell(fmt::format(R"(set -m
{}in -o out -j 4 &
until (($(find out -name '*.mp4' 2>/dev/null | wc -l) >= {})); do sleep 0.01; done
kill -{} $!; wait $!)",
                                               kBatch, files, signal));
    EXPECT_EQ(stopped.status, files == 30 ? 130 : 137);
    succeed("cd out; for file in */*.mp4; do cmp $file ../unbroken/$file || exit; done");
  }
  // As a kill leaves it on a file system that has no unnamed files.
  write("out/4/.edgepipe-ec43fc12df5e0680-0badf00d.partial", "half");
  outcomes("in -o out -j 3");
  EXPECT_GE(read_json("report.json")["skipped"], 96);
  EXPECT_GT(read_json("report.json")["made"], 0);
  succeed("diff -r unbroken out");
}

TEST_F(Batches, AreSplitIntoShardsByGnuParallel) {
  if (shell("parallel --version | grep -q GNU").status != 0) GTEST_SKIP() << "needs GNU parallel";
  succeed("mkdir in; for i in {1..20}; do cp clip.mp4 in/$i.mp4; done; cp clip.mp4 in/1.mov");
  outcomes("in -o whole");
  for (const std::string numbers : {"1 2 3", "0 1 2"}) {
    succeed(
        fmt::format("rm -rf out shard*; PARALLEL_HOME=$PWD/.. parallel --will-cite -j3 {}in -o out "
                    "--shard {{}}/3 --report shard{{#}} ::: {}",
                    kBatch, numbers));
    int made = 0;
    for (const std::string report : {"shard1", "shard2", "shard3"}) {
      EXPECT_GT(read_json(report)["made"], 0);
      EXPECT_EQ(read_json(report)["skipped"], 0);
      made += read_json(report)["made"].get<int>();
    }
    EXPECT_EQ(made, 21);
    succeed("diff -r whole out");
  }
}

}  // namespace
}  // namespace edgepipe::test
