#include <deque>

#include <fmt/core.h>

#include "base/log.hpp"
#include "base/text.hpp"
#include "stages/support/stage.hpp"
#include "stages/tracking/object_lines.hpp"

namespace edgepipe {
namespace {

/// Gives each line as the result of its frame. A file's frame waits for its line. A live frame does
/// not, so its line is given when it comes.
class ObjectReader final : public HostStage {
 public:
  explicit ObjectReader(HostContext context) : context_(std::move(context)) {}

  void set_keys(const Arguments& arguments) override {
    const auto& path = arguments.get<std::string>("file");
    if (std::exchange(path_, path) == path) return;
    lines_ = std::make_unique<ObjectLines>(path, !context_.live, context_.stop);
    waiting_.reset();
    last_frame_ = -1;
  }

  std::vector<Result> process(const Result& input) override {
    if (unanswered_.size() == kMostFramesLate) unanswered_.pop_front();
    unanswered_.push_back(input.time);
    std::vector<Result> results;
    for (std::size_t turn = 0; turn < kMostFramesLate && !unanswered_.empty(); ++turn) {
      if (!waiting_) waiting_ = next_line();
      if (!waiting_ || waiting_->frame > input.time.index) break;
      ObjectLines::Line line = *std::exchange(waiting_, {});
      while (unanswered_.front().index < line.frame) unanswered_.pop_front();
      if (unanswered_.front().index != line.frame) continue;  // That frame was dropped, or is old.
      results.push_back({{}, unanswered_.front(), std::move(line.objects)});
      unanswered_.pop_front();
    }
    return results;
  }

 private:
  static constexpr std::size_t kMostFramesLate = 1024;

  /// A live pipeline goes on without a bad line, since it may be recording.
  std::optional<ObjectLines::Line> next_line() {
    try {
      std::optional<ObjectLines::Line> line = lines_->next();
      if (line && line->frame <= last_frame_) {
        lines_->refuse(fmt::format("frame {} follows frame {}; give each frame one line, in order",
                                   line->frame, last_frame_));
      }
      if (line) last_frame_ = line->frame;
      return line;
    } catch (const ObjectLines::BadLine& error) {
      if (!context_.live) throw;
      if (is_due(next_warning_, std::chrono::minutes(1)))
        log::warning(fmt::format("{}; such lines are left out", error.what()));
      return ObjectLines::Line{-1, {}};
    }
  }

  HostContext context_;
  std::string path_;
  std::unique_ptr<ObjectLines> lines_;
  std::optional<ObjectLines::Line> waiting_;  ///< For a frame that is yet to come.
  std::deque<FrameTime> unanswered_;
  std::int64_t last_frame_ = -1;
  Clock::time_point next_warning_;
};

Stage configure_objects(const Arguments& arguments) {
  const auto& path = arguments.get<std::string>("file");
  std::error_code error;
  if (std::filesystem::is_directory(path, error)) error = make_error_code(std::errc::is_a_directory);
  if (error) throw ArgumentError("file", cannot_read(path, error.message()));
  return {};
}

const StageRegistration kObjectsStage({
    .name = "objects",
    .summary = "Reads a detector's boxes from a file or a named pipe, and passes the picture on.",
    .details = "Each line has the objects of one frame; see [their format](detection.md#objects).",
    .example = "file: boxes.jsonl",
    .parameters = {{"file", Path{}, {}, "JSON lines, in the order of their frames.", true}},
    .configure = configure_objects,
    .keeps_places = true,
    .gives = Gives::objects,
    .make_host_stage = make_host<ObjectReader>,
});

}  // namespace
}  // namespace edgepipe
