#include "stages/support/pen.hpp"

#include <memory>
#include <mutex>

#include <fmt/core.h>
#include <pango/pangofc-fontmap.h>
#include <pango/pangoft2.h>

#include "base/text.hpp"

namespace edgepipe {
namespace {

/// Pango's objects are for one thread at a time.
struct Fonts {
  Fonts() : map(pango_ft2_font_map_new()), context(pango_font_map_create_context(map)) {
    const PangoFcSubstituteFunc unhinted = [](FcPattern* pattern, gpointer /*data*/) {
      for (const auto& [key, value] : {std::pair(FC_HINTING, FcFalse), {FC_ANTIALIAS, FcTrue}}) {
        FcPatternDel(pattern, key);
        FcPatternAddBool(pattern, key, value);
      }
    };
    pango_fc_font_map_set_default_substitute(reinterpret_cast<PangoFcFontMap*>(map), unhinted,
                                             nullptr, nullptr);
  }

  static Fonts& shared() {
    static Fonts fonts;
    return fonts;
  }

  std::mutex mutex;
  PangoFontMap* map;
  PangoContext* context;
};

/// One line. It holds the fonts' lock.
class ShapedLine {
 public:
  ShapedLine(const std::string& font, int height, const std::string& text)
      : lock_(Fonts::shared().mutex),
        layout_(pango_layout_new(Fonts::shared().context), g_object_unref) {
    PangoFontDescription* description = pango_font_description_new();
    pango_font_description_set_family(description, font.c_str());
    pango_font_description_set_absolute_size(description, 0.72 * height * PANGO_SCALE);
    pango_layout_set_font_description(get(), description);
    pango_font_description_free(description);
    pango_layout_set_single_paragraph_mode(get(), TRUE);
    const std::unique_ptr<char, decltype(&g_free)> valid(g_utf8_make_valid(text.c_str(), -1),
                                                         g_free);
    pango_layout_set_text(get(), valid.get(), -1);
  }

  PangoLayout* get() const { return layout_.get(); }

 private:
  std::scoped_lock<std::mutex> lock_;
  std::unique_ptr<PangoLayout, decltype(&g_object_unref)> layout_;
};

}  // namespace

int Pen::width(const std::string& text) const {
  int width = 0;
  if (!text.empty())
    pango_layout_get_pixel_size(ShapedLine(font_, height_, text).get(), &width, nullptr);
  return width;
}

void Pen::draw(const Plane& line, int x, const std::string& text) const {
  FT_Bitmap ink{};
  ink.rows = line.height;
  ink.width = line.width;
  ink.pitch = line.stride;
  ink.buffer = line.data;
  ink.num_grays = 256;
  ink.pixel_mode = FT_PIXEL_MODE_GRAY;
  const ShapedLine shaped(font_, height_, text);
  pango_ft2_render_layout_line(&ink, pango_layout_get_line_readonly(shaped.get(), 0), x,
                               height_ * 3 / 4);
}

std::string Pen::first_missing(const std::string& text) const {
  const auto lacks_any = [this](const std::string& part) {
    return pango_layout_get_unknown_glyphs_count(ShapedLine(font_, height_, part).get()) > 0;
  };
  std::string missing;
  for (std::string start = text; lacks_any(start); start = shortened(start))
    missing = start.substr(shortened(start).size());
  return missing;
}

Parameter font_parameter() {
  return {
      "font", Text{256}, {}, "An installed family, as fc-list shows it; DejaVu Sans if left out."};
}

std::string read_font(const Arguments& arguments) {
  const std::optional font = arguments.find<std::string>("font");
  if (!font) return kUsualFont;
  const std::scoped_lock lock(Fonts::shared().mutex);
  if (pango_font_map_get_family(Fonts::shared().map, font->c_str()) != nullptr) return *font;
  throw ArgumentError(
      "font", fmt::format("no font '{}' is installed; 'fc-list : family' lists those that are",
                          printable(*font)));
}

std::string shortened(const std::string& text) {
  const char* last = g_utf8_find_prev_char(text.data(), text.data() + text.size());
  return last != nullptr ? std::string(text.data(), last) : "";
}

}  // namespace edgepipe
