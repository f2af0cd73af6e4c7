#include "keys/access.hpp"

#include <fmt/core.h>

#include "base/secrets.hpp"
#include "base/text.hpp"
#include "keys/arguments.hpp"

namespace edgepipe {

std::vector<Parameter> credential_parameters() {
  return {{"user", Text{256}, {}, "Taken literally."},
          {"password", Text{256}, {}, "Taken literally."}};
}

bool is_secret_key(std::string_view name) {
  return contains({"password", "viewer_password", "passphrase", "stream_id"}, name);
}

std::vector<Parameter> listener_parameters() {
  return joined(credential_parameters(),
                {{"public", Flag{}, false, "Lets anybody who can reach the address in."}});
}

Credentials read_credentials(const Node& entry, const Arguments& options,
                             const Credentials& in_uri) {
  const std::optional user = options.find<std::string>("user");
  const std::optional password = options.find<std::string>("password");
  if ((user && !in_uri.user.empty()) || (password && !in_uri.password.empty())) {
    throw UsageError(origin_of(entry, "uri"), "credentials are given twice; remove the URI's");
  }
  Credentials credentials{user.value_or(in_uri.user), password.value_or(in_uri.password)};
  keep_secret(credentials.password);
  if (credentials.empty() && (user || password || !in_uri.password.empty())) {
    throw UsageError(origin_of(entry, "password"), "credentials need a 'user' that is not empty");
  }
  if (password && password->empty()) {
    throw UsageError(origin_of(entry, "password"),
                     "'password' is empty; put quotes around it, or leave it out");
  }
  const std::string& name = credentials.user;
  if (printable(name) != name || name.find_first_of(":\"") != std::string::npos) {
    throw UsageError(origin_of(entry, "user"),
                     "a user's name cannot hold ':', '\"' or a line break");
  }
  return credentials;
}

void check_listener(const Origin& origin, const Address& address, const Credentials& credentials,
                    bool is_public) {
  if (!address.is_numeric()) {
    throw UsageError(origin,
                     "listen on an IP address of this machine, not on a name: 127.0.0.1 "
                     "for itself alone, or 0.0.0.0 for every network");
  }
  if (!credentials.empty() && credentials.password.empty()) {
    throw UsageError(origin, "a 'user' needs a 'password' that is not empty");
  }
  if (address.is_loopback() || !credentials.empty() || is_public) return;
  throw UsageError(origin, fmt::format("anybody who can reach {} could watch; add 'user' and "
                                       "'password', or 'public: true', or listen on 127.0.0.1",
                                       address.text()));
}

}  // namespace edgepipe
