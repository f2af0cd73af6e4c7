#pragma once

#include <map>

#include "media/containers/file_reader.hpp"

namespace edgepipe {

/// The packets of one of a file's tracks, on a timeline that all its tracks share.
class Demuxer {
 public:
  /// Told between which times packets are missing. The second is `Duration::max()` at the end.
  using LossHandler = std::function<void(Duration, Duration)>;

  /// Reads the track that has this place among those of its type. Throws if there is none.
  Demuxer(std::filesystem::path path, AVMediaType type, int place, std::stop_token stop);

  void on_loss(LossHandler handler) { on_loss_ = std::move(handler); }

  // What these give is valid until the next `seek` or `rewind`.
  const FileReader& file() const { return *file_; }
  AVStream& track() const { return *file_->format().streams[index_]; }

  /// Those of the video's programme, without cover pictures.
  std::vector<AVStream*> tracks(AVMediaType type) const;

  /// Null at the end.
  av::Ptr<AVPacket> read();

  /// To about this time, and not always to a keyframe. If it cannot, it rewinds and returns false.
  bool seek(Duration time);

  void rewind();

 private:
  /// Of one track of an MPEG stream, in nanoseconds.
  struct Progress {
    std::int64_t offset;
    std::int64_t end;
  };

  struct Previous {
    Duration time{};
    Duration step = Duration::max() / 2;
    std::int64_t position = 0;
    int doubt = 0;  ///< For how many more packets a gap would be a loss.
  };

  void forget_progress();
  void close_jump(AVPacket& packet);
  void look_for_gap(const AVPacket& packet);
  bool has_skipped_chunks(Duration last) const;
  bool has_no_jump(const AVStream& video);

  std::filesystem::path path_;
  LossHandler on_loss_ = [](Duration /*from*/, Duration /*to*/) {};
  std::stop_token stop_;
  std::unique_ptr<FileReader> file_;
  int index_ = 0;
  std::map<int, Progress> progress_;
  std::optional<Progress> furthest_;  ///< The latest offset, and the latest end.
  std::optional<Previous> previous_;
  std::optional<bool> can_seek_;
};

}  // namespace edgepipe
