#pragma once

#include <string_view>
#include <vector>

#include "base/address.hpp"
#include "base/document.hpp"
#include "keys/parameter.hpp"

/// Who may connect: the rules that cameras, the RTSP server and HTTP share.
namespace edgepipe {

/// `user` and `password`.
std::vector<Parameter> credential_parameters();

/// Whether no output may show this key's value.
bool is_secret_key(std::string_view name);

/// `user`, `password` and `public`.
std::vector<Parameter> listener_parameters();

/// From the entry's options, or else from its URI. The password is kept secret from here on.
Credentials read_credentials(const Node& entry, const Arguments& options,
                             const Credentials& in_uri = {});

/// Refuses an address that others can reach, unless there are credentials or it is `public`.
void check_listener(const Origin& origin, const Address& address, const Credentials& credentials,
                    bool is_public);

}  // namespace edgepipe
