#include "stages/stabilizing/estimate.hpp"

#include <cmath>
#include <cstring>

#include "kernels/temporal/matching.hpp"
#include "stages/stabilizing/movement.hpp"

namespace edgepipe {
namespace {

using kernels::BlockGrid;
using kernels::FineCosts;

struct BlockMatch {
  double x, y;  ///< The block's middle.
  double from_x, from_y;
};

using Matches = std::vector<BlockMatch>;

/// The lowest point of a bowl through the best place and those around it. Nothing for a block that
/// is flat, or has only one edge, or whose best place is at the rim.
std::optional<std::pair<double, double>> offset_of(const FineCosts& block) {
  constexpr int kSide = FineCosts::kSide;
  constexpr double kFlattest = 400;
  const auto best = static_cast<int>(std::ranges::min_element(block.costs) - block.costs);
  const int column = best % kSide;
  const int row = best / kSide;
  if (std::min(column, row) == 0 || std::max(column, row) == kSide - 1) return std::nullopt;
  const auto at = [&](int x, int y) -> double { return block.costs[best + y * kSide + x]; };
  if (std::max(at(-1, -1), at(1, 1)) == FineCosts::kOutside) return std::nullopt;
  const double slope_x = (at(1, 0) - at(-1, 0)) / 2;
  const double slope_y = (at(0, 1) - at(0, -1)) / 2;
  const double xx = at(1, 0) + at(-1, 0) - 2 * at(0, 0);
  const double yy = at(0, 1) + at(0, -1) - 2 * at(0, 0);
  const double xy = (at(1, 1) + at(-1, -1) - at(1, -1) - at(-1, 1)) / 4;
  const double weakest = (xx + yy - std::sqrt((xx - yy) * (xx - yy) + 4 * xy * xy)) / 2;
  // Noise alone makes a bowl too, but a shallow one for its depth.
  if (weakest < std::max({kFlattest, at(0, 0) / 4, (xx + yy) / 40})) return std::nullopt;
  const double determinant = xx * yy - xy * xy;
  return std::pair(
      block.x + column - FineCosts::kReach + (xy * slope_y - yy * slope_x) / determinant,
      block.y + row - FineCosts::kReach + (xy * slope_x - xx * slope_y) / determinant);
}

Matches matches_in(const ConstPlane& rows, const MatchedPicture& picture) {
  const auto& [coarse, pixel_width, pixel_height] = picture;
  Matches matches;
  for (int i = 0; i < BlockGrid::kBlocks; ++i) {
    FineCosts block;
    std::memcpy(&block, rows.row(i), sizeof block);
    const std::optional offset = offset_of(block);
    if (!offset) continue;
    const double x =
        BlockGrid::kCoarser * (BlockGrid::centre_x(i, coarse.width) - coarse.width / 2.0);
    const double y =
        BlockGrid::kCoarser * (BlockGrid::centre_y(i, coarse.height) - coarse.height / 2.0);
    matches.push_back({x * pixel_width, y * pixel_height, (x + offset->first) * pixel_width,
                       (y + offset->second) * pixel_height});
  }
  return matches;
}

/// By least squares.
Movement fitted_to(const Matches& matches) {
  BlockMatch mean{};
  const auto count = static_cast<double>(matches.size());
  for (const auto& [x, y, from_x, from_y] : matches)
    mean = {mean.x + x / count, mean.y + y / count, mean.from_x + from_x / count,
            mean.from_y + from_y / count};
  double spread = 1e-9;
  double along = spread;
  double across = 0;
  for (const BlockMatch& match : matches) {
    const double x = match.x - mean.x;
    const double y = match.y - mean.y;
    spread += x * x + y * y;
    along += x * (match.from_x - mean.from_x) + y * (match.from_y - mean.from_y);
    across += x * (match.from_y - mean.from_y) - y * (match.from_x - mean.from_x);
  }
  return then(shift_by(-mean.x, -mean.y),
              {along / spread, across / spread, mean.from_x, mean.from_y});
}

double squared_error(const BlockMatch& match, const Movement& movement) {
  const Movement moved = then(shift_by(match.x, match.y), movement);
  const double x = moved.dx - match.from_x;
  const double y = moved.dy - match.from_y;
  return x * x + y * y;
}

Matches agreeing_with(const Movement& movement, Matches matches, double tolerance) {
  std::erase_if(matches, [&](const BlockMatch& match) {
    return squared_error(match, movement) > tolerance * tolerance;
  });
  return matches;
}

/// Their standard deviation across the picture.
double spread_of(const Matches& matches) {
  double sum = 0;
  double squares = 0;
  for (const BlockMatch& match : matches) {
    sum += match.x;
    squares += match.x * match.x;
  }
  const auto count = static_cast<double>(std::max<std::size_t>(matches.size(), 1));
  return std::sqrt(std::max(squares * count - sum * sum, 0.0)) / count;
}

/// Tries pairs of blocks, and keeps the movement that the most and the most widely spread agree
/// with. On a bare road, a car has more blocks with any detail than all the rest.
Movement most_agreed(const Matches& matches, double tolerance) {
  Movement best;
  double most = 0;
  for (std::size_t i = 0; i < 2 * matches.size(); ++i) {
    const std::size_t apart = i < matches.size() ? matches.size() / 2 : 1 + matches.size() / 5;
    const Movement tried =
        fitted_to({matches[i % matches.size()], matches[(i + apart) % matches.size()]});
    const Matches agreeing = agreeing_with(tried, matches, tolerance);
    double merit = 0;
    for (const BlockMatch& match : agreeing)
      merit += tolerance - std::sqrt(squared_error(match, tried));
    merit *= spread_of(agreeing);
    if (merit <= most) continue;
    most = merit;
    best = tried;
  }
  return best;
}

}  // namespace

Movement estimate_movement(const ConstPlane& fine_costs, const MatchedPicture& picture) {
  constexpr std::size_t kFewestAgreeing = 4;
  const double least_spread =
      0.13 * BlockGrid::kCoarser * picture.coarse.width * picture.pixel_width;
  const Matches matches = matches_in(fine_costs, picture);
  const Movement first = most_agreed(matches, 0.5 * picture.pixel_height);
  Matches agreeing = agreeing_with(first, matches, picture.pixel_height);
  if (agreeing.size() < std::max(kFewestAgreeing, matches.size() / 8) ||
      spread_of(agreeing) < least_spread)
    return {.is_unknown = true};
  // A narrower tolerance leaves out a thing that moves slowly, if enough blocks meet it.
  for (const double pixels : {0.5, 0.25}) {
    Matches closer = agreeing_with(fitted_to(agreeing), agreeing, pixels * picture.pixel_height);
    if (closer.size() < std::max(kFewestAgreeing, agreeing.size() / 2)) break;
    agreeing = std::move(closer);
  }
  return fitted_to(agreeing);
}

}  // namespace edgepipe
