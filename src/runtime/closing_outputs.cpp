#include "runtime/closing_outputs.hpp"

#include <algorithm>
#include <thread>
#include <utility>

namespace edgepipe {

bool ClosingOutputs::close() {
  for (const FrameLink& link : std::exchange(links, {})) link.reader->end(link.ticket);
  std::erase_if(entries, [](const Entry& entry) { return entry.close(); });
  return entries.empty();
}

void ClosingOutputs::finish() const {
  std::vector<Entry> encoding = entries;
  const auto is_encoded = [](const Entry& entry) {
    if (entry.encoder && !entry.encoder->close()) return false;
    if (entry.encoder) entry.encoder->finish();  // One without a thread has yet to.
    if (entry.output) entry.output->close();
    return true;
  };
  for (std::erase_if(encoding, is_encoded); !encoding.empty(); std::erase_if(encoding, is_encoded))
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  for (const Entry& entry : entries) {
    if (entry.output) entry.output->finish();
  }
}

void ClosingOutputs::abort() const {
  for (const FrameLink& link : links) link.reader->abort(link.ticket);
  for (const Entry& entry : entries) {
    if (entry.encoder) entry.encoder->abort();
    if (entry.output && !entry.takes_live_events) entry.output->abort();
  }
}

}  // namespace edgepipe
