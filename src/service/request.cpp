#include "service/request.hpp"

#include <glib.h>

#include "base/secrets.hpp"
#include "base/text.hpp"

namespace edgepipe {
namespace {

bool has_credentials(const Request& request, const Credentials& credentials) {
  constexpr std::string_view kScheme = "basic ";
  std::string given = request.header("authorization");
  if (!lower_case(given).starts_with(kScheme) || given.size() < kScheme.size() + 2) return false;
  given.erase(0, kScheme.size());
  gsize length = 0;
  g_base64_decode_inplace(given.data(), &length);
  given.resize(length);
  return equal_in_constant_time(given, credentials.user + ':' + credentials.password);
}

bool is_from_viewer(const Request& request, const HttpSpec& rules) {
  return !rules.viewer.empty() && has_credentials(request, rules.viewer);
}

/// Any site can have a name of its own lead to 127.0.0.1, and then read what is served there.
bool is_addressed_directly(const Request& request) {
  const std::optional host = parse_address(request.header("host"), 80);
  return host && host->is_numeric();
}

/// A browser would send the credentials that it remembers with another site's request too.
bool is_from_another_site(const Request& request) {
  // This one still holds behind a proxy that changes the host, but plain HTTP may lack it.
  if (request.headers.contains("sec-fetch-site"))
    return request.header("sec-fetch-site") != "same-origin";
  const std::string origin = request.header("origin");
  return request.headers.contains("origin") && !origin.ends_with("://" + request.header("host"));
}

/// A link from there is fine, and so is an address that was typed. Where a browser does not say,
/// as over plain HTTP, each answer's Cross-Origin-Resource-Policy has it refuse by itself.
bool is_embedded_elsewhere(const Request& request) {
  return request.header("sec-fetch-site").ends_with("-site") &&
         request.header("sec-fetch-dest") != "document";
}

bool has_unmeasured_body(const Request& request) {
  return request.headers.contains("transfer-encoding") ||
         request.headers.contains("content-encoding") ||
         (request.method != "DELETE" && !request.headers.contains("content-length"));
}

}  // namespace

HttpSpec rules_for(const Request& request, HttpSpec rules) {
  if (is_from_viewer(request, rules)) rules.allows_changes = rules.allows_unmasked = false;
  return rules;
}

std::optional<Answer> refusal_of(const Request& request, const HttpSpec& rules) {
  const bool only_reads = request.only_reads();
  if (only_reads && request.path == "/healthz") return std::nullopt;
  const bool is_viewer = is_from_viewer(request, rules);
  if (!rules.credentials.empty() && !has_credentials(request, rules.credentials) && !is_viewer)
    return Answer::text(401, "give the user and the password");
  if (rules.credentials.empty() && !rules.is_public && !is_addressed_directly(request)) {
    return Answer::text(
        403, "ask for localhost or an IP address, or give 'http' credentials or 'public: true'");
  }
  if (only_reads && is_embedded_elsewhere(request))
    return Answer::text(403, "another site's page cannot embed this");
  if (only_reads) return std::nullopt;
  if (is_viewer) return Answer::text(403, "this login can only watch and export");
  if (!rules.allows_changes)
    return Answer::text(403, "changes need 'allow_changes: true' under the service file's 'http'");
  if (is_from_another_site(request))
    return Answer::text(403, "changes cannot come from another site's page");
  if (has_unmeasured_body(request))
    return Answer::text(411, "give the body's Content-Length, and neither chunk nor compress it");
  if (to_number(request.header("content-length")) > Request::kLargestBody)
    return Answer::text(413, "a body has 64 KiB at most");
  return std::nullopt;
}

}  // namespace edgepipe
