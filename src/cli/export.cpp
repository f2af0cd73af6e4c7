#include "footage/export.hpp"

#include "base/dates.hpp"
#include "cli/commands.hpp"
#include "cli/hardware.hpp"

namespace edgepipe::cli {

int run_export(const ExportArguments& arguments) {
  const bool is_whole = export_footage({arguments.recording, parse_date(arguments.from, "--from"),
                                        parse_date(arguments.to, "--to"), arguments.output,
                                        arguments.overwrite, [] { return open_device("auto"); }});
  return is_whole ? 0 : 1;
}

}  // namespace edgepipe::cli
