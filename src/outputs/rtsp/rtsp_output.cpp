#include "base/text.hpp"
#include "keys/access.hpp"
#include "outputs/output_type.hpp"
#include "outputs/rtsp/server.hpp"

namespace edgepipe {
namespace {

class RtspOutput final : public PacketSink {
 public:
  explicit RtspOutput(std::shared_ptr<rtsp::Audience> audience)
      : audience_(std::move(audience)), ticket_(audience_->take_over()) {}

  Demand demand(const Frame& frame) override {
    ++frames_;
    return audience_->demand(ticket_, frame.time);
  }

  void write(const Packet& packet) override { audience_->send(ticket_, packet); }
  OutputStatus status() const override { return {.frames = frames_, .viewers = audience_->size()}; }

 private:
  std::shared_ptr<rtsp::Audience> audience_;
  int ticket_;
  std::atomic<std::int64_t> frames_ = 0;  ///< Also those that nobody watches.
};

OutputSetup configure_rtsp(const OutputRequest& request) {
  const Uri& uri = request.uri;
  const NetworkUri url = uri.network(8554, "rtsp://127.0.0.1:8554/camera");
  const bool is_plain = lower_case(url.path).find_first_not_of(
                            "abcdefghijklmnopqrstuvwxyz0123456789-_.~/") == std::string::npos;
  if (url.path.empty() || url.path.ends_with('/') || !is_plain)
    uri.refuse("end it with a name of letters, digits and - _ . ~ as in rtsp://127.0.0.1:8554/cam");
  const Credentials login = read_credentials(request.entry, request.arguments, url.credentials);
  check_listener(uri.origin(), url.address, login, request.arguments.get<bool>("public"));

  const EncoderKeys encoder = read_encoder_keys(request.arguments, request.entry);
  const auto open = [=](const OutputContext& context) {
    const rtsp::Tracks tracks{encoder.copies ? std::nullopt : std::optional(encoder.codec),
                              context.camera_sound != nullptr};
    return std::make_unique<RtspOutput>(
        rtsp::Server::at(url.address)->serve(url.path, tracks, login));
  };
  const std::string server = "rtsp://" + url.address.text();
  return {.takes = TakesPackets{open, encoder},
          .label = server + url.path,
          .is_video = true,
          .needs_real_time = true,
          .listens = url.address,
          .claims = {{server + url.path},
                     {server + " for " + login.user, "has this port and user with another password",
                      login.password}}};
}

const OutputRegistration kRtspOutput({{"rtsp://"},
                                      joined(encoder_parameters(), listener_parameters()),
                                      configure_rtsp});

}  // namespace
}  // namespace edgepipe
