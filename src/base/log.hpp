#pragma once

#include <string_view>

/// One-line messages on standard error, without secrets, and with priorities for the journal.
namespace edgepipe::log {

void note(std::string_view message);
void warning(std::string_view message);
void error(std::string_view message);

}  // namespace edgepipe::log
