#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "stages/detection/loading.hpp"

namespace edgepipe {

/// A model that loads in the background, and then takes the pictures of all its cameras in turn.
/// Safe to use from several threads.
class LoadedModel {
 public:
  static std::shared_ptr<LoadedModel> start(std::shared_ptr<const ModelFile> file,
                                            ModelFormat format, std::optional<Provider> asked,
                                            Device& device);

  /// Whether any is loading. That cannot be interrupted, and the library must not be torn down
  /// under it.
  static bool is_any_loading();

  LoadedModel(std::shared_ptr<const ModelFile> file, ModelFormat format, Device& device);

  /// Whether loading has ended by then, well or not.
  bool wait_until_loaded(std::chrono::nanoseconds patience) const;

  /// Nothing until it runs.
  std::optional<Provider> provider() const;

  /// Why `detect` last failed.
  std::string failure() const;

  struct Job {
    kernels::TensorSource picture;
    Rectangle area;
    kernels::Selection selection;
    kernels::FoundBoxes* found;
    const DeviceEvent* ready;  ///< Follows what makes the picture.
    DeviceEvent* done;         ///< The caller's own, for waiting.
  };

  /// Once it has loaded. It returns when the boxes are there, or false if the model fails.
  bool detect(const Job& job);

 private:
  class Turn;

  void load(std::optional<Provider> asked);

  std::shared_ptr<const ModelFile> file_;
  ModelFormat format_;
  ModelMemory memory_;
  LoadedSession session_;

  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  bool has_loaded_ = false;
  std::string failure_;
  std::uint64_t turns_given_ = 0;
  std::uint64_t turns_done_ = 0;
};

/// A model as a stage names it. Stages that name it alike share one.
class Model {
 public:
  static std::shared_ptr<Model> shared(const std::shared_ptr<const ModelFile>& file,
                                       const ModelFormat& format, std::optional<Provider> asked);

  Model(std::shared_ptr<const ModelFile> file, ModelFormat format, std::optional<Provider> asked)
      : file_(std::move(file)), format_(std::move(format)), asked_(asked) {}

  /// Starts to load it, unless that has been done for such a device.
  std::shared_ptr<LoadedModel> on(Device& device);

  std::optional<Provider> provider() const;

 private:
  std::shared_ptr<const ModelFile> file_;
  ModelFormat format_;
  std::optional<Provider> asked_;

  mutable std::mutex mutex_;
  std::shared_ptr<LoadedModel> loaded_;
  bool is_on_gpu_ = false;
};

}  // namespace edgepipe
