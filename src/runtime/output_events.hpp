#pragma once

#include <map>

#include "runtime/lane_status.hpp"

namespace edgepipe {

/// Makes events of the changes in how a pipeline's outputs stand.
class OutputEvents {
 public:
  std::vector<Result> changes_in(const std::vector<LaneStatus>& lanes);

 private:
  std::map<std::string, Event::Kind> troubles_;  ///< By output.
};

}  // namespace edgepipe
