#pragma once

#include <string>

/// JSON Schemas, made from the keys' declarations, with which editors complete and check files.
/// They take some files that `check` refuses, and want values in lower case.
namespace edgepipe {

std::string pipeline_schema();
std::string service_schema();

}  // namespace edgepipe
