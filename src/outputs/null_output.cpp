#include <atomic>

#include "outputs/output_type.hpp"

namespace edgepipe {
namespace {

class NullOutput final : public FrameSink {
 public:
  void write(const Frame& /*frame*/) override { ++frames_; }
  OutputStatus status() const override { return {"discarded", frames_}; }

 private:
  std::atomic<std::int64_t> frames_ = 0;
};

OutputSetup configure_null(const OutputRequest& request) {
  request.uri.require_nothing_more();
  const auto open = [](const OutputContext& /*context*/) { return std::make_unique<NullOutput>(); };
  return {.takes = TakesFrames{open}, .never_waits = true};
}

const OutputRegistration kNullOutput({{"null://"}, {}, configure_null});

}  // namespace
}  // namespace edgepipe
