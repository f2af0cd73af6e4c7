#include "tests/support/image.hpp"

#include <algorithm>
#include <limits>

#include "kernels/cpu/as_mat.hpp"

namespace edgepipe::test {

VideoFormat make_format(PixelFormat pixels, int width, int height) {
  VideoFormat format{.pixels = pixels, .width = width, .height = height};
  format.has_alpha = pixels == PixelFormat::rgba;
  if (is_yuv(pixels)) {
    format.matrix = ColorMatrix::bt709;
    format.range = ColorRange::limited;
  }
  return format;
}

cv::Mat noise(const PlaneShape& shape, std::uint64_t seed) {
  cv::Mat plane(shape.height, shape.width, CV_8UC(shape.channels));
  cv::RNG(seed).fill(plane, cv::RNG::UNIFORM, 0, 256);
  return plane;
}

Image noise(const VideoFormat& format, std::uint64_t seed) {
  Image image{format, {}};
  for (const PlaneShape& shape : plane_shapes(format)) {
    image.planes.push_back(noise(shape, seed * 8 + image.planes.size()));
  }
  return image;
}

Image scene(const VideoFormat& format, std::uint64_t seed) {
  Image image = noise(format, seed);
  for (cv::Mat& plane : image.planes) {
    const int channels = plane.channels();
    for (int y = 0; y < plane.rows; ++y) {
      std::uint8_t* row = plane.ptr(y);
      for (int i = 0; i < plane.cols * channels; ++i) {
        const int x = i / channels;
        const int square = (x / 11 + y / 7) % 3 == 0 ? 90 : 0;
        row[i] = static_cast<std::uint8_t>((x + 2 * y + 50 * (i % channels)) % 135 + square +
                                           row[i] / 8);
      }
    }
  }
  return image;
}

Image image_of(const cv::Mat& pixels) {
  const PixelFormat color = pixels.channels() == 3 ? PixelFormat::rgb : PixelFormat::rgba;
  return {make_format(pixels.channels() == 1 ? PixelFormat::gray : color, pixels.cols, pixels.rows),
          {pixels}};
}

PlaneShape shape_of(const cv::Mat& mat) { return {mat.cols, mat.rows, mat.channels()}; }

Plane view_of(const cv::Mat& mat) { return {shape_of(mat), mat.data, static_cast<int>(mat.step)}; }

Frame to_frame(const Image& image, Device& device, int padding) {
  Frame frame{image.format, {}, {}};
  for (const cv::Mat& mat : image.planes) {
    Plane plane{shape_of(mat), nullptr, shape_of(mat).row_samples() + padding};
    const Memory memory = device.allocate(padding + plane.extent(), MemoryKind::shared);
    std::fill_n(memory.get(), padding + plane.extent(), 0xa5);
    plane.data = memory.get() + padding;
    mat.copyTo(kernels::cpu::as_mat(plane));
    frame.planes.push_back({plane, memory});
  }
  return frame;
}

Image from_frame(const Frame& frame) {
  Image image{frame.format, {}};
  for (const SharedPlane& plane : frame.planes) {
    image.planes.push_back(kernels::cpu::as_mat(plane.view).clone());
  }
  return image;
}

double max_difference(const cv::Mat& first, const cv::Mat& second) {
  if (first.empty() || first.size() != second.size() || first.type() != second.type()) {
    return std::numeric_limits<double>::infinity();
  }
  return cv::norm(first, second, cv::NORM_INF);
}

double max_difference(const Image& first, const Image& second) {
  if (first.format != second.format || first.planes.size() != second.planes.size()) {
    return std::numeric_limits<double>::infinity();
  }
  double largest = 0;
  for (std::size_t i = 0; i < first.planes.size(); ++i) {
    largest = std::max(largest, max_difference(first.planes[i], second.planes[i]));
  }
  return largest;
}

}  // namespace edgepipe::test
