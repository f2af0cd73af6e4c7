#pragma once

#include <optional>

#include "base/frame.hpp"
#include "media/gst/ptr.hpp"
#include "media/nvmm/registration.hpp"

namespace edgepipe::nvmm {

/// What an NVMM buffer describes. It lasts as long as the buffer.
Surface& surface_of(GstBuffer* buffer);

/// The planes of an NVMM buffer for kernels; nothing if the registrar fails. They hold the buffer
/// itself: a copy of it would be of the descriptor alone, and the pool would reuse the pixels.
std::optional<std::vector<SharedPlane>> import_planes(GstBuffer* buffer, Surface& surface,
                                                      Registrar& registrar);

}  // namespace edgepipe::nvmm
