#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace edgepipe {

struct ModelFile;

/// The names of a model's classes, by their numbers.
using ClassNames = std::vector<std::string>;

inline constexpr int kMostModelClasses = 65536;

/// Empty if it has none.
ClassNames labels_in_model(const ModelFile& model);

/// A name on each line; or JSON or YAML that has them under `id2label` or `names`. Throws
/// `UsageError`.
ClassNames read_labels(const std::filesystem::path& file);

}  // namespace edgepipe
