#pragma once

#include <cstdint>
#include <vector>

#include <opencv2/core.hpp>

#include "base/frame.hpp"
#include "device/device.hpp"

namespace edgepipe::test {

/// A picture whose planes OpenCV can work on.
struct Image {
  VideoFormat format;
  std::vector<cv::Mat> planes;
};

/// Full range, unless it is YUV: then limited-range BT.709.
VideoFormat make_format(PixelFormat pixels, int width, int height);

cv::Mat noise(const PlaneShape& shape, std::uint64_t seed = 1);
Image noise(const VideoFormat& format, std::uint64_t seed = 1);

/// Gradients, hard edges and a little noise: unlike pure noise, it survives a blur.
Image scene(const VideoFormat& format, std::uint64_t seed = 1);

/// Gray, rgb or rgba, by its channels.
Image image_of(const cv::Mat& pixels);

PlaneShape shape_of(const cv::Mat& mat);
Plane view_of(const cv::Mat& mat);

/// Copies the image into the device's shared memory. With `padding`, each row is that much longer
/// and starts that much later; the memory ends with the last pixel.
Frame to_frame(const Image& image, Device& device, int padding = 0);

Image from_frame(const Frame& frame);

/// The largest difference between two samples; infinite if the sizes or types differ.
double max_difference(const cv::Mat& first, const cv::Mat& second);
double max_difference(const Image& first, const Image& second);

}  // namespace edgepipe::test
