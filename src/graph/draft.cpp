#include "graph/draft.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "keys/arguments.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

std::vector<Node> read_section(const Node& document, const std::string& key, Node::Kind kind,
                               const std::string& form, const std::string& entry_form) {
  const Node* section = find_named(document.items, key);
  if (section == nullptr || section->kind == Node::Kind::empty) return {};
  section->require(kind, form);
  if (section->items.size() > kMaxSectionEntries) {
    throw UsageError(section->origin, fmt::format("there are {} {}, and the limit is {}",
                                                  section->items.size(), key, kMaxSectionEntries));
  }
  for (const Node& entry : section->items) {
    entry.require(Node::Kind::mapping, "a mapping such as " + entry_form);
  }
  return section->items;
}

/// Sources and stages are both inputs, so no two of them may share a name.
void name_stages(Draft& draft) {
  std::vector<std::string> taken = names_of(draft.sources);
  for (Node& stage : draft.stages) {
    const Node* name = find_named(stage.items, "name");
    if (name == nullptr || has_name_as_parameter(stage)) continue;
    name->require(Node::Kind::scalar, "a name");
    stage.name = name->text();
    check_name(stage.name, name->origin);
    if (std::ranges::find(taken, stage.name) != taken.end()) {
      throw UsageError(name->origin, fmt::format("duplicate name '{}'; every source and stage "
                                                 "needs its own",
                                                 name->written));
    }
    taken.push_back(stage.name);
  }
  for (Node& stage : draft.stages) {
    const Node* type = find_named(stage.items, "type");
    if (!stage.name.empty() || type == nullptr) continue;
    stage.name = unused_name(lower_case(type->text()), taken);
    taken.push_back(stage.name);
  }
}

}  // namespace

bool has_name_as_parameter(const Node& stage) {
  const Node* node = find_named(stage.items, "type");
  const StageType* type =
      node != nullptr ? find_named(stage_types(), lower_case(node->text())) : nullptr;
  return type != nullptr && find_named(type->parameters, "name") != nullptr;
}

void check_name(const std::string& name, const Origin& origin) {
  if (name.empty() || name.size() > kMaxNameBytes || printable(name) != name) {
    throw UsageError(origin,
                     fmt::format("a name must be one line of 1 to {} bytes", kMaxNameBytes));
  }
}

Draft read_draft(const Node& document) {
  if (document.kind == Node::Kind::empty) {
    throw UsageError(document.origin,
                     "the pipeline is empty; write 'stages: []' to pass the picture through");
  }
  document.require(Node::Kind::mapping, "a pipeline: a mapping with a list of 'stages'");
  refuse_unknown_keys(document, {"sources", "stages", "outputs"}, "the pipeline");

  const std::string by_name = "a mapping from names to {uri: ...}";
  Draft draft{read_section(document, "sources", Node::Kind::mapping, by_name, "{uri: video.mp4}"),
              read_section(document, "stages", Node::Kind::list,
                           "a list, with a '- ' before each stage", "{type: gaussian}"),
              read_section(document, "outputs", Node::Kind::mapping, by_name, "{uri: result.mp4}")};
  for (const Node& source : draft.sources) check_name(source.name, source.origin);
  for (const Node& output : draft.outputs) check_name(output.name, output.origin);
  name_stages(draft);
  return draft;
}

std::string unused_name(const std::string& base, const std::vector<std::string>& taken) {
  std::string name = base;
  for (int number = 2; std::ranges::find(taken, name) != taken.end(); ++number) {
    name = fmt::format("{}_{}", base, number);
  }
  return name;
}

}  // namespace edgepipe
