#pragma once

#include <mutex>

#include "base/text.hpp"
#include "media/gst/packing.hpp"
#include "media/gst/sender.hpp"
#include "outputs/output.hpp"

namespace edgepipe {

/// An output that feeds one `gst::Sender` after another, and is named in their errors.
// NOLINTBEGIN(portability-template-virtual-member-function): they compile for any sink.
template <typename Sink>
class SendingOutput : public Sink {
 public:
  void check() override {
    if (sender_) send([](gst::Sender& sender) { sender.check(); });
  }

  void finish() override {
    if (sender_) send([](gst::Sender& sender) { sender.finish(); });
    stop();
  }

  void abort() override {
    const std::scoped_lock lock(mutex_);
    aborted_ = true;
    if (sender_) sender_->abort();
  }

  OutputStatus status() const override {
    const std::scoped_lock lock(mutex_);
    return status_;
  }

 protected:
  SendingOutput(std::string label, std::optional<std::chrono::seconds> patience)
      : label_(std::move(label)), patience_(patience) {}

  bool is_started() const { return sender_ != nullptr; }

  /// Finishes any sender. `start` adds the next one's elements, starts them, and names the codec.
  void restart(const std::function<std::string(gst::Sender&)>& start) {
    finish();
    auto sender = std::make_unique<gst::Sender>(patience_);
    std::string codec;
    try {
      codec = start(*sender);
    } catch (const Error& error) {
      throw Error(cannot_write(label_, error.what()));
    }
    const std::scoped_lock lock(mutex_);
    status_.codec = codec;
    sender_ = std::move(sender);
    if (aborted_) sender_->abort();
  }

  void send(const std::function<void(gst::Sender&)>& work) {
    try {
      work(*sender_);
    } catch (const gst::SendError& error) {
      throw Error(cannot_write(label_, error.what()));
    }
  }

  void send_frame(gst::Ptr<GstBufferList> buffers) {
    send([&](gst::Sender& sender) { sender.push(std::move(buffers)); });
    const std::scoped_lock lock(mutex_);
    ++status_.frames;
  }

  /// Stops the elements. A class whose members they call must do this in its destructor.
  void stop() {
    std::unique_ptr<gst::Sender> stopped;  // Destroyed outside the lock, since that may hang.
    const std::scoped_lock lock(mutex_);
    stopped.swap(sender_);
  }

  void count_copy(std::uint64_t bytes) {
    const std::scoped_lock lock(mutex_);
    status_.cpu_copied_bytes += bytes;
  }

 private:
  std::string label_;
  std::optional<std::chrono::seconds> patience_;

  mutable std::mutex mutex_;
  OutputStatus status_;
  bool aborted_ = false;
  std::unique_ptr<gst::Sender> sender_;  ///< Replaced only by the writing thread.
};
// NOLINTEND(portability-template-virtual-member-function)

/// One for frames, with a sender for each format that they have.
class FrameSender : public SendingOutput<FrameSink> {
 public:
  void write(const Frame& frame) override {
    if (!is_started() || frame.format != format_)
      restart([&](gst::Sender& sender) { return start(sender, frame.format); });
    format_ = frame.format;
    send_frame(pack(frame));
  }

 protected:
  using SendingOutput::SendingOutput;

  virtual std::string start(gst::Sender& sender, const VideoFormat& format) = 0;
  virtual gst::Ptr<GstBufferList> pack(const Frame& frame) { return gst::pack_video(frame); }

 private:
  VideoFormat format_;
};

}  // namespace edgepipe
