#include "kernels/temporal/matching.hpp"

#include "kernels/for_each_patch.hpp"
#include "kernels/temporal/matching_patches.hpp"

namespace edgepipe::kernels {

void match_blocks(const Stream& stream, const Pyramid& now, const Pyramid& before,
                  const Plane& coarse_costs, const Plane& fine_costs) {
  for_each_patch(stream, {CoarseCosts::kSide * CoarseCosts::kSide, BlockGrid::kBlocks},
                 MatchCost<false>{now.coarse, before.coarse, coarse_costs});
  for_each_patch(stream, {BlockGrid::kBlocks, 1}, CentreFineSearch{coarse_costs, fine_costs});
  for_each_patch(stream, {FineCosts::kSide * FineCosts::kSide, BlockGrid::kBlocks},
                 MatchCost<true>{now.fine, before.fine, fine_costs});
}

}  // namespace edgepipe::kernels
