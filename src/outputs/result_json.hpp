#pragma once

#include <string>

#include <nlohmann/json.hpp>

#include "base/results.hpp"

namespace edgepipe {

/// Never throws over a name or path that is not UTF-8. Without `indent`, gives one line.
inline std::string json_text(const nlohmann::ordered_json& json, int indent = -1) {
  return json.dump(indent, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// The fields that are particular to it.
nlohmann::ordered_json fields_of(const ResultValue& value);

/// As a `.jsonl` file has it.
nlohmann::ordered_json json_of(const Result& result);

}  // namespace edgepipe
