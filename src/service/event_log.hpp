#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <thread>

#include <nlohmann/json.hpp>

#include "base/channel.hpp"
#include "base/results.hpp"
#include "graph/service_file.hpp"

namespace edgepipe {

struct EventLines {
  static constexpr std::size_t kMost = 10'000;

  std::vector<nlohmann::ordered_json> lines;
  bool is_cut = false;  ///< Whether earlier ones are left out.
};

/// Keeps the events of each pipeline that records, in the state folder, for as long as their
/// footage. Safe to use from several threads.
class EventLog {
 public:
  /// Without a folder it keeps none.
  explicit EventLog(const std::filesystem::path& state_folder);
  EventLog(const EventLog&) = delete;
  EventLog& operator=(const EventLog&) = delete;
  ~EventLog() { queue_.close(); }

  void follow(const ServiceSpec& service);

  /// Never waits.
  void add(const Result& event);

  /// Nothing if it keeps none of that pipeline.
  std::optional<EventLines> between(const std::string& pipeline, Date from, Date to) const;

 private:
  struct Recording {
    std::optional<Duration> max_age;
    Date deleted_until = {};  ///< To make room.
  };

  /// By the pipeline's name, and then the output's.
  using Pipelines = std::map<std::string, std::map<std::string, Recording>>;

  void work();
  void write(const Result& result);
  void note_deletion(const Result& result);
  void expire(const std::string& pipeline) const;

  /// Its recordings' longest `max_age` goes on holding once it has none. Saving needs the lock.
  void save_limit(const std::string& pipeline) const;
  std::optional<Duration> kept_age(const std::string& pipeline) const;

  /// Nothing if the pipeline has no recording.
  std::optional<Date> kept_from(const std::string& pipeline) const;

  std::filesystem::path folder_;
  mutable std::mutex mutex_;
  Pipelines pipelines_;
  Channel<Result> queue_{10'000};
  bool has_warned_ = false;
  std::jthread writer_;  ///< Last, so that it ends first.
};

}  // namespace edgepipe
