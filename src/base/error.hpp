#pragma once

#include <stdexcept>
#include <string>

namespace edgepipe {

/// Something failed while running: exit status 1. The message gives the cause and the remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Where the user said something: "file:line", or a command-line option.
using Origin = std::string;

/// The arguments or the pipeline are wrong: exit status 2.
class UsageError : public Error {
 public:
  using Error::Error;
  UsageError(const Origin& origin, const std::string& message) : Error(origin + ": " + message) {}
};

}  // namespace edgepipe
