#include "outputs/sending_output.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "media/gst/packing.hpp"

namespace edgepipe {

template <typename Work>
void SendingOutput::naming_the_output(const Work& work) const {
  try {
    work();
  } catch (const gst::SendError& error) {
    throw Error(cannot_write(label_, error.what()));
  }
}

void SendingOutput::write(const Product& product, const std::shared_ptr<Encoder>& encoder) {
  const auto* frame = std::get_if<Frame>(&product);
  const VideoFormat format = frame != nullptr ? frame->format : VideoFormat{};
  if (!sender_ || format != format_ || encoder != encoder_) restart(format, encoder);
  naming_the_output([&] {
    if (frame != nullptr && !prepare_for(frame->time)) return;
    if (encoder) return count_copy(encoder->push(*sender_, *frame));
    sender_->push(pack(product));
  });
  const std::scoped_lock lock(mutex_);
  ++status_.frames;
}

void SendingOutput::restart(const VideoFormat& format, const std::shared_ptr<Encoder>& encoder) {
  SendingOutput::finish();
  format_ = format;
  encoder_ = encoder;
  auto sender = std::make_unique<gst::Sender>(patience_);
  std::string codec;
  try {
    if (encoder) encoder->append_to(*sender, format);
    codec = start(*sender, format);
  } catch (const Error& error) {
    throw Error(cannot_write(label_, error.what()));
  }
  const std::scoped_lock lock(mutex_);
  status_.codec = encoder ? encoder->name() : codec;
  sender_ = std::move(sender);
  if (aborted_) sender_->abort();
}

gst::Ptr<GstBufferList> SendingOutput::pack(const Product& product) {
  return gst::pack_video(std::get<Frame>(product));
}

void SendingOutput::check() {
  if (sender_) naming_the_output([&] { sender_->check(); });
}

void SendingOutput::finish() {
  if (!sender_) return;
  naming_the_output([&] { sender_->finish(); });
  stop();
  if (!encoder_ || encoder_->frames_owed() <= 0) return;
  const std::scoped_lock lock(mutex_);
  status_.loss = fmt::format("'{}' lacks {} frames, which {} did not give back", label_,
                             encoder_->frames_owed(), encoder_->name());
  if (patience_) log::warning(status_.loss);  // A run's report has it too, but a service has none.
}

void SendingOutput::stop() {
  std::unique_ptr<gst::Sender> stopped;  // Destroyed outside the lock, since that may hang.
  const std::scoped_lock lock(mutex_);
  stopped.swap(sender_);
}

void SendingOutput::abort() {
  const std::scoped_lock lock(mutex_);
  aborted_ = true;
  if (sender_) sender_->abort();
}

void SendingOutput::count_copy(std::uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  status_.cpu_copied_bytes += bytes;
}

OutputStatus SendingOutput::status() const {
  const std::scoped_lock lock(mutex_);
  return status_;
}

}  // namespace edgepipe
