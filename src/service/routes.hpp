#pragma once

#include <atomic>
#include <mutex>
#include <string>

#include "service/subject.hpp"

namespace edgepipe {

struct Answer {
  /// One line for a person to read.
  static Answer text(int status, const std::string& line) {
    return {status, "text/plain; charset=utf-8", line + '\n'};
  }

  int status;
  std::string type;
  std::string body;
};

/// What each route answers, once a request has been admitted. Safe to use from several threads.
class Routes {
 public:
  explicit Routes(Subject& subject) : subject_(subject) {}

  /// A file of the page; its front, if the name is empty.
  static Answer page(const std::string& name);

  Answer health() const;
  Answer status() const;
  Answer metrics() const;
  Answer outline(const std::string& pipeline, bool allows_changes) const;
  Answer yaml(const std::string& pipeline) const;

  /// `picture` and `width` may be empty.
  Answer snapshot(const std::string& pipeline, const std::string& picture,
                  const std::string& width);

  /// These two answer with the new outline.
  Answer change(const std::string& pipeline, const std::string& changes);
  Answer revert(const std::string& pipeline);

  /// Requests for pictures that may wait at once. More are refused, to leave threads for the rest.
  static constexpr int kMostSnapshots = 32;

 private:
  Answer take_snapshot(const std::string& pipeline, const std::string& picture, int width);
  Answer revise(const std::string& pipeline, const Subject::Revision& revision);

  Subject& subject_;
  std::atomic<int> snapshots_ = 0;
  std::mutex encoding_;  ///< However many watch, they get one core.
};

}  // namespace edgepipe
