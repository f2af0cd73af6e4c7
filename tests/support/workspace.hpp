#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include <gtest/gtest.h>
#include <nlohmann/json_fwd.hpp>
#include <opencv2/core.hpp>

#include "tests/support/source_dir.hpp"

namespace edgepipe::test {

/// A sample file below EDGEPIPE_MEDIA_DIR; empty if that is not set.
std::string media(const std::string& name);

std::string read_file(const std::filesystem::path& path);

struct Finished {
  int status;
  std::string out;
  std::string err;
  long peak_kilobytes;
};

/// A test in an empty folder of its own, which runs programs as a user would.
class Workspace : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  std::filesystem::path path(const std::string& name) const { return folder_ / name; }
  void write(const std::string& name, const std::string& contents) const;
  std::string read(const std::string& name) const { return read_file(path(name)); }
  nlohmann::json read_json(const std::string& name) const;
  std::vector<nlohmann::json> read_json_lines(const std::string& name) const;

  /// The names in the folder, hidden ones too, sorted.
  std::vector<std::string> files() const;

  /// Runs a shell command in the folder, with the built `edgepipe` on the PATH. A hang is killed.
  Finished shell(const std::string& command) const;

  /// Returns standard output, and fails the test unless the command succeeds.
  std::string succeed(const std::string& command) const;

  /// Expects this exit status, and one line of error that holds `message`.
  void expect_refusal(const std::string& command, int status, const std::string& message) const;

  /// The values of ffprobe's entries for the first video stream, joined by commas.
  std::string probe(const std::string& file, const std::string& entries) const;
  int count_frames(const std::string& file) const;

  /// FFmpeg's decode: one matrix of `rows` rows and `channels` channels for each frame.
  std::vector<cv::Mat> decode(const std::string& file, const std::string& options, cv::Size size,
                              int channels = 1) const;

  /// Has FFmpeg make a file from gray, RGB or RGBA frames.
  void encode(const std::vector<cv::Mat>& frames, const std::string& options_and_file) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace edgepipe::test

#define SKIP_WITHOUT_MEDIA() \
  if (edgepipe::test::media("").empty()) GTEST_SKIP() << "needs EDGEPIPE_MEDIA_DIR"
