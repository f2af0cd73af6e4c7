#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "service/drawn_masks.hpp"

namespace edgepipe {

/// What has been changed on the page, as a file for each pipeline in the state folder.
class SavedChanges {
 public:
  /// Makes the saved changes in the service's pipelines. One whose changes cannot be read, or whose
  /// drawn mask has lost its place, is `blocked`. It writes nothing.
  explicit SavedChanges(ServiceSpec& service);
  SavedChanges() = default;

  /// Whether this pipeline is blocked by an edit of the files.
  bool has_lost_mask(const std::string& pipeline) const { return lost_masks_.contains(pipeline); }

  /// Once those pipelines run: logs what was restored, and saves it as it now stands.
  void confirm(const ServiceSpec& service) const;

  /// Throws if it cannot.
  void save(const PipelineSpec& pipeline) const;

 private:
  std::filesystem::path file_of(const std::string& pipeline) const;

  /// `owner` is the name of the pipeline that saved it. Throws if the file is not as we write it.
  void restore(const std::string& owner, std::vector<PipelineSpec>& pipelines);
  void block_owners_of_blocked_heirs(std::vector<PipelineSpec>& pipelines) const;
  void restore_stages(const nlohmann::json& stages, PipelineSpec& pipeline);

  std::filesystem::path folder_;
  std::vector<PipelineSpec> on_disk_;  ///< For their sources.
  std::set<std::string> lost_masks_;
  std::map<std::string, std::set<std::string>> heirs_;  ///< Who has taken over an owner's changes.
  std::vector<std::string> dropped_;                    ///< Warnings.
};

}  // namespace edgepipe
