#pragma once

#include "kernels/pixel.hpp"
#include "kernels/temporal/motion.hpp"
#include "kernels/tones/histogram.hpp"

/// The passes of `mark_motion`, as operations for `for_each_patch`.
namespace edgepipe::kernels {

struct MotionCell {
  float background;
  float seconds_at_rest;  ///< While it has been unlike the background.

  /// Its level in the frame before, and a moment ago. They take turns.
  std::uint8_t levels[2];
};

struct MotionScene {
  Histogram offsets;
  Histogram gains;

  // How the light differs from the background's, in most of the picture.
  float offset;
  float gain;
  float noise;  ///< The median distance from that offset.

  std::int64_t now;
  std::int64_t moment_ago;
  float elapsed;
  int earlier;  ///< Which of a cell's levels is that of `moment_ago`.
  int frames;   ///< It stops at 2.
};

struct OnMotionCells {
  static constexpr int kWidth = 1;
  static constexpr int kHeight = 1;

  /// The code of a cell that says nothing of the light.
  static constexpr int kSilent = 0;

  ConstPlane cells;
  Plane states;
  MotionScene* scene;
  MotionSettings settings;

  EDGEPIPE_HOST_DEVICE MotionCell& state(int x, int y) const {
    return reinterpret_cast<MotionCell*>(states.row(y))[x];
  }

  EDGEPIPE_HOST_DEVICE float level(int x, int y) const { return cells.row(y)[x]; }

  /// What a gain scales. Just below black, so that it is never zero.
  EDGEPIPE_HOST_DEVICE float light_of(float level) const {
    return larger(level - static_cast<float>(settings.range.black), 0.F) + 1;
  }

  EDGEPIPE_HOST_DEVICE float scaled(float level, float gain) const {
    return level + light_of(level) * (gain - 1);
  }

  EDGEPIPE_HOST_DEVICE bool is_black(float level) const { return light_of(level) < 3; }

  EDGEPIPE_HOST_DEVICE bool is_white(float level) const {
    return level > static_cast<float>(settings.range.white - 3);
  }
};

/// Codes each cell's difference from the background as a byte, and likewise their ratio.
struct CompareWithBackground : OnMotionCells {
  Plane offsets;
  Plane gains;

  EDGEPIPE_HOST_DEVICE void operator()(int x, int y) const {
    const float now = level(x, y);
    const float before = state(x, y).background;
    // Masks, bars and burnt-out sky.
    const bool is_silent =
        (is_black(now) && is_black(before)) || (is_white(now) && is_white(before));
    const auto code = [&](float value) {
      return is_silent ? kSilent : round_to_byte(larger(value, 1.F));
    };
    offsets.row(y)[x] = code(128 + now - before);
    gains.row(y)[x] = code(256 * light_of(now) / (light_of(now) + light_of(before)));
  }
};

/// One call for the whole frame.
struct MeasureLight {
  static constexpr int kWidth = 1;
  static constexpr int kHeight = 1;

  /// Long enough for slow things to move, and so short that one change is no lasting motion.
  static constexpr std::int64_t kMomentMicroseconds = 200'000;

  MotionScene* scene;
  std::int64_t microseconds;

  EDGEPIPE_HOST_DEVICE void operator()(int /*x*/, int /*y*/) const {
    std::uint32_t total = 0;
    for (int code = 1; code < kLevels; ++code) total += scene->offsets.bins[code];
    // In a picture that is nearly all black, what is lit may well be what moves.
    if (3 * total < scene->offsets.bins[OnMotionCells::kSilent]) total = 0;
    const int offset = median(scene->offsets, total);
    const int share = median(scene->gains, total);
    scene->offset = static_cast<float>(offset - 128);
    scene->gain = static_cast<float>(share) / static_cast<float>(256 - share);
    scene->noise = median_distance(scene->offsets, total, offset);

    if (scene->frames == 0) scene->now = scene->moment_ago = microseconds;
    if (microseconds - scene->moment_ago > kMomentMicroseconds) {
      scene->moment_ago = scene->now;
      scene->earlier ^= 1;
    }
    scene->elapsed = static_cast<float>(larger<std::int64_t>(microseconds - scene->now, 0)) / 1e6F;
    scene->now = microseconds;
    scene->frames = smaller(scene->frames + 1, 2);
  }

  static EDGEPIPE_HOST_DEVICE int median(const Histogram& counts, std::uint32_t total) {
    if (total == 0) return 128;
    int code = 1;
    for (std::uint32_t seen = counts.bins[1]; 2 * seen < total; seen += counts.bins[code]) ++code;
    return code;
  }

  static EDGEPIPE_HOST_DEVICE float median_distance(const Histogram& counts, std::uint32_t total,
                                                    int centre) {
    const auto count = [&](int code) { return code > 0 && code < kLevels ? counts.bins[code] : 0; };
    std::uint32_t within = count(centre);
    if (2 * within >= total) return 0;
    for (int distance = 1;; ++distance) {
      const std::uint32_t ring = count(centre - distance) + count(centre + distance);
      if (2 * (within + ring) >= total) {
        const float part = static_cast<float>(total - 2 * within) / static_cast<float>(2 * ring);
        return static_cast<float>(distance) - 0.5F + part;
      }
      within += ring;
    }
  }
};

struct MarkCells : OnMotionCells {
  static constexpr float kLearningSeconds = 0.5F;
  static constexpr float kSettlingSeconds = 1.5F;  ///< What rests this long is background.
  static constexpr int kReach = 2;

  Plane marks;

  EDGEPIPE_HOST_DEVICE void operator()(int x, int y) const {
    MotionCell& cell = state(x, y);
    const std::uint8_t byte = cells.row(y)[x];
    if (scene->frames == 1) {
      cell = {level(x, y), 0, {byte, byte}};
      marks.row(y)[x] = kAsBackground;
      return;
    }
    const float now = byte;
    const float expected = nearest_in_new_light(cell.background, now);
    // Four standard deviations of noise.
    const float limit = larger(settings.least_change, 6 * scene->noise);
    const bool is_unlike =
        absolute(now - expected) > limit && absolute(now - cell.background) > limit;
    const bool is_moving = is_unlike && has_stirred(x, y);
    if (is_moving) {
      marks.row(y)[x] = kMoving;
    } else {
      marks.row(y)[x] = is_unlike ? kUnlikeBackground : kAsBackground;
    }

    const float rate = scene->elapsed / (scene->elapsed + kLearningSeconds);
    cell.background += rate * ((is_unlike ? expected : now) - cell.background);
    cell.seconds_at_rest = is_unlike && !is_moving ? cell.seconds_at_rest + scene->elapsed : 0;
    if (cell.seconds_at_rest > kSettlingSeconds) cell.background = now;
    cell.levels[scene->earlier ^ 1] = byte;
  }

  /// A camera's tone curve lies between an offset and a gain. White may have been any brighter.
  EDGEPIPE_HOST_DEVICE float nearest_in_new_light(float background, float now) const {
    const float shifted = background + scene->offset;
    const float gained = scaled(background, scene->gain);
    const bool may_stay_white = is_white(background) && scene->gain < 1;
    const float low = smaller(smaller(shifted, gained), static_cast<float>(settings.range.white));
    const float high = larger(larger(shifted, gained), static_cast<float>(settings.range.black));
    return clamp(now, low, may_stay_white ? 255.F : high);
  }

  /// Whether it has changed in the last moment, and not along with the cells around it, as it would
  /// under a lamp or a cloud.
  EDGEPIPE_HOST_DEVICE bool has_stirred(int x, int y) const {
    const auto earlier = [&](int column, int row) -> float {
      return state(column, row).levels[scene->earlier];
    };
    const float now = level(x, y);
    const float before = earlier(x, y);
    const float limit = larger(0.6F * settings.least_change, 9 * scene->noise);
    if (absolute(now - before) <= limit) return false;

    float light_now = 0;
    float light_before = 0;
    float count = 0;
    for (int row = larger(y - kReach, 0); row <= smaller(y + kReach, cells.height - 1); ++row) {
      for (int column = larger(x - kReach, 0); column <= smaller(x + kReach, cells.width - 1);
           ++column) {
        light_now += light_of(level(column, row));
        light_before += light_of(earlier(column, row));
        ++count;
      }
    }
    const float shifted = before + (light_now - light_before) / count;
    const float gained = scaled(before, light_now / light_before);
    return now < smaller(shifted, gained) - limit || now > larger(shifted, gained) + limit;
  }
};

}  // namespace edgepipe::kernels
