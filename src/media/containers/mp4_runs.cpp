#include "media/containers/mp4_runs.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "media/containers/mp4_boxes.hpp"

namespace edgepipe::mp4 {
namespace {

constexpr std::uint64_t kHasDataOffset = 0x1;
constexpr std::uint64_t kDifferenceFrame = 0x100c0;
constexpr std::uint64_t kKeyframe = 0x40;

/// What a run may state of a frame, in the order in which it does.
enum FrameField { kDuration, kSize, kFlags, kTimeOffset, kFieldCount };

/// The bit that announces a field in a `trun`, and its default in a `tfhd`.
constexpr std::uint64_t stated_bit(int field) { return std::uint64_t{0x100} << field; }
constexpr std::array<std::uint64_t, kFieldCount> kDefaultBit{0x8, 0x10, 0x20, 0};

using Fields = std::array<std::optional<std::uint64_t>, kFieldCount>;

/// Nothing unless the run is of one frame, and says where that lies only if it is the first.
std::optional<Fields> read_run(const ByteFile& file, const Box& run, bool is_first) {
  const std::uint64_t bits = file.number(run.body, 4);
  if ((bits & 0xff) != (is_first ? kHasDataOffset : 0) || file.number(run.body + 4, 4) != 1)
    return std::nullopt;
  Fields fields;
  std::uint64_t next = run.body + (is_first ? 12 : 8);
  for (int i = 0; i < kFieldCount; ++i) {
    if ((bits & stated_bit(i)) == 0) continue;
    fields.at(i) = file.number(next, 4);
    next += 4;
  }
  return next == run.end ? std::optional(fields) : std::nullopt;
}

/// The muxer leaves out what equals the first frame's. It may state that frame's flags nowhere, but
/// has only two kinds.
std::uint64_t left_out(int field, const Fields& first, std::uint64_t stated) {
  if (field == kTimeOffset) return 0;
  if (field == kFlags) return stated == kKeyframe ? kDifferenceFrame : kKeyframe;
  return first.at(field).value_or(stated);
}

std::optional<Patch> join_runs(const ByteFile& file, const Box& fragment) {
  std::vector<Box> runs = children(file, fragment);
  std::erase_if(runs, [](const Box& box) { return box.type != "trun"; });
  if (runs.size() < 2) return std::nullopt;
  const std::uint64_t start = runs.front().body - 8;
  std::vector<Fields> frames;
  for (std::uint64_t next = start; const Box& run : runs) {
    const std::optional fields = read_run(file, run, frames.empty());
    if (!fields || run.body != next + 8) return std::nullopt;
    frames.push_back(*fields);
    next = run.end;
  }

  const std::uint64_t defaults = file.number(find(file, fragment, {"tfhd"}).body, 4);
  std::uint64_t bits = kHasDataOffset;
  Fields otherwise;
  for (int i = 0; i < kFieldCount; ++i) {
    const auto stating =
        std::ranges::find_if(frames, [&](const Fields& frame) { return frame.at(i).has_value(); });
    if (stating == frames.end()) continue;
    if ((defaults & kDefaultBit.at(i)) != 0) return std::nullopt;  // Another muxer's, and right.
    bits |= stated_bit(i);
    otherwise.at(i) = left_out(i, frames.front(), stating->at(i).value_or(0));
  }

  const std::uint64_t length = runs.back().end - start;
  Patch patch{start, big_endian(length, 4) + "trun" + big_endian(bits, 4) +
                         big_endian(frames.size(), 4) + file.text(runs.front().body + 8, 4)};
  for (const Fields& frame : frames) {
    for (int i = 0; i < kFieldCount; ++i) {
      if (const std::optional usual = otherwise.at(i))
        patch.bytes += big_endian(frame.at(i).value_or(*usual), 4);
    }
  }
  if (patch.bytes.size() > length) return std::nullopt;
  patch.bytes.resize(length);  // So that every offset in the file still holds.
  return patch;
}

}  // namespace

std::vector<Patch> joined_runs(const ByteFile& file) {
  std::vector<Patch> patches;
  if (file.text(4, 8) != "ftypmp42") return patches;
  for (const Box& part : children(file, whole(file))) {
    if (part.type != "moof" || part.end > file.size()) continue;
    if (std::optional patch = join_runs(file, find(file, part, {"traf"})))
      patches.push_back(std::move(*patch));
  }
  return patches;
}

std::vector<Patch> unknown_length(const ByteFile& file) {
  const Box length = find(file, whole(file), {"moov", "mvex", "mehd"});
  if (length.type.empty()) return {};
  return {{length.body + 4, big_endian(0, file.number(length.body, 1) == 1 ? 8 : 4)}};
}

}  // namespace edgepipe::mp4
