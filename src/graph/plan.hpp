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
  device,   ///< In device memory: one for each frame in flight, or one in all if constant or kept.
  shared,   ///< In shared memory, for outputs: from a pool, or one in all if it is constant.
  link,     ///< In device memory from a pool, for other lanes.
  surface,  ///< In a surface, or a ring, of the one output that takes it.
};

struct PlacedBuffer : Buffer {
  /// What lies under an area of the picture, in another buffer.
  struct View {
    BufferId of;
    Rectangle area;
  };

  Home home;
  std::optional<View> view = {};
  std::optional<std::size_t> block = {};  ///< Where it is, if it is in device memory and in use.
  bool comes_on_device = false;  ///< Of a source's plane: whether it is in a surface or a link.
  bool lasts = true;  ///< Whether it holds its frame's pixels once that frame's steps are done.

  /// Whether all frames find it where it was put before the first.
  bool is_permanent() const { return role == BufferRole::constant || role == BufferRole::kept; }

  bool is_on_device() const {
    return home == Home::source ? comes_on_device : home != Home::shared;
  }

  /// Whether each frame has other memory for it, which an output or another lane takes away.
  bool is_taken_away() const {
    return home != Home::source && home != Home::device && !is_permanent();
  }

  bool needs_block() const { return home == Home::device && !is_permanent() && !view; }
};

/// Device memory, for one buffer after another.
struct Block {
  std::size_t bytes;
  bool is_common;  ///< One for all frames, which take turns at it; or else one for each in flight.
};

/// Steps that are queued together.
struct StepBatch {
  std::size_t first;
  std::size_t end;
  bool takes_turns = true;   ///< Whether it waits until the frame before is through it.
  bool is_replayed = false;  ///< Whether it is recorded once, as a CUDA graph.
};

struct PlannedStage {
  std::string name;
  Picture picture;
};

/// The picture of one link, as it comes to the stage that begins a lane.
struct Part {
  std::string name;
  VideoFormat format = {
      .width = 1920, .height = 1080, .matrix = ColorMatrix::bt709, .range = ColorRange::limited};

  /// For each plane. A dead camera's has none, and the format that it last had.
  std::vector<bool> on_device = {};

  bool operator==(const Part&) const = default;
};

/// The picture for an output of frames, an encoder, or the links that take it to other lanes.
struct PlannedOutput {
  std::string name;  ///< The output's, the encoder's or the picture's.
  Picture picture;
  std::uint64_t masks = 0;
  bool in_surface = false;
  bool in_ring = false;  ///< Whether the output lends shared memory for each frame.

  bool has_own_memory() const { return in_surface || in_ring; }
};

/// All that is done to each frame of one lane. Every step comes after those that it reads from.
struct Plan {
  Picture source;  ///< In a lane that a stage begins, the planes of all its parts.
  Picture shown;   ///< What may be seen of the source: it has been through `privacy`.
  bool source_in_surface = false;
  bool is_optimized = true;
  bool keeps_last_picture = false;  ///< Since nothing takes any, and it may be watched.
  VideoFormat staged_format;        ///< What the first stages see: the input's, unless it is fixed.
  std::vector<PlacedBuffer> buffers;
  std::vector<Step> steps;
  std::vector<StepBatch> batches;
  std::vector<Block> blocks;

  /// The steps as the stages asked for them, for a frame whose snapshot is of a picture that does
  /// not last.
  std::vector<Step> plain_steps;
  std::vector<PlannedStage> stages;
  std::vector<PlannedOutput> outputs;
  std::vector<PlannedOutput> links;
  std::vector<ResultReader> results;  ///< Those that something takes.
  std::vector<Result> fixed_results;
  std::vector<std::string> caveats;  ///< Where an output will not get quite what was asked for.

  /// Whether a frame's result may depend on earlier frames.
  bool keeps_state() const;

  /// Whether it has a step with `wait_until_ready`, and the same for all of those.
  bool may_wait() const;
  bool wait_until_ready(Duration patience) const;
};

/// What the decoder and encoders ask of a plan. A surface is a picture in a hardware codec's own
/// memory: to kernels it is device memory, and the CPU cannot reach it.
struct CodecNeeds {
  bool source_in_surface = false;

  /// Asked once for each encoder, with the first of its outputs, and their picture as NV12.
  std::function<EncoderNeeds(const OutputSpec&, const VideoFormat&)> of_encoder =
      [](const OutputSpec& /*output*/, const VideoFormat& /*format*/) { return EncoderNeeds{}; };

  /// Scales and converts the lane's input to this first: a file that is under way cannot change
  /// format.
  std::optional<VideoFormat> fixed_format = {};
};

/// Plans the stages and outputs that the named source feeds. Throws `UsageError` for those that
/// cannot take its pictures.
Plan make_plan(const Graph& graph, const std::string& source, const VideoFormat& format,
               MemoryMode mode, const CodecNeeds& codecs = {});

/// Likewise for a lane that a stage begins. A link that is not among `parts` is absent.
Plan make_plan(const Graph& graph, const StageSpec& first, const std::vector<Part>& parts,
               MemoryMode mode, const CodecNeeds& codecs = {});

/// A stage cannot take the picture. It may know a size that it would.
class StageRefusal : public UsageError {
 public:
  StageRefusal(const Origin& origin, const ArgumentError& error)
      : UsageError(origin, error.what()), better_size(error.better_size()) {}

  PlaneShape better_size;
};

/// Gives each buffer its home, and adds the transfers between them.
void place_buffers(Plan& plan, MemoryMode mode);

}  // namespace edgepipe
