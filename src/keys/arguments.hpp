#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/document.hpp"
#include "keys/parameter.hpp"

namespace edgepipe {

/// Throws at the first key of `mapping` that is not among `valid`, naming the nearest that is.
/// `owner` completes "unknown key 'x' in ...".
void refuse_unknown_keys(const Node& mapping, const std::vector<std::string>& valid,
                         const std::string& owner);

class MissingKey : public UsageError {
 public:
  MissingKey(const Node& mapping, const Parameter& parameter, const std::string& owner);

  /// NAME.KEY, as `--set` takes it.
  const std::string& key() const { return key_; }

 private:
  std::string key_;
};

/// Checks a mapping against declarations. `other_keys` are allowed, and left to the caller.
Arguments read_arguments(const Node& mapping, const std::vector<Parameter>& parameters,
                         std::vector<std::string> other_keys, const std::string& owner);

/// Makes the paths that were written in a file start at its folder.
void start_paths_at(const std::filesystem::path& folder, const Node& mapping,
                    const std::vector<Parameter>& parameters, Arguments& arguments);

/// Each name once, where it first comes.
std::vector<std::string> distinct(const std::vector<std::string>& names);

/// Where a key of the mapping was given; where the mapping starts, if it was not.
const Origin& origin_of(const Node& mapping, const std::string& key);

}  // namespace edgepipe
