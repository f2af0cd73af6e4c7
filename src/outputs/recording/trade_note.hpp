#pragma once

#include <cstdint>
#include <string>

#include "outputs/recording/file_names.hpp"

namespace edgepipe {

/// Tells the next process how much room a recording has deleted for and not used, or each restart
/// on a full disk would cost a file. It is an empty file with the number in its name, such as
/// .front.mp4.traded-1500000, since that needs no room.
class TradeNote {
 public:
  explicit TradeNote(const FileNames& names);

  /// For each name in the folder. Returns the bytes if it is a note that it did not know, or else
  /// 0.
  std::uint64_t take_over(std::string_view name);

  /// Unless it is to be exact, it lets the note say a little too much.
  void set(std::uint64_t bytes, bool is_exact);

 private:
  std::filesystem::path path_for(std::uint64_t bytes) const;

  std::filesystem::path folder_;
  std::string prefix_;
  std::uint64_t noted_ = 0;
};

}  // namespace edgepipe
