#include "service/main_loop.hpp"

#include <csignal>
#include <cstdlib>
#include <thread>

#include "base/health.hpp"
#include "base/log.hpp"
#include "service/heap.hpp"
#include "service/systemd.hpp"

namespace edgepipe {
namespace {

constexpr std::chrono::milliseconds kTick{100};
constexpr std::chrono::seconds kStatusInterval{1};
constexpr std::chrono::seconds kTrimInterval{10};
constexpr std::chrono::seconds kTimeToFinish{4};

/// Recordings need no ending to play, so nothing is lost by it.
void exit_soon(int status) {
  std::thread([status] {
    std::this_thread::sleep_for(kTimeToFinish);
    const std::string task = health::oldest_unfinished().task;
    log::warning("not waiting any longer for " + (task.empty() ? "the last outputs" : task));
    std::_Exit(status);
  }).detach();
}

}  // namespace

MainLoop::MainLoop() {
  keep_heap_from_growing();
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGHUP, SIGINT, SIGTERM}) sigaddset(&signals, number);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread([signals, reloads = reloads_] {
    int number = 0;
    while (sigwait(&signals, &number) == 0 && number == SIGHUP) reloads->try_push(true);
    reloads->close();
    exit_soon(EXIT_SUCCESS);
  }).detach();
}

int MainLoop::run(Service& service) {
  int status = EXIT_SUCCESS;
  try {
    systemd::tell_ready();
    supervise_until_stopped(service);
  } catch (const std::exception& error) {
    log::error(std::string(error.what()) + "; only a new process can recover from that");
    status = EXIT_FAILURE;
    exit_soon(status);
  }
  systemd::tell_stopping();
  while (!service.close()) std::this_thread::sleep_for(kTick / 10);
  return status;
}

void MainLoop::supervise_until_stopped(Service& service) {
  systemd::Watchdog watchdog;
  Clock::time_point next_status;
  Clock::time_point next_trim;
  while (true) {
    if (reloads_->wait_for(kTick)) {
      if (!reloads_->pop()) return;
      systemd::tell_reloading();
      service.reload();
      systemd::tell_ready();
    }
    if (const std::optional fatal = health::fatal_cause()) throw Error(*fatal);
    service.supervise();
    watchdog.feed();
    if (is_due(next_status, kStatusInterval)) systemd::tell_status(status_line(service.status()));
    if (is_due(next_trim, kTrimInterval)) trim_heap();
  }
}

}  // namespace edgepipe
