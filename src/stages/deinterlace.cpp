#include "stages/support/conversion.hpp"
#include "stages/support/deinterlacing.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

Stage configure_deinterlace(const Arguments& arguments) {
  const bool top_first = arguments.get<std::string>("first_field") == "top";
  return [top_first](Recipe& recipe, const Picture& input) {
    const FieldOrder order = top_first ? FieldOrder::top_first : FieldOrder::bottom_first;
    return as_one_of(recipe, deinterlaced(recipe, input, order), kAnyWorkingFormat);
  };
}

const StageRegistration kDeinterlaceStage({
    .name = "deinterlace",
    .summary = "Removes the combs of interlaced video that is not tagged as such.",
    .details =
        "A source does the same by itself if the video is tagged. Each frame keeps its first "
        "field. The other rows are the video's own where nothing moves, and interpolated "
        "elsewhere. Acts on every plane, adds no delay, and must come before any stage that "
        "mixes or moves rows.",
    .example = "first_field: bottom",
    .parameters =
        {
            {"first_field", Choice{{"top", "bottom"}}, "top", "The one that was taken earlier."},
        },
    .configure = configure_deinterlace,
});

}  // namespace
}  // namespace edgepipe
