#include "media/containers/y4m.hpp"

#include <charconv>
#include <map>
#include <sstream>

#include <fmt/core.h>

#include "base/error.hpp"
#include "media/gst/caps.hpp"

namespace edgepipe::y4m {
namespace {

[[noreturn]] void refuse(const std::string& field) {
  throw Error(fmt::format("its Y4M header has '{}', which is invalid or not supported", field));
}

int read_number(std::string_view digits, const std::string& field) {
  int number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error != std::errc{} || end != digits.end() || number < 0) refuse(field);
  return number;
}

/// 0:0 means "unknown".
Fraction read_ratio(const std::string& field, Fraction unknown) {
  const std::size_t colon = field.find(':');
  if (colon == std::string::npos) refuse(field);
  const Fraction ratio{read_number(field.substr(1, colon - 1), field),
                       read_number(field.substr(colon + 1), field)};
  return ratio.numerator == 0 || ratio.denominator == 0 ? unknown : ratio;
}

const char* read_layout(const std::string& field) {
  static const std::map<std::string, const char*> kLayouts{
      {"C420", "I420"},         {"C420jpeg", "I420"},     {"C420mpeg2", "I420"},
      {"C420paldv", "I420"},    {"C422", "Y42B"},         {"C444", "Y444"},
      {"Cmono", "GRAY8"},       {"C420p10", "I420_10LE"}, {"C422p10", "I422_10LE"},
      {"C444p10", "Y444_10LE"}, {"Cmono16", "GRAY16_LE"}, {"C411", "Y41B"},
      {"C420p12", "I420_12LE"}, {"C422p12", "I422_12LE"}, {"C444p12", "Y444_12LE"}};
  const auto found = kLayouts.find(field);
  if (found == kLayouts.end()) refuse(field);
  return found->second;
}

}  // namespace

std::string header(const VideoFormat& format) {
  const Fraction rate = stated_or_assumed(format.frame_rate);
  return fmt::format("{}W{} H{} F{}:{} Ip A{}:{} C420jpeg XCOLORRANGE={}\n", kSignature,
                     format.width, format.height, rate.numerator, rate.denominator,
                     format.pixel_aspect.numerator, format.pixel_aspect.denominator,
                     format.range == ColorRange::full ? "FULL" : "LIMITED");
}

gst::Ptr<GstCaps> parse_header(const std::string& line) {
  VideoFormat format;
  format.range = ColorRange::limited;
  format.frame_rate = kAssumedFrameRate;
  const char* layout = "I420";
  const char* field_order = nullptr;

  std::istringstream fields(line.substr(kSignature.size()));
  for (std::string field; fields >> field;) {
    switch (field.front()) {
      case 'W': format.width = read_number(field.substr(1), field); break;
      case 'H': format.height = read_number(field.substr(1), field); break;
      case 'F': format.frame_rate = read_ratio(field, kAssumedFrameRate); break;
      case 'A': format.pixel_aspect = read_ratio(field, {1, 1}); break;
      case 'C': layout = read_layout(field); break;
      case 'I':
        if (field == "It") field_order = "top-field-first";
        if (field == "Ib") field_order = "bottom-field-first";
        break;
      default:
        if (field == "XCOLORRANGE=FULL") format.range = ColorRange::full;
    }
  }
  gst::check_picture_size(format.width, format.height);
  format.matrix = customary_matrix(format.height);
  if (std::string_view(layout).starts_with("GRAY")) format.pixels = PixelFormat::gray;

  gst::Ptr<GstCaps> caps = gst::caps_of(format);
  gst_caps_set_simple(caps.get(), "format", G_TYPE_STRING, layout, nullptr);
  if (field_order != nullptr) {
    gst_caps_set_simple(caps.get(), "interlace-mode", G_TYPE_STRING, "interleaved", "field-order",
                        G_TYPE_STRING, field_order, nullptr);
  }
  return caps;
}

}  // namespace edgepipe::y4m
