#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "graph/service_file.hpp"

namespace edgepipe {

struct Request {
  static constexpr std::size_t kLargestBody = 65536;

  std::string method;
  std::string path;
  std::map<std::string, std::string> headers = {};  ///< By their names in lower case.
  std::map<std::string, std::string> query = {};
  std::string body = {};

  // Empty if there is none.
  std::string header(const std::string& name) const {
    return headers.contains(name) ? headers.at(name) : "";
  }
  std::string parameter(const std::string& name) const {
    return query.contains(name) ? query.at(name) : "";
  }

  bool only_reads() const { return method == "GET" || method == "HEAD"; }
};

struct Answer {
  /// One line for a person to read.
  static Answer text(int status, const std::string& line) {
    return {status, "text/plain; charset=utf-8", line + '\n'};
  }

  int status;
  std::string type;
  std::string body;

  /// In place of a body: gives its next bytes, which may be none after a short wait, or nothing at
  /// its end. If it throws, the client sees that the answer has broken off.
  std::function<std::optional<std::string>()> stream = {};

  std::string file_name = {};  ///< Under which a browser is to save it.
};

/// The rules for whoever has made an admitted request.
HttpSpec rules_for(const Request& request, HttpSpec rules);

/// Judges a request by its headers. Nothing if it is admitted.
std::optional<Answer> refusal_of(const Request& request, const HttpSpec& rules);

}  // namespace edgepipe
