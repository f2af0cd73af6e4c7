#include "batch/batch_pipeline.hpp"

#include <fstream>
#include <sstream>

#include <fmt/core.h>

#include "base/digest.hpp"
#include "base/text.hpp"
#include "keys/arguments.hpp"

namespace edgepipe::batch {
namespace fs = std::filesystem;
namespace {

constexpr const char* kSample = "sample.mp4";

void add_to_digest(const Node& node, Digest& digest) {
  const std::string text = node.text();
  digest.add(fmt::format("{}:{} {}:{} {};", node.name.size(), node.name, text.size(), text,
                         node.items.size()));
  std::vector<Node> items = node.items;
  if (node.kind == Node::Kind::mapping) std::ranges::sort(items, {}, &Node::name);
  for (const Node& item : items) add_to_digest(item, digest);
}

void erase_keys(Node& entry, const std::vector<std::string>& keys) {
  std::erase_if(entry.items, [&](const Node& option) { return contains(keys, option.name); });
}

std::string declared_extension(const Node& output) {
  const Node* uri = find_named(output.items, "uri");
  const fs::path path = uri != nullptr ? uri->written : "";
  const bool is_file =
      path.string().find("://") == std::string::npos && output_type_of(path.extension()) != nullptr;
  return is_file ? lower_case(path.extension().string()) : "";
}

/// Some paths would be taken for a scheme, or for standard input.
std::string as_uri(const fs::path& path) {
  return path == "-" || path.string().find("://") != std::string::npos ? "." / path : path;
}

void add_if_none(std::vector<Node>& entries, const std::string& name, const Draft& draft) {
  if (!entries.empty()) return;
  entries.push_back(
      {Node::Kind::mapping, unused_name(name, names_of(draft.stages)), {}, {}, "batch", true});
}

}  // namespace

BatchPipeline::BatchPipeline(Draft draft, const Overrides& overrides, fs::path folder,
                             const std::string& format)
    : draft_(std::move(draft)),
      folder_(std::move(folder)),
      format_(format.empty() ? "" : "." + format) {
  if (draft_.sources.size() > 1) {
    throw UsageError(draft_.sources[1].origin,
                     "a batch takes one file at a time, so its pipeline has one source");
  }
  if (draft_.outputs.size() > 1 && !format_.empty()) {
    throw UsageError("--format", "the pipeline has several outputs, and each keeps its own format");
  }
  add_if_none(draft_.sources, "input", draft_);
  add_if_none(draft_.outputs, "output", draft_);
  erase_keys(draft_.sources.front(), {"loop", "realtime"});
  set_uri(draft_.sources.front(), kSample, "batch");
  for (Node& output : draft_.outputs) erase_keys(output, {"segment", "max_disk", "max_age"});
  apply_overrides(overrides, draft_);
  for (const Node& output : draft_.outputs) declared_.push_back(declared_extension(output));

  const Graph& graph = sample_ = sample_graph();
  for (const OutputSpec& output : graph.outputs) {
    if (!output.when()) continue;
    throw UsageError(
        origin_of(output.entry, "when"),
        "a batch makes one file of each, not clips; use 'edgepipe run' on each file, or "
        "--format jsonl for the events alone");
  }
  for (const StageSpec& stage : graph.stages) {
    if (stage.stage.has_steps() || stage.stage.takes) continue;
    throw UsageError(stage.entry.origin,
                     fmt::format("stage '{}' would give every file the same results; use 'edgepipe "
                                 "run' on each",
                                 stage.name));
  }
  if (graph.sources.front().is_paced() ||
      !std::ranges::all_of(graph.outputs, &OutputSpec::is_whole_file)) {
    throw UsageError("--set", "a batch neither plays its files in real time nor makes recordings");
  }
  graph.warn_of_likely_slips();

  Digest digest;
  for (Node entry : joined(joined(draft_.sources, draft_.stages), draft_.outputs)) {
    erase_keys(entry, {"uri", "user", "password"});
    add_to_digest(entry, digest);
  }
  for (const StageSpec& stage : graph.stages) {
    for (const fs::path& file : stage.files()) {
      std::ostringstream contents;
      contents << std::ifstream(file, std::ios::binary).rdbuf();
      digest.add(contents.str());
    }
  }
  fingerprint_ = fmt::format("{:016x}", digest.value());
}

Graph BatchPipeline::sample_graph() const {
  std::vector<fs::path> samples;
  for (const std::string& ending : endings_for(kSample)) samples.emplace_back("result" + ending);
  return graph_for(kSample, samples);
}

std::string BatchPipeline::extension_for(std::size_t output, const fs::path& input) const {
  if (!format_.empty()) return format_;
  const bool is_picture = has_picture_extension(input);
  const std::string& declared = declared_[output];
  if (!declared.empty() &&
      (!is_picture || declared == ".jsonl" || has_picture_extension("a" + declared)))
    return declared;
  if (output_type_of(input.extension()) != nullptr) return lower_case(input.extension().string());
  return is_picture ? ".png" : ".mp4";
}

std::vector<std::string> BatchPipeline::endings_for(const fs::path& input) const {
  std::vector<std::string> endings;
  for (std::size_t i = 0; i < draft_.outputs.size(); ++i) {
    std::string name = draft_.outputs[i].name;
    std::ranges::replace(name, '/', '_');
    endings.push_back((draft_.outputs.size() > 1 ? "." + name : "") + extension_for(i, input));
  }
  return endings;
}

Graph BatchPipeline::graph_for(const fs::path& input, const std::vector<fs::path>& results) const {
  Draft draft = draft_;
  set_text(draft.sources.front(), "uri", as_uri(input), "batch");
  for (std::size_t i = 0; i < results.size(); ++i) {
    // A folder may hold both videos and pictures, and a key is for those that have it.
    std::vector<std::string> unfit = names_of(output_type_of(".mp4")->parameters);
    if (const OutputType* own = output_type_of(results[i].extension()))
      std::erase_if(unfit, [&](const std::string& key) {
        return find_named(own->parameters, key) != nullptr;
      });
    erase_keys(draft.outputs[i], unfit);
    set_text(draft.outputs[i], "uri", as_uri(results[i]), "batch");
  }
  return build_graph(draft, folder_, Purpose::batch);
}

}  // namespace edgepipe::batch
