#include "media/pictures/color_profile.hpp"

#include <algorithm>
#include <vector>

#include <lcms2.h>

namespace edgepipe {
namespace {

using Profile = std::unique_ptr<void, decltype(&cmsCloseProfile)>;

Profile owned(cmsHPROFILE profile) { return {profile, cmsCloseProfile}; }

cmsToneCurve* curve_of(const Profile& rgb) {
  return static_cast<cmsToneCurve*>(cmsReadTag(rgb.get(), cmsSigRedTRCTag));
}

}  // namespace

ColorProfile::ColorProfile(const std::string& icc, int colors) {
  const Profile own = owned(
      icc.empty() ? nullptr
                  : cmsOpenProfileFromMem(icc.data(), static_cast<cmsUInt32Number>(icc.size())));
  if (!own) return;
  Profile srgb = owned(cmsCreate_sRGBProfile());
  if (colors == 1) srgb = owned(cmsCreateGrayProfile(cmsD50_xyY(), curve_of(srgb)));
  const auto make = [&](cmsUInt32Number from, cmsUInt32Number to) -> std::shared_ptr<void> {
    cmsHTRANSFORM made =
        cmsCreateTransform(own.get(), from, srgb.get(), to, INTENT_RELATIVE_COLORIMETRIC,
                           cmsFLAGS_BLACKPOINTCOMPENSATION);
    return made != nullptr ? std::shared_ptr<void>(made, cmsDeleteTransform) : nullptr;
  };
  if (colors == 1) transform_ = make(TYPE_GRAY_8, TYPE_GRAY_8);
  if (colors == 3) transform_ = make(TYPE_RGB_8, TYPE_RGB_8);
  if (colors == 3) transform_with_alpha_ = make(TYPE_RGBA_8, TYPE_RGBA_8);
  if (colors == 4) transform_ = transform_with_alpha_ = make(TYPE_CMYK_8_REV, TYPE_RGBA_8);
  if (!transform_) return;

  const std::vector<std::uint8_t> probes{200, 60,  50,  60,  200, 50, 50, 60,
                                         200, 128, 128, 128, 30,  30, 30};
  std::vector<std::uint8_t> results(probes.size());
  cmsDoTransform(transform_.get(), probes.data(), results.data(),
                 static_cast<int>(probes.size()) / colors);
  matters_ = colors == 4 || !std::ranges::equal(probes, results,
                                                [](int a, int b) { return std::abs(a - b) <= 1; });
}

void ColorProfile::convert(AVFrame& frame) const {
  const bool has_three_or_one =
      frame.format == AV_PIX_FMT_RGB24 || frame.format == AV_PIX_FMT_GRAY8;
  cmsDoTransformLineStride((has_three_or_one ? transform_ : transform_with_alpha_).get(),
                           frame.data[0], frame.data[0], frame.width, frame.height,
                           frame.linesize[0], frame.linesize[0], 0, 0);
}

std::string profile_of_primaries(const std::array<float, 8>& points) {
  const auto point = [&](std::size_t i) {
    return cmsCIExyY{points.at(2 * i), points.at(2 * i + 1), 1};
  };
  const Profile srgb = owned(cmsCreate_sRGBProfile());
  const std::array curves{curve_of(srgb), curve_of(srgb), curve_of(srgb)};
  const cmsCIExyY white = point(0);
  const cmsCIExyYTRIPLE primaries{point(1), point(2), point(3)};
  const Profile made = owned(cmsCreateRGBProfile(&white, &primaries, curves.data()));
  cmsUInt32Number size = 0;
  if (!made || cmsSaveProfileToMem(made.get(), nullptr, &size) == FALSE) return "";
  std::string icc(size, '\0');
  cmsSaveProfileToMem(made.get(), icc.data(), &size);
  return icc;
}

}  // namespace edgepipe
