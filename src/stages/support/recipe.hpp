#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/format.hpp"
#include "stages/support/step.hpp"

namespace edgepipe {

enum class BufferRole {
  source,    ///< A plane of the frame that comes in.
  pixels,    ///< A plane that a step makes.
  data,      ///< Something small that a step makes.
  constant,  ///< Made on the host before the first frame.
  kept,      ///< One step's own: it starts as zeros, and each frame finds it as the last left it.
};

using SharedBytes = std::shared_ptr<const std::vector<std::uint8_t>>;

struct Buffer {
  PlaneShape shape;
  BufferRole role;
  SharedBytes contents;  ///< Of a constant, without padding.
};

/// A picture that will exist for each frame.
struct Picture {
  VideoFormat format;
  BufferIds planes;

  bool operator==(const Picture&) const = default;
};

/// Makes a stage's result of one of its buffers, on the CPU, once a frame's steps are done.
struct ResultReader {
  std::string name;                ///< The stage's.
  std::optional<BufferId> buffer;  ///< Nothing if the result is the same for every frame.
  std::function<ResultValue(const ConstPlane&)> read;
};

/// The buffers and steps that stages ask for, before it is decided where each buffer lives.
class Recipe {
 public:
  /// Names the owner of the steps and results that follow.
  void begin(const std::string& owner) { owner_ = owner; }

  BufferId add_plane(const PlaneShape& shape, BufferRole role = BufferRole::pixels);
  Picture add_picture(const VideoFormat& format, BufferRole role = BufferRole::pixels);

  template <typename Data>
  BufferId add_data() {
    return add_plane({sizeof(Data), 1}, BufferRole::data);
  }

  BufferId add_constant(const PlaneShape& shape, std::vector<std::uint8_t> contents);

  /// Stages that give the same bytes get the same buffer.
  BufferId add_shared_constant(const SharedBytes& contents);

  template <typename Data>
  BufferId add_constant(const Data* items, std::size_t count = 1) {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(items);
    const std::size_t size = sizeof(Data) * count;
    return add_constant({static_cast<int>(size), 1}, {bytes, bytes + size});
  }

  void add_step(Step step);

  void add_result(BufferId buffer, decltype(ResultReader::read) read) {
    results_.push_back({owner_, buffer, std::move(read)});
  }

  /// One that is known before the first frame. Reports show it too.
  void add_fixed_result(const ResultValue& value) {
    results_.push_back({owner_, {}, [value](const ConstPlane& /*none*/) { return value; }});
  }

  /// Lets branches share a conversion: `make` runs only the first time that it is asked for.
  Picture convert_once(const Picture& from, const VideoFormat& to,
                       const std::function<Picture()>& make);

  PlaneShape shape_of(BufferId id) const { return buffers_[id].shape; }
  const std::vector<Buffer>& buffers() const { return buffers_; }
  const std::vector<Step>& steps() const { return steps_; }
  const std::vector<ResultReader>& results() const { return results_; }

 private:
  struct Conversion {
    Picture from;
    Picture to;
  };

  std::string owner_;
  std::vector<Buffer> buffers_;
  std::vector<Step> steps_;
  std::vector<ResultReader> results_;
  std::vector<Conversion> conversions_;
};

}  // namespace edgepipe
