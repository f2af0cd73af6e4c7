#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "device/device.hpp"
#include "graph/graph.hpp"
#include "stages/support/recipe.hpp"

namespace edgepipe {

/// Where a buffer lives.
enum class Home {
  source,   ///< In the frame that comes in.
  device,   ///< In device memory: one for each frame in flight, or one in all if it is constant.
  shared,   ///< In shared memory, for outputs: from a pool, or one in all if it is constant.
  surface,  ///< In a surface of the one output that takes it.
};

struct PlacedBuffer : Buffer {
  Home home;
};

struct PlannedStage {
  std::string name;
  Picture picture;
};

struct PlannedOutput {
  std::string name;
  Picture picture;                   ///< Without planes if the output takes findings.
  std::optional<Findings> findings;  ///< For .jsonl.
  bool in_surface = false;
};

/// All that is done to each frame of one source. Every step comes after those that it reads from.
struct Plan {
  Picture source;
  bool source_in_surface = false;
  VideoFormat staged_format;  ///< What the first stages see: the source's, unless it is fixed.
  std::vector<PlacedBuffer> buffers;
  std::vector<Step> steps;
  std::vector<PlannedStage> stages;
  std::vector<PlannedOutput> outputs;

  /// The steps, other than transfers, that go over a picture.
  int passes() const;

  /// The pixels that the transfers of one frame move.
  std::size_t transferred_bytes() const;
};

struct EncoderNeeds {
  std::vector<PixelFormat> formats{PixelFormat::nv12, PixelFormat::i420};
  bool surface = false;
};

/// What the decoder and encoders ask of a plan. A surface is a picture in a hardware codec's own
/// memory: to kernels it is device memory, and the CPU cannot reach it.
struct CodecNeeds {
  bool source_in_surface = false;

  /// Asked once for each output of compressed video, with its picture as NV12.
  std::function<EncoderNeeds(const OutputSpec&, const VideoFormat&)> of_encoder =
      [](const OutputSpec& /*output*/, const VideoFormat& /*format*/) { return EncoderNeeds{}; };

  /// Scales and converts the source to this first: a file that is under way cannot change format.
  std::optional<VideoFormat> fixed_format = {};
};

/// Plans the stages and outputs that the named source feeds. Throws `UsageError` for those that
/// cannot take its pictures.
Plan make_plan(const Graph& graph, const std::string& source, const VideoFormat& format,
               MemoryMode mode, const CodecNeeds& codecs = {});

/// The same for a source that has not been opened, with the size that it asks for. If it asks for
/// none, it throws only what no usual size escapes.
Plan make_plan_unseen(const Graph& graph, const SourceSpec& source, MemoryMode mode);

/// Gives each buffer its home, and adds the transfers between them.
void place_buffers(Plan& plan, MemoryMode mode);

}  // namespace edgepipe
