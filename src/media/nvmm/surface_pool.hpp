#pragma once

#include <memory>

#include "base/frame.hpp"
#include "device/pool.hpp"
#include "media/gst/ptr.hpp"
#include "media/nvmm/registration.hpp"

namespace edgepipe::nvmm {

/// The surfaces that one hardware encoder is fed from. One thread may acquire while another packs.
class SurfacePool {
 public:
  /// Makes and registers `count` of them. It makes more if the encoder keeps so many that none is
  /// free: to wait for one would be to wait for ever.
  SurfacePool(const VideoFormat& format, const MediaContext& context, int count);

  bool kernels_can_write() const { return registrar_.works(); }

  /// A free surface; shared memory if kernels cannot write to one.
  Canvas acquire();

  struct Packed {
    gst::Ptr<GstBuffer> descriptor;  ///< The surface is free again once this is.
    bool copied;                     ///< By the CPU, since the frame was not in a surface.
  };

  /// The kernels must be done with the frame.
  Packed pack(const Frame& frame);

 private:
  struct Slot;
  struct Shelf;

  std::shared_ptr<Slot> lease();

  VideoFormat format_;
  Registrar registrar_;
  Pool substitutes_;
  std::shared_ptr<Shelf> shelf_;
};

}  // namespace edgepipe::nvmm
