#pragma once

#include <functional>
#include <initializer_list>
#include <string>

#include "media/gst/ptr.hpp"

namespace edgepipe::gst {

/// A kind of element, and the Debian package that has it.
struct Factory {
  const char* name;
  const char* package;
};

inline constexpr const char* kCore = "libgstreamer1.0-0";
inline constexpr const char* kBase = "gstreamer1.0-plugins-base";
inline constexpr const char* kGood = "gstreamer1.0-plugins-good";
inline constexpr const char* kBad = "gstreamer1.0-plugins-bad";
inline constexpr const char* kUgly = "gstreamer1.0-plugins-ugly";
inline constexpr const char* kLibav = "gstreamer1.0-libav";
inline constexpr const char* kJetson = "nvidia-l4t-gstreamer";

/// decodebin's GstAutoplugSelectResult, which no header declares.
enum AutoplugChoice { kTryFactory = 0, kExposeStream = 1, kSkipFactory = 2 };

/// Starts GStreamer, unless it has been started.
void start();

bool is_installed(const Factory& factory);

/// The message for one that is not.
std::string missing(const Factory& factory);

/// A GStreamer pipeline, built element by element: users' text only ever becomes a property's
/// value, unless it is a gst:// description. It needs no main loop.
class Pipeline {
 public:
  /// Called on whichever thread posts the message.
  using Listener = std::function<void(GstMessage*)>;

  explicit Pipeline(Listener listener);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline();

  /// The pipeline owns the element. Throws, naming the package, if its plugin is missing.
  GstElement* add(const Factory& factory);

  GstElement* add_filter(const GstCaps* caps);

  /// The user's own description, as a bin with one pad: at its end for GST_PAD_SRC, and at its
  /// start for GST_PAD_SINK.
  GstElement* add_described(const std::string& description, GstPadDirection open_end);

  static void link(std::initializer_list<GstElement*> chain);

  /// Returns whether its source is a live one. In this and the next, a failure reaches the listener
  /// as an error message.
  bool pause();
  void play();

  /// Joins every streaming thread: no callback runs after it.
  void stop();

  GstElement* element() const { return pipeline_.get(); }

 private:
  GstStateChangeReturn start(GstState state);

  Listener listener_;
  Ptr<GstElement> pipeline_;
};

/// Sets a property from the text of its value, whatever its type. Returns false if the element has
/// no such property or value: NVIDIA's change from one release to the next.
bool set_if_known(GstElement* element, const char* property, const std::string& value);

/// Throws instead.
void set(GstElement* element, const char* property, const std::string& value);

inline void set(GstElement* element, const char* property, int value) {
  set(element, property, std::to_string(value));
}

/// Calls `probe` on the streaming thread, for as long as the pad lives.
void add_probe(GstPad* pad, int types, std::function<GstPadProbeReturn(GstPadProbeInfo*)> probe);

/// The same on the pad of this name.
void add_probe(GstElement* element, const char* pad, int types,
               std::function<GstPadProbeReturn(GstPadProbeInfo*)> probe);

/// Calls `handler` with the signal's arguments, less the object, for as long as that lives.
template <typename Result, typename... Arguments>
void connect(gpointer object, const char* signal,
             std::type_identity_t<std::function<Result(Arguments...)>> handler) {
  using Handler = decltype(handler);
  const auto call = +[](gpointer /*object*/, Arguments... arguments, gpointer held) -> Result {
    return (*static_cast<Handler*>(held))(arguments...);
  };
  g_signal_connect_data(
      object, signal, G_CALLBACK(call), new Handler(std::move(handler)),
      [](gpointer held, GClosure* /*closure*/) { delete static_cast<Handler*>(held); },
      GConnectFlags{});
}

/// The caps that the element is being given; null if there are none yet.
inline Ptr<GstCaps> caps_at(GstElement* element) {
  return Ptr<GstCaps>(
      gst_pad_get_current_caps(Ptr<GstPad>(gst_element_get_static_pad(element, "sink")).get()));
}

/// Shows `watcher` the caps that reach the element. It may return others to take their place.
void watch_caps(GstElement* element, std::function<Ptr<GstCaps>(const GstCaps*)> watcher);

struct ErrorReport {
  Ptr<GError> error;
  std::string details;
};

ErrorReport error_of(GstMessage* message);

/// Posts an error whose text is already fit for the user.
void post_error(GstElement* element, const std::string& text);
bool is_posted_by_us(const GError& error);

/// Throws unless a user's description parses, and has that end open.
inline void check_description(const std::string& description, GstPadDirection open_end) {
  Pipeline([](GstMessage* /*message*/) {}).add_described(description, open_end);
}

}  // namespace edgepipe::gst
