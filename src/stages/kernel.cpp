#include <memory>

#include "kernels/composition/copy.hpp"
#include "stages/custom/kernel_frame.hpp"
#include "stages/custom/user_kernel.hpp"
#include "stages/support/conversion.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

constexpr int kMaxThreads = 1024;

KernelSettings settings_of(const Arguments& arguments) {
  const PlaneShape block{arguments.get<int>("block_width"), arguments.get<int>("block_height")};
  if (block.width * block.height > kMaxThreads)
    throw ArgumentError("block_width", "block_width times block_height must be at most 1024");
  return {arguments.get<std::string>("format") == "rgb", arguments.find<std::string>("entry"),
          block, arguments.find<Constants>("parameters").value_or(Constants{})};
}

std::vector<PixelFormat> formats_for(const std::string& format) {
  if (format == "luma") return kLumaFormats;
  return {format == "rgb" ? PixelFormat::rgba : PixelFormat::gray};
}

Step step_of(const std::shared_ptr<const UserKernel>& kernel, LumaRange range, BufferId source,
             BufferId target) {
  const auto loaded = std::make_shared<LoadedKernel>();
  const bool has_entry = kernel->settings().entry.has_value();
  const auto run = [kernel, loaded, range, has_entry](const Launch& launch) {
    const ConstPlane& in = launch.in[0];
    const Plane& out = launch.out[0];
    // An entry need not set every pixel.
    if (has_entry) kernels::copy(launch.stream, in, out);
    KernelFrame frame{in.data,
                      out.data,
                      in.stride,
                      out.stride,
                      in.width,
                      in.height,
                      static_cast<float>(range.black),
                      255.F / static_cast<float>(range.span()),
                      std::chrono::duration<double>(launch.time.start).count(),
                      launch.time.index};
    std::array<void*, 2> image_and_output{&frame, &frame};
    const auto call = [&] {
      (*loaded)(launch.stream, in, kernel->settings().block, image_and_output);
    };
    if (!launch.stream.launch(call)) call();
  };
  return {.operation = has_entry ? "copy, then user's kernel" : "user's kernel",
          .access = Access::gather,
          .reads = {source},
          .writes = {target},
          .work = run,
          .follows_time = true,
          .prepare =
              [kernel, loaded](Device& device) {
                if (!*loaded) *loaded = kernel->load(device);
              },
          .passes = has_entry ? 2 : 1};
}

Stage configure_kernel(const Arguments& arguments) {
  const auto kernel = std::make_shared<const UserKernel>(arguments.get<std::string>("file"),
                                                         settings_of(arguments));
  Stage stage = [kernel, formats = formats_for(arguments.get<std::string>("format"))](
                    Recipe& recipe, const Picture& input) {
    Picture picture = as_one_of(recipe, input, formats);
    const BufferId source = picture.planes[0];
    picture.planes[0] = recipe.add_plane(recipe.shape_of(source));
    recipe.add_step(step_of(kernel, luma_range(picture.format.range), source, picture.planes[0]));
    return picture;
  };
  stage.included_files = kernel->included_files();
  stage.warnings = kernel->warnings();
  return stage;
}

const StageRegistration kKernelStage({
    .name = "kernel",
    .summary = "Runs your own CUDA code on the picture.",
    .details = "The file is compiled when the pipeline is read, which takes NVRTC and no GPU. "
               "This is the one stage that cannot run on the CPU. docs/custom-kernels.md has the "
               "rest.",
    .example = "file: emboss.cu, parameters: {depth: 2.0}",
    .parameters =
        {
            {"file", Path{}, {}, "The .cu file.", true},
            {"parameters", NamedValues{}, {}, "The code has each as params::NAME."},
            {"format", Choice{{"luma", "gray", "rgb"}}, "luma",
             "What the code reads and makes. luma keeps the colour, and gray drops it."},
            {"entry",
             Identifier{},
             {},
             "A __global__ function to launch. Without one, the function pixel is called for each "
             "pixel."},
            {"block_width", Integer{1, kMaxThreads}, 32, "In threads, one for each pixel."},
            {"block_height", Integer{1, kMaxThreads}, 8, "Likewise. A block has at most 1024."},
        },
    .configure = configure_kernel,
    .needs_gpu = true,
    .moves_things = always,
    .is_file_only = true,
});

}  // namespace
}  // namespace edgepipe
