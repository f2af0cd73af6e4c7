#include "base/document.hpp"

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <map>
#include <optional>
#include <sstream>

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "base/text.hpp"

namespace edgepipe {
namespace {

/// Builds the tree as the parser reads, so that a limit stops it at once. yaml-cpp's own tree would
/// hide duplicate keys, and let an alias repeat a value without end.
class Reader : private YAML::EventHandler {
 public:
  Reader(const std::string& yaml, Origin name, bool from_command_line)
      : yaml_(yaml), name_(std::move(name)), from_command_line_(from_command_line) {}

  Node read() {
    root_ = make(Node::Kind::empty, {});
    try {
      std::istringstream stream(yaml_);
      YAML::Parser parser(stream);
      while (parser.HandleNextDocument(*this)) has_document_ = true;
    } catch (const YAML::Exception& error) {
      throw UsageError(origin_of(error.mark), "not valid YAML: " + explain(error));
    }
    return std::move(root_);
  }

 private:
  using Mark = YAML::Mark;
  using Anchor = YAML::anchor_t;
  using Style = YAML::EmitterStyle::value;

  /// A list or mapping that has not ended yet.
  struct Open {
    Node node;
    Anchor anchor;
    std::optional<Node> key;
    std::map<std::string, Origin> seen_keys;
  };

  void OnDocumentStart(const Mark& mark) override {
    if (!has_document_) return;
    throw UsageError(origin_of(mark),
                     "the YAML document has ended, but more follows; remove any '---' here, and "
                     "check the indentation");
  }
  void OnDocumentEnd() override {}
  void OnNull(const Mark& mark, Anchor anchor) override {
    add(make(Node::Kind::empty, mark), anchor);
  }
  void OnScalar(const Mark& mark, const std::string& /*tag*/, Anchor anchor,
                const std::string& text) override {
    add(make(Node::Kind::scalar, mark, text), anchor);
  }
  void OnSequenceStart(const Mark& mark, const std::string& /*tag*/, Anchor anchor,
                       Style /*style*/) override {
    open_.push_back({make(Node::Kind::list, mark), anchor, {}, {}});
  }
  void OnMapStart(const Mark& mark, const std::string& /*tag*/, Anchor anchor,
                  Style /*style*/) override {
    open_.push_back({make(Node::Kind::mapping, mark), anchor, {}, {}});
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

  void OnAlias(const Mark& mark, Anchor anchor) override {
    const auto found = anchored_.find(anchor);
    if (found == anchored_.end()) {
      throw UsageError(origin_of(mark), "this alias refers to a value that contains it");
    }
    count(found->second, open_.size(), origin_of(mark));
    add(found->second, YAML::NullAnchor);
  }

  Node make(Node::Kind kind, const Mark& mark, const std::string& text = {}) {
    Node node{kind, {}, text, {}, origin_of(mark), from_command_line_};
    count(node, open_.size(), node.origin);
    return node;
  }

  void count(const Node& node, std::size_t depth, const Origin& origin) {
    if (depth > kMaxDocumentDepth) {
      throw UsageError(origin,
                       fmt::format("values are nested more than {} deep", kMaxDocumentDepth));
    }
    values_ += 1;
    bytes_ += node.name.size() + node.written.size();
    if (values_ > kMaxDocumentValues || bytes_ > kMaxDocumentBytes) {
      throw UsageError(origin, fmt::format("with its aliases expanded, this holds more than {} "
                                           "values or {}",
                                           kMaxDocumentValues, byte_size(kMaxDocumentBytes)));
    }
    for (const Node& item : node.items) count(item, depth + 1, origin);
  }

  void close() {
    Open ended = std::move(open_.back());
    open_.pop_back();
    add(std::move(ended.node), ended.anchor);
  }

  void add(Node node, Anchor anchor) {
    if (anchor != YAML::NullAnchor) anchored_[anchor] = node;
    if (open_.empty()) {
      root_ = std::move(node);
      return;
    }
    Open& parent = open_.back();
    if (parent.node.kind == Node::Kind::mapping) {
      if (!parent.key) return set_key(parent, std::move(node));
      node.name = parent.key->written;
      node.origin = parent.key->origin;
      parent.key.reset();
    }
    parent.node.items.push_back(std::move(node));
  }

  static void set_key(Open& mapping, Node key) {
    if (key.kind != Node::Kind::scalar) key.refuse("a key", "put quotes around it");
    if (const auto [first, is_new] = mapping.seen_keys.emplace(key.written, key.origin); !is_new) {
      throw UsageError(key.origin,
                       fmt::format("duplicate key '{}', already given at {}; remove one",
                                   key.written, first->second));
    }
    mapping.key = std::move(key);
  }

  Origin origin_of(const Mark& mark) const {
    return from_command_line_ ? name_ : fmt::format("{}:{}", name_, std::max(mark.line, 0) + 1);
  }

  std::string explain(const YAML::Exception& error) const {
    std::istringstream lines(yaml_);
    std::string line;
    for (int i = 0; i <= error.mark.line; ++i) std::getline(lines, line);
    if (line.find('\t') < line.find_first_not_of(" \t"))
      return "a tab indents this line; use spaces";
    if (line.find("${") != std::string::npos) {
      return error.msg + "; inside { } or [ ], put quotes around a value that has ${NAME}";
    }
    return error.msg + "; check the brackets, quotes and indentation here and just above";
  }

  const std::string& yaml_;
  Origin name_;
  bool from_command_line_;
  bool has_document_ = false;
  Node root_;
  std::vector<Open> open_;
  std::map<Anchor, Node> anchored_;
  std::size_t values_ = 0;
  std::size_t bytes_ = 0;
};

/// Of text, only UTF-32 has three zero bytes in a row, and its first four bytes have a BOM.
bool is_binary(const std::string& bytes) {
  const bool has_bom = bytes.starts_with("\xFF\xFE") || bytes.find("\xFE\xFF") == 2;
  return !has_bom && bytes.find(std::string(3, '\0')) != std::string::npos;
}

std::string shown(const Node& node) {
  constexpr std::size_t kLongestQuote = 60;
  switch (node.kind) {
    case Node::Kind::empty: return "nothing";
    case Node::Kind::list: return node.items.empty() ? "an empty list" : "a list";
    case Node::Kind::mapping: return "a mapping";
    case Node::Kind::scalar: break;
  }
  // A misplaced URI may hold a password.
  if (node.written.find("://") != std::string::npos) return "a URI";
  return node.written.size() > kLongestQuote ? "a long text" : "'" + node.written + "'";
}

}  // namespace

std::vector<Node::Piece> Node::pieces() const {
  if (from_command_line) return {{written}};
  std::vector<Piece> found(1);
  std::size_t done = 0;
  for (std::size_t start = 0; (start = written.find("${", done)) != std::string::npos;) {
    found.back().text += written.substr(done, start - done);
    if (start > done && written[start - 1] == '$') {  // "$${" is a literal "${".
      found.back().text += '{';
      done = start + 2;
      continue;
    }
    const std::size_t end = written.find('}', start);
    if (end == std::string::npos) throw UsageError(origin, "'${' is not closed; write ${NAME}");
    const std::string variable = written.substr(start + 2, end - start - 2);
    const char* value = std::getenv(variable.c_str());
    if (value == nullptr) {
      throw UsageError(origin, fmt::format("the environment variable {} is not set", variable));
    }
    found.insert(found.end(), {{value, variable}, {}});
    done = end + 1;
  }
  found.back().text += written.substr(done);
  return found;
}

std::string Node::text() const {
  std::string whole;
  for (const Piece& piece : pieces()) whole += piece.text;
  return whole;
}

void Node::require(Kind wanted_kind, const std::string& wanted) const {
  if (kind != wanted_kind) refuse(wanted);
}

void Node::refuse(const std::string& wanted, const std::string& remedy) const {
  throw UsageError(
      origin, fmt::format("{} must be {}, not {}{}{}", name.empty() ? "this" : "'" + name + "'",
                          wanted, shown(*this), remedy.empty() ? "" : "; ", remedy));
}

Node parse_document(const std::string& yaml, const std::string& file_name) {
  if (yaml.size() > kMaxDocumentBytes) {
    throw UsageError(file_name,
                     fmt::format("this is larger than {}, the limit for a pipeline file; "
                                 "a video goes after -i",
                                 byte_size(kMaxDocumentBytes)));
  }
  if (is_binary(yaml)) throw UsageError(file_name, "this is not text; a video goes after -i");
  return Reader(yaml, file_name, false).read();
}

Node read_document(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  std::string yaml(kMaxDocumentBytes + 1, '\0');
  stream.read(yaml.data(), static_cast<std::streamsize>(yaml.size()));
  if (stream.fail() && !stream.eof()) {
    throw UsageError(cannot_read(file.string(), system_message(errno)));
  }
  yaml.resize(static_cast<std::size_t>(stream.gcount()));
  return parse_document(yaml, file.string());
}

Node parse_option_value(const std::string& yaml, const Origin& option) {
  return Reader(yaml, option, true).read();
}

}  // namespace edgepipe
