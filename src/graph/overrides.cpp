#include <algorithm>
#include <cctype>
#include <regex>
#include <set>

#include <fmt/core.h>

#include "base/log.hpp"
#include "base/text.hpp"
#include "graph/draft.hpp"
#include "keys/access.hpp"

namespace edgepipe {
namespace {

Node option_node(Node::Kind kind, std::string name, std::string text, const Origin& option) {
  return {kind, std::move(name), std::move(text), {}, option, true};
}

void set_entry(Node& mapping, Node entry) {
  std::erase_if(mapping.items, [&](const Node& old) { return old.name == entry.name; });
  mapping.items.push_back(std::move(entry));
}

struct NamedUri {
  std::string name;  ///< Empty if none was given.
  std::string uri;
};

/// Paths and URIs may hold a '=' too, so only a known name or a plain word counts as NAME.
NamedUri split_name(const std::string& argument, const std::vector<std::string>& known) {
  const std::size_t equals = argument.find('=');
  if (equals == std::string::npos) return {"", argument};
  const std::string name = argument.substr(0, equals);
  const bool is_word = !name.empty() && std::ranges::all_of(name, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-';
  });
  std::error_code ignored;
  if (contains(known, name) || (is_word && !std::filesystem::exists(argument, ignored))) {
    return {name, argument.substr(equals + 1)};
  }
  return {"", argument};
}

/// Gives URIs to the sources or to the outputs.
class UriSetter {
 public:
  /// `noun` is what an entry is, and `base_name` what an unnamed new one is called.
  UriSetter(std::vector<Node>& entries, Origin option, std::string noun, std::string base_name)
      : entries_(entries),
        declared_(names_of(entries)),
        option_(std::move(option)),
        noun_(std::move(noun)),
        base_name_(std::move(base_name)) {}

  /// Returns the entry. A name that the file does not declare makes a new one if the file declares
  /// none, or if it is among `addable`.
  Node& set(const NamedUri& given, const std::vector<std::string>& addable,
            const std::vector<std::string>& reserved) {
    const std::string name = given.name.empty() ? implied_name(reserved) : given.name;
    if (!given.name.empty() && !declared_.empty() && !contains(declared_, name) &&
        !contains(addable, name)) {
      throw UsageError(option_, fmt::format("the pipeline has no {} named '{}'; {}", noun_, name,
                                            suggest(name, declared_)));
    }
    if (contains(reserved, name) || !set_.insert(name).second) {
      throw UsageError(option_, fmt::format("the name '{}' is used twice", name));
    }
    if (find_named(entries_, name) == nullptr) {
      entries_.push_back(option_node(Node::Kind::mapping, name, "", option_));
    }
    Node& entry = *find_named(entries_, name);
    set_uri(entry, given.uri, option_);
    return entry;
  }

 private:
  std::string implied_name(std::vector<std::string> reserved) const {
    if (declared_.size() > 1) {
      throw UsageError(option_, fmt::format("the pipeline has several {}s ({}); say which, as in "
                                            "{} {}=...",
                                            noun_, join(declared_), option_, declared_.front()));
    }
    if (declared_.size() == 1 && !set_.contains(declared_.front())) return declared_.front();
    std::ranges::move(names_of(entries_), std::back_inserter(reserved));
    return unused_name(base_name_, reserved);
  }

  std::vector<Node>& entries_;
  std::vector<std::string> declared_;
  Origin option_;
  std::string noun_;
  std::string base_name_;
  std::set<std::string> set_;
};

void apply_inputs(const std::vector<std::string>& arguments, Draft& draft) {
  UriSetter sources(draft.sources, "-i", "source", "input");
  for (const std::string& argument : arguments) {
    sources.set(split_name(argument, names_of(draft.sources)), {}, names_of(draft.stages));
  }
}

void apply_outputs(const std::vector<std::string>& arguments, Draft& draft) {
  const std::vector<std::string> declared = names_of(draft.outputs);
  const std::vector<std::string> pictures = names_of(draft.sources, draft.stages);
  const std::vector<std::string> known = names_of(draft.outputs, draft.sources, draft.stages);

  UriSetter outputs(draft.outputs, "-o", "output", "output");
  for (const std::string& argument : arguments) {
    NamedUri given = split_name(argument, known);
    const std::string tapped = given.name;
    const bool taps = contains(pictures, tapped) && !contains(declared, tapped);
    // A stage may be tapped more than once: for its picture and for its results, say.
    if (taps) given.name = unused_name(tapped, names_of(draft.outputs));
    Node& output = outputs.set(given, taps ? std::vector{given.name} : pictures, {});
    if (taps) set_text(output, "input", tapped, "-o");
    if (tapped.empty() || contains(known, tapped)) continue;
    if (const std::optional meant = near_name(tapped, pictures)) {
      log::warning(fmt::format(
          "-o: no stage is named '{}', so that output takes the last; did you mean '{}'?", tapped,
          *meant));
    }
  }
}

/// The `parameters` of the stage that "STAGE.parameters" names, or null.
Node* parameters_named(const std::string& name, const Origin& option, Draft& draft) {
  const std::string key = "parameters";
  if (!name.ends_with("." + key)) return nullptr;
  Node* stage = find_named(draft.stages, name.substr(0, name.size() - key.size() - 1));
  if (stage == nullptr) return nullptr;
  const Node* given = find_named(stage->items, key);
  if (given == nullptr || given->kind != Node::Kind::mapping)
    set_entry(*stage, option_node(Node::Kind::mapping, key, "", option));
  return find_named(stage->items, key);
}

void apply_setting(const std::string& setting, Draft& draft) {
  const std::size_t equals = setting.find('=');
  const std::size_t dot = setting.rfind('.', equals);
  if (equals == std::string::npos || dot == std::string::npos) {
    throw UsageError("--set", "write NAME.KEY=VALUE, as in --set gaussian.size=7");
  }
  const std::string name = setting.substr(0, dot);
  const std::string key = setting.substr(dot + 1, equals - dot - 1);
  const std::string value = setting.substr(equals + 1);
  const Origin option = "--set " + setting.substr(0, equals);
  const Node* stage = find_named(draft.stages, name);
  if (key == "name" && (stage == nullptr || !has_name_as_parameter(*stage)))
    throw UsageError(option, "a name cannot be changed with --set");

  // An output may share a stage's name, but only outputs and sources have a uri.
  Node* entry = find_named(draft.sources, name);
  if (entry == nullptr && key == "uri") entry = find_named(draft.outputs, name);
  if (entry == nullptr) entry = find_named(draft.stages, name);
  if (entry == nullptr) entry = find_named(draft.outputs, name);
  if (entry == nullptr) entry = parameters_named(name, option, draft);
  if (entry == nullptr) {
    const std::vector<std::string> names = names_of(draft.sources, draft.stages, draft.outputs);
    throw UsageError(option, fmt::format("nothing is named '{}'; {}", name, suggest(name, names)));
  }
  const bool has_parts = value.starts_with('[') || (key == "parameters" && value.starts_with('{'));
  if (!has_parts || contains({"uri", "user"}, key) || is_secret_key(key))
    return set_text(*entry, key, value, option);
  Node list = parse_option_value(value, option);
  list.name = key;
  set_entry(*entry, std::move(list));
}

/// "90s" for "90" or "1:30". Anything else is left for the key's own check.
std::string with_time_unit(const std::string& time) {
  static const std::regex kClock(R"((?:(?:(\d{1,4}):)?(\d{1,4}):)?(\d{1,9}(?:\.\d{1,9})?))");
  std::smatch parts;
  if (time.find(':') == std::string::npos) {
    return time.find_first_not_of("+-.,0123456789") == std::string::npos ? time + "s" : time;
  }
  if (!std::regex_match(time, parts, kClock)) return time;
  double seconds = 0;
  for (std::size_t i = 1; i < parts.size(); ++i)
    seconds = 60 * seconds + (parts[i].matched ? to_number(parts.str(i)) : 0);
  return fmt::format("{:f}", seconds).append("s");
}

void apply_to_every_source(const Overrides& overrides, Draft& draft) {
  for (Node& source : draft.sources) {
    if (!overrides.start.empty())
      set_text(source, "start", with_time_unit(overrides.start), "--start");
    if (!overrides.duration.empty())
      set_text(source, "duration", with_time_unit(overrides.duration), "--duration");
    if (overrides.no_audio) set_text(source, "audio", "false", "--no-audio");
  }
}

}  // namespace

void set_text(Node& mapping, const std::string& key, const std::string& text,
              const Origin& option) {
  set_entry(mapping, option_node(Node::Kind::scalar, key, text, option));
}

void set_uri(Node& entry, const std::string& uri, const Origin& option) {
  const auto is_file = [](const std::string& text) {
    return text.find("://") == std::string::npos && !text.starts_with("/dev/v") &&
           !text.starts_with("${");
  };
  std::error_code ignored;
  // A rate that was meant for a camera must not change a file's speed.
  const Node* old = find_named(entry.items, "uri");
  if (is_file(uri) && !std::filesystem::is_character_file(std::filesystem::status(uri, ignored)) &&
      (old == nullptr || !is_file(old->written))) {
    std::erase_if(entry.items,
                  [](const Node& key) { return key.name == "fps" && !key.from_command_line; });
  }
  set_text(entry, "uri", uri, option);
}

void apply_overrides(const Overrides& overrides, Draft& draft) {
  apply_inputs(overrides.inputs, draft);
  apply_outputs(overrides.outputs, draft);
  apply_to_every_source(overrides, draft);
  if (overrides.no_optimize) draft.is_optimized = false;
  for (const std::string& setting : overrides.settings) apply_setting(setting, draft);
}

}  // namespace edgepipe
