#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace edgepipe {

struct Address {
  std::string host;  ///< A name, or an IP address without brackets.
  int port = 0;

  /// "127.0.0.1:8080", "[::1]:8080"
  std::string text() const;

  bool is_numeric() const;
  bool is_loopback() const;

  /// Whether it stands for every interface.
  bool is_any() const { return host == "0.0.0.0" || host == "::"; }

  bool operator==(const Address&) const = default;
};

/// Reads HOST:PORT. A host that is left out, or is "localhost", becomes 127.0.0.1. Returns nothing
/// if it is malformed, or has no port while `usual_port` is 0.
std::optional<Address> parse_address(std::string_view text, int usual_port = 0);

/// What to tell the user when `bind` fails.
std::string cannot_listen(const Address& address, int error_number);

struct Credentials {
  std::string user;
  std::string password;

  bool empty() const { return user.empty(); }
  bool operator==(const Credentials&) const = default;
};

/// USER:PASSWORD@HOST:PORT
struct Authority {
  Credentials credentials;
  Address address;    ///< As `parse_address` gives it.
  Address certified;  ///< The same, but "localhost" stays, since a certificate is for the name.
};

/// The login is optional, and percent-encoded. Returns nothing where `parse_address` would.
std::optional<Authority> parse_authority(std::string_view text, int usual_port);

/// A '%' without two hexadecimal digits stays as it is.
std::string percent_decoded(std::string_view text);

/// Encodes blanks, control characters and those that are `reserved`.
std::string percent_encoded(std::string_view text, std::string_view reserved);

}  // namespace edgepipe
