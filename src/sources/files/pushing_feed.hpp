#pragma once

#include <mutex>

#include "sources/feed.hpp"

namespace edgepipe {

/// A feed that reads its files itself.
class PushingFeed : public Feed {
 public:
  std::string damage() const override;
  std::vector<std::string> caveats() const override;

 protected:
  explicit PushingFeed(const FeedSite& site) : spec_(site.spec) {}

  /// `restart` is called in a seek, while nothing streams. Without it, seeks are refused.
  GstElement* add_source(gst::Pipeline& pipeline, const GstCaps* caps,
                         const std::function<void()>& restart = {});

  /// Whether the excerpt has any of these times, which count from the first frame.
  bool is_wanted(Duration from, Duration to) const;

  /// Only the first that is wanted is kept.
  void note_damage(const std::string& damage, Duration from, Duration to = Duration::max());

  void note_caveat(const std::string& caveat);
  const SourceSpec& spec() const { return spec_; }

 private:
  /// On the streaming thread. Null at the end. Without caps, it has those of the one before.
  virtual gst::Ptr<GstSample> next_sample() = 0;

  const SourceSpec& spec_;
  bool has_begun_ = false;

  mutable std::mutex mutex_;
  std::string damage_;
  std::vector<std::string> caveats_;
};

}  // namespace edgepipe
