#pragma once

#include "sources/network/network_settings.hpp"

namespace edgepipe {

struct SrtSettings : NetworkSettings {
  std::optional<std::string> stream_id;
  std::optional<std::string> passphrase;
};

}  // namespace edgepipe
