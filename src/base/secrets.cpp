#include "base/secrets.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

#include "base/text.hpp"

namespace edgepipe {
namespace {

/// Hiding a shorter one would garble every message, and so give it away.
constexpr std::size_t kShortestHidden = 4;
constexpr std::string_view kMask = "***";

struct Secrets {
  std::mutex mutex;
  std::vector<std::string> longest_first;  ///< One may hold another.
};

Secrets& secrets() {
  static auto* const kept = new Secrets;  // Libraries' threads may log while the process exits.
  return *kept;
}

}  // namespace

void keep_secret(std::string_view text) {
  auto& [mutex, known] = secrets();
  const std::scoped_lock lock(mutex);
  if (text.size() < kShortestHidden || contains(known, text)) return;
  known.emplace_back(text);
  std::ranges::sort(known, std::greater{}, &std::string::size);
}

std::string without_secrets(std::string_view text) {
  auto& [mutex, known] = secrets();
  const std::scoped_lock lock(mutex);
  std::string hidden(text);
  for (const std::string& secret : known) {
    for (std::size_t at = 0; (at = hidden.find(secret, at)) != std::string::npos;) {
      hidden.replace(at, secret.size(), kMask);
      at += kMask.size();
    }
  }
  return hidden;
}

bool equal_in_constant_time(std::string_view given, std::string_view secret) {
  std::size_t difference = given.size() ^ secret.size();
  for (std::size_t i = 0; i < given.size() && !secret.empty(); ++i) {
    difference |= static_cast<unsigned char>(given[i] ^ secret[i % secret.size()]);
  }
  return difference == 0;
}

}  // namespace edgepipe
