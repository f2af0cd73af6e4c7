#include "base/address.hpp"

#include <cerrno>
#include <charconv>

#include <arpa/inet.h>
#include <fmt/core.h>

#include "base/text.hpp"

namespace edgepipe {
namespace {

constexpr int kHighestPort = 65535;
constexpr std::size_t kLongestHost = 253;

bool is_ip(int family, const std::string& host) {
  in6_addr parsed{};
  return inet_pton(family, host.c_str(), &parsed) == 1;
}

bool is_host_name(const std::string& host) {
  return host.size() <= kLongestHost &&
         host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_") == std::string::npos;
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

std::optional<Address> parse_address(std::string_view text, int usual_port) {
  Address address{"", usual_port};
  const std::size_t colon = text.rfind(':');
  if (colon != std::string_view::npos && !text.ends_with(']')) {
    const char* end = text.data() + text.size();
    const auto read = std::from_chars(text.data() + colon + 1, end, address.port);
    if (read.ec != std::errc{} || read.ptr != end) return std::nullopt;
    text = text.substr(0, colon);
  }
  const bool bracketed = text.starts_with('[') && text.ends_with(']');
  address.host = lower_case(bracketed ? text.substr(1, text.size() - 2) : text);
  if (bracketed ? !is_ip(AF_INET6, address.host) : !is_host_name(address.host)) return std::nullopt;
  if (address.port < 1 || address.port > kHighestPort) return std::nullopt;
  if (address.host.empty() || address.host == "localhost") address.host = "127.0.0.1";
  return address;
}

std::string cannot_listen(const Address& address, int error_number) {
  std::string cause = system_message(error_number);
  if (error_number == EADDRINUSE) cause = "the port is in use; stop what has it, or choose another";
  if (error_number == EADDRNOTAVAIL) cause = "this machine does not have that address";
  if (error_number == EACCES) cause = "only root may use that port; choose one from 1024 up";
  return fmt::format("cannot listen on {}: {}", address.text(), cause);
}

}  // namespace edgepipe
