#include "sources/network/http_client.hpp"

#include <utility>

#include <fmt/core.h>
#include <gst/app/gstappsink.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sources/network/network_bin.hpp"

namespace edgepipe {
namespace {

constexpr int kMostRedirections = 8;
constexpr int kQueuedReads = 256;
constexpr Duration kReadInterval = std::chrono::milliseconds(50);
constexpr auto kUrlFlags = static_cast<GUriFlags>(G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED |
                                                  G_URI_FLAGS_SCHEME_NORMALIZE);

/// What the credentials are bound to.
struct HttpServer {
  std::string scheme;
  std::string host;
  int port = -1;  ///< For the scheme's own.

  bool operator==(const HttpServer&) const = default;
};

/// The second is the URL as it was understood here, so that libsoup cannot take it for another.
std::pair<HttpServer, std::string> split_http_url(const std::string& url) {
  const std::unique_ptr<GUri, decltype(&g_uri_unref)> parts(
      g_uri_parse(url.c_str(), kUrlFlags, nullptr), g_uri_unref);
  if (!parts || g_uri_get_host(parts.get()) == nullptr ||
      !contains({"http", "https"}, g_uri_get_scheme(parts.get())))
    throw Error(
        "it refers to something that is neither http:// nor https://, which is not followed");
  return {{g_uri_get_scheme(parts.get()), lower_case(g_uri_get_host(parts.get())),
           g_uri_get_port(parts.get())},
          gst::take(g_uri_to_string_partial(parts.get(), G_URI_HIDE_USERINFO))};
}

std::string response_header(const GstStructure* report, std::string_view name) {
  const GstStructure* headers =
      gst_value_get_structure(gst_structure_get_value(report, "response-headers"));
  for (int i = 0; i < gst_structure_n_fields(headers); ++i) {
    const gchar* field = gst_structure_nth_field_name(headers, i);
    const gchar* value = gst_structure_get_string(headers, field);
    if (value != nullptr && lower_case(field) == name) return value;
  }
  return "";
}

std::string explain_http_status(unsigned status, bool is_own_server) {
  const bool is_refusal = status == 401 || status == 403;
  if (is_refusal && !is_own_server)
    return "it refers to another server, which asks for credentials; give that server's address";
  if (status == 401) return kCredentialsRefused;
  if (is_refusal)
    return "the camera forbids it (HTTP 403); check 'user' and 'password', and any token in the "
           "URL";
  if (status == 404) return kNoSuchStream;
  return fmt::format("the camera answers with HTTP status {}", status);
}

}  // namespace

std::string resolve_url(const std::string& base, const std::string& reference) {
  const std::string url =
      gst::take(g_uri_resolve_relative(base.c_str(), reference.c_str(), kUrlFlags, nullptr));
  if (url.empty()) throw Error("it refers to a malformed URL");
  return url;
}

HttpClient::HttpClient(const SourceSpec& spec, const NetworkSettings& settings,
                       std::stop_token stop)
    : spec_(spec),
      timeout_(settings.connect_timeout),
      stop_(std::move(stop)),
      certificates_(settings.tls),
      pipeline_([this](GstMessage* message) { note(message); }),
      source_(pipeline_.add({"souphttpsrc", gst::kGood})),
      sink_(pipeline_.add({"appsink", gst::kBase})) {
  // Its own redirections would take the credentials along. Without a proxy of its own, it follows
  // the system's settings, exceptions included.
  g_object_set(source_, "automatic-redirect", FALSE, "proxy", "", "keep-alive", TRUE, "retries", 0,
               "timeout", 0, "iradio-mode", FALSE, "user-agent", "edgepipe", nullptr);
  certificates_.apply_to_souphttpsrc(source_);
  g_object_set(sink_, "sync", FALSE, "async", FALSE, "max-buffers", kQueuedReads,
               "enable-last-sample", FALSE, nullptr);
  gst::Pipeline::link({source_, sink_});
  gst::add_probe(source_, "src", GST_PAD_PROBE_TYPE_BUFFER, [](GstPadProbeInfo* info) {
    GstBuffer* buffer = gst_buffer_make_writable(gst_pad_probe_info_get_buffer(info));
    buffer->pts = Duration(Clock::now().time_since_epoch()).count();
    info->data = buffer;
    return GST_PAD_PROBE_OK;
  });
}

HttpClient::Answer HttpClient::get(const std::string& url, const std::string& range) {
  const HttpServer own = split_http_url(spec_.location).first;
  std::string next = url;
  bool is_encrypted = own.scheme == "https";
  for (int i = 0; i <= kMostRedirections; ++i) {
    const auto [server, address] = split_http_url(next);
    if (std::exchange(is_encrypted, server.scheme == "https") && !is_encrypted)
      throw Error(
          "it refers from https:// to http://, which is not followed; give the http:// address");
    const bool is_own = server == own || (server == HttpServer{"https", own.host} && own.port < 0);
    const bool logs_in = is_own && !spec_.credentials.empty();
    g_object_set(source_, "user-id", logs_in ? spec_.credentials.user.c_str() : nullptr, "user-pw",
                 logs_in ? spec_.credentials.password.c_str() : nullptr, nullptr);
    Progress got = request(address, range);
    if (got.status / 100 == 3 && !got.redirection.empty()) {
      next = resolve_url(address, got.redirection);
      continue;
    }
    if (got.status != (range.empty() ? 200U : 206U))
      throw Error(explain_http_status(got.status, is_own));
    got.answer.url = address;
    return got.answer;
  }
  throw Error("its redirections do not end");
}

HttpClient::Progress HttpClient::request(const std::string& url, const std::string& range) {
  pipeline_.stop();
  GstStructure* headers = gst_structure_new_empty("headers");
  if (!range.empty())
    gst_structure_set(headers, "Range", G_TYPE_STRING, ("bytes=" + range).c_str(), nullptr);
  g_object_set(source_, "location", url.c_str(), "extra-headers", headers, nullptr);
  gst_structure_free(headers);
  std::unique_lock lock(mutex_);
  progress_ = {};
  lock.unlock();
  pipeline_.play();

  lock.lock();
  if (!changed_.wait_for(lock, stop_, timeout_,
                         [this] { return progress_.status != 0 || progress_.has_failed; }))
    throw Error(fmt::format(
        "no answer came for {:g} s; check the address and the port, and that the camera is on",
        to_seconds(timeout_)));
  if (progress_.status != 0) return progress_;
  if (!certificates_.refusal().empty()) throw Error(certificates_.refusal());
  throw Error(std::string(kCannotConnect) +
              (url.starts_with("https") ? " and has TLS on that port" : ""));
}

std::string HttpClient::read(Clock::time_point deadline) {
  while (!stop_.stop_requested() && Clock::now() < deadline) {
    const gst::Ptr<GstSample> sample(
        gst_app_sink_try_pull_sample(GST_APP_SINK(sink_), kReadInterval.count()));
    if (sample) {
      arrival_ = Clock::time_point(Duration(gst_sample_get_buffer(sample.get())->pts));
      return gst::bytes_of(sample.get());
    }
    const bool has_ended = gst_app_sink_is_eos(GST_APP_SINK(sink_)) != FALSE;
    const std::scoped_lock lock(mutex_);
    if (progress_.has_failed) throw Error("the connection was lost");
    if (has_ended) return "";
  }
  throw Error("the camera answers, but sends nothing");
}

std::string HttpClient::read_rest(std::size_t max_bytes, Clock::time_point deadline) {
  std::string whole;
  for (std::string part; !(part = read(deadline)).empty();) {
    whole += part;
    if (whole.size() > max_bytes)
      throw Error("a playlist or a segment of it is larger than " + byte_size(max_bytes));
  }
  return whole;
}

void HttpClient::sleep(Duration time) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, stop_, time, [] { return false; });
  if (stop_.stop_requested()) throw Error("it was stopped");
}

void HttpClient::note(GstMessage* message) {
  const std::scoped_lock lock(mutex_);
  if (message->type == GST_MESSAGE_ERROR) progress_.has_failed = true;
  if (gst_message_has_name(message, "http-headers") != FALSE) {
    const GstStructure* report = gst_message_get_structure(message);
    gst_structure_get_uint(report, "http-status-code", &progress_.status);
    if (progress_.status < 100) progress_.status = 0;  // libsoup 2 counts its own failures so.
    progress_.redirection = response_header(report, "location");
    progress_.answer.type = lower_case(response_header(report, "content-type"));
    progress_.answer.has_length = !response_header(report, "content-length").empty();
  }
  changed_.notify_all();
}

}  // namespace edgepipe
