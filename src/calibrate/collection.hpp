#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "calibrate/inputs.hpp"
#include "calibrate/views.hpp"

namespace edgepipe::calibrate {

struct Collection {
  ViewSet set;
  bool was_cut_short = false;        ///< Whether a stop left files unread.
  std::optional<std::string> doubt;  ///< About the size of the board.
};

/// Takes every picture that shows the board, and from each video or camera up to `most_views` that
/// are sharp and unlike each other. It logs how that goes, and a stop leaves the views so far.
/// Throws if an input cannot be read, if sizes differ, or if none shows the board.
Collection collect_views(const std::vector<Input>& inputs, cv::Size board, int most_views,
                         const std::stop_token& stop);

}  // namespace edgepipe::calibrate
