#include "runtime/route.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace edgepipe {
namespace {

std::shared_ptr<Encoder> suiting_encoder(const Route* route, const OutputSpec& output,
                                         const VideoFormat& format) {
  for (std::size_t i = 0; route != nullptr && i < route->outputs.size(); ++i) {
    if (output.continues(*route->outputs[i]) && route->encoders[i]->format() == format) {
      return route->encoders[i];
    }
  }
  return nullptr;
}

}  // namespace

Canvas Route::acquire_surface(std::size_t output) const {
  try {
    return encoders[output]->acquire_surface();
  } catch (const Error& error) {
    throw Error(cannot_write(outputs[output]->label(), error.what()));
  }
}

std::shared_ptr<Route> plan_route(std::shared_ptr<const Graph> graph, const std::string& head,
                                  const Supply& supply, MemoryMode mode,
                                  const MediaContext& context, const Route* before) {
  auto route = std::make_shared<Route>();
  route->graph = std::move(graph);
  route->supply = supply;
  route->outputs = route->graph->outputs_of(head);
  route->encoders.resize(route->outputs.size());

  CodecNeeds codecs{supply.in_surface};
  codecs.of_encoder = [&](const OutputSpec& output, const VideoFormat& format) {
    auto& encoder =
        route->encoders[std::ranges::find(route->outputs, &output) - route->outputs.begin()];
    encoder = suiting_encoder(before, output, format);
    if (!encoder) encoder = choose_encoder(output, format, supply.live, context);
    return encoder->needs();
  };
  if (before != nullptr &&
      (!supply.live || std::ranges::any_of(route->outputs, &OutputSpec::is_whole_file))) {
    codecs.fixed_format = before->plan.staged_format;
  }
  const StageSpec* junction = find_named(route->graph->stages, head);
  route->plan = junction != nullptr
                    ? make_plan(*route->graph, *junction, supply.parts, mode, codecs)
                    : make_plan(*route->graph, head, supply.format, mode, codecs);
  for (const std::string& caveat : route->plan.caveats) {
    if (before == nullptr || !contains(before->plan.caveats, caveat)) context.on_caveat(caveat);
  }
  return route;
}

}  // namespace edgepipe
