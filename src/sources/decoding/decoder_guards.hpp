#pragma once

#include <atomic>
#include <cstdint>

#include <gst/gst.h>

#include "base/time.hpp"

/// Probes that keep from parsers and decoders what they cannot take.
namespace edgepipe {

/// A stream may start with a gap. Parsers then make up a picture size, and NVDEC (as of 1.22)
/// crashes.
void drop_gaps(GstElement* element);

/// NVDEC (as of 1.22) starts anew when the size changes, and forgets the frames that it still has.
void drain_before_resizing(GstElement* decoder);

/// A stream is joined anywhere, and decodes to smears until its next keyframe. One that refreshes
/// itself bit by bit has none, and is let in once that is overdue.
void start_at_keyframe(GstElement* parser, Clock::time_point due);

/// USB loses packets. One such picture can stop a hardware decoder for good. `dropped` must outlive
/// the element's streaming.
void drop_cut_off_jpegs(GstElement* element, std::atomic<std::int64_t>& dropped);

/// libav's decoder takes no JPEGs whose caps do not call them parsed, and few sources' caps do.
void mark_jpegs_as_parsed(GstElement* element);

/// jpegdec (as of 1.22) does that to 4:2:2 and 4:4:4, which most cameras send. False if libav's
/// decoder cannot take its place.
bool displaces_colors(GstElementFactory* decoder, const GstCaps* stream);

}  // namespace edgepipe
