#include "keys/uri.hpp"

#include <algorithm>
#include <regex>

#include <fmt/core.h>

#include "base/secrets.hpp"
#include "base/text.hpp"
#include "keys/uri_variables.hpp"

namespace edgepipe {
namespace {

constexpr std::size_t kLongestUri = 4096;
constexpr std::size_t kShortestToken = 8;

/// Cameras take passwords in their paths and queries, and GStreamer's elements as properties.
const std::regex& likely_secret() {
  static const std::regex kLikely(
      R"re((?:pass[a-z]{0,8}|pwd?|token|secret|key|auth)\s?=\s?(?:"([^"]*)"|'([^']*)'|([^\s&]+)))re"
      R"re(|://[^:/\s]*:([^\s]*)@|:([^/\s]*)@)re",
      std::regex::icase);
  return kLikely;
}

void keep_likely_secrets(const std::string& text) {
  for (std::sregex_iterator found(text.begin(), text.end(), likely_secret()), end; found != end;
       ++found) {
    for (std::size_t group = 1; group < found->size(); ++group) {
      keep_secret(found->str(group));
      keep_secret(percent_decoded(found->str(group)));
    }
    // One that is too short to be hidden alone is hidden with its key.
    if (without_secrets(found->str()) == found->str()) keep_secret(found->str());
  }
}

/// Servers of these schemes call their tokens what they like, so each value of a query may be one.
/// So may the name of an RTMP stream, which is then its key.
std::vector<std::string_view> possible_tokens(std::string_view uri) {
  const std::size_t scheme_end = uri.find("://");
  const std::string scheme = lower_case(uri.substr(0, scheme_end));
  if (scheme_end == std::string_view::npos ||
      !contains({"http", "https", "rtmp", "rtmps", "srt"}, scheme))
    return {};
  std::vector<std::string_view> tokens;
  std::size_t end = std::min(uri.find('?'), uri.size());
  if (const std::size_t slash = uri.rfind('/', uri.find_last_not_of('/', end - 1));
      scheme.starts_with("rtmp") && slash > scheme_end + 2)
    tokens.push_back(uri.substr(slash + 1, end - slash - 1));
  while (end < uri.size()) {
    const std::string_view item = uri.substr(end + 1, uri.find('&', end + 1) - end - 1);
    const bool is_named = item.find('=') < item.find_last_not_of('=');  // Base64 ends in '='.
    tokens.push_back(item.substr(is_named ? item.find('=') + 1 : 0));
    end += item.size() + 1;
  }
  return tokens;
}

/// Where the login ends. SRT has none, and its query may hold an '@'.
std::size_t end_of_login(std::string_view uri) {
  const bool is_srt = lower_case(uri).starts_with("srt://");
  return uri.rfind('@', is_srt ? uri.find('?') : std::string_view::npos);
}

}  // namespace

std::vector<std::string_view> likely_secrets(const std::string& uri) {
  const std::string_view text = uri;
  if (text.size() > kLongestUri) return {text};
  const std::size_t scheme_end = text.find("://");
  const std::string_view rest =
      scheme_end != std::string::npos ? text.substr(scheme_end + 3) : text;
  if (lower_case(uri).starts_with("gst://")) return {rest};

  std::vector<std::string_view> secrets = possible_tokens(text);
  if (const std::size_t at = rest.rfind('@'); at != std::string::npos) {
    const std::string_view login = rest.substr(0, at);
    const std::size_t colon = login.find(':');
    const bool has_password = colon != std::string::npos && colon + 1 < login.size();
    secrets.push_back(has_password ? login.substr(colon + 1) : login);  // A name may be a token.
  }
  for (std::sregex_iterator found(uri.begin(), uri.end(), likely_secret()), end; found != end;
       ++found) {
    for (std::size_t group = 1; group < found->size(); ++group) {
      if (found->length(group) > 0)
        secrets.push_back(text.substr(found->position(group), found->length(group)));
    }
  }
  return secrets;
}

std::string without_likely_secrets(const std::string& uri) {
  std::vector<bool> is_secret(uri.size());
  for (const std::string_view secret : likely_secrets(uri))
    std::fill_n(is_secret.begin() + (secret.data() - uri.data()), secret.size(), true);
  std::string shown;
  for (std::size_t i = 0; i < uri.size(); ++i) {
    if (!is_secret[i]) shown += uri[i];
    if (is_secret[i] && (i == 0 || !is_secret[i - 1])) shown += "***";
  }
  return shown;
}

Uri::Uri(const Node& entry, const std::string& noun, const std::vector<std::string>& schemes)
    : entry_(entry), noun_(noun), node_(find_named(entry.items, "uri")) {
  if (node_ == nullptr) {
    throw UsageError(entry.origin, fmt::format("{} '{}' needs a 'uri'", noun, entry.name));
  }
  rest_ = node_->text();
  if (rest_.empty() || rest_.find('\0') != std::string::npos) node_->refuse("a path or a URI");
  if (rest_.size() > kLongestUri) refuse(fmt::format("a URI has {} bytes at most", kLongestUri));

  const std::size_t end = rest_.find("://");
  if (end == std::string::npos || rest_.find('/') != end + 1) {
    refuse_mistyped_scheme(schemes);
    return;
  }
  scheme_ = lower_case(rest_.substr(0, end + 3));
  rest_ = scheme_ == "gst://" ? expanded_description(*node_) : expanded_url(*node_);
  rest_.erase(0, scheme_.size());
  if (contains(schemes, scheme_)) return;
  refuse(fmt::format("{} is not supported as {}; use a file's path or one of {}", scheme_,
                     noun == "output" ? "an output" : "a source", join(schemes)));
}

/// As a path, it would be quoted with its secrets.
void Uri::refuse_mistyped_scheme(const std::vector<std::string>& schemes) const {
  for (const std::string& scheme : schemes) {
    const std::string name = scheme.substr(0, scheme.find(':'));
    if (lower_case(rest_).starts_with(name + ":/") || lower_case(rest_).starts_with(name + "//"))
      refuse(fmt::format("begin it with {}, or with ./ if it is a path", scheme));
  }
}

std::string Uri::label_as_written() const {
  if (node_->pieces().size() == 1) return "";
  std::string text = node_->written;
  const std::size_t scheme_end = text.find("://");
  const std::size_t start = scheme_end != std::string::npos ? scheme_end + 3 : 0;
  if (scheme_ == "gst://") return label_of_description(text.substr(start));
  if (const std::size_t at = end_of_login(text); at != std::string::npos && !scheme_.empty())
    text.erase(start, at + 1 - start);
  return text.find("${") != std::string::npos ? without_likely_secrets(text) : "";
}

std::filesystem::path Uri::path(const std::filesystem::path& folder) const {
  return node_->from_command_line ? std::filesystem::path(rest_) : folder / rest_;
}

NetworkUri Uri::network(int usual_port, const std::string& example) const {
  const std::string whole = scheme_ + rest_;
  const std::size_t at = end_of_login(whole);
  if (at != std::string::npos && at > whole.find('/', scheme_.size())) {
    refuse(
        "an '@' follows a '/' here; give credentials as 'user' and 'password', which need no "
        "escapes, and write an '@' in the path as %40");
  }
  const std::size_t host = at != std::string::npos ? at : scheme_.size();
  const std::size_t path_start = std::min(whole.find_first_of("/?", host), whole.size());
  std::string path = whole.substr(path_start);
  keep_likely_secrets(path);
  for (const std::string_view token : possible_tokens(whole)) {
    if (token.size() < kShortestToken) continue;  // A common word would garble libraries' messages.
    keep_secret(token);
    keep_secret(percent_decoded(token));
  }
  // People leave these unescaped in passwords.
  const std::string login = percent_encoded(rest_.substr(0, host - scheme_.size()), "?#@");
  const std::optional authority =
      parse_authority(login + whole.substr(host, path_start - host), usual_port);
  if (!authority || printable(path) != path || path.find(' ') != std::string::npos)
    refuse("this URI is malformed; write it as in " + example);
  if (path.starts_with('?')) path.insert(0, 1, '/');
  return {*authority, path};
}

std::string Uri::description() const {
  if (rest_.find_first_not_of(" \t\r\n") == std::string::npos) {
    refuse("GStreamer elements must follow gst://");
  }
  keep_likely_secrets(rest_);
  return rest_;
}

void Uri::require_nothing_more() const {
  if (rest_.empty()) return;
  refuse(fmt::format("nothing may follow {}; options are keys of the {}, as in --set {}.KEY=VALUE",
                     scheme_, noun_, entry_.name));
}

Node Uri::without_outdated(const std::vector<Parameter>& own,
                           const std::vector<std::string>& keys_of_any) const {
  Node entry = entry_;
  std::erase_if(entry.items, [&](const Node& option) {
    return node_->from_command_line && !option.from_command_line &&
           find_named(own, option.name) == nullptr && contains(keys_of_any, option.name);
  });
  return entry;
}

void Uri::refuse(const std::string& message) const { throw UsageError(origin(), message); }

std::string label_of_path(const std::filesystem::path& path) {
  const std::string text = path.string();
  const bool may_be_url = text.find(':') < text.rfind('@') && text.find('@') != std::string::npos;
  std::error_code ignored;
  return may_be_url && !exists(path, ignored) ? without_likely_secrets(text) : text;
}

std::string label_of_description(const std::string& description) {
  const std::size_t start = description.find_first_not_of(" \t\r\n");
  const std::size_t end = description.find_first_of(" \t\r\n!:=", start);
  return "gst://" + description.substr(start, end - start) +
         (end == std::string::npos ? "" : " ...");
}

}  // namespace edgepipe
