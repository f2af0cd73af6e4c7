#include "graph/schema.hpp"

#include "cli/commands.hpp"
#include "cli/standard_output.hpp"

namespace edgepipe::cli {

int schema(const SchemaArguments& arguments) {
  print_whole(stdout, arguments.file == "service" ? service_schema() : pipeline_schema());
  return 0;
}

}  // namespace edgepipe::cli
