#include "outputs/recording/trade_note.hpp"

#include <charconv>
#include <fstream>

namespace edgepipe {

TradeNote::TradeNote(const FileNames& names)
    : folder_(names.folder()), prefix_("." + names.path().filename().string() + ".traded-") {}

std::uint64_t TradeNote::take_over(std::string_view name) {
  if (noted_ != 0 || !name.starts_with(prefix_)) return 0;
  std::from_chars(name.data() + prefix_.size(), name.data() + name.size(), noted_);
  return noted_;
}

void TradeNote::set(std::uint64_t bytes, bool is_exact) {
  if (bytes == noted_ || (!is_exact && bytes < noted_ && bytes > noted_ - noted_ / 4)) return;
  if (bytes != 0) std::ofstream(path_for(bytes)).close();
  std::error_code ignored;
  if (noted_ != 0) remove(path_for(noted_), ignored);
  noted_ = bytes;
}

std::filesystem::path TradeNote::path_for(std::uint64_t bytes) const {
  return folder_ / (prefix_ + std::to_string(bytes));
}

}  // namespace edgepipe
