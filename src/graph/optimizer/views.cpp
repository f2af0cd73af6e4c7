#include <algorithm>

#include "graph/optimizer/flow.hpp"
#include "graph/optimizer/optimizer.hpp"

namespace edgepipe::optimizer {
namespace {

BufferId add_view(Plan& plan, BufferId whole, const Step& crop) {
  plan.buffers.push_back({{plan.buffers[crop.writes[0]].shape, BufferRole::pixels, {}},
                          plan.buffers[whole].home,
                          PlacedBuffer::View{whole, crop.as<Cropping>()->area}});
  return plan.buffers.size() - 1;
}

/// Uploads only the part that is cropped, if the rest has no use.
bool narrow_upload(Plan& plan, std::size_t index) {
  const Step& crop = plan.steps[index];
  const std::optional<std::size_t> writer = writer_of(plan, crop.reads[0]);
  if (!writer || !plan.steps[*writer].is_transfer || only_user_of(plan, crop.reads[0]) != index ||
      plan.buffers[crop.writes[0]].home != Home::device) {
    return false;
  }
  Step& upload = plan.steps[*writer];
  const auto plane = std::ranges::find(upload.writes, crop.reads[0]) - upload.writes.begin();
  upload.reads[plane] = add_view(plan, upload.reads[plane], crop);
  upload.writes[plane] = crop.writes[0];
  absorb(plan, *writer, index);
  return true;
}

/// A GPU's kernels take rows that are not aligned byte by byte, which is slower than the copy.
bool suits_readers(const Plan& plan, const Step& crop, MemoryMode mode) {
  constexpr int kAlignment = 16;
  const int channels = plan.buffers[crop.reads[0]].shape.channels;
  const int x = crop.as<Cropping>()->area.x;
  const int offset = channels == 2 ? x / 2 * 2 : x * channels;
  return mode == MemoryMode::host || offset % kAlignment == 0 ||
         std::ranges::all_of(readers_of(plan, crop.writes[0]),
                             [&](std::size_t reader) { return plan.steps[reader].is_transfer; });
}

bool make_view(Plan& plan, std::size_t index, MemoryMode mode) {
  const Step& crop = plan.steps[index];
  const BufferId target = crop.writes[0];
  if (!can_replace(plan, target, crop.reads[0], mode) || !suits_readers(plan, crop, mode))
    return false;
  replace_reads(plan, target, add_view(plan, crop.reads[0], crop));
  remove_step(plan, index);
  return true;
}

}  // namespace

void make_crops_views(Plan& plan, MemoryMode mode) {
  for (std::size_t i = 0; i < plan.steps.size();) {
    const bool is_gone = plan.steps[i].as<Cropping>() != nullptr &&
                         (narrow_upload(plan, i) || make_view(plan, i, mode));
    if (!is_gone) ++i;
  }
}

}  // namespace edgepipe::optimizer
