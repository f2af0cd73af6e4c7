#pragma once

#include <mutex>

#include "sources/source_bin.hpp"

namespace edgepipe {

inline constexpr const char* kLocationIsLost =
    "the place where it was recorded is left out of the results";

struct FileSettings final : SourceSettings {
  bool auto_rotate = true;
  std::optional<bool> keep_location;

  std::unique_ptr<SourceBin> add_bin(const BinContext& context) const override;
  void check(const SourceSpec& spec) const override;
};

/// Reads its files itself, for an appsrc. It paces, seeks and rewinds, and keeps what was damaged.
class FileBin : public SourceBin {
 public:
  using SourceBin::SourceBin;

  bool prepare(Duration timeout) override;
  bool rewind() override;
  std::optional<Duration> duration() const override { return duration_; }
  std::optional<Fraction> forced_rate() const override;
  bool is_single_picture() const override { return own_rate_ == Fraction{0, 1}; }
  std::vector<std::string> caveats() const override;
  std::string damage() const override;
  bool take_as_damage(const std::string& cause) override;

 protected:
  /// `restart` is called in a seek, while nothing streams. Without it, seeks are refused.
  GstElement* add_appsrc(const GstCaps* caps, const std::function<void()>& restart = {});

  /// Whether the excerpt has any of these times, which count from the first frame.
  bool is_wanted(Duration from, Duration to) const;

  /// Only the first that is wanted is kept.
  void note_damage(const std::string& damage, Duration from, Duration to = Duration::max());
  std::string noted_damage() const;

  void note_caveat(const std::string& caveat);

  // For the constructor to set.
  std::optional<Duration> duration_;
  std::optional<Fraction> own_rate_;  ///< If its times mean nothing. Zero for a single picture.

 private:
  /// On the streaming thread. Null at the end. Without caps, it has those of the one before.
  virtual gst::Ptr<GstSample> next_sample() = 0;

  /// Has the next seek go to a keyframe before this time, and not to the start. Returns false if it
  /// cannot.
  virtual bool skip_to(Duration /*time*/) { return false; }

  bool seek();

  bool has_begun_ = false;

  mutable std::mutex mutex_;
  std::string damage_;
  std::string late_error_;  ///< An element's, after the first frame.
  std::vector<std::string> caveats_;
};

// These are null if the file is of another kind.
std::unique_ptr<SourceBin> add_y4m_bin(const BinContext& context);
std::unique_ptr<SourceBin> add_picture_bin(const BinContext& context, const FileSettings& settings);

}  // namespace edgepipe
