#include "service/cameras.hpp"

#include <algorithm>
#include <set>

#include "base/dates.hpp"
#include "base/text.hpp"
#include "footage/footage.hpp"
#include "graph/masks.hpp"
#include "graph/shown_picture.hpp"
#include "outputs/recording/disk.hpp"
#include "outputs/result_json.hpp"

namespace edgepipe {
namespace {

using Json = nlohmann::ordered_json;

std::vector<const OutputSpec*> videos_of(const Graph& graph, const std::string& camera) {
  std::vector<const OutputSpec*> videos;
  for (const OutputSpec& output : graph.outputs) {
    if (output.packets() != nullptr && graph.camera_of(output.input) == camera)
      videos.push_back(&output);
  }
  return videos;
}

/// The camera, its other streams, and the sources whose events start its clips.
std::set<std::string> watchers_of(const Graph& graph, const std::string& camera) {
  std::set<std::string> watchers{camera};
  for (const SourceSpec& source : graph.sources) {
    if (source.stream_of == camera) watchers.insert(source.name);
  }
  for (const OutputSpec* output : videos_of(graph, camera)) {
    if (const std::optional stage = output->when()) watchers.insert(graph.timeline_of(*stage));
  }
  return watchers;
}

std::vector<std::string> cameras_of(const Graph& graph) {
  std::vector<std::string> cameras = graph.lanes();
  std::erase_if(cameras, [&](const std::string& lane) { return graph.camera_of(lane) != lane; });
  return cameras;
}

/// Best is one whose packets are made anyway, and that every browser plays.
Json live_output(const PipelineSpec& pipeline, const std::string& camera, const HttpSpec& rules) {
  std::vector<const OutputSpec*> videos = videos_of(*pipeline.graph, camera);
  std::erase_if(videos, [&](const OutputSpec* each) { return !may_show(pipeline, *each, rules); });
  const auto rank = [](const OutputSpec* output) {
    return std::tuple(!output->is_copy() && output->listens,
                      output->packets()->encoder.codec != VideoCodec::h264, output->is_copy());
  };
  return videos.empty() ? Json() : Json((*std::ranges::min_element(videos, {}, rank))->name);
}

void add_standing(Json& entry, const Graph& graph, const std::string& camera,
                  const PipelineStatus& status) {
  const LaneStatus* own = find_named(status.lanes, camera);
  entry["state"] = name_of(own != nullptr ? own->source.state : SourceState::down);
  entry["error"] = own != nullptr ? own->source.error : status.error;
  entry["width"] = own != nullptr ? own->input.format.width : 0;
  entry["height"] = own != nullptr ? own->input.format.height : 0;
  const std::set<std::string> watchers = watchers_of(graph, camera);
  const auto is_watching = [&](const std::string& stage) {
    return find_named(graph.stages, stage) != nullptr &&
           watchers.contains(graph.timeline_of(stage));
  };
  Json& troubles = entry["troubles"] = Json::array();
  const auto add = [&](const std::string& name, const std::string& trouble) {
    if (!trouble.empty()) troubles.push_back(name + ": " + trouble);
  };
  for (const LaneStatus& lane : status.lanes) {
    if (!watchers.contains(lane.name)) continue;
    if (&lane != own) add(lane.name, lane.source.error);
    for (const LaneStatus::Destination& output : lane.outputs)
      add(output.name, output.status.error.empty() ? output.status.alarm : output.status.error);
  }
  for (const StageStatus& stage : status.stages) {
    if (is_watching(stage.name)) add(stage.name, stage.alarm);
  }
  Json& active = entry["active"] = Json::array();
  std::ranges::copy_if(status.active_stages, std::back_inserter(active), is_watching);
}

struct FileSpan {
  std::string name;
  Date start;
  Date end;  ///< Not after the next one's start.
  Date written;
};

/// No file is opened: it ends when it was last written, or when the next begins.
std::vector<FileSpan> spans_of(const std::vector<DatedFile>& all, Date from, Date to) {
  std::vector<FileSpan> spans;
  for (const DatedFile& file : files_between(all, from, to)) {
    const std::optional facts = facts_of(file.path);
    if (!facts) continue;
    if (!spans.empty()) spans.back().end = std::min(spans.back().end, file.start);
    spans.push_back({std::filesystem::path(file.path).filename(), file.start,
                     std::max(facts->written, file.start + std::chrono::seconds(1)),
                     facts->written});
  }
  return spans;
}

Json merged(const std::vector<FileSpan>& spans, Date from, Date to) {
  constexpr std::chrono::seconds kUnseenGap{1};
  Json list = Json::array();
  Date reached{};
  for (const FileSpan& span : spans) {
    if (span.end <= from) continue;
    if (span.start > reached + kUnseenGap)
      list.push_back({iso_date(std::max(span.start, from)), ""});
    reached = span.end;
    list.back()[1] = iso_date(std::min(reached, to));
  }
  return list;
}

void name_clips(std::vector<Json>& events, const OutputSpec& output,
                const std::vector<FileSpan>& spans) {
  std::vector<std::string> starts;
  starts.reserve(spans.size());
  for (const FileSpan& span : spans) starts.push_back(iso_date(span.start));
  for (Json& event : events) {
    if (event["stage"] != output.when().value_or("") || event.contains("clip")) continue;
    const auto date = event["date"].get<std::string>();
    const auto has_it = [&](std::ptrdiff_t i) {
      return i >= 0 && date <= iso_date(spans[i].written);
    };
    auto found = std::ranges::upper_bound(starts, date) - starts.begin() - 1;
    // A name has only whole seconds, so one of the event's own second may have begun after it.
    while (has_it(found - 1) && starts[found].starts_with(date.substr(0, 19))) --found;
    if (has_it(found)) event["clip"] = {{"output", output.name}, {"file", spans[found].name}};
  }
}

}  // namespace

bool may_show(const PipelineSpec& pipeline, const OutputSpec& output, const HttpSpec& rules) {
  return pipeline.blocked.empty() &&
         (rules.allows_unmasked || mask_missing_from(pipeline, output.input).empty());
}

std::vector<DatedFile> shown_files(const ServiceApi& api, const OutputSpec& recording,
                                   const HttpSpec& rules) {
  std::vector<DatedFile> files = dated_files(recording.path);
  const Date first = rules.allows_unmasked ? Date{} : api.withheld_until(recording);
  std::erase_if(files, [&](const DatedFile& file) { return file.start < first; });
  return files;
}

std::string cameras_json(const ServiceApi& api, const HttpSpec& rules) {
  const ServiceStatus service = api.status();
  Json list = Json::array();
  for (const PipelineStatus& status : service.pipelines) {
    const std::optional pipeline = api.spec_of(status.name);
    if (!pipeline) continue;
    const std::vector<std::string> cameras = cameras_of(*pipeline->graph);
    for (const std::string& camera : cameras) {
      Json entry{{"pipeline", status.name},
                 {"name", camera},
                 {"title", cameras.size() > 1 ? status.name + " / " + camera : status.name},
                 {"live", live_output(*pipeline, camera, rules)},
                 {"picture", shown_picture(*pipeline, camera)}};
      add_standing(entry, *pipeline->graph, camera, status);
      list.push_back(std::move(entry));
    }
  }
  return json_text({{"date", iso_date(std::chrono::system_clock::now())},
                    {"reload_error", service.reloads.error},
                    {"cameras", list}}) +
         '\n';
}

std::string timeline_json(const ServiceApi& api, const PipelineSpec& pipeline,
                          const std::string& camera, Date from, Date to, const HttpSpec& rules) {
  const Graph& graph = *pipeline.graph;
  if (!contains(graph.lanes(), camera)) throw UsageError("'camera' must name one of /api/cameras");
  auto [events, is_cut] = api.events_of(pipeline.name, from, to);
  const std::set<std::string> watchers = watchers_of(graph, camera);
  std::erase_if(events, [&](Json& event) {
    return !event["camera"].is_string() || !watchers.contains(event["camera"].get<std::string>());
  });
  Json recordings = Json::array();
  Json withheld = Json::array();
  for (const OutputSpec* output : videos_of(graph, camera)) {
    if (!output->is_recording()) continue;
    if (!may_show(pipeline, *output, rules)) {
      withheld.push_back(output->name);
      continue;
    }
    std::error_code ignored;
    const std::vector<DatedFile> all = is_directory(absolute(output->path).parent_path(), ignored)
                                           ? shown_files(api, *output, rules)
                                           : std::vector<DatedFile>{};
    const std::vector<FileSpan> spans = spans_of(all, from, to);
    if (output->when()) name_clips(events, *output, spans);
    recordings.push_back({{"output", output->name},
                          {"clips", output->when().has_value()},
                          {"first", all.empty() ? Json() : Json(iso_date(all.front().start))},
                          {"spans", merged(spans, from, to)}});
  }
  return json_text({{"recordings", std::move(recordings)},
                    {"withheld", std::move(withheld)},
                    {"events", std::move(events)},
                    {"events_cut", is_cut}}) +
         '\n';
}

}  // namespace edgepipe
