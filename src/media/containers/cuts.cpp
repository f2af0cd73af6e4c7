#include "media/containers/cuts.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "media/containers/mp4_boxes.hpp"

namespace edgepipe {
namespace {

/// From the last such marker to the file's end; empty if none is near that.
std::string from_last(const ByteFile& file, std::string_view marker) {
  const std::uint64_t length = std::min<std::uint64_t>(file.size(), 1 << 17);
  const std::string tail = file.text(file.size() - length, length);
  return tail.substr(std::min(tail.rfind(marker), tail.size()));
}

bool is_cut_mp4(const ByteFile& file) {
  const std::vector<mp4::Box> parts = mp4::children(file, mp4::whole(file));
  if (parts.empty()) return false;
  const mp4::Box& last = parts.back();
  // Some cameras append data of their own, which only looks like a box; but not to fragments,
  // unless their index has ended them.
  const auto has = [&](const char* type) {
    return std::ranges::count(parts, type, &mp4::Box::type) > 0;
  };
  if (has("moof") && !has("mfra"))
    return last.end != file.size() || last.type == "moof" || last.type != printable(last.type);
  return last.end > file.size() && contains({"mdat", "moov"}, last.type);
}

bool is_cut_avi(const ByteFile& file) {
  std::uint64_t end = 0;
  while (file.text(end, 4) == "RIFF") {
    const std::uint64_t size = file.number(end + 4, 4, ByteOrder::little);
    if (size == UINT32_MAX) return false;  // It was written to a pipe.
    end += 8 + size + size % 2;
  }
  return end > file.size() + 1;
}

bool is_cut_ivf(const ByteFile& file) {
  std::uint64_t end = file.number(6, 2, ByteOrder::little);
  while (end < file.size()) end += 12 + file.number(end, 4, ByteOrder::little);
  return end > file.size();
}

/// Each tag is followed by its length, of which 11 bytes are its header.
bool is_cut_flv(const ByteFile& file) {
  const std::uint64_t length = file.number(file.size() - 4, 4);
  return file.number(file.size() - 3 - length, 3) + 11 != length;
}

bool is_cut_program_stream(const ByteFile& file) {
  const std::uint64_t pack = file.size() - from_last(file, {"\0\0\1\xba", 4}).size();
  const bool is_mpeg2 = file.number(pack + 4, 1) >> 6U == 1;
  std::uint64_t end = pack + (is_mpeg2 ? 14 + (file.number(pack + 13, 1) & 7U) : 12);
  while (file.number(end, 4) > 0x1ba && file.number(end, 4) <= 0x1ff)
    end += 6 + file.number(end + 4, 2);
  return pack < file.size() && end > file.size();
}

bool is_cut_ogg(const ByteFile& file) {
  constexpr unsigned kEndsStream = 4;
  const std::string page = from_last(file, "OggS");
  if (page.size() < 27) return !page.empty();
  std::size_t end = 27;
  for (const char length : page.substr(27, static_cast<std::uint8_t>(page[26])))
    end += 1 + static_cast<std::uint8_t>(length);
  return end > page.size() || (page[5] & kEndsStream) == 0;
}

bool is_cut_asf(const ByteFile& file) {
  const std::size_t properties = file.text(0, 1 << 16).find("\xa1\xdc\xab\x8c\x47\xa9\xcf\x11");
  return properties != std::string::npos &&
         file.number(properties + 40, 8, ByteOrder::little) > file.size();
}

/// Camcorders put four bytes before each packet.
bool is_cut_transport_stream(const ByteFile& file) {
  return std::ranges::any_of(std::array{0U, 4U}, [&](std::uint64_t prefix) {
    const std::uint64_t step = prefix + 188;
    const auto starts_packet = [&](std::uint64_t index) {
      return file.text(index * step + prefix, 1) == "G";
    };
    return starts_packet(1) && starts_packet(2) && starts_packet(file.size() / step);
  });
}

constexpr std::array<std::pair<const char*, bool (*)(const ByteFile&)>, 8> kCutChecks{
    {{"mov", is_cut_mp4},
     {"avi", is_cut_avi},
     {"flv", is_cut_flv},
     {"ogg", is_cut_ogg},
     {"ivf", is_cut_ivf},
     {"asf", is_cut_asf},
     {"mpeg", is_cut_program_stream},
     {"mpegts", is_cut_transport_stream}}};

}  // namespace

bool is_cut_short(const FileReader& reader) {
  return std::ranges::any_of(kCutChecks, [&](const auto& check) {
    return reader.is(check.first) && check.second(reader.bytes());
  });
}

bool shows_cuts(const FileReader& reader) {
  return reader.is("matroska") ||
         std::ranges::any_of(kCutChecks, [&](const auto& check) { return reader.is(check.first); });
}

}  // namespace edgepipe
