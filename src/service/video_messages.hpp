#pragma once

#include "outputs/files/muxer.hpp"

namespace edgepipe {

/// What the page's player is sent. A message is a byte for its kind, one for its video's place in
/// the request, four for its length, and then that many. So all cameras share one connection, of
/// which a browser opens only six.
enum class MessageKind : std::uint8_t {
  header,     ///< An MP4's, for the fragments that follow.
  fragments,  ///< A whole number of them.
  date,       ///< JSON, with the `date` of a `time` in the video.
  note,       ///< For a person to read. An empty one only shows that the connection lives.
};

std::string message(MessageKind kind, std::size_t place, std::string_view payload);

/// Makes messages of one video's packets, whose times go on across any change of format.
class VideoMessages {
 public:
  VideoMessages(std::size_t place, bool has_sound) : place_(place), has_sound_(has_sound) {}

  /// Returns those that are complete.
  std::string write(const Packet& packet);

  /// Returns the rest. The next packet must be a keyframe.
  std::string flush();

  /// What is added to the packets' times, once there has been one.
  Duration shift() const { return shift_.value_or(Duration{}); }

 private:
  std::string take(MessageKind kind);

  std::size_t place_;
  bool has_sound_;
  std::optional<Duration> shift_;
  std::optional<Packet> first_;  ///< Of the present header.
  std::string bytes_;
  std::unique_ptr<Muxer> muxer_;
};

}  // namespace edgepipe
