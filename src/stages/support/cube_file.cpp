#include "stages/support/cube_file.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"

namespace edgepipe {
namespace {

using Words = std::vector<std::string_view>;
using Table = CubeFile::Table;

void split_words(std::string_view line, Words& words) {
  constexpr std::size_t kMostWords = 100;
  words.clear();
  line = line.substr(0, line.find('#'));
  for (std::size_t end = 0; words.size() < kMostWords;) {
    const std::size_t start = line.find_first_not_of(' ', end);
    if (start == std::string_view::npos) return;
    end = line.find(' ', start);
    words.push_back(line.substr(start, end - start));
  }
}

std::string quote(std::string_view word) { return "'" + printable(word.substr(0, 30)) + "'"; }

class Reader {
 public:
  explicit Reader(std::string name) : name_(std::move(name)) {}

  CubeFile read(std::string_view text) {
    while (!text.empty()) {
      const std::size_t end = std::min(text.find('\n'), text.size() - 1) + 1;
      ++line_;
      split_words(text.substr(0, end - (text[end - 1] == '\n' ? 1 : 0)), words_);
      text.remove_prefix(end);
      if (words_.empty()) continue;
      std::isalpha(static_cast<unsigned char>(words_[0][0])) != 0 && rows() == 0 ? read_keyword()
                                                                                 : read_row();
    }
    if (wanted_rows() == 0) refuse("there is no LUT_1D_SIZE or LUT_3D_SIZE; is it a .cube file?");
    if (rows() < wanted_rows())
      refuse(fmt::format("the file ends after {} of its {} rows", rows(), wanted_rows()));
    return std::move(file_);
  }

 private:
  void read_keyword() {
    const std::string keyword = lower_case(words_[0]);
    if (keyword == "title") return;
    if (keyword == "lut_1d_size") return read_size(file_.curves, CubeFile::kMaxCurveSize);
    if (keyword == "lut_3d_size") return read_size(file_.cube, CubeFile::kMaxCubeSize);
    if (keyword == "lut_1d_input_range") return read_range(file_.curves);
    if (keyword == "lut_3d_input_range") return read_range(file_.cube);
    if (keyword == "domain_min") {
      file_.curves.lowest = file_.cube.lowest = numbers<3>(1);
    } else if (keyword == "domain_max") {
      file_.curves.highest = file_.cube.highest = numbers<3>(1);
    } else if (keyword == "lut_in_video_range" || keyword == "lut_out_video_range") {
      refuse("this LUT is for video levels; export it for full (data) levels");
    } else {
      refuse(fmt::format("{} is no keyword of a .cube file", quote(words_[0])));
    }
    domain_line_ = line_;
  }

  void read_size(Table& table, int most) {
    const double size = numbers<1>(1)[0];
    if (table.size != 0) refuse(quote(words_[0]) + " is given twice");
    if (size < 2 || size > most || size != std::floor(size)) {
      refuse(fmt::format("the size must be a whole number from 2 to {}, not {}", most,
                         quote(words_[1])));
    }
    table.size = static_cast<int>(size);
  }

  void read_range(Table& table) {
    const auto [lowest, highest] = numbers<2>(1);
    table.lowest.fill(lowest);
    table.highest.fill(highest);
    domain_line_ = line_;
  }

  void read_row() {
    if (wanted_rows() == 0)
      refuse("LUT_1D_SIZE or LUT_3D_SIZE must come before this; is it a .cube file?");
    if (rows() == 0) check_domains();
    const CubeFile::Rgb entry = numbers<3>(0);
    if (rows() == wanted_rows())
      refuse(fmt::format("the size asks for {} rows, and this is one more", rows()));
    (std::ssize(file_.curves.entries) < file_.curves.size ? file_.curves : file_.cube)
        .entries.push_back(entry);
  }

  void check_domains() {
    for (int channel = 0; channel < 3; ++channel) {
      const auto rises = [&](const Table& table) {
        return table.lowest[channel] < table.highest[channel];
      };
      if (rises(file_.curves) && rises(file_.cube)) continue;
      line_ = domain_line_;
      refuse("the domain's minimum must be below its maximum");
    }
  }

  template <std::size_t Count>
  std::array<float, Count> numbers(std::size_t first) const {
    std::array<float, Count> values{};
    for (std::size_t i = first; i < std::min(words_.size(), first + Count); ++i) {
      const double value = to_number(words_[i]);
      if (std::isnan(value) || std::abs(value) > 1e37) {
        const bool has_comma = words_[i].find(',') != std::string_view::npos;
        refuse(quote(words_[i]) + " is not a number" +
               (has_comma ? "; write decimals with a point, and only spaces between them" : ""));
      }
      values[i - first] = static_cast<float>(value);
    }
    if (words_.size() != first + Count)
      refuse(fmt::format("this line has {} numbers, and needs {}", words_.size() - first, Count));
    return values;
  }

  std::ptrdiff_t rows() const {
    return std::ssize(file_.curves.entries) + std::ssize(file_.cube.entries);
  }
  int wanted_rows() const {
    return file_.curves.size + file_.cube.size * file_.cube.size * file_.cube.size;
  }

  [[noreturn]] void refuse(const std::string& cause) const {
    throw UsageError(fmt::format("{}:{}", name_, std::max(line_, 1)), cause);
  }

  std::string name_;
  int line_ = 0;
  int domain_line_ = 0;
  Words words_;
  CubeFile file_;
};

}  // namespace

double Table::position(int channel, double value) const {
  const double low = lowest[channel];
  return std::clamp((value - low) / (highest[channel] - low), 0.0, 1.0) * (size - 1);
}

CubeFile CubeFile::read(const std::filesystem::path& file) {
  return Reader(file.string()).read(read_text_file(file, kMaxBytes, "a LUT"));
}

double CubeFile::curved(int channel, double value) const {
  if (curves.size == 0) return value;
  const double position = curves.position(channel, value);
  const int index = std::min(static_cast<int>(position), curves.size - 2);
  const double before = curves.entries[index][channel];
  return before + (curves.entries[index + 1][channel] - before) * (position - index);
}

}  // namespace edgepipe
