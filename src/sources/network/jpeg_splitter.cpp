#include "sources/network/jpeg_splitter.hpp"

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "base/error.hpp"
#include "base/text.hpp"

namespace edgepipe {
namespace {

constexpr std::size_t kLargestStreamedJpeg = 64'000'000;
constexpr std::string_view kJpegSignature = "\xff\xd8\xff";
constexpr int kStartOfImage = 0xd8;
constexpr int kEndOfImage = 0xd9;

/// The others are restart markers, padding, or a byte of the scan.
bool begins_jpeg_segment(int marker) {
  return marker >= 0xc0 && marker != 0xff && (marker < 0xd0 || marker > kEndOfImage);
}

}  // namespace

void JpegSplitter::add(const std::string& bytes) {
  bytes_ += bytes;
  if (bytes_.size() > kLargestStreamedJpeg)
    throw Error("a picture of it is larger than " + byte_size(kLargestStreamedJpeg));
}

std::optional<std::string> JpegSplitter::next() {
  if (scanned_ == 0) {
    const std::size_t start = bytes_.find(kJpegSignature);
    const std::size_t undecided = std::min(bytes_.size(), kJpegSignature.size() - 1);
    bytes_.erase(0, std::min(start, bytes_.size() - undecided));
    if (start == std::string::npos) return std::nullopt;
    scanned_ = 2;
  }
  const auto byte = [&](std::size_t at) { return static_cast<std::uint8_t>(bytes_[at]); };
  while (scanned_ < bytes_.size()) {
    scanned_ = std::min(bytes_.find('\xff', scanned_), bytes_.size());
    if (scanned_ + 2 > bytes_.size()) break;
    const int marker = byte(scanned_ + 1);
    if (marker == kStartOfImage) return take(scanned_);
    if (marker == kEndOfImage) return take(scanned_ + 2);
    if (!begins_jpeg_segment(marker)) {
      ++scanned_;
    } else if (scanned_ + 4 <= bytes_.size()) {
      scanned_ += 2 + 256 * byte(scanned_ + 2) + byte(scanned_ + 3);  // It may hold a thumbnail.
    } else {
      break;
    }
  }
  return std::nullopt;
}

std::string JpegSplitter::take(std::size_t count) {
  std::string picture = bytes_.substr(0, count);
  bytes_.erase(0, count);
  scanned_ = 0;
  return picture;
}

}  // namespace edgepipe
