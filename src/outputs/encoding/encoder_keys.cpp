#include "outputs/encoding/encoder_keys.hpp"

#include "base/text.hpp"

namespace edgepipe {

std::vector<Parameter> encoder_parameters() {
  return {
      {"codec", Choice{{"h264", "h265", "copy"}}, "h264",
       "The compression standard, or the source's own packets."},
      {"quality", Integer{1, 100}, {}, "Higher is better, and larger."},
      {"bitrate", Quantity::bits_per_second(1e4, 1e8), {}, "Aims at this instead of a quality."},
      {"keyframe_interval", Quantity::seconds(0.001, 60), {}, "The time from one to the next."},
      {"encoder", Choice::of<CodecChoice>(), "auto", "Hardware, if it works, or else software."}};
}

EncoderKeys read_encoder_keys(const Arguments& arguments, const Node& entry) {
  if (arguments.get<std::string>("codec") == "copy") {
    for (const std::string& key : names_of(encoder_parameters())) {
      if (const Node* given = find_named(entry.items, key); given != nullptr && key != "codec")
        throw UsageError(given->origin, "'codec: copy' encodes nothing; remove '" + key + "'");
    }
    return {VideoCodec::h264, CodecChoice::any, {}, {}, {}, {}, /*copies=*/true};
  }
  EncoderKeys keys{arguments.get<VideoCodec>("codec"), arguments.get<CodecChoice>("encoder"),
                   arguments.find<int>("quality"), arguments.find<double>("bitrate"),
                   arguments.find<double>("keyframe_interval")};
  if (!keys.quality || !keys.bits_per_second) return keys;
  // An encoder aims at a bit rate or at a quality. One given with --set replaces the file's other.
  const Node& quality = *find_named(entry.items, "quality");
  if (find_named(entry.items, "bitrate")->from_command_line == quality.from_command_line)
    throw UsageError(quality.origin, "give either 'bitrate' or 'quality', not both");
  if (quality.from_command_line) {
    keys.bits_per_second.reset();
  } else {
    keys.quality.reset();
  }
  return keys;
}

}  // namespace edgepipe
