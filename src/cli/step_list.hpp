#pragma once

#include <cstdio>

#include "graph/plan.hpp"

namespace edgepipe::cli {

/// The part of `check`'s output that says what is done to each frame, and what that takes.
void print_steps(std::FILE* out, const Plan& plan, MemoryMode mode);

}  // namespace edgepipe::cli
