#include "stages/support/storage_file.hpp"

#include <algorithm>
#include <cctype>
#include <iterator>
#include <sstream>
#include <utility>

#include <fmt/core.h>
#include <tinyxml2.h>

#include "base/text.hpp"
#include "base/text_file.hpp"

namespace edgepipe {
namespace {

/// Makes a `Node` of OpenCV's XML, in which an element holds either elements or words. OpenCV's own
/// reader has no limit on nesting, and does not say on which line a value was.
class XmlReader {
 public:
  explicit XmlReader(std::string name) : name_(std::move(name)) {}

  Node read(const std::string& text) {
    tinyxml2::XMLDocument document;
    const tinyxml2::XMLError error = document.Parse(text.data(), text.size());
    const Origin place = origin(std::max(1, document.ErrorLineNum()));
    if (error == tinyxml2::XML_ELEMENT_DEPTH_EXCEEDED) refuse_depth(place);
    if (error == tinyxml2::XML_ERROR_MISMATCHED_ELEMENT)
      throw UsageError(place, "the element that begins here is not closed by its own name");
    if (error != tinyxml2::XML_SUCCESS)
      throw UsageError(place, fmt::format("this is not valid XML ({})", document.ErrorName()));
    const tinyxml2::XMLElement* root = document.FirstChildElement("opencv_storage");
    if (root == nullptr) throw UsageError(place, "this XML has no <opencv_storage>");
    return node_of(*root, 1);
  }

 private:
  Node node_of(const tinyxml2::XMLElement& element, std::size_t depth) {
    Node node{Node::Kind::list, element.Name(), "", {}, origin(element.GetLineNum())};
    if (depth >= kMaxDocumentDepth) refuse_depth(node.origin);
    for (const auto* part = element.FirstChild(); part != nullptr; part = part->NextSibling()) {
      if (part->ToElement() != nullptr) add(node, node_of(*part->ToElement(), depth + 1));
      if (part->ToText() != nullptr) add_words(node, *part);
    }
    if (!node.items.empty() && !node.items[0].name.empty()) {
      node.kind = Node::Kind::mapping;
    } else if (node.items.size() == 1) {
      return {Node::Kind::scalar, node.name, node.items[0].written, {}, node.origin};
    }
    return node;
  }

  /// A text's line is that of its first word.
  void add_words(Node& list, const tinyxml2::XMLNode& text) {
    std::istringstream lines(text.Value());
    lines >> std::ws;
    int number = text.GetLineNum();
    for (std::string line; std::getline(lines, line); ++number) {
      std::istringstream words(line);
      for (std::string word; words >> word;)
        add(list, {Node::Kind::scalar, "", word, {}, origin(number)});
    }
  }

  void add(Node& parent, Node node) {
    if (++values_ > kMaxDocumentValues) {
      throw UsageError(node.origin,
                       fmt::format("this holds more than {} values", kMaxDocumentValues));
    }
    parent.items.push_back(std::move(node));
  }

  [[noreturn]] static void refuse_depth(const Origin& place) {
    throw UsageError(place, fmt::format("values are nested more than {} deep", kMaxDocumentDepth));
  }

  Origin origin(int line) const { return fmt::format("{}:{}", name_, line); }

  std::string name_;
  std::size_t values_ = 0;
};

std::vector<std::string> words_before_comment(const std::string& line) {
  std::istringstream words(line.substr(0, line.find_first_of("#;")));
  return {std::istream_iterator<std::string>(words), {}};
}

/// ROS's ost.txt: a key stands on a line of its own, above its numbers. Each camera's section gets
/// the keys of the [image] before it. Returns no items if there is none.
Node read_ros_ini(const std::string& text, const std::string& file_name) {
  Node document{Node::Kind::mapping, "", "", {}, file_name + ":1"};
  Node image;
  Node* section = nullptr;
  std::istringstream lines(text);
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    const Origin origin = fmt::format("{}:{}", file_name, ++number);
    const std::vector<std::string> words = words_before_comment(line);
    const std::string whole = join(words, " ");
    if (whole == "[image]") section = &(image = {});
    if (whole == "[image]" || whole.empty() || section == nullptr) continue;
    if (whole.starts_with('[') && whole.ends_with(']')) {
      document.items.push_back({Node::Kind::mapping, whole.substr(1, whole.size() - 2), "",
                                std::exchange(image.items, {}), origin});
      section = &document.items.back();
    } else if (std::isalpha(static_cast<unsigned char>(whole[0])) != 0 || section->items.empty()) {
      section->items.push_back({Node::Kind::list, whole, "", {}, origin});
    } else {
      for (const std::string& word : words)
        section->items.back().items.push_back({Node::Kind::scalar, "", word, {}, origin});
    }
  }
  return document;
}

/// "%YAML:1.0" is no valid directive, and `{ x:1, y:1 }` lacks spaces. ROS's `topic echo` ends each
/// message with "---"; the first is enough.
std::string as_plain_yaml(const std::string& text) {
  std::string plain;
  bool has_keys = false;
  bool in_braces = false;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line) && !(has_keys && line.starts_with("---"));) {
    if (line.starts_with("%YAML")) line[0] = '#';
    if (const std::size_t first = line.find_first_not_of(' ');
        first != std::string::npos && line[first] == '#')
      line.clear();
    has_keys = has_keys || line.find(':') != std::string::npos;
    for (const char letter : line + '\n') {
      if (letter == '{' || letter == '}') in_braces = letter == '{';
      if (in_braces && plain.ends_with(':') && letter != ' ') plain += ' ';
      plain += letter;
    }
  }
  return plain;
}

}  // namespace

Node read_storage_file(const std::filesystem::path& file, const std::string& kind) {
  const std::string text = read_text_file(file, kMaxDocumentBytes, kind);
  const std::size_t start = text.find_first_not_of(" \n");
  if (start != std::string::npos && text[start] == '<') return XmlReader(file.string()).read(text);
  if (Node ini = read_ros_ini(text, file.string()); !ini.items.empty()) return ini;
  return parse_document(as_plain_yaml(text), file.string());
}

}  // namespace edgepipe
