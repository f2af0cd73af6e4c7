#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "checkup/checkup.hpp"

namespace edgepipe {
namespace {

using Json = nlohmann::ordered_json;

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json entry(const Board& board) {
  return {{"module", or_null(board.module)},
          {"model", or_null(board.model)},
          {"jetpack", or_null(board.jetpack)},
          {"l4t", or_null(board.l4t)},
          {"power_mode", board.power_mode ? Json(board.power_mode->name) : Json()},
          {"power_modes", names_of(board.power_modes)}};
}

Json entry(const Device& device) {
  const std::optional gpu = device.gpu_facts();
  if (!gpu) return nullptr;
  return {{"name", device.name()},
          {"sm_count", gpu->multiprocessors},
          {"compute_capability", gpu->capability},
          {"memory_bytes", gpu->memory_bytes},
          {"driver_cuda", gpu->driver_cuda},
          {"built_cuda", gpu->built_cuda}};
}

Json entry(const CodecTrial& trial) {
  return {{"codec", name_of(trial.codec)},     {"role", trial.encodes ? "encoder" : "decoder"},
          {"hardware", trial.in_hardware},     {"works", !trial.element.empty()},
          {"element", or_null(trial.element)}, {"nvmm", trial.in_nvmm},
          {"trouble", or_null(trial.trouble)}};
}

Json entry(const CameraMode& mode) {
  return {
      {"format", mode.format}, {"width", mode.width}, {"height", mode.height}, {"fps", mode.fps}};
}

Json entry(const Problem& problem) {
  return {{"problem", problem.what}, {"remedy", problem.remedy}};
}

Json entry(const RuntimeFacts::ProviderTrial& trial) {
  return {{"name", name_of(trial.provider)}, {"trouble", or_null(trial.trouble)}};
}

Json entry(const Camera& camera);

template <typename Item>
Json entries(const std::vector<Item>& items) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(entry(item));
  return list;
}

Json entry(const Camera& camera) {
  return {{"device", camera.device.string()},
          {"stable_path", or_null(camera.stable_path)},
          {"name", or_null(camera.name)},
          {"csi", camera.is_csi},
          {"modes", entries(camera.modes)}};
}

}  // namespace

Json to_json(const Checkup& checkup) {
  Json groups = Json::object();
  for (const auto& [name, membership] : checkup.groups)
    groups[name] = membership == Membership::member;
  return {{"program", checkup.program},
          {"system", checkup.system},
          {"jetson", checkup.board ? entry(*checkup.board) : Json()},
          {"gpu", entry(*checkup.device)},
          {"memory", name_of(checkup.device->preferred_memory_mode())},
          {"gstreamer", checkup.gstreamer},
          {"ffmpeg", checkup.ffmpeg},
          {"groups", groups},
          {"codecs", entries(checkup.codecs)},
          {"onnx_runtime",
           {{"version", or_null(checkup.onnx_runtime.version)},
            {"trouble", or_null(checkup.onnx_runtime.trouble)},
            {"providers", entries(checkup.onnx_runtime.providers)}}},
          {"cameras", entries(checkup.cameras)},
          {"problems", entries(problems_of(checkup))}};
}

}  // namespace edgepipe
