#pragma once

#include <array>
#include <filesystem>
#include <vector>

namespace edgepipe {

/// A .cube file, as Adobe and DaVinci Resolve write them.
struct CubeFile {
  static constexpr int kMaxCurveSize = 65536;
  static constexpr int kMaxCubeSize = 129;
  static constexpr std::size_t kMaxBytes = 128'000'000;

  using Rgb = std::array<float, 3>;

  struct Table {
    int size = 0;  ///< Along each axis; 0 if the file has no such table.
    Rgb lowest{0, 0, 0};
    Rgb highest{1, 1, 1};
    std::vector<Rgb> entries = {};

    /// Where a channel's value falls, from 0 to `size - 1`.
    double position(int channel, double value) const;
  };

  /// Throws `UsageError`, with the line.
  static CubeFile read(const std::filesystem::path& file);

  /// The value after the curves, if there are any.
  double curved(int channel, double value) const;

  Table curves;  ///< With both, these come first.
  Table cube;
};

}  // namespace edgepipe
