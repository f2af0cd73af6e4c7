#include "calibrate/inputs.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "sources/source.hpp"

namespace edgepipe::calibrate {
namespace fs = std::filesystem;
namespace {

Input input_at(const std::string& uri, const std::vector<std::string>& settings) {
  Draft draft = read_draft(parse_document(
      "{sources: {input: {audio: false}}, stages: [{type: grayscale}], outputs: {gray: {uri: "
      "'null://'}}}",
      "calibrate"));
  set_uri(draft.sources.front(), uri, "INPUT");
  for (const std::string& setting : settings) {
    if (!setting.starts_with("input."))
      throw UsageError("--set", "write input.KEY=VALUE, as in --set input.width=1920");
  }
  apply_overrides({{}, {}, settings}, draft);
  return {std::make_shared<Graph>(build_graph(draft, {}))};
}

std::vector<fs::path> pictures_in(const fs::path& folder) {
  std::vector<fs::path> pictures;
  std::error_code error;
  std::error_code ignored;
  for (const fs::path& file : fs::directory_iterator(folder, error)) {
    if (has_picture_extension(file) && !file.filename().string().starts_with('.') &&
        !fs::is_directory(file, ignored))
      pictures.push_back(file);
  }
  if (error) throw UsageError(cannot_read(folder.string(), error.message()));
  if (pictures.empty()) {
    throw UsageError(
        fmt::format("there are no pictures in '{}' that are named as PNG, JPEG, BMP, TIFF or WebP; "
                    "name their own folder, the files themselves, or a video",
                    folder.string()));
  }
  std::ranges::sort(pictures);
  return pictures;
}

}  // namespace

bool Input::is_picture() const {
  return source().is_file() && has_picture_extension(source().path);
}

std::vector<Input> find_inputs(const std::vector<std::string>& uris,
                               const std::vector<std::string>& settings) {
  std::vector<Input> inputs;
  const auto add = [&](const Input& input) {
    if (input.source().is_file()) check_input_file(input.source());
    inputs.push_back(input);
  };
  for (const std::string& uri : uris) {
    if (uri.empty()) throw UsageError("an input's name is empty");
    const Input named = input_at(uri, settings);
    const SourceSpec& source = named.source();
    std::error_code ignored;
    std::vector<fs::path> pictures;
    if (source.is_sequence) pictures = source.files();
    if (fs::is_directory(source.path, ignored)) pictures = pictures_in(source.path);
    if (pictures.empty()) add(named);
    for (const fs::path& picture : pictures) add(input_at(picture, settings));
  }
  return inputs;
}

}  // namespace edgepipe::calibrate
