#pragma once

#include <optional>

#include "stages/detection/session.hpp"

namespace edgepipe {

/// What a model takes and gives, with every size settled.
struct ModelFile {
  static constexpr int kLargestSide = 4096;

  /// Throws `ArgumentError`. A side that is given is for a model that leaves it open. A file that
  /// is in use already, and has not changed, is not read again.
  static std::shared_ptr<const ModelFile> read(const std::filesystem::path& path,
                                               std::optional<int> width, std::optional<int> height);

  int width() const { return static_cast<int>(inputs.front().shape[3]); }
  int height() const { return static_cast<int>(inputs.front().shape[2]); }

  /// What to give it as this input: zeros for the picture.
  std::vector<std::uint8_t> contents_of(const TensorSpec& input) const;

  std::filesystem::path path;
  TensorSpecs inputs;  ///< The picture is first.
  TensorSpecs outputs;

  /// The metadata that Ultralytics' exports have.
  std::string names;
  std::string task;
  bool is_end_to_end = false;

  /// For a model with one table as its output: the largest number in its first column, on a blank
  /// picture. That tells places in pixels from those in cells.
  float largest_x = 0;
};

}  // namespace edgepipe
