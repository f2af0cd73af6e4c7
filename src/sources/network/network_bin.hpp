#pragma once

#include <mutex>

#include "sources/decoding/decoder_bin.hpp"
#include "sources/network/network_settings.hpp"

namespace edgepipe {

inline constexpr const char* kCannotConnect =
    "cannot connect; check the address and the port, and that the camera is on";
inline constexpr const char* kCredentialsRefused =
    "the camera refused the credentials; check 'user' and 'password'";
inline constexpr const char* kNoSuchStream = "the camera has no stream at this path";

/// A receiver, a queue and a decoder. Each protocol adds its receiver, and explains its failures.
class NetworkBin : public DecoderBin {
 public:
  std::optional<Duration> duration() const final { return std::nullopt; }
  bool is_network_failure(GstMessage* message) const final;
  std::string explain(const gst::ErrorReport& report) const final;

 protected:
  /// Adds the receiver and the queue, which drops its oldest buffers. It does not link the two.
  /// Unless it `needs_thread`, the queue holds nothing, and only passes them on.
  NetworkBin(const BinContext& context, const gst::Factory& receiver, bool needs_thread = true);

  GstElement* receiver() const { return receiver_; }
  GstElement* queue() const { return queue_; }
  bool is_from_receiver(const GstMessage* message) const {
    return message->src == GST_OBJECT(receiver_);
  }
  void link_to_queue(GstPad* pad);

  /// For a track of sound that comes apart from the video.
  void link_sound(GstPad* pad);

  /// For one that is not even fetched.
  void note_sound();

  /// Ends the connection, from any thread, with a cause that is fit for the user.
  void fail(const std::string& cause);

 private:
  /// For an error of the domain GST_RESOURCE_ERROR. Empty if a better one will follow.
  virtual std::string explain_connection(const gst::ErrorReport& report) const {
    return report.error->message;
  }

  GstElement* receiver_;
  GstElement* queue_;
  mutable std::mutex cause_mutex_;
  std::string cause_;
};

/// In whole milliseconds, as the value of a property.
inline int in_milliseconds(Duration time) {
  return static_cast<int>(time / std::chrono::milliseconds(1));
}

/// The last line of an error's details. The lines before it name a place in GStreamer's source.
std::string last_detail(const gst::ErrorReport& report);

/// What to check if a source that listens hears nothing.
std::string nothing_was_sent(const SourceSpec& spec, const Address& address);

}  // namespace edgepipe
