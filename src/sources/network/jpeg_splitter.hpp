#pragma once

#include <optional>
#include <string>

namespace edgepipe {

/// Finds the JPEGs in a stream by their own markers. Cameras get the boundaries and the lengths of
/// a multipart answer wrong in many ways, so those are passed over.
class JpegSplitter {
 public:
  /// Throws if a picture does not end.
  void add(const std::string& bytes);

  /// As soon as its last byte has come. One that was cut off ends where the next begins.
  std::optional<std::string> next();

 private:
  std::string take(std::size_t count);

  std::string bytes_;
  std::size_t scanned_ = 0;  ///< Zero until `bytes_` begin with a picture.
};

}  // namespace edgepipe
