#include "stages/detection/model_file.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.hpp"
#include "keys/parameter.hpp"
#include "stages/detection/in_use.hpp"

namespace edgepipe {
namespace {

using kernels::NumberType;

constexpr int kUsualSide = 640;
constexpr double kMostNumbers = 1 << 28;  ///< In one tensor.
constexpr const char* kPixelMask = "pixel_mask";
constexpr const char* kTargetSize = "orig_target_sizes";

void settle_side(std::int64_t& side, std::optional<int> asked, const char* key) {
  if (side < 0) side = asked.value_or(kUsualSide);
  if (asked && side != *asked) {
    throw ArgumentError(key, fmt::format("the model's {} is fixed at {}; leave '{}' out, or export "
                                         "it anew",
                                         key, side, key));
  }
}

void settle_picture(TensorSpec& picture, std::optional<int> width, std::optional<int> height) {
  std::vector<std::int64_t>& shape = picture.shape;
  const auto is_open_or = [](std::int64_t size, int wanted) { return size < 0 || size == wanted; };
  const bool has_floats =
      picture.element == NumberType::float32 || picture.element == NumberType::float16;
  if (shape.size() != 4 || !is_open_or(shape[0], 1) || !is_open_or(shape[1], 3) || !has_floats) {
    throw Error(
        fmt::format("its input is {}{}, but must be one picture: [1, 3, height, width], "
                    "of float32 or float16",
                    picture.description(), has_floats ? "" : " of another type"));
  }
  shape[0] = 1;
  shape[1] = 3;
  settle_side(shape[2], height, "height");
  settle_side(shape[3], width, "width");
  if (std::min(shape[2], shape[3]) < 1 || std::max(shape[2], shape[3]) > ModelFile::kLargestSide) {
    throw Error(fmt::format("its input is {}, but a side must be from 1 to {}",
                            picture.description(), ModelFile::kLargestSide));
  }
}

void settle_inputs(ModelFile& model, std::optional<int> width, std::optional<int> height) {
  const auto is_picture = [](const TensorSpec& input) {
    return input.name != kPixelMask && input.name != kTargetSize;
  };
  if (std::ranges::count_if(model.inputs, is_picture) != 1) {
    throw Error(
        fmt::format("it must take one picture, and at most {} and {} besides, but takes: {}",
                    kPixelMask, kTargetSize, printable(join(names_of(model.inputs)))));
  }
  std::ranges::partition(model.inputs, is_picture);
  settle_picture(model.inputs.front(), width, height);
  for (TensorSpec& input : std::span(model.inputs).subspan(1)) {
    const std::vector<std::int64_t> usual =
        input.name == kTargetSize ? std::vector<std::int64_t>{1, 2}
                                  : std::vector<std::int64_t>{1, model.height(), model.width()};
    for (std::size_t i = 0; i < std::min(usual.size(), input.shape.size()); ++i) {
      if (input.shape[i] < 0) input.shape[i] = usual[i];
    }
    if (input.shape.size() != usual.size() || input.element_bytes() < 4 ||
        input.count() > kMostNumbers)
      throw Error(fmt::format("its input {} is of an unknown kind", input.description()));
  }
}

/// Runs it once, unless its declaration tells all.
void settle_outputs(ModelFile& model, Session& session) {
  std::erase_if(model.outputs, [](const TensorSpec& spec) { return spec.element_bytes() == 0; });
  const auto is_open = [](const TensorSpec& output) {
    return output.shape.empty() || std::ranges::min(output.shape) < 0;
  };
  const auto refuse_large = [](const TensorSpec& output) {
    if (output.count() > kMostNumbers)
      throw Error(fmt::format("its output {} has over 2^28 numbers", output.description()));
  };
  const auto is_table = [&] {
    const std::vector<std::int64_t>& shape = model.outputs.front().shape;
    return shape.size() == 3 && shape[1] > shape[2];
  };
  std::ranges::for_each(model.outputs, refuse_large);
  if (model.outputs.empty() || (std::ranges::none_of(model.outputs, is_open) && !is_table()))
    return;

  std::vector<std::vector<std::uint8_t>> contents;
  for (const TensorSpec& input : model.inputs)
    session.bind_input(input, contents.emplace_back(model.contents_of(input)).data());
  for (const TensorSpec& output : model.outputs) session.bind_output(output, nullptr);
  try {
    session.run();
  } catch (const Error& error) {
    throw Error(fmt::format(
        "it fails on a picture of {}x{}{}: {}", model.width(), model.height(),
        model.width() % 32 + model.height() % 32 > 0 ? "; most models need multiples of 32" : "",
        error.what()));
  }
  for (std::size_t i = 0; i < model.outputs.size(); ++i) model.outputs[i] = session.output(i).first;
  std::ranges::for_each(model.outputs, refuse_large);
  const auto [table, data] = session.output(0);
  for (int at = 0; is_table() && at < table.count(); at += static_cast<int>(table.shape[2]))
    model.largest_x = std::max(model.largest_x, kernels::number_at(data, table.element, at));
}

ModelFile examine_model(const std::filesystem::path& path, std::optional<int> width,
                        std::optional<int> height) {
  std::optional<Session> session;
  try {
    session.emplace(path, SessionSettings{.optimizes = false});
  } catch (const Error& error) {
    throw Error(fmt::format("it is no model that ONNX Runtime {} can load ({}){}",
                            OnnxRuntime::get().version(), error.what(),
                            path.extension() == ".onnx" ? "" : "; export it as .onnx"));
  }
  ModelFile model{path,
                  session->inputs(),
                  session->outputs(),
                  session->metadata("names"),
                  session->metadata("task"),
                  session->metadata("end2end") == "True" ||
                      session->metadata("args").find("'nms': True") != std::string::npos};
  settle_inputs(model, width, height);
  settle_outputs(model, *session);
  return model;
}

}  // namespace

std::shared_ptr<const ModelFile> ModelFile::read(const std::filesystem::path& path,
                                                 std::optional<int> width,
                                                 std::optional<int> height) {
  static InUse<std::string, const ModelFile> files;
  try {
    OnnxRuntime::get();
  } catch (const Error& error) {
    throw ArgumentError("model", error.what());
  }
  struct stat file{};
  if (stat(path.c_str(), &file) != 0 || access(path.c_str(), R_OK) != 0)
    throw ArgumentError("model", cannot_read(path.string(), system_message(errno)));
  if (!S_ISREG(file.st_mode))
    throw ArgumentError("model", cannot_read(path.string(), "it is not a plain file"));
  const std::string key =
      fmt::format("{} {} {} {}.{} {}x{}", file.st_dev, file.st_ino, file.st_size,
                  file.st_ctim.tv_sec, file.st_ctim.tv_nsec, width.value_or(0), height.value_or(0));
  try {
    return files.find_or(
        key, [&] { return std::make_shared<ModelFile>(examine_model(path, width, height)); });
  } catch (const ArgumentError&) {
    throw;
  } catch (const Error& error) {
    throw ArgumentError("model", fmt::format("cannot use '{}': {}", path.string(), error.what()));
  }
}

std::vector<std::uint8_t> ModelFile::contents_of(const TensorSpec& input) const {
  std::vector<std::uint8_t> bytes(input.bytes());
  if (input.name == inputs.front().name) return bytes;
  for (std::size_t at = 0; at < bytes.size(); at += input.element_bytes()) {
    // With the input's own size as the target's, the boxes come in its pixels.
    const int side = at == 0 ? width() : height();
    const std::int64_t whole = input.name == kTargetSize ? side : 1;
    const auto real = static_cast<float>(whole);
    std::memcpy(&bytes[at],
                input.element == NumberType::float32 ? static_cast<const void*>(&real) : &whole,
                input.element_bytes());
  }
  return bytes;
}

}  // namespace edgepipe
