#include "base/document_text.hpp"

#include <algorithm>

#include <yaml-cpp/emitter.h>
#include <yaml-cpp/null.h>

namespace edgepipe {
namespace {

/// 0 for a scalar, 1 for a list of scalars, and so on.
int height_of(const Node& node) {
  int height = 0;
  for (const Node& item : node.items) height = std::max(height, 1 + height_of(item));
  return height;
}

/// A file would take a `${` from the command line for the start of a variable.
std::string as_written_in_file(const Node& scalar) {
  std::string text = scalar.written;
  if (!scalar.from_command_line) return text;
  for (std::size_t at = 0; (at = text.find("${", at)) != std::string::npos; at += 3)
    text.insert(at, 1, '$');
  return text;
}

void emit(const Node& node, int depth, YAML::Emitter& out) {
  if (node.kind == Node::Kind::empty || node.kind == Node::Kind::scalar) {
    node.kind == Node::Kind::empty ? out << YAML::Null : out << as_written_in_file(node);
    return;
  }
  // A stage or a polygon gets a line of its own.
  if (node.items.empty() || (depth >= 2 && height_of(node) <= 2)) out << YAML::Flow;
  const bool is_mapping = node.kind == Node::Kind::mapping;
  out << (is_mapping ? YAML::BeginMap : YAML::BeginSeq);
  for (const Node& item : node.items) {
    if (is_mapping) out << YAML::Key << item.name << YAML::Value;
    emit(item, depth + 1, out);
  }
  out << (is_mapping ? YAML::EndMap : YAML::EndSeq);
}

}  // namespace

std::string to_yaml(const Node& document) {
  YAML::Emitter out;
  emit(document, 0, out);
  return std::string(out.c_str()) + '\n';
}

}  // namespace edgepipe
