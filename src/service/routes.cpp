#include "service/routes.hpp"

#include <cmath>

#include <fmt/core.h>

#include "base/secrets.hpp"
#include "base/text.hpp"
#include "graph/pipeline_text.hpp"
#include "graph/tuning.hpp"
#include "service/outline.hpp"
#include "service/page_files.hpp"
#include "service/snapshot.hpp"

namespace edgepipe {
namespace {

constexpr std::chrono::seconds kSnapshotPatience{3};
constexpr int kNarrowestSnapshot = 16;

Answer unknown_pipeline() {
  return Answer::text(404, "there is no such pipeline; see /api/status");
}

Answer failure(int status, const std::exception& error) {
  return Answer::text(status, without_secrets(error.what()));
}

std::string type_of_page_file(std::string_view name) {
  if (name.ends_with(".svg")) return "image/svg+xml";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  return name.ends_with(".js") ? "text/javascript; charset=utf-8" : "text/html; charset=utf-8";
}

}  // namespace

Answer Routes::page(const std::string& name) {
  const PageFile* file = find_named(kPageFiles, name.empty() ? "index.html" : name);
  if (file == nullptr) return Answer::text(404, "there is no such file");
  return {200, type_of_page_file(file->name), std::string(file->text)};
}

Answer Routes::health() const {
  return is_healthy(subject_.status()) ? Answer::text(200, "ok") : Answer::text(503, "degraded");
}

Answer Routes::status() const { return {200, "application/json", to_json(subject_.status())}; }

Answer Routes::metrics() const {
  return {200, "text/plain; version=0.0.4; charset=utf-8",
          to_metrics(subject_.status(), read_telemetry("/sys"))};
}

Answer Routes::outline(const std::string& pipeline, bool allows_changes) const {
  const std::optional state = subject_.state_of(pipeline);
  if (!state) return unknown_pipeline();
  return {200, "application/json", outline_json(*state, allows_changes)};
}

Answer Routes::yaml(const std::string& pipeline) const {
  const std::optional state = subject_.state_of(pipeline);
  if (!state) return unknown_pipeline();
  return {200, "text/yaml; charset=utf-8", running_yaml(state->spec)};
}

Answer Routes::snapshot(const std::string& pipeline, const std::string& picture,
                        const std::string& width) {
  const double pixels = width.empty() ? kMaxPictureSide : to_number(width);
  if (pixels != std::floor(pixels) || pixels < kNarrowestSnapshot || pixels > kMaxPictureSide) {
    return Answer::text(400, fmt::format("'width' must be a whole number from {} to {}",
                                         kNarrowestSnapshot, kMaxPictureSide));
  }
  const Answer answer = ++snapshots_ > kMostSnapshots
                            ? Answer::text(503, "too many are asking for pictures; try again")
                            : take_snapshot(pipeline, picture, static_cast<int>(pixels));
  --snapshots_;
  return answer;
}

Answer Routes::take_snapshot(const std::string& pipeline, const std::string& picture, int width) {
  try {
    const auto frame = subject_.snapshot(pipeline, picture);
    if (!frame) return Answer::text(404, "there is no such pipeline or stage; see /api/status");
    if (!frame->valid() || frame->wait_for(kSnapshotPatience) != std::future_status::ready)
      return Answer::text(503, "no picture is coming; see /api/status");
    const std::scoped_lock lock(encoding_);
    return {200, "image/jpeg", to_jpeg(frame->get(), width)};
  } catch (const std::future_error&) {
    return Answer::text(503, "the pipeline has just changed; try again");
  } catch (const std::exception& error) {
    return failure(500, error);
  }
}

Answer Routes::change(const std::string& pipeline, const std::string& changes) {
  return revise(pipeline, [&](const PipelineSpec& spec) {
    return std::make_shared<const Graph>(with_changes(spec, changes));
  });
}

Answer Routes::revert(const std::string& pipeline) {
  return revise(pipeline, [](const PipelineSpec& spec) { return spec.filed; });
}

Answer Routes::revise(const std::string& pipeline, const Subject::Revision& revision) {
  try {
    return subject_.revise(pipeline, revision) ? outline(pipeline, true) : unknown_pipeline();
  } catch (const Forbidden& error) {
    return failure(403, error);
  } catch (const UsageError& error) {
    return failure(400, error);
  } catch (const std::exception& error) {
    return failure(500, error);
  }
}

}  // namespace edgepipe
