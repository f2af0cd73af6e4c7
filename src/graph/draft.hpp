#pragma once

#include <string>
#include <vector>

#include "base/document.hpp"

namespace edgepipe {

inline constexpr std::size_t kMaxSectionEntries = 256;
inline constexpr std::size_t kMaxNameBytes = 100;

/// What the command line changes in a pipeline file.
struct Overrides {
  std::vector<std::string> inputs;    ///< [NAME=]URI
  std::vector<std::string> outputs;   ///< [NAME=]URI
  std::vector<std::string> settings;  ///< NAME.KEY=VALUE

  // For every source; empty if not given. A time may lack its unit, or be written as 1:30.
  std::string start = {};
  std::string duration = {};
  bool no_audio = false;

  bool no_optimize = false;

  bool operator==(const Overrides&) const = default;
};

/// A pipeline's three sections, each a list of named mappings whose keys are not yet checked.
struct Draft {
  std::vector<Node> sources;
  std::vector<Node> stages;
  std::vector<Node> outputs;
  bool is_optimized = true;
};

/// Throws unless it is one line of up to `kMaxNameBytes`.
void check_name(const std::string& name, const Origin& origin);

Draft read_draft(const Node& document);

/// Gives a key of a source, stage or output the value that an option names.
void set_text(Node& mapping, const std::string& key, const std::string& text, const Origin& option);

/// The same for the `uri` of a source or an output.
void set_uri(Node& entry, const std::string& uri, const Origin& option);

void apply_overrides(const Overrides& overrides, Draft& draft);

/// `base`, or if that is taken, the first of base_2, base_3 ... that is not.
std::string unused_name(const std::string& base, const std::vector<std::string>& taken);

/// Whether the entry is a stage whose `name` says what it does, and not what it is called.
bool has_name_as_parameter(const Node& stage);

}  // namespace edgepipe
