#pragma once

#include <chrono>
#include <string>

#include "runtime/run.hpp"

namespace edgepipe::cli {

/// "[#####-----]  50%  188 frames  94 fps  0:02 left", at most `columns` wide.
std::string progress_line(const Progress& progress, std::chrono::duration<double> elapsed,
                          int columns);

/// Keeps that line up to date on standard error, if that is a terminal, and erases it at the end.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void show(const Progress& progress, const std::string& prefix = "") const;

 private:
  bool on_terminal_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
};

}  // namespace edgepipe::cli
