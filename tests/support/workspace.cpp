#include "tests/support/workspace.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include <fcntl.h>
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>

namespace edgepipe::test {
namespace fs = std::filesystem;

std::string media(const std::string& name) {
  const char* folder = std::getenv("EDGEPIPE_MEDIA_DIR");
  return folder == nullptr || *folder == '\0' ? "" : (fs::absolute(folder) / name).string();
}

std::string read_file(const fs::path& path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return contents.str();
}

void Workspace::SetUp() {
  std::string pattern = fs::temp_directory_path() / "edgepipe-test-XXXXXX";
  ASSERT_NE(mkdtemp(pattern.data()), nullptr);
  folder_ = fs::path(pattern) / "work";
  fs::create_directory(folder_);
}

void Workspace::TearDown() {
  if (!folder_.empty()) fs::remove_all(folder_.parent_path());
}

void Workspace::write(const std::string& name, const std::string& contents) const {
  fs::create_directories(path(name).parent_path());
  std::ofstream(path(name), std::ios::binary) << contents;
}

nlohmann::json Workspace::read_json(const std::string& name) const {
  return nlohmann::json::parse(read(name));
}

std::vector<nlohmann::json> Workspace::read_json_lines(const std::string& name) const {
  std::vector<nlohmann::json> records;
  std::ifstream file(path(name));
  for (std::string line; std::getline(file, line);) records.push_back(nlohmann::json::parse(line));
  return records;
}

std::vector<std::string> Workspace::files() const {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder_))
    names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

Finished Workspace::shell(const std::string& command) const {
  const fs::path out = path("../out");
  const fs::path err = path("../err");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, 1, out.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_addopen(&actions, 2, err.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_addchdir_np(&actions, folder_.c_str());

  const std::string programs = fs::read_symlink("/proc/self/exe").parent_path();
  // A cross build has a wrapper in emulated/, which starts the program under qemu.
  const std::string script = "PATH=$0/emulated:$0:$PATH\n" + command;
  const std::vector<const char*> arguments{"timeout",      "--signal=KILL",  "300",  "bash", "-c",
                                           script.c_str(), programs.c_str(), nullptr};
  pid_t child = 0;
  int status = -1;
  rusage usage{};
  if (posix_spawnp(&child, "timeout", &actions, nullptr, const_cast<char**>(arguments.data()),
                   environ) == 0) {
    wait4(child, &status, 0, &usage);
  }
  posix_spawn_file_actions_destroy(&actions);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_file(out), read_file(err),
          usage.ru_maxrss};
}

std::string Workspace::succeed(const std::string& command) const {
  const Finished finished = shell(command);
  EXPECT_EQ(finished.status, 0) << command << '\n' << finished.err;
  EXPECT_THAT(finished.err, testing::Not(testing::HasSubstr("CRITICAL"))) << command;
  return finished.out;
}

void Workspace::expect_refusal(const std::string& command, int status,
                               const std::string& message) const {
  SCOPED_TRACE(command);
  const Finished finished = shell(command);
  EXPECT_EQ(finished.status, status);
  EXPECT_THAT(finished.err, testing::StartsWith("edgepipe: error: "));
  EXPECT_THAT(finished.err, testing::HasSubstr(message));
  EXPECT_EQ(std::ranges::count(finished.err, '\n'), 1) << finished.err;
}

std::string Workspace::probe(const std::string& file, const std::string& entries) const {
  std::string values =
      succeed(fmt::format("ffprobe -v error -select_streams v:0 -count_frames -show_entries {} -of "
                          "default=nw=1:nk=1 '{}'",
                          entries, file));
  std::ranges::replace(values, '\n', ',');
  return values.substr(0, values.size() - 1);
}

int Workspace::count_frames(const std::string& file) const {
  return std::stoi(probe(file, "stream=nb_read_frames"));
}

std::vector<cv::Mat> Workspace::decode(const std::string& file, const std::string& options,
                                       cv::Size size, int channels) const {
  std::string bytes = succeed(fmt::format(
      "ffmpeg -v error -noautorotate -i '{}' -vsync passthrough {} -f rawvideo -", file, options));
  const std::size_t frame_bytes = static_cast<std::size_t>(size.area()) * channels;
  EXPECT_EQ(bytes.size() % frame_bytes, 0) << file;
  std::vector<cv::Mat> frames;
  for (std::size_t start = 0; start + frame_bytes <= bytes.size(); start += frame_bytes) {
    frames.push_back(cv::Mat(size, CV_8UC(channels), &bytes[start]).clone());
  }
  return frames;
}

void Workspace::encode(const std::vector<cv::Mat>& frames,
                       const std::string& options_and_file) const {
  std::string bytes;
  for (const cv::Mat& frame : frames)
    bytes.append(frame.ptr<char>(), frame.total() * frame.elemSize());
  write("../raw", bytes);
  const cv::Mat& first = frames.front();
  const char* color = first.channels() == 3 ? "rgb24" : "rgba";
  succeed(fmt::format("ffmpeg -v error -f rawvideo -pix_fmt {} -s {}x{} -r 25 -i ../raw {}",
                      first.channels() == 1 ? "gray" : color, first.cols, first.rows,
                      options_and_file));
}

}  // namespace edgepipe::test
