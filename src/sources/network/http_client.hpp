#pragma once

#include <condition_variable>
#include <mutex>
#include <stop_token>
#include <string>

#include "base/time.hpp"
#include "media/gst/pipeline.hpp"
#include "sources/network/certificate_check.hpp"

namespace edgepipe {

/// Fetches what a source's URL leads to, one thing after another, on the caller's thread.
///
/// Whatever a playlist or a redirection names, it asks only for HTTP and HTTPS, never leaves HTTPS,
/// checks each certificate, and gives the credentials to the source's own server alone. Its errors
/// are fit for the user, and quote no URL.
class HttpClient {
 public:
  struct Answer {
    std::string url;   ///< After any redirections.
    std::string type;  ///< Its Content-Type, in lower case.
    bool has_length = false;
  };

  static constexpr Clock::time_point kNoDeadline = Clock::time_point::max();

  HttpClient(const SourceSpec& spec, const NetworkSettings& settings, std::stop_token stop);

  /// Waits for the headers. `range` is "FIRST-LAST" in bytes, or empty.
  Answer get(const std::string& url, const std::string& range = {});

  /// The next bytes of the answer, as soon as there are any; empty at its end.
  std::string read(Clock::time_point deadline);

  /// When those bytes came from the network, which may be well before they were read.
  Clock::time_point arrival() const { return arrival_; }

  std::string read_rest(std::size_t max_bytes, Clock::time_point deadline);

  /// Throws once it has been stopped.
  void sleep(Duration time);

 private:
  struct Progress {
    unsigned status = 0;
    Answer answer = {};
    std::string redirection = {};
    bool has_failed = false;
  };

  Progress request(const std::string& url, const std::string& range);
  void note(GstMessage* message);

  const SourceSpec& spec_;
  Duration timeout_;
  std::stop_token stop_;
  CertificateCheck certificates_;
  Clock::time_point arrival_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  Progress progress_;
  gst::Pipeline pipeline_;
  GstElement* source_;
  GstElement* sink_;
};

/// Throws if that is no URL.
std::string resolve_url(const std::string& base, const std::string& reference);

}  // namespace edgepipe
