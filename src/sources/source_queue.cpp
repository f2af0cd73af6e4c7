#include "sources/source_queue.hpp"

#include <utility>

#include <gst/app/gstappsink.h>

#include "sources/decoding/sensor.hpp"

namespace edgepipe {

SourceQueue::SourceQueue(const SourceSpec& spec, const MediaContext& context,
                         gst::Pipeline& pipeline, std::stop_token closing)
    : wanted_from_(spec.start().value_or(Duration{})),
      maps_tones_(spec.maps_tones),
      closing_(std::move(closing)),
      frames_(spec.is_decoded ? kCapacity : kUndecodedCapacity),
      is_live_(spec.is_endless() || spec.is_paced()),
      importer_(pipeline, pipeline.add({"appsink", gst::kBase}), context, spec.is_decoded),
      maker_(spec) {
  g_object_set(importer_.sink(), "sync", is_live_ && !spec.is_camera() ? TRUE : FALSE,
               "enable-last-sample", FALSE, nullptr);
  GstAppSinkCallbacks callbacks{};
  callbacks.new_sample = [](GstAppSink* sink, gpointer self) {
    const gst::Ptr<GstSample> sample(gst_app_sink_pull_sample(sink));
    return sample ? static_cast<SourceQueue*>(self)->on_sample(sample.get()) : GST_FLOW_FLUSHING;
  };
  gst_app_sink_set_callbacks(GST_APP_SINK(importer_.sink()), &callbacks, this, nullptr);
}

void SourceQueue::pace() {
  gst::set(importer_.sink(), "sync", "false");
  metronome_.emplace();
}

void SourceQueue::make_live() {
  gst::set(importer_.sink(), "sync", "false");
  is_live_ = true;
}

void SourceQueue::fail(const SourceFailure& failure) {
  if (const std::scoped_lock lock(mutex_); !failure_) failure_ = failure;
  close();
}

std::optional<SourceFailure> SourceQueue::failure() const {
  const std::scoped_lock lock(mutex_);
  return failure_;
}

GstFlowReturn SourceQueue::on_sample(GstSample* sample) {
  try {
    Frame frame = to_frame(sample);
    const Duration since_wanted = frame.time.start - wanted_from_;
    if (metronome_ && since_wanted >= Duration{}) {
      metronome_->wait_for(frame.time.start, closing_);
      frame.time.received = Clock::now();
    }
    // Up to the first wanted frame, a drop would be of one that the reader leaves out anyway.
    if (!is_live_ || (metronome_ && since_wanted < frame.time.duration))
      return frames_.push(std::move(frame)) ? GST_FLOW_OK : GST_FLOW_FLUSHING;
    if (frame.planes.empty() && frame.time.index > 0 && !metronome_) {
      frames_.try_push_quietly(std::move(frame));  // It is only counted, so it can wait.
    } else if (frames_.push_dropping_oldest(std::move(frame))) {
      ++dropped_;
    }
    return GST_FLOW_OK;
  } catch (const std::exception& error) {
    fail(error.what());
    return GST_FLOW_ERROR;
  }
}

Frame SourceQueue::to_frame(GstSample* sample) {
  const Clock::time_point received = Clock::now();
  FrameImporter::Picture picture = importer_.take(sample, bin_->stream_tags());
  copied_bytes_ += picture.cpu_copied_bytes;
  if (frames_in_pass_++ == 0 && has_begun_) maker_.clock().restart();
  const bool is_first = !std::exchange(has_begun_, true);
  if (is_first) {
    gives_surfaces_ = picture.in_surface;
    losses_ = importer_.losses();
    goes_by_arrival_ = bin_->lacks_times(sample);
    if (goes_by_arrival_) is_live_ = true;
  }
  const FrameMetadata metadata = goes_by_arrival_
                                     ? FrameMetadata{received.time_since_epoch()}
                                     : bin_->metadata_of(*gst_sample_get_buffer(sample));
  Frame frame = maker_.make(std::move(picture), metadata, bin_->forced_rate());
  frame.time.received = received;
  if (is_first && !frame.planes.empty()) {
    if (is_hdr(frame.format))
      losses_.emplace_back(maps_tones_ ? "it is HDR, and is tone-mapped to BT.709"
                                       : "it is HDR, and is cut to 8 bits");
    if (std::string mismatch = depth_mismatch_in(frame); !mismatch.empty())
      losses_.push_back(std::move(mismatch));
  }
  return frame;
}

}  // namespace edgepipe
