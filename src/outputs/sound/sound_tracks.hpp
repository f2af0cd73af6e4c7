#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <vector>

namespace edgepipe {

class CameraSound;
struct FrameTime;

/// A camera's sound on one timeline, which is the camera's or a junction's. A track is made only
/// while an output holds it. Safe to use from several threads.
class SoundTracks {
 public:
  /// Packets have other times than their frames, so each of the two has a track of its own.
  enum class Beside { frames, packets };

  std::shared_ptr<CameraSound> track(Beside video);

  /// For each frame or packet.
  void follow(Beside video, const FrameTime& time) const;

  /// For a camera: the junctions that carry its sound on.
  void share_with(std::vector<std::shared_ptr<const SoundTracks>> junctions);

  /// Those that outputs hold, here and at those junctions.
  std::vector<std::shared_ptr<CameraSound>> held() const;

 private:
  mutable std::mutex mutex_;
  std::array<std::weak_ptr<CameraSound>, 2> tracks_;
  std::vector<std::shared_ptr<const SoundTracks>> junctions_;
};

}  // namespace edgepipe
