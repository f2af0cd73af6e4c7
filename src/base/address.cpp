#include "base/address.hpp"

#include <cerrno>
#include <memory>
#include <regex>

#include <arpa/inet.h>
#include <fmt/core.h>
#include <glib.h>

#include "base/text.hpp"

namespace edgepipe {
namespace {

constexpr std::size_t kLongestHost = 253;

bool is_ip(int family, const std::string& host) {
  in6_addr parsed{};
  return inet_pton(family, host.c_str(), &parsed) == 1;
}

bool is_host_name(const std::string& host) {
  return host.size() <= kLongestHost &&
         host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_") == std::string::npos;
}

/// GLib refuses a '%' that begins no escape, and %00.
std::string with_percent_signs_escaped(const std::string& text) {
  static const std::regex kStray("%(?![0-9a-fA-F]{2})|%(?=00)");
  return std::regex_replace(text, kStray, "%25");
}

}  // namespace

std::string Address::text() const {
  return is_ip(AF_INET6, host) ? fmt::format("[{}]:{}", host, port)
                               : fmt::format("{}:{}", host, port);
}

bool Address::is_numeric() const { return is_ip(AF_INET, host) || is_ip(AF_INET6, host); }

bool Address::is_loopback() const {
  return host == "::1" || (host.starts_with("127.") && is_ip(AF_INET, host));
}

std::optional<Authority> parse_authority(std::string_view text, int usual_port) {
  const std::string uri = "any://" + with_percent_signs_escaped(std::string(text));
  const auto flags = static_cast<GUriFlags>(G_URI_FLAGS_HAS_PASSWORD | G_URI_FLAGS_ENCODED);
  const std::unique_ptr<GUri, decltype(&g_uri_unref)> parts(
      g_uri_parse(uri.c_str(), flags, nullptr), g_uri_unref);
  if (!parts || text.find_first_of("/?#") != std::string_view::npos) return std::nullopt;
  const auto text_of = [](const char* part) { return part != nullptr ? part : ""; };

  const int port = g_uri_get_port(parts.get());
  Address certified{lower_case(text_of(g_uri_get_host(parts.get()))), port < 0 ? usual_port : port};
  if (certified.port < 1 || !(certified.is_numeric() || is_host_name(certified.host)))
    return std::nullopt;
  if (certified.host.empty()) certified.host = "127.0.0.1";
  return Authority{{percent_decoded(text_of(g_uri_get_user(parts.get()))),
                    percent_decoded(text_of(g_uri_get_password(parts.get())))},
                   {certified.host == "localhost" ? "127.0.0.1" : certified.host, certified.port},
                   certified};
}

std::optional<Address> parse_address(std::string_view text, int usual_port) {
  if (text.size() > 2 * kLongestHost || text.find('@') != std::string_view::npos)
    return std::nullopt;
  const std::optional authority = parse_authority(text, usual_port);
  return authority ? std::optional(authority->address) : std::nullopt;
}

std::string percent_decoded(std::string_view text) {
  const std::unique_ptr<char, decltype(&g_free)> decoded(
      g_uri_unescape_string(with_percent_signs_escaped(std::string(text)).c_str(), nullptr),
      g_free);
  return decoded.get();
}

std::string percent_encoded(std::string_view text, std::string_view reserved) {
  std::string encoded;
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    const bool is_plain = code > ' ' && reserved.find(letter) == std::string_view::npos;
    encoded += is_plain ? std::string(1, letter) : fmt::format("%{:02X}", code);
  }
  return encoded;
}

std::string cannot_listen(const Address& address, int error_number) {
  std::string cause = system_message(error_number);
  if (error_number == EADDRINUSE) cause = "the port is in use; stop what has it, or choose another";
  if (error_number == EADDRNOTAVAIL) cause = "this machine does not have that address";
  if (error_number == EACCES) cause = "only root may use that port; choose one from 1024 up";
  return fmt::format("cannot listen on {}: {}", address.text(), cause);
}

}  // namespace edgepipe
