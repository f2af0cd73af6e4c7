#include <deque>
#include <utility>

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
    timeout_ = from_seconds(arguments.get<double>("timeout"));
    const auto& path = arguments.get<std::string>("file");
    if (std::exchange(path_, path) == path) return;
    lines_ = std::make_unique<ObjectLines>(path, !context_.live, context_.stop);
    waiting_.reset();
    last_frame_ = -1;
  }

  std::vector<Result> process(const Result& input) override {
    const FrameTime& now = input.time;
    unanswered_.push_back(now);
    if (!heard_at_) heard_at_ = now.start;
    std::vector<Result> results;
    for (int turn = 0; turn < kMostLinesAtOnce && !unanswered_.empty(); ++turn) {
      try {
        if (!waiting_) waiting_ = next_line(now.index);
      } catch (const ObjectLines::BadLine& error) {
        if (!context_.live) throw;  // A live pipeline goes on, since it may be recording.
        if (is_due(next_warning_, std::chrono::minutes(1)))
          log::warning(fmt::format("{}; such lines are left out", error.what()));
        continue;
      }
      if (!waiting_ || waiting_->frame > now.index) break;
      ObjectLines::Line line = std::move(*waiting_);
      waiting_.reset();
      while (unanswered_.front().index < line.frame) unanswered_.pop_front();
      if (unanswered_.front().index != line.frame) continue;  // That frame was dropped, or is old.
      results.push_back({{}, unanswered_.front(), std::move(line.found)});
      unanswered_.pop_front();
      heard_at_ = now.start;
    }
    give_up_on_old_frames(now.start, now.start - heard_at_.value_or(now.start), results);
    return results;
  }

 private:
  static constexpr int kMostLinesAtOnce = 1024;

  /// A pipe's line for a frame this far off must be meant for an earlier start of the pipeline.
  static constexpr std::int64_t kMostFramesAhead = 1000;

  /// After a long silence they count as failures, or an event would never end.
  void give_up_on_old_frames(Duration now, Duration silence, std::vector<Result>& results) {
    const Duration patience = context_.live ? timeout_ : Duration{};
    for (; !unanswered_.empty() && now - unanswered_.front().start >= patience;
         unanswered_.pop_front()) {
      if (silence <= timeout_) continue;
      results.push_back(
          {{},
           unanswered_.front(),
           Failure{fmt::format("'{}' has had no line for {:g} s", path_, to_seconds(timeout_))}});
    }
  }

  std::optional<ObjectLines::Line> next_line(std::int64_t frame) {
    std::optional<ObjectLines::Line> line = lines_->next();
    if (!line) return line;
    if (context_.live && lines_->is_pipe() && line->frame > frame + kMostFramesAhead)
      lines_->refuse(fmt::format("frame {} is far off; the source is at {}", line->frame, frame));
    if (const std::int64_t last = std::exchange(last_frame_, line->frame); line->frame <= last) {
      lines_->refuse(fmt::format("frame {} follows frame {}; give each frame one line, in order",
                                 line->frame, last));
    }
    return line;
  }

  HostContext context_;
  std::string path_;
  std::unique_ptr<ObjectLines> lines_;
  std::optional<ObjectLines::Line> waiting_;  ///< For a frame that is yet to come.
  std::deque<FrameTime> unanswered_;
  std::int64_t last_frame_ = -1;
  Duration timeout_{};
  std::optional<Duration> heard_at_;
  Clock::time_point next_warning_;
};

Stage configure_objects(const Arguments& arguments) {
  const auto& path = arguments.get<std::string>("file");
  Stage stage;
  stage.needs_first_frame = !arguments.get<bool>("excerpt");
  // A detector may make its pipe after the service has started.
  std::error_code error;
  if (!std::filesystem::exists(path, error))
    stage.warnings.push_back(fmt::format("'{}' does not exist yet", path));
  return stage;
}

const StageRegistration kObjectsStage({
    .name = "objects",
    .summary = "Reads a detector's boxes from a file or a named pipe, and passes the picture on.",
    .details = "Each line has the objects of one frame; see [their format](detection.md#objects).",
    .example = "file: boxes.jsonl",
    .parameters =
        {
            {"file", Path{}, {}, "JSON lines, in the order of their frames.", true},
            {"timeout", Quantity::seconds(0.1, 600), 10.0,
             "After this long without a line, it has an alarm, and frames count as empty."},
            {"excerpt", Flag{}, false,
             "Says that the lines count their frames from the source's `start`."},
        },
    .configure = configure_objects,
    .keeps_places = true,
    .gives = Gives::objects,
    .make_host_stage = make_host<ObjectReader>,
});

}  // namespace
}  // namespace edgepipe
