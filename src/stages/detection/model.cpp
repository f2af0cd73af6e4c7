#include "stages/detection/model.hpp"

#include <thread>
#include <tuple>

#include <sys/resource.h>
#include <unistd.h>

#include "base/health.hpp"
#include "stages/detection/in_use.hpp"

namespace edgepipe {
namespace {

/// Of the loading thread, and so of the threads that ONNX Runtime starts on it. Frames go first.
constexpr int kNiceness = 10;

std::atomic<int> models_loading = 0;

}  // namespace

/// First come, first served: a mutex would let one camera starve the others.
class LoadedModel::Turn {
 public:
  explicit Turn(LoadedModel& model) : model_(model) {
    std::unique_lock lock(model.mutex_);
    const std::uint64_t mine = model.turns_given_++;
    model.changed_.wait(lock, [&] { return model.turns_done_ == mine; });
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

  ~Turn() {
    const std::scoped_lock lock(model_.mutex_);
    ++model_.turns_done_;
    model_.changed_.notify_all();
  }

 private:
  LoadedModel& model_;
};

LoadedModel::LoadedModel(std::shared_ptr<const ModelFile> file, ModelFormat format, Device& device)
    : file_(std::move(file)), format_(std::move(format)), memory_(*file_, format_, device) {}

std::shared_ptr<LoadedModel> LoadedModel::start(std::shared_ptr<const ModelFile> file,
                                                ModelFormat format, std::optional<Provider> asked,
                                                Device& device) {
  auto model = std::make_shared<LoadedModel>(std::move(file), std::move(format), device);
  ++models_loading;
  std::thread([model, asked]() mutable {
    setpriority(PRIO_PROCESS, gettid(), std::max(kNiceness, getpriority(PRIO_PROCESS, 0)));
    model->load(asked);
    model.reset();
    --models_loading;
  }).detach();
  return model;
}

bool LoadedModel::is_any_loading() { return models_loading > 0; }

void LoadedModel::load(std::optional<Provider> asked) {
  LoadedSession session;
  std::string failure;
  try {
    session = load_session(*file_, memory_, asked);
    (session.provider == Provider::cpu ? memory_.on_gpu : memory_.on_host).reset();
  } catch (const std::exception& error) {
    failure = error.what();
  }
  const std::scoped_lock lock(mutex_);
  session_ = std::move(session);
  failure_ = failure;
  has_loaded_ = true;
  changed_.notify_all();
}

bool LoadedModel::wait_until_loaded(std::chrono::nanoseconds patience) const {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, patience, [this] { return has_loaded_; });
}

std::optional<Provider> LoadedModel::provider() const {
  const std::scoped_lock lock(mutex_);
  return session_.run ? std::optional(session_.provider) : std::nullopt;
}

std::string LoadedModel::failure() const {
  const std::scoped_lock lock(mutex_);
  return failure_;
}

bool LoadedModel::detect(const Job& job) {
  const bool on_cpu = session_.provider == Provider::cpu;
  const std::optional<Tensors>& tensors = on_cpu ? memory_.on_host : memory_.on_gpu;
  if (!session_.run || !tensors) return false;
  const Stream& stream = *memory_.stream;
  bool has_run = true;
  {
    const Turn turn(*this);
    const health::MustFinish scope("running a model");
    job.ready->precede(stream);
    kernels::make_tensor(stream.handle(), job.picture, job.area, format_.input, tensors->picture());
    if (on_cpu) memory_.finish();
    try {
      session_.run();
    } catch (const Error& error) {
      const std::scoped_lock lock(mutex_);
      failure_ = "the model failed: " + std::string(error.what());
      has_run = false;
    }
    if (has_run) {
      kernels::find_boxes(stream.handle(), tensors->decoding(), job.selection,
                          memory_.scratch.get(), job.found);
    }
    job.done->record(stream);
  }
  // So that a camera's next picture is its newest. Other cameras queue theirs meanwhile.
  job.done->wait();
  return has_run;
}

std::shared_ptr<Model> Model::shared(const std::shared_ptr<const ModelFile>& file,
                                     const ModelFormat& format, std::optional<Provider> asked) {
  static InUse<std::tuple<const ModelFile*, Layout, std::optional<Provider>>, Model> models;
  return models.find_or({file.get(), format.layout, asked},
                        [&] { return std::make_shared<Model>(file, format, asked); });
}

std::shared_ptr<LoadedModel> Model::on(Device& device) {
  const std::scoped_lock lock(mutex_);
  const bool has_failed = loaded_ && loaded_->wait_until_loaded({}) && !loaded_->provider();
  if (!loaded_ || has_failed || is_on_gpu_ != device.is_gpu())
    loaded_ = LoadedModel::start(file_, format_, asked_, device);
  is_on_gpu_ = device.is_gpu();
  return loaded_;
}

std::optional<Provider> Model::provider() const {
  const std::scoped_lock lock(mutex_);
  return loaded_ ? loaded_->provider() : std::nullopt;
}

}  // namespace edgepipe
