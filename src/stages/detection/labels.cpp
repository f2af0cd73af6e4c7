#include "stages/detection/labels.hpp"

#include <cmath>
#include <sstream>

#include <fmt/core.h>

#include "base/document.hpp"
#include "base/results.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "stages/detection/model_file.hpp"

namespace edgepipe {
namespace {

void set_name(ClassNames& names, double number, const std::string& name, const Origin& origin) {
  if (number < 0 || number >= kMostModelClasses || number != std::floor(number)) {
    throw UsageError(origin,
                     fmt::format("classes must have the numbers 0 to {}", kMostModelClasses - 1));
  }
  if (name.size() > kLongestClass)
    throw UsageError(origin, fmt::format("a class's name has over {} bytes", kLongestClass));
  if (name.empty()) return;
  const auto index = static_cast<std::size_t>(number);
  while (names.size() <= index) names.push_back(std::to_string(names.size()));
  names[index] = name;
}

/// Of a list, or a mapping from numbers.
ClassNames names_in(const Node& node) {
  ClassNames names;
  for (double place = 0; const Node& item : node.items) {
    set_name(names, node.kind == Node::Kind::list ? place++ : to_number(item.name), item.written,
             item.origin);
  }
  return names;
}

ClassNames names_in_document(const std::filesystem::path& file) {
  const Node document = read_document(file);
  for (const char* key : {"id2label", "names"}) {
    if (const Node* node = find_named(document.items, key)) return names_in(*node);
  }
  return names_in(document);
}

ClassNames names_on_lines(const std::filesystem::path& file) {
  std::istringstream lines(read_text_file(file, kMaxDocumentBytes, "labels"));
  ClassNames names;
  std::string line;
  for (int number = 0; std::getline(lines, line); ++number) {
    line.erase(line.find_last_not_of(' ') + 1).erase(0, line.find_first_not_of(' '));
    set_name(names, number, line, fmt::format("{}:{}", file.string(), number + 1));
  }
  return names;
}

}  // namespace

ClassNames labels_in_model(const ModelFile& model) {
  // Python writes a dictionary of names as YAML would.
  if (model.names.empty()) return {};
  return names_in(parse_document(model.names, "the names in " + model.path.string()));
}

ClassNames read_labels(const std::filesystem::path& file) {
  const bool is_document =
      contains({".json", ".yaml", ".yml"}, lower_case(file.extension().string()));
  ClassNames names = is_document ? names_in_document(file) : names_on_lines(file);
  if (names.empty()) throw UsageError(file.string(), "it names no class");
  return names;
}

}  // namespace edgepipe
