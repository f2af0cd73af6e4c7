#include "checkup/workbench.hpp"

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <thread>

#include <fmt/core.h>

#include "base/text.hpp"
#include "runtime/run.hpp"

namespace edgepipe {

Graph graph_of_stages(const std::string& stages, const Overrides& overrides) {
  Draft draft = read_draft(parse_document("stages: [" + stages + "]", "selftest"));
  apply_overrides(overrides, draft);
  return build_graph(draft, {});
}

Workbench::Workbench(NvmmUse nvmm) : nvmm_(nvmm) {
  const char* given = std::getenv("TMPDIR");
  const std::filesystem::path parent = given != nullptr && *given != '\0' ? given : "/tmp";
  std::string pattern = std::filesystem::absolute(parent / "edgepipe-XXXXXX");
  if (mkdtemp(pattern.data()) == nullptr) {
    throw Error(
        fmt::format("cannot make a folder for trial videos in '{}': {}; name another in TMPDIR",
                    parent.string(), system_message(errno)));
  }
  folder_ = pattern;
}

Workbench::~Workbench() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

void Workbench::clear_up_on_signal() const {
  sigset_t stops;
  sigemptyset(&stops);
  sigaddset(&stops, SIGINT);
  sigaddset(&stops, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stops, nullptr);
  std::thread([stops, folder = folder_] {
    int number = 0;
    sigwait(&stops, &number);
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
    std::_Exit(128 + number);
  }).detach();
}

Report Workbench::run(const Task& task, const std::shared_ptr<Device>& device) const {
  const auto uri = [&](const std::string& name) {
    return name.ends_with("://") ? name : path(name).string();
  };
  const Graph graph =
      graph_of_stages(task.stages, {{uri(task.input)}, {uri(task.output)}, task.settings});
  RunOptions options;
  options.nvmm = nvmm_;
  options.overwrite = true;
  options.logs_fallbacks = false;
  Run run(graph, options);
  run.start(device);
  return run.finish();
}

std::string Workbench::without_file(const std::string& message) const {
  constexpr std::string_view kAfterName = "': ";
  const std::size_t end = message.find(kAfterName, message.find(folder_.string()));
  return end == std::string::npos ? message : message.substr(end + kAfterName.size());
}

}  // namespace edgepipe
