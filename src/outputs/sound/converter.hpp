#pragma once

#include <array>

#include "media/av/library.hpp"

namespace edgepipe {

/// Turns any sound into AAC at 48 kHz, with the channels that it begins with.
class SoundConverter {
 public:
  /// Throws if it cannot be decoded.
  explicit SoundConverter(const AVCodecParameters& codec) : decoder_(av::open_decoder(codec)) {}

  /// Asks `source` for as many packets as it needs. Both give null at the end.
  av::Ptr<AVPacket> read(const std::function<av::Ptr<AVPacket>()>& source);

  /// Once a packet has been read.
  void describe(AVCodecParameters& codec) const {
    av::check(avcodec_parameters_from_context(&codec, encoder_.get()));
  }

  /// When a packet could first not be decoded, after one that could.
  std::optional<Duration> first_failure() const { return first_failure_; }

 private:
  void open_encoder(int channels);
  av::Ptr<AVFrame> new_frame() const;
  void resample(AVFrame& decoded);
  void decode(AVFrame& frame, const std::function<av::Ptr<AVPacket>()>& source);
  void encode();

  av::Ptr<AVCodecContext> decoder_;
  av::Ptr<SwrContext> resampler_;  ///< It also holds the samples that wait for the encoder.
  av::Ptr<AVCodecContext> encoder_;
  std::array<int, 3> form_{};  ///< What the resampler takes: the format, the rate and the channels.
  std::int64_t next_sample_ = 0;  ///< The time of the first that waits.
  bool has_decoded_all_ = false;
  std::optional<Duration> first_failure_;
};

}  // namespace edgepipe
