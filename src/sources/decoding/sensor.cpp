#include "sources/decoding/sensor.hpp"

#include <bit>

#include <fmt/core.h>

#include "base/error.hpp"

namespace edgepipe {

Sensor sensor_of(const VideoFormat& format, const SourceSpec& spec) {
  const int stored_bits = layout_of(format.pixels).bits;
  Sensor sensor{spec.bayer.value_or(format.sensor.bayer), format.sensor.bits, spec.alignment,
                spec.black_level};
  if (!is_gray(format.pixels) && (sensor != Sensor{} || spec.bits)) {
    throw Error(
        fmt::format("'bayer', 'bits', 'alignment' and 'black_level' are for a sensor's own "
                    "samples, and its pictures are {}",
                    name_of(format.pixels)));
  }
  if (spec.bits && spec.bits != stored_bits && stored_bits != 16)
    throw Error(fmt::format("its samples have {} bits; remove 'bits'", stored_bits));
  sensor.bits = spec.bits.value_or(sensor.bits);
  const int bits = sensor.bits > 0 ? sensor.bits : stored_bits;
  if (sensor.black_level >= 1 << (bits - 1)) {
    throw Error(fmt::format("its samples have {} bits, so 'black_level' must be below {}", bits,
                            1 << (bits - 1)));
  }
  return sensor;
}

std::string depth_mismatch_in(const Frame& frame) {
  const Sensor& sensor = frame.format.sensor;
  const int bits = sensor.bits > 0 ? sensor.bits : 16;
  if (layout_of(frame.format.pixels).bits != 16 || frame.planes.empty() ||
      (bits == 16 && sensor.bayer == Bayer::none))
    return "";
  const ConstPlane& plane = frame.planes[0].view;
  const int high_byte = frame.format.pixels == PixelFormat::gray16be ? 0 : 1;
  unsigned largest = 0;
  for (int y = 0; y < plane.height; y += divide_up(plane.height, 64)) {
    for (const std::uint8_t* sample = plane.row(y); sample < plane.row(y) + plane.row_samples();
         sample += 2)
      largest = std::max(largest, 256U * sample[high_byte] + sample[1 - high_byte]);
  }
  const int used = static_cast<int>(std::bit_width(largest));
  if (sensor.alignment == Alignment::low && used > bits) {
    return fmt::format(
        "it has values up to {}, which {} bits cannot hold; set 'alignment: high', "
        "or raise 'bits'",
        largest, bits);
  }
  if (bits == 16 && used <= 12)
    return fmt::format("its values reach only {} of 65535; if it is too dark, set 'bits'", largest);
  if (sensor.alignment == Alignment::high && bits < 16 && used <= bits) {
    return fmt::format("its values reach only {} of 65535; if it is too dark, set 'alignment: low'",
                       largest);
  }
  return "";
}

}  // namespace edgepipe
