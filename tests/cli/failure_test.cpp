// What goes wrong for users: each gets one line, and loses nothing.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/image.hpp"
#include "tests/support/workspace.hpp"

namespace edgepipe::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kRun = "edgepipe run enhance --device cpu ";

class Failures : public Workspace {
 protected:
  void make_clip(const std::string& options_and_file = "in.mp4") const {
    succeed("ffmpeg -v error -f lavfi -i testsrc2=s=320x240:r=25:d=2 -pix_fmt yuv420p " +
            options_and_file);
  }

  void expect_run_refused(const std::string& arguments, int status, const std::string& message,
                          const std::string& prefix = "") const {
    const std::vector<std::string> before = files();
    expect_refusal(prefix + kRun + arguments, status, message);
    EXPECT_EQ(files(), before) << arguments;
  }

  /// Hides GStreamer plugins from the next command.
  static std::string without_plugins(const std::string& pattern) {
    return fmt::format(R"sh(mkdir -p ../plugins; rm -f ../plugins/*
ln -s "$(pkg-config --variable=pluginsdir gstreamer-1.0)"/libgst{{coreelements,app,playback,typefindfunctions,videoconvert*,isomp4,x264,libav,videoparsersbad}}.so ../plugins
rm ../plugins/libgst{}.so
GST_PLUGIN_SYSTEM_PATH_1_0=$PWD/../plugins GST_REGISTRY_1_0=$PWD/../registry )sh",
                       pattern);
  }

  /// Runs in the background until it has written something, and then signals it.
  static std::string signalled(const std::string& arguments, const std::string& signal,
                               const std::string& just_before = "") {
    return fmt::format(R"(set -m
{}{} &
written() {{ find -L /proc/$!/fd -type f -links 0 -size +8k; find . -name '*.partial' -size +8k; }}
until [[ -n $(written 2>/dev/null) ]]; do sleep 0.05; done
{}
kill -{} $!
wait $!)",
                       kRun, arguments, just_before, signal);
  }
};

TEST_F(Failures, BadArguments) {
  expect_refusal("edgepipe rnu edges", 2, "unknown command; did you mean 'run'?");
  expect_refusal("edgepipe edges -i test://", 2, "put 'run' before a pipeline's name");
  expect_refusal("edgepipe run edges --overwirte", 2,
                 "unknown option '--overwirte'; did you mean '--overwrite'?");
  expect_refusal("edgepipe run", 2, "PIPELINE is required");
  expect_refusal("edgepipe run edges in.mp4", 2, "put -i before each input");
  expect_refusal("edgepipe run edgse -i test://", 2, "did you mean 'edges'?");
  expect_refusal("edgepipe run ./gone.yaml", 2, "cannot read './gone.yaml': No such file");
  expect_refusal("edgepipe run edges -o a.mp4", 2, "has no source");
  expect_refusal("edgepipe run edges -i test://", 2, "has no output");
  expect_refusal("edgepipe run edges -i test:// -o null:// --device tpu", 2, "--device");
  expect_refusal("edgepipe stages sobol", 2, "did you mean 'sobel'?");
  write("bad.yaml", "stages:\n  - {type: sobel, szie: 3}\n");
  expect_refusal("edgepipe check bad.yaml", 2,
                 "bad.yaml:2: unknown key 'szie' in stage sobel; did you mean 'size'?");
  expect_refusal("edgepipe stages blur", 2, "use one of: bilateral");
  write("small.mp4", std::string(3, '\0') + " ftypisom");
  expect_refusal("edgepipe run small.mp4 -o a.mp4", 2, "a video goes after -i");
  EXPECT_THAT(shell("edgepipe check exposure -o befor=a.jsonl").err,
              HasSubstr("takes the last; did you mean 'before'?"));
}

TEST_F(Failures, AskingForAGpuThatIsNotThere) {
  const std::string command =
      "CUDA_VISIBLE_DEVICES= edgepipe run edges -i test:// --set input.frames=1 -o null://";
  expect_refusal(command + " --device cuda", 1, "no GPU for --device cuda: ");
  const Finished automatic = shell(command);
  EXPECT_EQ(automatic.status, 0);
  EXPECT_THAT(automatic.err, testing::ContainsRegex("falling back to the CPU: .*(driver|CUDA)"));
}

TEST_F(Failures, InputThatIsNoVideo) {
  write("empty.mp4", "");
  write("text.mp4", "This is not a video, whatever its name says.\n");
  write("noise.mp4", std::string(noise({5000, 1}).ptr<char>(), 5000));
  write("bare.y4m", "YUV4MPEG2 W4 H4\n");
  write("huge.y4m", "YUV4MPEG2 W99999 H99999\nFRAME\n");
  succeed("ffmpeg -v error -f lavfi -i sine=d=0.2 sound.m4a; mkfifo pipe.mp4");
  make_clip();
  write("no-index.mp4", read("in.mp4").substr(0, 9000));

  expect_run_refused("-o out.mp4 -i gone.mp4", 2, "cannot read 'gone.mp4': No such file");
  expect_run_refused("-o out.mp4 -i empty.mp4", 2, "the file is empty");
  expect_run_refused("-o out.mp4 -i .", 2, "it is a folder");
  expect_run_refused("-o out.mp4 -i pipe.mp4", 2, "it is a device or a pipe");
  expect_run_refused("-o out.mp4 -i text.mp4", 1, "cannot read 'text.mp4': it is not a video");
  write("notes.txt", std::string(5000, 'a'));
  expect_run_refused("-o out.mp4 -i notes.txt", 1, "it is not a video");
  expect_run_refused("-o out.mp4 -i noise.mp4", 1, "it is not a video");
  expect_run_refused("-o out.mp4 -i sound.m4a", 1, "it has no video stream");
  expect_run_refused("-o out.mp4 -i no-index.mp4", 1, "cut short");
  expect_run_refused("-o out.mp4 -i bare.y4m", 1, "it has no picture");
  expect_run_refused("-o out.mp4 -i huge.y4m", 1, "each side must be from 1 to 16384");
}

TEST_F(Failures, AFileOpensNoOther) {
  make_clip("-c:v libx264 private.ts");
  const std::string whole = path("private.ts");
  write("concat.mp4", "ffconcat version 1.0\nfile private.ts\n");
  write("list.m3u8",
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n" + whole + "\n#EXT-X-ENDLIST\n");
  write("hls.avi", read("list.m3u8"));
  write("session.mp4", "v=0\nc=IN IP4 127.0.0.1\nm=video 0 RTP/AVP 96\na=rtpmap:96 H264/90000\n");
  succeed("ffmpeg -v error -i private.ts -f dash manifest.mpd");
  for (const std::string file : {"concat.mp4", "list.m3u8", "session.mp4", "manifest.mpd"})
    expect_run_refused("-o out.mp4 -i " + file, 1,
                       "it is a playlist, and what it names is not opened");
  expect_run_refused("-o out.mp4 -i hls.avi", 1, "cannot read 'hls.avi': it is ");

  // FFmpeg would take these names for an address and for a pattern.
  succeed("cp private.ts concat:gone.ts; cp private.ts %d.ts");
  succeed(kRun + std::string("-i ./concat:gone.ts -o null://"));
  succeed(kRun + std::string("-i %d.ts -o null://"));
}

TEST_F(Failures, AStillNeedsOnlyTheFirstFrameToBeWhole) {
  make_clip("in.y4m");
  write("cut.y4m", read("in.y4m").substr(0, 150'000));
  succeed(kRun + std::string("-i cut.y4m -o still.png"));
  EXPECT_EQ(probe("still.png", "stream=width"), "320");
}

TEST_F(Failures, AReportOnStandardOutputKeepsTheLogThatItGoesTo) {
  write("log", "earlier\n");
  succeed(kRun +
          std::string(
              "-i test:// --set input.frames=1 -o null:// --overwrite --report /dev/stdout >>log"));
  EXPECT_THAT(read("log"), testing::StartsWith("earlier\n{"));
}

TEST_F(Failures, ANameTakenDuringTheRunKeepsEveryOutputBack) {
  EXPECT_EQ(shell(signalled("-i test:// -o a.y4m -o b.jpg", "INT", "echo theirs >b.jpg")).status,
            2);
  EXPECT_THAT(files(), ElementsAre("b.jpg"));
  EXPECT_EQ(read("b.jpg"), "theirs\n");
}

TEST_F(Failures, AMissingPluginIsNamedByItsPackage) {
  make_clip();
  expect_run_refused("-i in.mp4 -o out.mp4", 1, "install the package gstreamer1.0-plugins-ugly",
                     without_plugins("x264"));
  expect_run_refused("-i in.mp4 -o out.mp4", 1, "install the package gstreamer1.0-libav",
                     without_plugins("libav"));
  succeed(without_plugins("isomp4") + kRun + "-i in.mp4 -o out.y4m");
}

TEST_F(Failures, OutputThatCannotBeWritten) {
  make_clip();
  succeed("mkdir folder.mp4; mkfifo pipe.y4m");
  expect_run_refused("-i in.mp4 -o gone/out.mp4", 1,
                     "cannot write 'gone/out.mp4': its folder does not exist");
  expect_run_refused("-i in.mp4 -o folder.mp4", 1, "it is a folder");
  expect_run_refused("-i in.mp4 -o pipe.y4m", 1, "nothing reads this pipe");
  expect_run_refused("-i in.mp4 -o a.mp4 -o ./a.mp4", 2, "would be written twice");
}

TEST_F(Failures, AFullDiskEndsTheRunAndLeavesNoFile) {
  make_clip();
  succeed("ln -s /dev/full full.y4m; ln -s /dev/full full.png");
  expect_run_refused("-i in.mp4 -o fine.mp4 -o full.y4m", 1,
                     "cannot write 'full.y4m': the disk is full");
  expect_run_refused("-i test:// -o full.png --set input.frames=1", 1, "the disk is full");
  expect_run_refused("-i in.mp4 -o fine.mp4 --report /dev/full", 1, "No space left");
  for (const std::string file : {"out.mp4", "out.mkv", "out.y4m"}) {
    expect_run_refused("-i in.mp4 -o " + file, 1, "File too large", "ulimit -f 20; ");
  }
}

TEST_F(Failures, AFileIsReplacedOnlyOnRequestAndOnlyByAWholeOne) {
  make_clip("in.y4m");
  write("cut.y4m", read("in.y4m").substr(0, 100'000));
  write("out.mp4", "precious");
  expect_run_refused("-i in.y4m -o out.mp4", 2, "'out.mp4' already exists; pass --overwrite");
  expect_run_refused("-i in.y4m -o null:// --report out.mp4", 2, "already exists");
  expect_run_refused("-i cut.y4m -o out.mp4 --overwrite", 1, "cut short at frame 0");
  EXPECT_EQ(read("out.mp4"), "precious");
  succeed(kRun + std::string("-i in.y4m -o out.mp4 --overwrite"));
  EXPECT_EQ(count_frames("out.mp4"), 50);
}

TEST_F(Failures, TheInputIsNeverOverwritten) {
  make_clip();
  const std::string original = read("in.mp4");
  succeed("ln -s in.mp4 soft.mp4; ln in.mp4 hard.mp4");
  for (const std::string output : {"-o in.mp4", "-o ../work/in.mp4", "-o soft.mp4", "-o hard.mp4",
                                   "-o null:// --trace in.mp4"}) {
    expect_run_refused("-i in.mp4 --overwrite " + output, 2, "is also an input");
  }
  EXPECT_EQ(read("in.mp4"), original);
}

TEST_F(Failures, CtrlCLeavesAPlayableFile) {
  EXPECT_EQ(shell(signalled("-i test:// --set input.width=320 -o live.mp4", "INT")).status, 0);
  EXPECT_GT(count_frames("live.mp4"), 0);

  const Finished cut = shell(signalled("-i test:// --set input.frames=9999999 -o cut.mkv", "INT"));
  EXPECT_EQ(cut.status, 130);
  EXPECT_THAT(cut.err,
              HasSubstr(fmt::format("Stopped early, after {} frames", count_frames("cut.mkv"))));
  EXPECT_THAT(files(), ElementsAre("cut.mkv", "live.mp4"));
}

TEST_F(Failures, AKillLeavesNothingUnderTheFinalName) {
  EXPECT_EQ(shell(signalled("-i test:// -o out.mp4", "KILL")).status, 137);
  EXPECT_THAT(files(), testing::Not(testing::Contains("out.mp4")));
}

}  // namespace
}  // namespace edgepipe::test
