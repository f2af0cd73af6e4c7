#include "media/unopened.hpp"

#include "graph/arguments.hpp"
#include "media/gst/pipeline.hpp"
#include "media/mqtt/connection.hpp"
#include "media/network/certificate_check.hpp"
#include "media/source.hpp"

namespace edgepipe {
namespace {

void parse(const std::string& description, GstPadDirection open_end) {
  gst::Pipeline([](GstMessage* /*message*/) {}).add_described(description, open_end);
}

}  // namespace

void check_unopened(const SourceSpec& source) {
  try {
    if (source.kind == SourceKind::file) check_input_file(source);
    if (source.kind == SourceKind::gst) parse(source.location, GST_PAD_SRC);
    if (source.options.find<std::string>("ca_file")) const CertificateCheck readable(source);
  } catch (const Error& error) {
    throw UsageError(source.origin, error.what());
  }
}

void check_unopened(const OutputSpec& output) {
  try {
    if (output.kind == OutputKind::gst) parse(output.location, GST_PAD_SINK);
    if (output.is_broker()) mqtt::check(output);
  } catch (const Error& error) {
    throw UsageError(origin_of(output.entry, "uri"), error.what());
  }
}

}  // namespace edgepipe
