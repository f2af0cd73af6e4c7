#pragma once

#include <cstddef>
#include <span>

namespace edgepipe::kernels::cpu {

/// Calls `work` with the items in order, as spans whose sizes are known when it is compiled. A loop
/// along a row can then take several rows at once, and keep its result in a register.
template <std::size_t Most, typename Item, typename Work>
void in_groups(std::span<const Item> items, const Work& work) {
  for (; items.size() >= Most; items = items.subspan(Most)) work(items.template first<Most>());
  if constexpr (Most > 1) in_groups<Most - 1>(items, work);
}

}  // namespace edgepipe::kernels::cpu
