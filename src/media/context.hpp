#pragma once

#include <functional>
#include <string>

#include "base/error.hpp"
#include "base/log.hpp"
#include "device/device.hpp"
#include "media/cameras/cameras.hpp"

namespace edgepipe {

class SourceTap;

/// How kernels reach the surfaces of a Jetson's codecs.
enum class NvmmUse {
  cached,    ///< Each surface is registered with CUDA once.
  uncached,  ///< It is registered for each frame, in case a driver then shows stale pixels.
  off,       ///< They do not: the CPU copies between surfaces and shared memory.
};

template <>
inline constexpr std::array<std::string_view, 3> kNames<NvmmUse>{"auto", "uncached", "off"};

/// What the sources and outputs of one run have in common. The device must outlive them.
struct MediaContext {
  Device& device;
  NvmmUse nvmm = NvmmUse::cached;
  int frames_in_flight = 4;

  /// Told, on any thread, why a faster way than the one taken does not work.
  std::function<void(const std::string&)> on_fallback = log::note;

  /// Likewise told what a source has that will not reach the outputs.
  std::function<void(const std::string&)> on_caveat = log::warning;

  std::string log_prefix = {};  ///< Tells apart the cameras of several pipelines.
  DeviceControl camera_control = control_device;
  std::shared_ptr<SourceTap> tap = {};  ///< For one source's packets and sound.

  void warn(const std::string& label, const std::string& caveat) const {
    on_caveat("'" + label + "': " + caveat);
  }

  /// With the endpoint's label before each reason.
  MediaContext for_endpoint(const std::string& label) const {
    MediaContext own = *this;
    own.on_fallback = [tell = on_fallback, label](const std::string& reason) {
      tell("'" + label + "': " + reason);
    };
    return own;
  }
};

/// An endpoint allows only hardware, and none works for it.
class NoHardwareCodec : public Error {
 public:
  NoHardwareCodec(const std::string& message, const std::string& failures)
      : Error(message), failures_(failures) {}

  /// Why each that is installed does not.
  std::string failures() const { return failures_.what(); }

 private:
  Error failures_;  ///< Unlike a string, it is copied without throwing.
};

/// Sets environment variables, so it must be called before any thread is made.
void prepare_for_gstreamer();

/// "1.20.3"
std::string gstreamer_version();

/// "4.4.2-0ubuntu0.22.04.1"
std::string ffmpeg_version();

}  // namespace edgepipe
