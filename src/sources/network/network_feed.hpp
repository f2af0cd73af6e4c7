#pragma once

#include <mutex>

#include "sources/feed.hpp"

namespace edgepipe {

inline constexpr const char* kCannotConnect =
    "cannot connect; check the address and the port, and that the camera is on";
inline constexpr const char* kCredentialsRefused =
    "the camera refused the credentials; check 'user' and 'password'";
inline constexpr const char* kNoSuchStream = "the camera has no stream at this path";

/// A receiver, a queue and a decoder. Each protocol adds its receiver, and explains its failures.
class NetworkFeed : public Feed {
 public:
  static bool is_receiver(GstObject* object);

  std::string decoder() const override { return decoding_->decoder(); }
  StreamTags stream_tags() const override { return decoding_->stream_tags(); }
  int sound_tracks() const override { return decoding_->sound_tracks(); }
  std::vector<std::string> caveats() const override { return decoding_->caveats(); }
  std::int64_t damaged_frames() const override { return decoding_->damaged_frames(); }
  void observe(GstMessage* message) override { decoding_->observe(message); }
  std::string explain(const gst::ErrorReport& report) const final;

 protected:
  /// Adds the receiver and the queue, which drops its oldest buffers. It links neither.
  NetworkFeed(const FeedSite& site, const gst::Factory& receiver);

  GstElement* receiver() const { return receiver_; }
  GstElement* queue() const { return queue_; }
  const SourceSpec& spec() const { return spec_; }

  /// The decodebin after the queue.
  GstElement* decoder_bin() const;

  void link_to_queue(GstPad* pad);

  /// For sound that does not reach the decoder.
  void note_sound();

  /// Ends the connection, from any thread, with a cause that is fit for the user.
  void fail(const std::string& cause);

 private:
  /// For an error of the domain GST_RESOURCE_ERROR. Empty if a better one will follow.
  virtual std::string explain_connection(const gst::ErrorReport& report) const {
    return report.error->message;
  }

  const SourceSpec& spec_;
  const MediaContext& context_;
  GstElement* receiver_;
  GstElement* queue_;
  std::unique_ptr<Feed> decoding_;
  mutable std::mutex mutex_;
  std::string cause_;
};

inline constexpr char kTransportStreamSync = 0x47;  ///< The first byte of MPEG-TS.

/// A stream's type is always given, and never guessed: GStreamer would follow a playlist anywhere.
gst::Ptr<GstCaps> transport_stream_caps();

/// The duration that this key holds, in whole units, as the value of a property.
std::string count_in(const SourceSpec& spec, const char* key, Duration unit);

/// The last line of an error's details. The lines before it name a place in GStreamer's source.
std::string last_detail(const gst::ErrorReport& report);

/// What to check if a source that listens hears nothing.
std::string nothing_was_sent(const SourceSpec& spec);

std::unique_ptr<Feed> add_http_feed(const FeedSite& site);
std::unique_ptr<Feed> add_rtmp_feed(const FeedSite& site);
std::unique_ptr<Feed> add_rtsp_feed(const FeedSite& site);
std::unique_ptr<Feed> add_srt_feed(const FeedSite& site);
std::unique_ptr<Feed> add_udp_feed(const FeedSite& site);

}  // namespace edgepipe
