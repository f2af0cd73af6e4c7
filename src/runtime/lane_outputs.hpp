#pragma once

#include <memory>
#include <vector>

#include "outputs/encoding/encoder_node.hpp"
#include "outputs/result_link.hpp"
#include "runtime/closing_outputs.hpp"
#include "runtime/lane_context.hpp"
#include "runtime/lane_status.hpp"

namespace edgepipe {

/// The open outputs, encoders and links of one lane in one graph. It never changes, so frames that
/// are under way at a reload still go where their own graph sends them.
class LaneOutputs {
 public:
  /// Those of `before` that go on in this graph stay open.
  LaneOutputs(std::shared_ptr<const Graph> graph, const LaneContext& lane,
              const LinkedInputs& readers, const LaneOutputs* before);

  const std::shared_ptr<const Graph>& graph() const { return graph_; }
  const std::vector<FrameLink>& links() const { return links_; }

  /// Links to its recorders, and its own outputs of results if they are wanted.
  std::vector<ResultBus::Subscriber> subscribers(bool with_outputs) const;

  /// The links of those that take the source's own packets.
  std::vector<std::shared_ptr<PacketLink>> copies() const;

  /// Null unless it has such an output, which takes packets.
  std::shared_ptr<Broadcast> broadcast_of(const std::string& output) const;

  Canvas lend(const PlannedOutput& output, const MediaContext& context) const;

  /// The pictures are in the order of the plan's outputs. At a steady pace, it waits until it is
  /// known how long they last.
  void write(const ActivePlan& active, std::vector<Frame> pictures, bool is_first) const;
  void hand_on(const Plan& plan, const FinishedFrame& frame) const;

  /// Whether more frames would be of no use, once there has been one. `is_past` if the time for
  /// outputs is over.
  bool has_enough(bool is_past) const;

  bool is_sampled() const { return is_sampled_; }

  Pace pace() const { return pace_; }
  bool has_only_links() const { return outputs_.empty(); }

  /// Adds those that `successor` does not have, or all if that is null.
  void retire(const LaneOutputs* successor, ClosingOutputs& closing) const;

  /// Ends any wait for results, or for room for them.
  void abort_result_links() const;

  /// `plan` is null while there is none for this graph.
  std::vector<LaneStatus::Destination> status(const Plan* plan, const VideoFormat& input) const;

 private:
  struct Open {
    std::string name;
    const OutputSpec* spec;
    std::shared_ptr<Output> output = {};  ///< The same as one of the next three.
    std::shared_ptr<FrameSink> frames = {};
    std::shared_ptr<ResultSink> results = {};
    std::shared_ptr<PacketLink> packets = {};

    // For packets.
    std::shared_ptr<ResultLink> activity = {};
    std::shared_ptr<EncoderNode> encoder = {};
    std::shared_ptr<PacketTakers> encoder_links = {};
    std::shared_ptr<Broadcast> broadcast = {};
    OutputStatus correction = {};  ///< For what its encoders have counted while it had another.
  };

  static Open open(const OutputSpec& spec, const LaneContext& lane, bool has_company);
  void add_link(const std::string& picture, const std::shared_ptr<LinkedInput>& reader,
                const LaneOutputs* before);
  void join_encoder(Open& output, const LaneContext& lane, bool has_company,
                    const LaneOutputs* before);

  std::shared_ptr<const Graph> graph_;
  std::shared_ptr<const Timeline> timeline_;
  Pace pace_;
  std::vector<Open> outputs_;
  std::vector<FrameLink> links_;
  bool is_sampled_ = false;  ///< If so, it goes on for as long as its link does.
  bool starts_clips_ = false;
};

}  // namespace edgepipe
