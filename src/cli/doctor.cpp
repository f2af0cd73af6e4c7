#include <nlohmann/json.hpp>

#include "checkup/checkup.hpp"
#include "cli/commands.hpp"
#include "cli/standard_output.hpp"
#include "outputs/result_json.hpp"

namespace edgepipe::cli {

int doctor(const DoctorArguments& arguments) {
  std::FILE* out = take_standard_output();
  const Workbench bench(NvmmUse::cached);
  bench.clear_up_on_signal();
  const Checkup checkup = examine_machine(bench, /*use_gpu=*/true);
  print_whole(out, arguments.json ? json_text(to_json(checkup), 2) + '\n' : to_text(checkup));
  return 0;
}

}  // namespace edgepipe::cli
