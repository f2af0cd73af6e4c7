#pragma once

#include <mutex>

#include "media/gst/sender.hpp"
#include "outputs/output.hpp"

namespace edgepipe {

/// An output that feeds a `gst::Sender`, and makes a new one when its frames' format or encoder
/// changes.
class SendingOutput : public Output {
 public:
  void write(const Product& product, const std::shared_ptr<Encoder>& encoder) override;
  void check() override;
  void finish() override;
  void abort() override;
  OutputStatus status() const override;

 protected:
  SendingOutput(std::string label, std::optional<std::chrono::seconds> patience)
      : label_(std::move(label)), patience_(patience) {}

  /// Adds the elements, after the encoder's if there is one, and starts them. Returns the name of
  /// the codec, for an output without an encoder.
  virtual std::string start(gst::Sender& sender, const VideoFormat& format) = 0;

  /// For an output without an encoder.
  virtual gst::Ptr<GstBufferList> pack(const Product& product);

  /// Returns false to leave the frame out.
  virtual bool prepare_for(const FrameTime& /*time*/) { return true; }

  /// Stops the elements. A class whose members they call must do this in its destructor.
  void stop();

  void count_copy(std::uint64_t bytes);

  /// That of the frames which are being written.
  Encoder& encoder() const { return *encoder_; }

 private:
  void restart(const VideoFormat& format, const std::shared_ptr<Encoder>& encoder);

  template <typename Work>
  void naming_the_output(const Work& work) const;

  std::string label_;
  std::optional<std::chrono::seconds> patience_;
  VideoFormat format_;
  std::shared_ptr<Encoder> encoder_;

  mutable std::mutex mutex_;
  OutputStatus status_;
  bool aborted_ = false;
  std::unique_ptr<gst::Sender> sender_;  ///< Replaced only by the writing thread.
};

/// For PNG or JPEG. Returns its name.
std::string append_picture_encoder(gst::Sender& sender, const OutputTarget& target,
                                   const VideoFormat& format);

}  // namespace edgepipe
