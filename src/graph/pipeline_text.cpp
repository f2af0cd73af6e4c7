#include "graph/pipeline_text.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <functional>
#include <regex>

#include <fmt/core.h>

#include "base/document_text.hpp"
#include "base/text.hpp"
#include "keys/access.hpp"
#include "keys/uri.hpp"

namespace edgepipe {
namespace {

/// Makes it if it is not there.
Node& mapping_at(Node& parent, const std::string& key) {
  Node* found = find_named(parent.items, key);
  if (found == nullptr) found = &parent.items.emplace_back();
  found->kind = Node::Kind::mapping;
  found->name = key;
  return *found;
}

/// One from --set starts at the working folder, and in the file it would not.
Node with_absolute_paths(const StageSpec& stage) {
  Node entry = stage.entry;
  for (Node& key : entry.items) {
    if (key.from_command_line && stage.is_path(key.name))
      key.written = std::filesystem::absolute(key.written);
  }
  return entry;
}

void put_stages(const Graph& graph, Node& document) {
  const std::vector<Node> written = read_draft(document).stages;
  for (std::size_t i = 0; i < written.size(); ++i) {
    find_named(document.items, "stages")->items[i] =
        with_absolute_paths(*find_named(graph.stages, written[i].name));
  }
}

void put_privacy(const Graph& graph, Node& document) {
  const auto has_privacy = [](const SourceSpec& source) { return !source.privacy.empty(); };
  if (read_draft(document).sources.empty() && std::ranges::none_of(graph.sources, has_privacy))
    return;
  if (find_named(document.items, "sources") == nullptr)
    document.items.insert(document.items.begin(), Node{Node::Kind::mapping, "sources", {}, {}, {}});
  for (const SourceSpec& source : graph.sources) {
    Node& entry = mapping_at(mapping_at(document, "sources"), source.name);
    if (read_privacy(entry) == source.privacy) continue;
    Node& privacy = mapping_at(entry, "privacy");
    privacy = parse_option_value(describe(source.privacy), {});
    privacy.name = "privacy";
  }
}

const std::regex& variable() {
  static const std::regex kVariable(R"(\$\{(\w{1,100})\})");
  return kVariable;
}

/// Whether the file itself has a part of a secret, however variables split the URI.
bool spells_out_secret(std::string written) {
  std::string uri;
  std::vector<bool> is_written;
  const auto append = [&](const std::string& part, bool is_in_file) {
    uri += part;
    is_written.resize(uri.size(), is_in_file);
  };
  bool may_lack_scheme = false;
  for (std::smatch found; std::regex_search(written, found, variable()); written = found.suffix()) {
    append(found.prefix(), true);
    const char* value = std::getenv(found.str(1).c_str());
    // One that is not set may be meant for a scheme, or for the name of a secret.
    may_lack_scheme = may_lack_scheme || value == nullptr;
    append(value != nullptr ? value : "key", false);
  }
  append(written, true);
  if (!may_lack_scheme && uri.find(':') == std::string::npos) return false;  // A path.

  return std::ranges::any_of(likely_secrets(uri), [&](std::string_view secret) {
    const auto first = is_written.begin() + (secret.data() - uri.data());
    return std::any_of(first, first + std::ssize(secret), std::identity{});
  });
}

bool may_hold_password(const Node& key) {
  if (is_secret_key(key.name)) return !std::regex_replace(key.written, variable(), "").empty();
  return key.name == "uri" && spells_out_secret(key.written);
}

std::vector<std::string> variables_in(const Node& document) {
  const std::string text = to_yaml(document);
  const std::sregex_token_iterator first(text.begin(), text.end(), variable(), 1);
  return {first, std::sregex_token_iterator()};
}

/// "CAM_PASSWORD"
std::string variable_for(const Node& entry, const Node& key) {
  std::string name = entry.name + '_' + key.name;
  std::ranges::transform(name, name.begin(), [](unsigned char letter) {
    return static_cast<char>(std::isalnum(letter) != 0 ? std::toupper(letter) : '_');
  });
  return name;
}

/// Returns the variables that stand for them.
std::vector<std::string> take_passwords_out(Node& document) {
  const std::vector<std::string> in_use = variables_in(document);
  std::vector<std::string> variables;
  for (Node& section : document.items) {
    if (section.name == "stages") continue;
    for (Node& entry : section.items) {
      for (Node& key : entry.items) {
        if (!may_hold_password(key)) continue;
        variables.push_back(unused_name(variable_for(entry, key), joined(in_use, variables)));
        key.written = "${" + variables.back() + "}";
      }
    }
  }
  return variables;
}

Node running_document(const PipelineSpec& pipeline) {
  Node document = *pipeline.document;
  put_stages(*pipeline.graph, document);
  put_privacy(*pipeline.graph, document);
  return document;
}

}  // namespace

std::string running_yaml(const PipelineSpec& pipeline) {
  Node document = running_document(pipeline);
  const std::vector<std::string> variables = take_passwords_out(document);
  if (variables.empty()) return to_yaml(document);
  return fmt::format("# What may be a password is not shown. Set, or write in again: {}\n{}",
                     join(variables), to_yaml(document));
}

FileState file_state(const PipelineSpec& pipeline) {
  const std::string loaded = to_yaml(*pipeline.document);
  std::string stored;
  try {
    std::error_code ignored;
    const bool is_pipe = std::filesystem::is_other(pipeline.file, ignored);  // It has been emptied.
    stored = is_pipe ? loaded : to_yaml(read_document(pipeline.file));
  } catch (const UsageError&) {
    return {.is_saved = false, .is_edited = true};
  }
  const Node running = running_document(pipeline);
  Node offered = running;
  take_passwords_out(offered);
  return {stored == to_yaml(running) || stored == to_yaml(offered), stored != loaded};
}

}  // namespace edgepipe
