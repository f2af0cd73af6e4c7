#include <fmt/core.h>

#include "base/log.hpp"
#include "cli/commands.hpp"
#include "cli/hardware.hpp"
#include "service/main_loop.hpp"

namespace edgepipe::cli {

int serve(const ServeArguments& arguments) {
  MainLoop loop;
  const ServiceSpec spec = read_service_file(arguments.config);
  Service service(
      arguments.config, spec, [&] { return read_service_file(arguments.config); },
      open_device(spec.hardware.device));
  const ServiceStatus status = service.status();
  log::note(fmt::format("serving '{}' on {}", arguments.config,
                        describe_device(status.device_name, status.memory)));
  return loop.run(service);
}

}  // namespace edgepipe::cli
