#include "runtime/lane_input.hpp"

#include "base/text.hpp"

namespace edgepipe {
namespace {

class SourceInput final : public LaneInput {
 public:
  explicit SourceInput(std::shared_ptr<Source> source) : source_(std::move(source)) {}

  SourceStatus status() const override { return source_->status(); }
  std::optional<Duration> duration() const override { return source_->duration(); }
  void interrupt() override { source_->interrupt(); }
  void watch(const SourceWatcher& watcher) override { source_->watch(watcher); }
  void close() override { source_->close(); }

  std::optional<InputFormat> first_format() const override {
    const SourceStatus status = source_->status();
    if (status.state != SourceState::up) return std::nullopt;
    InputFormat format = InputFormat::of(*source_, status.format);
    format.is_decoded = status.is_decoded;
    return format;
  }

  std::optional<LaneFrame> read() override {
    std::optional<Frame> frame = source_->read();
    if (!frame) return std::nullopt;
    InputFormat format = InputFormat::of(*source_, frame->format);
    format.is_decoded = !frame->planes.empty();
    return LaneFrame{std::move(*frame), format};
  }

  bool suits(const Graph& graph, const std::string& lane) const override {
    return source_->follows(*find_named(graph.sources, lane));
  }

 private:
  std::shared_ptr<Source> source_;
};

}  // namespace

std::shared_ptr<LaneInput> input_from(std::shared_ptr<Source> source) {
  return std::make_shared<SourceInput>(std::move(source));
}

Part part_of(const std::string& picture, const Frame& frame) {
  Part part{picture, frame.format};
  for (const SharedPlane& plane : frame.planes) part.on_device.push_back(plane.on_device);
  return part;
}

}  // namespace edgepipe
