#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include "media/containers/byte_file.hpp"

/// The structure of MP4, MOV and 3GP.
namespace edgepipe::mp4 {

struct Box {
  std::string type = {};  ///< Empty for one that was not found.
  std::uint64_t body = 0;
  std::uint64_t end = 0;  ///< As it says itself, which may be past the end of the file.
};

inline Box whole(const ByteFile& file) { return {"file", 0, file.size()}; }

std::vector<Box> children(const ByteFile& file, const Box& parent);

/// The first child of each type in turn.
Box find(const ByteFile& file, Box box, std::initializer_list<const char*> path);

}  // namespace edgepipe::mp4
