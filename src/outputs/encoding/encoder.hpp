#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/frame.hpp"
#include "media/context.hpp"
#include "outputs/encoding/encoder_keys.hpp"

namespace edgepipe {

struct EncoderType;

namespace gst {
class Sender;
}

namespace nvmm {
class SurfacePool;
}

/// An output's options, in the terms that all encoders share. One that is given means the same to
/// each; with neither of the first two, each does what suits it.
struct EncoderSettings {
  std::optional<int> bits_per_second;
  std::optional<int> quantizer;  ///< On the scale that H.264 and H.265 share.
  int keyframe_frames = 1;
  bool keyframes_at_cuts = false;  ///< Whether it may add more where the scene changes.
  bool live = false;               ///< Trades size for speed, and holds no frame back.
};

/// One type of encoder, set up for one picture, with the surfaces that it is fed from.
class Encoder {
 public:
  /// `format` is the picture as NV12.
  Encoder(const EncoderType& type, const EncoderSettings& settings, const VideoFormat& format,
          const MediaContext& context);
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;
  ~Encoder();

  /// "H.264 (x264enc)"
  std::string name() const;

  VideoCodec codec() const;
  const VideoFormat& format() const { return format_; }
  EncoderNeeds needs() const;

  /// Encodes a few frames, and throws the cause if that fails. A plugin's presence proves nothing:
  /// an Orin Nano has the plugin, and no encoder.
  void run_trial();

  /// Adds its elements, which repeat the stream's headers at each keyframe.
  /// `format` is what the plan makes of the picture for it.
  void append_to(gst::Sender& sender, VideoFormat format) const;

  /// How many frames sooner than it was asked for a keyframe may come.
  int early_frames() const;

  /// Where kernels draw a frame, if it needs surfaces. For any one thread.
  Canvas acquire_surface();

  /// Returns how many bytes the CPU had to copy.
  std::uint64_t push(gst::Sender& sender, const Frame& frame, bool as_keyframe = false);

 private:
  /// The picture in the colours that it can tag.
  VideoFormat taggable_format() const;

  const EncoderType& type_;
  EncoderSettings settings_;
  VideoFormat format_;
  Device& device_;
  std::unique_ptr<nvmm::SurfacePool> surfaces_;
};

/// The smallest size, from the picture's up, that the codec takes.
PlaneShape encodable_size(const VideoFormat& format, VideoCodec codec);

/// The best encoder that the keys allow and that passes its trial, with the reasons why better
/// ones did not. Software, being the last resort, needs no trial.
std::unique_ptr<Encoder> choose_encoder(const EncoderKeys& keys, const std::string& label,
                                        const VideoFormat& format, bool live,
                                        const MediaContext& context);

}  // namespace edgepipe
