#pragma once

#include <atomic>
#include <string>
#include <vector>

#include <gst/video/video.h>

#include "base/frame.hpp"
#include "device/pool.hpp"
#include "media/context.hpp"
#include "media/gst/pipeline.hpp"
#include "media/nvmm/registration.hpp"

namespace edgepipe {

/// What a `SourceBin` knows of the colours from before its decoder. A field that is zero is
/// unknown.
struct StreamTags {
  GstVideoColorimetry tags{};

  /// Whether the stream itself names no matrix, so that a decoder can only guess.
  bool matrix_is_guessed = false;
};

/// Makes a pipeline's raw video into pictures that the device can read.
class FrameImporter {
 public:
  struct Picture {
    VideoFormat format;
    std::vector<SharedPlane> planes = {};
    bool in_surface = false;
    FieldOrder fields = FieldOrder::progressive;
    std::uint64_t cpu_copied_bytes = 0;
  };

  /// Adds what comes before `sink`, an appsink. Unless the video `is_decoded`, it takes packets,
  /// and its pictures have a format but no planes.
  FrameImporter(gst::Pipeline& pipeline, GstElement* sink, const MediaContext& context,
                bool is_decoded = true);

  /// Where raw video goes in. It is a converter, which touches only formats that no kernel takes.
  GstElement* input() const { return input_; }

  GstElement* sink() const { return sink_; }

  /// Throws an `Error` that says why, unless `switch_to_nvmm` can work.
  static void check_nvmm();

  /// Makes the input one for video in NVMM. The pipeline may be playing, but nothing may be linked.
  void switch_to_nvmm();

  /// Lets NV12 come in GPU memory, from a decoder that shares our context. Before it is linked.
  void accept_cuda_memory();
  bool accepts_cuda_memory() const { return accepts_cuda_memory_; }

  /// For the streaming thread. A colour tag that the video lacks comes from `stream`.
  Picture take(GstSample* sample, const StreamTags& stream);

  /// What the video at the input has that the pictures lack.
  std::vector<std::string> losses() const;

 private:
  /// Those of this kind; all, until the kind is known.
  void choose_formats(std::optional<PixelFormat> kind);
  void take_memory(GstBuffer* buffer, Picture& picture);
  void take_surface(GstBuffer* buffer, Picture& picture);

  gst::Pipeline& pipeline_;
  GstElement* sink_;
  std::atomic<GstElement*> input_;
  std::atomic<bool> accepts_cuda_memory_ = false;
  Device& device_;
  int frames_in_flight_;
  nvmm::Registrar registrar_;
  Pool staging_;

  // What the latest caps say.
  gst::Ptr<GstCaps> caps_;
  GstVideoInfo info_{};
  VideoFormat format_;
};

}  // namespace edgepipe
