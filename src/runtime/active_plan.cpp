#include "runtime/active_plan.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace edgepipe {

ActivePlan::ActivePlan(std::shared_ptr<const Graph> whole, const std::string& lane,
                       InputFormat format, MemoryMode mode, const MediaContext& context,
                       const ActivePlan* before)
    : graph(std::move(whole)), input(std::move(format)) {
  CodecNeeds codecs{input.in_surface};
  codecs.of_encoder = [&](const OutputSpec& first, const VideoFormat& picture) {
    std::shared_ptr<Encoder>& encoder = encoders[first.name];
    if (before != nullptr) {
      const auto kept = before->encoders.find(graph->earlier_encoder(first.name, *before->graph));
      if (kept != before->encoders.end() && kept->second->format() == picture)
        encoder = kept->second;
    }
    if (!encoder)
      encoder = choose_encoder(first.packets()->encoder, first.label, picture, input.live, context);
    return encoder->needs();
  };
  if (before != nullptr &&
      (!input.live || std::ranges::any_of(graph->outputs_of(lane), &OutputSpec::is_whole_file)))
    codecs.fixed_format = before->plan.staged_format;
  const StageSpec* first = find_named(graph->stages, lane);
  plan = first != nullptr ? make_plan(*graph, *first, input.parts, mode, codecs)
                          : make_plan(*graph, lane, input.format, mode, codecs);
  for (const std::string& caveat : plan.caveats) {
    if (before == nullptr || !contains(before->plan.caveats, caveat)) context.on_caveat(caveat);
  }
}

void ActivePlan::make_executor(Device& device, const ExecutorOptions& options) {
  executor = std::make_unique<Executor>(plan, device, options, [this](std::size_t output) {
    const std::string& name = plan.outputs[output].name;
    try {
      return encoders.at(name)->acquire_surface();
    } catch (const Error& error) {
      throw Error(cannot_write(find_named(graph->outputs, name)->label, error.what()));
    }
  });
}

}  // namespace edgepipe
