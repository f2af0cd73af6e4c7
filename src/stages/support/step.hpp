#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "base/plane.hpp"
#include "base/results.hpp"
#include "kernels/stream.hpp"

namespace edgepipe {

class Device;
class Stream;

/// An index into a recipe's buffers. One step at most writes a buffer, so any number can share it.
using BufferId = std::size_t;
using BufferIds = std::vector<BufferId>;

/// What a step is given for one frame: its buffers, in the order in which it declared them.
struct Launch {
  kernels::Stream stream;
  std::span<const ConstPlane> in;
  std::span<const Plane> out;
  FrameTime time = {};

  /// For a stage that takes results: each stage's latest up to this frame, or all in its window.
  /// Pass what it needs of them to kernels by value.
  std::span<const Result> results = {};

  const Stream* queue = nullptr;  ///< What `stream` belongs to; null while launches are counted.

  template <typename Data>
  const Data* in_as(std::size_t index) const {
    return reinterpret_cast<const Data*>(in[index].data);
  }

  template <typename Data>
  Data* out_as(std::size_t index) const {
    return reinterpret_cast<Data*>(out[index].data);
  }
};

/// How a step reads its planes. Only a streaming read is cheap on memory that is not cached.
enum class Access {
  stream,  ///< Each sample once, in order.
  gather,
};

struct Filter;

/// Runs a filter on one plane, or on luma and chroma.
struct Filtering {
  /// Where a plane's buffers are among its step's reads or writes.
  struct Places {
    std::size_t source = 0;
    std::size_t target = 0;
    std::optional<std::size_t> before = {};
    std::optional<std::size_t> after = {};
    std::optional<std::size_t> counts = {};
  };

  std::shared_ptr<const Filter> filter;
  std::vector<Places> planes = {Places{}};

  /// Whether it does nothing but send the source through the table that is `after`.
  bool is_lookup() const;
};

/// Counts the plane that it reads into a `kernels::Histogram`.
struct Counting {};

/// Copies what lies under an area of the picture.
struct Cropping {
  Rectangle area;
};

/// Only calls kernels: it neither allocates nor waits. Nor does it touch a pixel itself, since the
/// plan runs it once on planes without memory, to count its launches.
using Launcher = std::function<void(const Launch&)>;

/// The optimiser sees into all but a `Launcher`. Those cannot be called, and so cannot be wrapped
/// in one by mistake.
using Work = std::variant<Launcher, Filtering, Counting, Cropping>;

/// One operation on one frame.
struct Step {
  std::string operation;
  Access access;
  BufferIds reads;
  BufferIds writes;
  Work work;
  bool follows_time = false;  ///< Whether it looks at `Launch::time` or `Launch::results`.
  std::function<void(Device&)> prepare = {};  ///< Called before the first frame.

  /// For a step that gets ready in the background: whether it is, within this time. A file's frames
  /// wait for that, and live ones pass it by. Unlike other steps, it may also wait as it runs.
  std::function<bool(Duration)> wait_until_ready = {};

  int passes = 1;            ///< How often it goes over all that it reads and writes.
  bool is_transfer = false;  ///< If so, it copies each plane that it reads to one that it writes.
  std::string owner = {};    ///< The stage that asked for it, if one did.
  std::vector<std::string> folded = {};  ///< The descriptions of the steps that it does in passing.
  int launches = 0;                      ///< What it queues on a GPU. The plan counts that.

  /// What its time is counted under.
  const std::string& label() const { return owner.empty() ? operation : owner; }

  std::string description() const { return owner.empty() ? operation : owner + ": " + operation; }

  void run(const Launch& launch) const;

  /// Its `work`, if that is of this kind.
  template <typename Kind>
  Kind* as() {
    return std::get_if<Kind>(&work);
  }

  template <typename Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&work);
  }
};

using PlaneKernel = std::function<void(const kernels::Stream&, const ConstPlane&, const Plane&)>;

/// The work of a step that makes each plane that it writes from the one that it reads.
Launcher for_each_plane(PlaneKernel kernel);

}  // namespace edgepipe
