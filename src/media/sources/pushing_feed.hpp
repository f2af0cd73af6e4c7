#pragma once

#include <mutex>

#include "media/sources/feed.hpp"

namespace edgepipe {

/// A feed that reads its files itself.
class PushingFeed : public Feed {
 public:
  std::string damage() const override;

 protected:
  GstElement* add_source(gst::Pipeline& pipeline, const GstCaps* caps);

  /// Only the first is kept.
  void note_damage(const std::string& damage);

 private:
  /// On the streaming thread. Null at the end. An `Error` ends the feed too, and is its damage.
  virtual gst::Ptr<GstBuffer> next_buffer() = 0;

  void push_to(GstElement* source);

  mutable std::mutex mutex_;
  std::string damage_;
};

}  // namespace edgepipe
