#include "kernels/filters/cpu/convolve.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "kernels/cpu/rounding.hpp"
#include "kernels/cpu/vectorised.hpp"
#include "kernels/filters/cpu/borders.hpp"
#include "kernels/filters/cpu/in_groups.hpp"

namespace edgepipe::kernels::cpu {
namespace {

/// A row of samples and its weight. `Sum` is float, or 16 bits that wrap around.
template <typename Sum>
struct Term {
  const Sum* samples;
  Sum tap;
};

float add_weighted(float sum, float tap, float sample) { return sum + tap * sample; }

std::uint16_t add_weighted(std::uint16_t sum, std::uint16_t tap, std::uint16_t sample) {
  return static_cast<std::uint16_t>(sum + unsigned{tap} * sample);
}

template <bool IsFirst, typename Sum, std::size_t Count>
void add_terms(std::span<const Term<Sum>, Count> terms, int begin, int end, Sum* __restrict sums) {
  std::array<Term<Sum>, Count> local;
  std::ranges::copy(terms, local.begin());
  for (int x = begin; x < end; ++x) {
    Sum sum = IsFirst ? 0 : sums[x];
    for (const Term<Sum>& term : local) sum = add_weighted(sum, term.tap, term.samples[x]);
    sums[x] = sum;
  }
}

template <typename Sum>
void add_up(const std::vector<Term<Sum>>& terms, int samples, Sum* sums) {
  constexpr int kPiece = 512;  // Of each row, so that they all stay in L1.
  if (terms.empty()) std::fill_n(sums, samples, 0);
  for (int begin = 0; begin < samples; begin += kPiece) {
    const int end = std::min(begin + kPiece, samples);
    in_groups<7>(std::span(terms), [&](auto group) {
      group.data() == terms.data() ? add_terms<true>(group, begin, end, sums)
                                   : add_terms<false>(group, begin, end, sums);
    });
  }
}

template <typename Sum>
void append_terms(std::span<const float> taps, const Sum* samples, int step,
                  std::vector<Term<Sum>>& terms) {
  using Signed = std::conditional_t<std::is_integral_v<Sum>, int, float>;
  for (const float tap : taps) {
    if (tap != 0) terms.push_back({samples, static_cast<Sum>(static_cast<Signed>(tap))});
    samples += step;
  }
}

float unwrapped(float sum, int /*least*/) { return sum; }

float unwrapped(std::uint16_t sum, int least) {
  return static_cast<float>(static_cast<std::uint16_t>(sum - least) + least);
}

template <typename Sum>
void store_row(const Sum* sums, int samples, int least, Rescale rescale, std::uint8_t* row) {
  for (int x = 0; x < samples; ++x)
    row[x] = round_within(rescale.unrounded(unwrapped(sums[x], least)), rescale.range);
}

template <typename Sum>
void convolve_strip(const ConstPlane& source, const Plane& target, const Convolution& convolution,
                    int least, int begin, int end) {
  const int width = convolution.width;
  const int height = convolution.height;
  const int samples = source.row_samples();
  const std::size_t stride = round_up(samples + (width - 1) * source.channels, 32);

  // A ring of the last `height` input rows, already summed along the row if the kernel allows.
  thread_local std::vector<Sum> memory;
  thread_local std::vector<Term<Sum>> terms;
  memory.resize((height + 1) * stride);
  const auto ring = [&](int index) { return memory.data() + index % height * stride; };
  Sum* const spare = memory.data() + height * stride;

  for (int read = 0; read < end - begin + height - 1; ++read) {
    load_padded(source, begin + read - height / 2, width / 2,
                convolution.separable() ? spare : ring(read));
    if (convolution.separable()) {
      terms.clear();
      append_terms(convolution.row_taps, spare, source.channels, terms);
      add_up(terms, samples, ring(read));
    }
    const int top = read - (height - 1);
    if (top < 0) continue;

    terms.clear();
    const std::span taps(convolution.separable() ? convolution.column_taps : convolution.taps);
    const std::size_t across = taps.size() / height;
    for (int i = 0; i < height; ++i)
      append_terms(taps.subspan(i * across, across), ring(top + i), source.channels, terms);
    add_up(terms, samples, spare);
    store_row(spare, samples, least, convolution.rescale, target.row(begin + top));
  }
}

/// The lowest that a sum can be, if all sums are whole and 16 bits can tell them apart.
std::optional<int> least_narrow_sum(const Convolution& convolution) {
  const auto is_whole = [](float tap) { return tap == std::trunc(tap); };
  for (const auto* taps : {&convolution.taps, &convolution.row_taps, &convolution.column_taps}) {
    if (!std::ranges::all_of(*taps, is_whole)) return std::nullopt;
  }
  double least = 0;
  double most = 0;
  for (const float tap : convolution.taps) (tap < 0 ? least : most) += 255.0 * tap;
  if (most - least > UINT16_MAX) return std::nullopt;
  return static_cast<int>(least);
}

}  // namespace

void convolve(const ConstPlane& source, const Plane& target, const Convolution& convolution) {
  const std::optional<int> least = least_narrow_sum(convolution);
  vectorised_rows(source.height, [&](int begin, int end) {
    if (least)
      return convolve_strip<std::uint16_t>(source, target, convolution, *least, begin, end);
    convolve_strip<float>(source, target, convolution, 0, begin, end);
  });
}

}  // namespace edgepipe::kernels::cpu
