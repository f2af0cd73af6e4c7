#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/address.hpp"
#include "base/document.hpp"
#include "keys/parameter.hpp"

namespace edgepipe {

/// rtsp://CREDENTIALS@ADDRESS/PATH, and the like.
struct NetworkUri : Authority {
  std::string path;  ///< From its slash on, with any query, byte for byte.
};

/// The parts that may be secret, going by their place or their key.
std::vector<std::string_view> likely_secrets(const std::string& uri);

/// With *** in place of those.
std::string without_likely_secrets(const std::string& uri);

/// The `uri` of a source or an output. What follows a scheme may hold a password, so no message
/// quotes it.
class Uri {
 public:
  /// `noun` is "source" or "output". Refuses a scheme that is not among `schemes`.
  Uri(const Node& entry, const std::string& noun, const std::vector<std::string>& schemes);

  /// "rtsp://"; empty for a path.
  const std::string& scheme() const { return scheme_; }
  const std::string& rest() const { return rest_; }
  const Origin& origin() const { return node_->origin; }

  bool is_standard_stream() const { return scheme_.empty() && rest_ == "-"; }

  /// With each `${NAME}` in place of its value, and without a login. Empty if that leaves none.
  std::string label_as_written() const;

  std::filesystem::path path(const std::filesystem::path& folder) const;

  /// `example` shows the form, if it is malformed.
  NetworkUri network(int usual_port, const std::string& example) const;

  /// A GStreamer description. Anything in it that looks like a password is kept secret.
  std::string description() const;

  /// For a scheme that stands alone.
  void require_nothing_more() const;

  /// When -i or -o puts one kind of endpoint in the place of another, the options that the file
  /// gives for that other kind no longer apply.
  Node without_outdated(const std::vector<Parameter>& own,
                        const std::vector<std::string>& keys_of_any) const;

  [[noreturn]] void refuse(const std::string& message) const;

 private:
  void refuse_mistyped_scheme(const std::vector<std::string>& schemes) const;

  const Node& entry_;
  std::string noun_;
  const Node* node_;
  std::string scheme_;
  std::string rest_;
};

/// One that leads to no file may be a URL that lacks its scheme.
std::string label_of_path(const std::filesystem::path& path);

/// "gst://videotestsrc ...": a description's properties may hold a password.
std::string label_of_description(const std::string& description);

}  // namespace edgepipe
