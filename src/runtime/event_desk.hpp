#pragma once

#include <deque>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "outputs/output.hpp"

namespace edgepipe {

/// Hands the events of one pipeline's lanes to the outputs that take them, which may be another
/// lane's. Safe to use from several threads.
class EventDesk {
 public:
  struct Listener {
    std::shared_ptr<Output> output;
    std::set<std::string> hears;
    std::set<std::string> cameras;       ///< The sources among those.
    std::set<std::string> started = {};  ///< The stages that owe it an end.
    std::exception_ptr failure = {};
  };

  /// Replaces the lane's listeners. New ones are told how their sources stand, and of the starts
  /// of events that are under way.
  void listen(const void* lane, std::vector<Listener> listeners);

  /// Throws what writing to one of them has thrown, on whichever thread.
  void check(const void* lane);

  void post_start(const std::string& stage, const Record& record);

  /// To those that were told of the start, whatever they hear by now.
  void post_end(const std::string& stage, const Record& record);

  void post_state(const std::string& source, bool is_up, const Record& record);

  void post_to_all(const Record& record);

  /// The JSON of the latest few, whoever took them, in order.
  std::vector<std::string> recent();

 private:
  template <typename Predicate>
  void post(const Record& record, const Predicate& is_for);

  void tell_states(const Listener& listener) const;

  struct State {
    bool is_up;
    Record record;
  };

  std::mutex mutex_;
  std::map<const void*, std::vector<Listener>> listeners_;
  std::map<std::string, State> states_;   ///< By source.
  std::map<std::string, Record> starts_;  ///< By stage, until their ends.
  std::deque<std::string> recent_;
};

}  // namespace edgepipe
