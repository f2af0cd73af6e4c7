#include <csignal>
#include <cstdio>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/set_up.hpp"
#include "kernels/stream.hpp"

namespace edgepipe::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kBadUsage = 2;

void add_pipeline_options(CLI::App& command, PipelineArguments& arguments) {
  const auto add_repeatable = [&](const char* names, std::vector<std::string>& values,
                                  const char* form, const char* help) {
    // CLI11 would otherwise split a value in brackets at its commas.
    command.add_option(names, values, help)->type_name(form)->allow_extra_args(false);
  };
  command
      .add_option("PIPELINE", arguments.pipeline,
                  "A YAML file, or one of: " + join(shipped_pipeline_names()))
      ->required()
      ->type_name("");
  add_repeatable("-i,--input", arguments.overrides.inputs, "[NAME=]URI",
                 "A video or picture file, or test://");
  add_repeatable("-o,--output", arguments.overrides.outputs, "[NAME=]URI",
                 "A .mp4 .mkv .y4m .png .jpg or .jsonl file, or null://");
  add_repeatable("--set", arguments.overrides.settings, "NAME.KEY=VALUE",
                 "Changes a key of a source, stage or output");
  command.add_option("--device", arguments.device, "Where the stages run (default: auto)")
      ->transform(CLI::IsMember({"auto", "cuda", "cpu"}, CLI::ignore_case).description(""))
      ->type_name("auto|cuda|cpu");
  command.add_option("--memory", arguments.memory, "How frames reach the GPU (default: auto)")
      ->transform(CLI::IsMember({"auto", "mapped", "copy"}, CLI::ignore_case).description(""))
      ->type_name("auto|mapped|copy");
}

/// Names the nearest valid command or option, where CLI11 would only say that one is unexpected.
std::string explain(const CLI::App& app, const CLI::ParseError& error) {
  const bool has_command = !app.get_subcommands().empty();
  const CLI::App& parser = has_command ? *app.get_subcommands().front() : app;
  const std::string help =
      fmt::format("see 'edgepipe {}--help'", has_command ? parser.get_name() + " " : "");
  const std::vector<std::string> unknown = app.remaining(true);
  if (unknown.empty()) return fmt::format("{}; {}", error.what(), help);

  const std::string word = unknown.front().substr(0, unknown.front().find('='));
  std::vector<std::string> valid;
  if (word.starts_with('-')) {
    for (const CLI::Option* option : parser.get_options()) {
      if (option->nonpositional()) valid.push_back(option->get_name());
    }
    return fmt::format("unknown option '{}'; {}", word, suggest(word, valid));
  }
  // It is not quoted: it may be a URI with a password.
  if (has_command) return "too many arguments; put -i before each input and -o before each output";
  for (const CLI::App* command : app.get_subcommands({})) valid.push_back(command->get_name());
  return "unknown command; " + suggest(word, valid);
}

int dispatch(int argc, char** argv) {
  CLI::App app("Runs video through a YAML graph of GPU image stages.", "edgepipe");
  app.set_version_flag("--version", fmt::format("edgepipe {} ({} CUDA)", EDGEPIPE_VERSION,
                                                kernels::kCudaBuilt ? "with" : "without"));
  app.require_subcommand(1);
  app.footer("Example:\n  edgepipe run edges -i video.mp4 -o edges.mp4");
  app.get_formatter()->column_width(34);

  RunArguments run_arguments;
  CLI::App* run_command = app.add_subcommand("run", "Processes video");
  add_pipeline_options(*run_command, run_arguments);
  run_command->add_flag("--overwrite", run_arguments.overwrite, "Replaces files that exist");
  run_command->add_option("--report", run_arguments.report, "Writes counts and times as JSON")
      ->type_name("FILE");
  run_command->add_option("--trace", run_arguments.trace, "Writes a timeline that Perfetto opens")
      ->type_name("FILE");
  run_command
      ->add_option("--frames-in-flight", run_arguments.frames_in_flight,
                   "How many frames overlap (default: 4 on a GPU)")
      ->check(CLI::Range(1, 16).description(""))
      ->type_name("N");

  CheckArguments check_arguments;
  CLI::App* check_command = app.add_subcommand("check", "Validates a pipeline and prints its plan");
  add_pipeline_options(*check_command, check_arguments);
  check_command->add_flag("--dot", check_arguments.dot, "Prints the graph for Graphviz instead");
  check_command->footer("");

  StagesArguments stages_arguments;
  CLI::App* stages_command = app.add_subcommand("stages", "Describes the stages");
  stages_command->add_option("TYPE", stages_arguments.type, "One stage, in full")->type_name("");
  stages_command->add_flag("--markdown", stages_arguments.markdown, "Prints the reference page");
  stages_command->footer("");

  if (argc == 1) {
    fmt::print(stderr, "{}", app.help());
    return kBadUsage;
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw UsageError(explain(app, error));
  }
  if (run_command->parsed()) return run(run_arguments);
  return check_command->parsed() ? check(check_arguments) : stages(stages_arguments);
}

}  // namespace
}  // namespace edgepipe::cli

int main(int argc, char** argv) {
  // A closed pipe or a file size limit should fail the write, not kill the process.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return edgepipe::cli::dispatch(argc, argv);
  } catch (const edgepipe::UsageError& error) {
    edgepipe::log::error(error.what());
    return edgepipe::cli::kBadUsage;
  } catch (const std::bad_alloc&) {
    edgepipe::log::error("out of memory; use smaller pictures, or fewer --frames-in-flight");
  } catch (const std::exception& error) {
    edgepipe::log::error(error.what());
  }
  return edgepipe::cli::kFailed;
}
