#include "checkup/stage_cases.hpp"

#include <fstream>
#include <numeric>
#include <random>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "keys/parameter.hpp"

namespace edgepipe {
namespace {

/// The generator's numbers are the same everywhere; a distribution's need not be.
Rows whole_taps(int height, int width, int lowest, int highest) {
  std::mt19937 random(height * 100 + width);
  Rows taps(height, std::vector<double>(width));
  for (std::vector<double>& row : taps) {
    for (double& tap : row) tap = lowest + static_cast<int>(random() % (highest - lowest + 1));
  }
  return taps;
}

/// Fractions with no short decimal form, which add up to one.
Rows fractional_taps(int height, int width) {
  Rows taps = whole_taps(height, width, -300'000, 1'000'000);
  double sum = 0;
  for (const std::vector<double>& row : taps) sum = std::accumulate(row.begin(), row.end(), sum);
  for (std::vector<double>& row : taps) {
    for (double& tap : row) tap /= sum;
  }
  return taps;
}

Rows outer(const Rows& column, const Rows& row) {
  Rows taps(column.size(), row.front());
  for (std::size_t y = 0; y < taps.size(); ++y) {
    for (double& tap : taps[y]) tap *= column[y].front();
  }
  return taps;
}

StageCase convolution(const Rows& taps, const std::string& rest = "") {
  return {"convolve", fmt::format("planes: all, {}kernel: {}", rest, describe(Value(taps)))};
}

/// Returns the file's name as YAML.
std::string write_file(const std::filesystem::path& file, const std::string& contents) {
  if (!(std::ofstream(file) << contents << std::flush))
    throw Error(fmt::format("cannot write '{}'", file.string()));
  return nlohmann::json(file.string()).dump();
}

std::string random_lut(const std::string& heading, int rows) {
  std::string text = heading + '\n';
  for (const std::vector<double>& row : whole_taps(rows, 3, -10, 110))
    text += fmt::format("{}e-2 {}e-2 {}e-2\n", row[0], row[1], row[2]);
  return text;
}

/// Four by four pixels of any colours.
std::string small_bitmap() {
  std::string file(54, '\0');
  for (const auto& [at, byte] : {std::pair{0, int{'B'}},
                                 {1, 'M'},
                                 {2, 102},
                                 {10, 54},
                                 {14, 40},
                                 {18, 4},
                                 {22, 4},
                                 {26, 1},
                                 {28, 24}})
    file[at] = static_cast<char>(byte);
  for (int i = 0; i < 48; ++i) file += static_cast<char>(i * 89);
  return file;
}

std::vector<StageCase> picture_cases(const std::filesystem::path& folder) {
  return {
      {"bilateral"},
      {"bilateral", "size: 9, sigma_color: 70, sigma_space: 2"},
      {"blobs", "min_area: 0.01", /*has_results=*/true},
      {"box"},
      {"box", "size: 11"},
      {"box", "size: 31"},
      {"canny"},
      {"canny", "low: 20, high: 420, l2_gradient: true"},
      {"canny", "size: 5, low: 300, high: 5000"},
      {"canny", "size: 5, low: 600, high: 1500, l2_gradient: true"},
      {"clahe"},
      {"clahe", "clip_limit: 5, tiles: 3, tile_rows: 5, smoothing: 0.7"},
      {"colormap"},
      {"deinterlace"},
      {"deinterlace", "first_field: bottom"},
      {"denoise"},
      {"denoise", "sigma: 7, frames: 2"},
      {"equalize", "smoothing: 0.6"},
      {"levels", "saturation: 1.7"},
      {"lut", "file: " + write_file(folder / "curves.cube", random_lut("LUT_1D_SIZE 9", 9))},
      {"lut", "file: " + write_file(folder / "cube.cube", random_lut("LUT_3D_SIZE 5", 125))},
      {"median"},
      {"median", "size: 5"},
      {"morphology", "operation: open"},
      {"morphology", "operation: gradient, size: 5"},
      {"morphology", "operation: close, size: 9, shape: ellipse"},
      {"morphology", "operation: dilate, size: 15, shape: cross"},
      {"motion", "show: cells"},
      {"motion", "show: cells, sensitivity: 1"},
      {"sharpen", "amount: 1.3, threshold: 4"},
      {"white_balance", "red: 0.8, blue: 1.4"},
      {"white_balance", "smoothing: 0.5"},
      {"window"},
      {"window", "low: 40, high: 30000"},
  };
}

std::vector<StageCase> geometry_cases(const std::filesystem::path& folder) {
  const std::string sized = "{type: resize, width: 200, height: 150}, ";
  const std::string lens =
      write_file(folder / "lens.yaml",
                 "{image_size: [400, 300], camera_matrix: [310, 0, 204, 0, 305, 147, 0, 0, 1],"
                 " distortion_coefficients: [-0.3, 0.1, 0.002, -0.001, 0.02]}");
  const std::string polygons = "polygons: [[[0.1, 0.05], [0.9, 0.3], [0.4, 0.5], [0.3, 1]]]";
  const std::string mirrored = "{type: flip}, ";
  return {
      {"blend", "input: [input, flip], opacity: 0.3", false, mirrored},
      {"blend", "input: [input, flip], mode: add", false, mirrored},
      {"crop", "x: 33, y: 10, width: 101, height: 77", false, sized},
      {"flip"},
      {"flip", "direction: vertical"},
      {"mask", polygons + ", color: yellow"},
      {"mask", polygons + ", method: pixelate, block: 9"},
      {"mosaic", "input: [input, flip, input], width: 301, height: 170, labels: true", false,
       mirrored},
      {"overlay", "x: 0.3, width: 0.43, opacity: 0.8, file: " +
                      write_file(folder / "logo.bmp", small_bitmap())},
      {"resize", "width: 224, height: 224, fit: letterbox, color: gray", true},
      {"rotate", "angle: 90"},
      {"rotate", "angle: 270"},
      {"rotate", "angle: 7.5"},
      {"text", "label: Yard, clock: video, color: yellow, size: 0.2"},
      {"undistort", "field_of_view: 150, view: all, color: blue"},
      {"undistort", "calibration: " + lens, true, sized},
      {"warp", "to: [[0.4, 0.3], [0.6, 0.35], [1.2, 1], [-0.1, 0.9]]"},
  };
}

}  // namespace

std::string StageCase::yaml() const {
  return fmt::format("{}{{type: {}{}{}}}", before, type, parameters.empty() ? "" : ", ",
                     parameters);
}

std::vector<StageCase> stage_cases(const std::filesystem::path& folder) {
  std::vector<StageCase> cases{
      {"convert"},
      {"convert", "format: rgba"},
      {"convert", "matrix: bt601, range: full"},
      {"equalize"},
      {"gaussian", "size: 3"},
      {"gaussian", "size: 5"},
      {"gaussian", "size: 3, sigma: 0.6"},
      {"gaussian", "size: 5, sigma: 1.4"},
      {"gaussian", "size: 7, sigma: 1.1"},
      {"gaussian", "size: 9"},
      {"gaussian", "sigma: 2.3"},
      {"gaussian", "size: 19"},
      {"gaussian", "sigma: 5"},
      {"gaussian", "size: 3, sigma: 0.1"},
      {"grayscale"},
      {"histogram", "", /*has_results=*/true},
      {"levels", "gamma: 1.8, black: 9"},
      {"resize", "width: 224, height: 131"},
      {"resize", "width: 1279, height: 3"},
      {"resize", "width: 224, height: 131, method: area"},
      {"sobel"},
      {"sobel", "size: 5, scale: 0.07"},
      {"threshold", "value: 99"},
      {"threshold", "method: otsu", /*has_results=*/true},
  };
  for (const int size : {3, 5, 7, 9, 15}) {
    const std::string scaled = fmt::format("divisor: {}, offset: 128, ", 70 * size);
    cases.push_back(convolution(whole_taps(size, size, -127, 127), scaled));
    cases.push_back(
        convolution(outer(whole_taps(size, 1, -9, 9), whole_taps(1, size, -12, 12)), scaled));
    cases.push_back(convolution(fractional_taps(size, size)));
    cases.push_back(convolution(outer(fractional_taps(size, 1), fractional_taps(1, size))));
  }
  return joined(joined(cases, picture_cases(folder)), geometry_cases(folder));
}

}  // namespace edgepipe
