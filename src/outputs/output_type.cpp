#include "outputs/output_type.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"

namespace edgepipe {
namespace {

std::vector<OutputType>& output_registry() {
  static std::vector<OutputType> types;
  return types;
}

}  // namespace

void OutputRequest::refuse_in_service() const {
  if (purpose != Purpose::serve) return;
  uri.refuse(fmt::format(
      "the service writes no {} file, nor does a preview; record to .mp4, .mkv or .ts", form));
}

const std::vector<OutputType>& output_types() { return output_registry(); }

const OutputType* output_type_of(const std::string& form) {
  for (const OutputType& type : output_types()) {
    if (contains(type.forms, lower_case(form))) return &type;
  }
  return nullptr;
}

OutputRegistration::OutputRegistration(OutputType type) {
  std::vector<OutputType>& types = output_registry();
  const auto place = std::ranges::lower_bound(types, type.forms, {}, &OutputType::forms);
  types.insert(place, std::move(type));
}

}  // namespace edgepipe
