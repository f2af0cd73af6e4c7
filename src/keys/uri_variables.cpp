#include "keys/uri_variables.hpp"

#include <cctype>
#include <sstream>

#include <fmt/core.h>

#include "base/address.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"

namespace edgepipe {
namespace {

constexpr const char* kBlanks = " \t\r\n";

/// `after` is what the file has written from there on. A '%' stays, so a value that is
/// percent-encoded already keeps its meaning.
std::string url_part(const std::string& value, const std::string& before,
                     const std::string& after) {
  const std::size_t scheme_end = before.find("://");
  if (scheme_end == std::string::npos) return value;
  const bool is_in_srt_query =
      lower_case(before).starts_with("srt://") && before.find('?') != std::string::npos;
  if (before.find('/', scheme_end + 3) == std::string::npos && !is_in_srt_query) {
    if (after.find('@') < after.find('/')) return percent_encoded(value, "@/");
    if (before.find('?') == std::string::npos) return value;
  }
  if (lower_case(before).starts_with("mqtt")) return value;  // A topic has no escapes.
  const bool is_parameter = before[before.find_last_of("=&?/")] == '=';
  return percent_encoded(value, is_parameter ? "@#&" : "@#");
}

std::string backslash_escaped(const std::string& text) {
  std::string escaped;
  for (const char letter : text) {
    // Caps take no escapes, and may hold these.
    const bool is_plain = std::ispunct(static_cast<unsigned char>(letter)) == 0 ||
                          std::string_view("+-./_").find(letter) != std::string_view::npos;
    if (!is_plain || letter == ' ') escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

std::string description_part(const Node& uri, const Node::Piece& piece, const std::string& before,
                             const std::string& after) {
  const auto refuse = [&](const char* fault) {
    throw UsageError(uri.origin, fmt::format("${{{}}} {}", piece.variable, fault));
  };
  const std::string& value = piece.text;
  const std::string lead = before.substr(0, before.find_last_not_of(kBlanks) + 1);
  const bool is_element = lead.ends_with('!') || lead.size() <= std::string_view("gst://").size();
  if (is_element && value.find_first_of(" !") != std::string::npos) {
    refuse("is text, so it can be an element's name, a property's value or the whole description");
  }
  if (printable(value) != value || value.ends_with('\\') ||
      (value.starts_with('"') && value.ends_with('"'))) {
    refuse(
        "has a line break, a backslash at its end or quotes around it, which GStreamer cannot take "
        "as text");
  }
  const bool is_whole_value =
      lead.ends_with('=') && (after.empty() || after.find_first_of(kBlanks) == 0);
  return value.empty() && is_whole_value ? "\"\"" : backslash_escaped(value);
}

/// `part_for` takes a variable's piece, the text before it, and what is written after it.
template <typename Function>
std::string expanded(const Node& uri, const Function& part_for) {
  const std::vector<Node::Piece> pieces = uri.pieces();
  std::string whole = pieces.front().text;
  for (std::size_t i = 1; i < pieces.size(); i += 2) {
    std::string after;
    for (std::size_t later = i + 1; later < pieces.size(); later += 2) after += pieces[later].text;
    const std::string part = part_for(pieces[i], whole, after);
    keep_secret(pieces[i].text);
    keep_secret(part);
    keep_secret(percent_encoded(pieces[i].text, R"("#%;<>?[\]^`{|})"));  // As in a file:// URI.
    whole += part + pieces[i + 1].text;
  }
  return whole;
}

}  // namespace

std::string expanded_url(const Node& uri) {
  return expanded(uri, [](const Node::Piece& piece, const std::string& before,
                          const std::string& after) {
    // Libraries quote the path without the login that came with it.
    const std::string& value = piece.text;
    const std::size_t scheme_end = value.find("://");
    const std::size_t path = value.find('/', scheme_end == std::string::npos ? 0 : scheme_end + 3);
    if (path != std::string::npos) keep_secret(value.substr(path + 1));
    return url_part(value, before, after);
  });
}

std::string expanded_description(const Node& uri) {
  const std::vector<Node::Piece> pieces = uri.pieces();
  const bool is_one_variable = pieces.size() == 3 && pieces.back().text.empty() &&
                               pieces.front().text.size() <= std::string_view("gst://").size();
  return expanded(
      uri, [&](const Node::Piece& piece, const std::string& before, const std::string& after) {
        if (!is_one_variable) return description_part(uri, piece, before, after);
        std::istringstream words(piece.text);
        for (std::string word; words >> word;) {
          if (const std::size_t equals = word.find('='); equals != std::string::npos)
            keep_secret(word.substr(equals + 1));
        }
        return piece.text;
      });
}

}  // namespace edgepipe
