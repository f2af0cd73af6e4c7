#include "service/routes.hpp"

#include <cmath>

#include <fmt/core.h>

#include "base/text.hpp"
#include "graph/masks.hpp"
#include "graph/pipeline_text.hpp"
#include "graph/shown_picture.hpp"
#include "graph/tuning.hpp"
#include "outputs/result_json.hpp"
#include "runtime/snapshot.hpp"
#include "service/cameras.hpp"
#include "service/footage_routes.hpp"
#include "service/live_stream.hpp"
#include "service/outline.hpp"
#include "service/page_files.hpp"

namespace edgepipe {
namespace {

constexpr std::chrono::seconds kSnapshotPatience{3};
constexpr int kNarrowestSnapshot = 16;
constexpr int kMostSnapshots = 32;  ///< That may wait at once.
constexpr int kMostStreams = 64;

Answer unknown_pipeline() {
  return Answer::text(404, "there is no such pipeline; see /api/status");
}

std::string type_of_page_file(std::string_view name) {
  if (name.ends_with(".svg")) return "image/svg+xml";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  return name.ends_with(".js") ? "text/javascript; charset=utf-8" : "text/html; charset=utf-8";
}

Answer page_file(std::string_view name) {
  const PageFile* file = find_named(kPageFiles, name);
  if (file == nullptr) return Answer::text(404, "there is no such file");
  return {200, type_of_page_file(file->name), std::string(file->text)};
}

Answer unknown_route() { return Answer::text(404, "there is no such route; see /"); }

std::optional<Answer> refusal_to_show(const PipelineSpec& pipeline, const std::string& picture,
                                      const HttpSpec& rules) {
  const std::string mask = mask_missing_from(pipeline, picture);
  if (mask.empty() || rules.allows_unmasked) return std::nullopt;
  return Answer::text(403, fmt::format("this picture would show what '{}' hides; that needs "
                                       "'allow_unmasked: true' under the service file's 'http'",
                                       mask));
}

}  // namespace

Answer Routes::answer(const Request& request, const HttpSpec& rules) {
  try {
    Answer answer = route(request, rules);
    if (!answer.stream) return answer;
    answer.stream = [more = answer.stream, counted = streams_] { return more(); };
    return streams_.use_count() <= 1 + kMostStreams
               ? std::move(answer)
               : Answer::text(503, "too many are watching or downloading; try again");
  } catch (const UsageError& error) {
    return Answer::text(400, error.what());
  } catch (const Error& error) {
    return Answer::text(500, error.what());
  }
}

Answer Routes::route(const Request& request, const HttpSpec& rules) {
  constexpr std::string_view kPipelines = "/api/pipelines/";
  constexpr std::string_view kPage = "/page/";
  const std::string& path = request.path;
  if (path.starts_with(kPipelines)) {
    const std::size_t end = std::min(path.find('/', kPipelines.size()), path.size());
    return answer_for(path.substr(kPipelines.size(), end - kPipelines.size()), path.substr(end),
                      request, rules);
  }
  if (!request.only_reads()) return unknown_route();
  const bool is_for_tuning = rules.opens_on_tuning || request.query.contains("pipeline") ||
                             request.query.contains("stage");
  if (path == "/tune" || (path == "/" && is_for_tuning)) return page_file("tune.html");
  if (path == "/" || path == "/cameras") return page_file("index.html");
  if (path == "/api/cameras") return {200, "application/json", cameras_json(api_, rules)};
  if (path == "/api/live") return live_stream(api_, request, rules);
  if (path.starts_with(kPage)) return page_file(path.substr(kPage.size()));
  if (path == "/healthz")
    return is_healthy(api_.status()) ? Answer::text(200, "ok") : Answer::text(503, "degraded");
  if (path == "/api/status") return {200, "application/json", to_json(api_.status())};
  if (path != "/metrics") return unknown_route();
  return {200, "text/plain; version=0.0.4; charset=utf-8",
          to_metrics(api_.status(), read_telemetry("/sys"))};
}

Answer Routes::answer_for(const std::string& pipeline, const std::string& route,
                          const Request& request, const HttpSpec& rules) {
  if (request.method == "PATCH" && route.empty()) {
    const auto change = [&](const PipelineSpec& spec) {
      return std::make_shared<const Graph>(with_changes(spec, request.body));
    };
    return revise(pipeline, change, rules);
  }
  if (request.method == "DELETE" && route == "/changes")
    return revise(pipeline, [](const PipelineSpec& spec) { return spec.on_disk; }, rules);
  if (!request.only_reads()) return unknown_route();
  if (route.empty()) return outline(pipeline, rules);
  const std::optional state = api_.state_of(pipeline);
  if (!state) return unknown_pipeline();
  if (route == "/snapshot.jpg") return snapshot(state->spec, request, rules);
  if (route == "/objects") return objects(state->spec, request.parameter("stage"), rules);
  if (std::optional answer = answer_for_footage(api_, state->spec, route, request, rules))
    return std::move(*answer);
  if (route != "/pipeline.yaml") return unknown_route();
  return {200, "text/yaml; charset=utf-8", running_yaml(state->spec)};
}

Answer Routes::outline(const std::string& pipeline, const HttpSpec& rules) const {
  const std::optional state = api_.state_of(pipeline);
  if (!state) return unknown_pipeline();
  return {200, "application/json", outline_json(*state, rules)};
}

Answer Routes::objects(const PipelineSpec& pipeline, const std::string& stage,
                       const HttpSpec& rules) const {
  const std::string giver = objects_shown_at(*pipeline.graph, stage);
  if (giver.empty())
    return Answer::text(404, "'stage' must name one that gives or watches objects");
  if (const std::optional refusal = refusal_to_show(pipeline, giver, rules)) return *refusal;
  return {200, "application/json",
          json_text(fields_of(api_.latest_objects(pipeline.name, giver))) + '\n'};
}

Answer Routes::snapshot(const PipelineSpec& pipeline, const Request& request,
                        const HttpSpec& rules) {
  if (!pipeline.blocked.empty()) return Answer::text(503, pipeline.blocked);
  std::string picture = request.parameter("stage");
  if (picture.empty()) picture = usual_picture(pipeline);
  if (const std::optional refusal = refusal_to_show(pipeline, picture, rules)) return *refusal;
  const std::string width = request.parameter("width");
  const double pixels = width.empty() ? kMaxPictureSide : to_number(width);
  if (pixels != std::floor(pixels) || pixels < kNarrowestSnapshot || pixels > kMaxPictureSide) {
    return Answer::text(400, fmt::format("'width' must be a whole number from {} to {}",
                                         kNarrowestSnapshot, kMaxPictureSide));
  }
  const Answer answer = ++snapshots_ > kMostSnapshots
                            ? Answer::text(503, "too many are asking for pictures; try again")
                            : take_snapshot(pipeline.name, picture, static_cast<int>(pixels));
  --snapshots_;
  return answer;
}

Answer Routes::take_snapshot(const std::string& pipeline, const std::string& picture, int width) {
  try {
    const auto frame = api_.snapshot(pipeline, picture);
    if (!frame) return Answer::text(404, "there is no such pipeline or stage; see /api/status");
    if (!frame->valid() || frame->wait_for(kSnapshotPatience) == std::future_status::timeout)
      return Answer::text(503, "no picture is coming; see /api/status");
    const std::scoped_lock lock(encoding_);
    return {200, "image/jpeg", to_jpeg(frame->get(), width)};
  } catch (const std::future_error&) {
    return Answer::text(503, "the pipeline has just changed; try again");
  } catch (const std::exception& error) {
    return Answer::text(500, error.what());
  }
}

Answer Routes::revise(const std::string& pipeline, const ServiceApi::Revision& revision,
                      const HttpSpec& rules) {
  try {
    return api_.revise(pipeline, revision) ? outline(pipeline, rules) : unknown_pipeline();
  } catch (const Forbidden& error) {
    return Answer::text(403, error.what());
  } catch (const UsageError& error) {
    return Answer::text(400, error.what());
  } catch (const std::exception& error) {
    return Answer::text(500, error.what());
  }
}

}  // namespace edgepipe
