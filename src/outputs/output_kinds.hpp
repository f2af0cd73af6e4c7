#pragma once

#include "outputs/output.hpp"
#include "outputs/packet_sink.hpp"

/// What `open_output` chooses from, and what those have in common.
namespace edgepipe {

/// How long a live output may take nothing before it counts as failed.
inline constexpr std::chrono::seconds kLivePatience{10};

inline std::optional<std::chrono::seconds> patience_for(const OutputSetting& setting) {
  return setting.live ? std::optional(kLivePatience) : std::nullopt;
}

std::unique_ptr<Output> open_sequence_output(const OutputTarget& target,
                                             const OutputSetting& setting);
std::unique_ptr<Output> open_file_output(const OutputTarget& target, const OutputSetting& setting);
std::unique_ptr<Output> open_lines_output(const OutputTarget& target);
std::unique_ptr<Output> open_mqtt_output(const OutputTarget& target, const OutputSetting& setting);
std::unique_ptr<Output> open_ring_output(const OutputTarget& target, const OutputSetting& setting);
std::unique_ptr<Output> open_raw_output(const OutputTarget& target, const OutputSetting& setting);
std::unique_ptr<Output> open_packet_output(const OutputTarget& target, const OutputSetting& setting,
                                           std::unique_ptr<PacketSink> sink);

}  // namespace edgepipe
