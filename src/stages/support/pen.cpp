#include "stages/support/pen.hpp"

#include <opencv2/imgproc.hpp>

namespace edgepipe {
namespace {

constexpr int kFont = cv::FONT_HERSHEY_SIMPLEX;

}  // namespace

Pen::Pen(int line_height)
    : height_(line_height), scale_(line_height / 40.0), thickness_(std::max(1, line_height / 16)) {}

int Pen::advance(char letter) const {
  const std::string measured(1, letter == '-' ? 'r' : letter);
  return cv::getTextSize(measured, kFont, scale_, 0, nullptr).width + thickness_ / 2;
}

int Pen::width(std::string_view text) const {
  int sum = 0;
  for (const char letter : text) sum += advance(letter);
  return sum;
}

int Pen::draw(const Plane& line, int x, char letter) const {
  const cv::Mat ink(line.height, line.width, CV_8U, line.data, line.stride);
  const int baseline = height_ * 29 / 40;
  if (letter == '-') {  // The font's own is a long minus.
    const int y = baseline - height_ / 4;
    cv::line(ink, {x + advance(letter) / 4, y}, {x + advance(letter) * 3 / 4, y}, 255, thickness_,
             cv::LINE_AA);
  } else {
    cv::putText(ink, std::string(1, letter), {x, baseline}, kFont, scale_, 255, thickness_,
                cv::LINE_AA);
  }
  return x + advance(letter);
}

std::string in_ascii(const std::string& text) {
  std::string ascii;
  for (const unsigned char byte : text) {
    if ((byte & 0xc0) != 0x80) ascii += byte >= ' ' && byte <= '~' ? static_cast<char>(byte) : '?';
  }
  return ascii;
}

}  // namespace edgepipe
