#pragma once

#include <functional>

#include "kernels/jobs.hpp"

namespace edgepipe::kernels::cpu {

/// Calls `make(source, target)` for each job that is not empty, and does what is folded into it.
void for_each_job(const PlaneJobs& jobs,
                  const std::function<void(const ConstPlane&, const Plane&)>& make);

/// Only what is folded after a job: its source stands for what a kernel has made.
void finish_job(const PlaneJob& job);

}  // namespace edgepipe::kernels::cpu
