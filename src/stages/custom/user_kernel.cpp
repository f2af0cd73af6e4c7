#include "stages/custom/user_kernel.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include <fmt/core.h>

#include "base/text.hpp"
#include "stages/custom/embedded.hpp"
#include "stages/custom/kernel_cache.hpp"

namespace edgepipe {
namespace {

constexpr const char* kParametersHeader = "edgepipe-parameters";

constexpr int kOrinArchitecture = 87;

constexpr std::size_t kMaxWarnings = 10;

/// In the order of `Constant::Kind`.
constexpr std::array kConstantTypes{"bool", "int", "float"};

/// One line.
std::string declaration_of(const Constant& constant) {
  const char* type = kConstantTypes.at(static_cast<std::size_t>(constant.kind));
  std::vector<std::string> values;
  values.reserve(constant.numbers.size());
  for (const double number : constant.numbers)
    values.push_back(fmt::format("{}({:.9e})", type, number));
  return fmt::format("namespace params {{ __device__ constexpr {} {}{}{{{}}}; }}\n", type,
                     constant.name, constant.is_list ? "[]" : "", join(values));
}

std::string and_more(std::size_t others) {
  return others == 0 ? "" : fmt::format(" (and {} more)", others);
}

constexpr const char* kEachPixel = R"(
__global__ void edgepipe_each_pixel(Image in, Output out) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < in.width && y < in.height) out.set(x, y, pixel(in, x, y));
})";

}  // namespace

UserKernel::UserKernel(const std::filesystem::path& file, KernelSettings settings)
    : files_(file), settings_(std::move(settings)), for_orin_(compile(kOrinArchitecture)) {
  for (const Constant& parameter : settings_.parameters) {
    if (mentions(parameter.name)) continue;
    throw ArgumentError("parameters", fmt::format("the code has no params::{}; check the spelling",
                                                  parameter.name));
  }
}

bool UserKernel::mentions(const std::string& word) const {
  const auto is_in_name = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
  };
  for (const KernelFiles::File& file : files_.all()) {
    const std::string& text = file.text;
    for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) {
      if ((at == 0 || !is_in_name(text[at - 1])) && !is_in_name(text[at + word.size()]))
        return true;
    }
  }
  return false;
}

std::vector<std::filesystem::path> UserKernel::included_files() const {
  std::vector<std::filesystem::path> paths;
  for (std::size_t i = 1; i < files_.all().size(); ++i) paths.push_back(files_.all()[i].path);
  return paths;
}

std::vector<std::string> UserKernel::warnings() const {
  const CompilerLog log(for_orin_.log);
  std::vector<std::string> lines;
  for (const Complaint& warning : log.warnings) {
    if (const std::optional<std::string> place = place_of(warning))
      lines.push_back(fmt::format("{}: {}", *place, warning.message));
  }
  if (lines.size() > kMaxWarnings) {
    lines[kMaxWarnings - 1] += and_more(lines.size() - kMaxWarnings);
    lines.resize(kMaxWarnings);
  }
  return lines;
}

std::optional<std::string> UserKernel::place_of(const Complaint& complaint) const {
  for (const auto& [name, line] : {std::pair(complaint.file, complaint.line),
                                   std::pair(complaint.used_in, complaint.used_at)}) {
    if (const std::optional<std::string> file = files_.shown_name(name))
      return fmt::format("{}:{}", *file, line);
  }
  return std::nullopt;
}

LoadedKernel UserKernel::load(Device& device) const {
  const std::optional<GpuFacts> gpu = device.gpu_facts();
  const int architecture =
      gpu ? static_cast<int>(std::lround(10 * to_number(gpu->capability))) : kOrinArchitecture;
  return device.load_kernel(architecture == kOrinArchitecture ? for_orin_.image
                                                              : compile(architecture).image);
}

Compiled UserKernel::compile(int architecture) const {
  try {
    return compile_or_recall(compilation_for(architecture));
  } catch (const CompileError& error) {
    explain(error);
  } catch (const Error& error) {
    throw UsageError(files_.all().front().path.string(), error.what());
  }
}

Compilation UserKernel::compilation_for(int architecture) const {
  constexpr int kRegistersOfBlock = 65536;
  const int threads = round_up(settings_.block.width * settings_.block.height, 128);
  Compilation compilation{
      fmt::format("#include <edgepipe.cuh>\n#include <{}>\n#include <{}>\n", kParametersHeader,
                  files_.all().front().name),
      {{"edgepipe.cuh", kPreludeText}, {"stages/custom/kernel_frame.hpp", kKernelFrameText}},
      settings_.entry.value_or("edgepipe_each_pixel"),
      {fmt::format("--gpu-architecture=sm_{}", architecture), "--std=c++17",
       "--fmad=false",          // So that every GPU rounds alike.
       "--diag-error=117,940",  // A missing return.
       "--device-as-default-execution-space", "--no-source-include",
       fmt::format("--maxrregcount={}", std::min(255, kRegistersOfBlock / threads / 8 * 8)),
       fmt::format("-DEDGEPIPE_RGB={:d}", settings_.is_rgb)}};
  compilation.text += settings_.entry ? fmt::format(
                                            "void edgepipe_takes(void (*)(Image, Output));\n"
                                            "using EdgepipeEntry = decltype(edgepipe_takes({}));\n",
                                            *settings_.entry)
                                      : kEachPixel;
  std::string& parameters = compilation.headers[kParametersHeader];
  for (const Constant& constant : settings_.parameters) parameters += declaration_of(constant);
  parameters += "namespace params {}\n";
  // Habit includes these. What a kernel needs of them is there already.
  for (const char* name : {"cuda_runtime.h", "stdint.h", "cstdint"})
    compilation.headers[name] = "\n";
  for (const char* name : {"math.h", "cmath"})
    compilation.headers[name] = "#define M_PI 3.14159265358979323846\n";
  for (const KernelFiles::File& file : files_.all()) compilation.headers[file.name] = file.text;
  return compilation;
}

void UserKernel::explain(const CompileError& error) const {
  const std::string kernel = files_.all().front().path.string();
  const std::vector<Complaint> errors = CompilerLog(error.what()).errors;
  if (errors.empty()) throw UsageError(kernel, error.what());
  const auto& [name, line, message, used_in, used_at] = errors.front();
  if (const std::optional<std::string> place = place_of(errors.front()))
    throw UsageError(*place, message + and_more(errors.size() - 1));
  if (name == kParametersHeader) {
    throw ArgumentError(
        "parameters",
        fmt::format("'{}' means something in CUDA C++ already; give the parameter another name",
                    settings_.parameters.at(line - 1).name));
  }
  if (name.empty()) throw UsageError(kernel, message);
  if (!settings_.entry && mentions("__global__") && !mentions("pixel"))
    throw UsageError(kernel,
                     "it has no function 'pixel'; to launch a __global__ function, give its name "
                     "as the stage's 'entry'");
  const std::string wanted =
      settings_.entry ? fmt::format("__global__ void {}(Image in, Output out)", *settings_.entry)
                      : fmt::format("__device__ {} pixel(const Image& in, int x, int y)",
                                    settings_.is_rgb ? "float3" : "float");
  throw UsageError(kernel,
                   fmt::format("it must define '{}', with its braces closed; the compiler says: {}",
                               wanted, message));
}

}  // namespace edgepipe
