#include <csignal>
#include <cstdio>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include "base/descriptors.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "checkup/checkup.hpp"
#include "cli/commands.hpp"
#include "cli/pipelines.hpp"
#include "media/context.hpp"
#include "stages/detection/model.hpp"
#include "stages/support/calibration.hpp"

namespace edgepipe::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kBadUsage = 2;
constexpr const char* kExample = "Example:\n  edgepipe run edges -i video.mp4 -o edges.mp4";

void add_choice(CLI::App& command, const char* name, std::string& value,
                const std::vector<std::string>& choices, const std::string& help) {
  command.add_option(name, value, fmt::format("{} (default: {})", help, value))
      ->transform(CLI::IsMember(choices, CLI::ignore_case).description(""))
      ->type_name(join(choices, "|"));
}

void add_device_option(CLI::App& command, std::string& device) {
  add_choice(command, "--device", device, {"auto", "cuda", "cpu"}, "Where the stages run");
}

void add_nvmm_option(CLI::App& command, std::string& nvmm) {
  add_choice(command, "--nvmm", nvmm, Choice::of<NvmmUse>().names,
             "How kernels reach a Jetson's codecs");
}

void add_repeatable(CLI::App& command, const char* names, std::vector<std::string>& values,
                    const char* form, const char* help) {
  // CLI11 would otherwise split a value in brackets at its commas.
  command.add_option(names, values, help)->type_name(form)->allow_extra_args(false);
}

void add_pipeline_options(CLI::App& command, PipelineArguments& arguments) {
  Overrides& overrides = arguments.overrides;
  command
      .add_option("PIPELINE", arguments.pipeline,
                  "A YAML file, or one of: " + join(shipped_pipeline_names()))
      ->required()
      ->type_name("");
  add_repeatable(command, "--set", overrides.settings, "NAME.KEY=VALUE",
                 "Changes a key of a source, stage or output");
  command.add_option("--start", overrides.start, "Leaves out what comes before, as in 90s or 1:30")
      ->type_name("TIME");
  command.add_option("--duration", overrides.duration, "Ends after this long")->type_name("TIME");
  command.add_flag("--no-audio", overrides.no_audio, "Leaves the sound out");
  command.add_flag("--no-optimize", overrides.no_optimize,
                   "Runs each step by itself; the pixels are the same");
  add_device_option(command, arguments.device);
  add_choice(command, "--memory", arguments.memory, {"auto", "mapped", "copy"},
             "How frames reach the GPU");
  add_nvmm_option(command, arguments.nvmm);
}

void add_endpoint_options(CLI::App& command, Overrides& overrides) {
  add_repeatable(command, "-i,--input", overrides.inputs, "[NAME=]URI",
                 "A file, %05d.png, - for Y4M, /dev/videoN, csi://N, rtsp(s)://, http(s)://, "
                 "rtmp(s)://, srt://, udp://, gst:// or test://");
  add_repeatable(command, "-o,--output", overrides.outputs, "[NAME=]URI",
                 "A .mp4 .mkv .ts .y4m .png .jpg or .jsonl file, %05d.png, - for Y4M, rtsp://, "
                 "mqtt://, shm://, udp://, display://, gst:// or null://");
}

void add_frames_in_flight_option(CLI::App& command, int& frames) {
  command.add_option("--frames-in-flight", frames, "How many frames overlap (default: 4 on a GPU)")
      ->check(CLI::Range(1, 16).description(""))
      ->type_name("N");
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
  if (parser.get_option_no_throw("-i") != nullptr)
    return "too many arguments; put -i before each input and -o before each output";
  if (has_command) return "too many arguments; put quotes around one that has spaces, or " + help;
  if (contains(shipped_pipeline_names(), word)) return "put 'run' before a pipeline's name";
  for (const CLI::App* command : app.get_subcommands({})) valid.push_back(command->get_name());
  return "unknown command; " + suggest(word, valid);
}

using Command = std::function<int()>;

/// Returns the command, and the arguments for its options to fill. Parsing it sets `chosen`.
template <typename Arguments>
std::pair<CLI::App*, Arguments*> add_command(CLI::App& app, Command& chosen, const char* name,
                                             const char* summary, int (*run)(const Arguments&)) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App* command = app.add_subcommand(name, summary);
  command->callback([&chosen, arguments, run] { chosen = [=] { return run(*arguments); }; });
  return {command, arguments.get()};
}

void add_run(CLI::App& app, Command& chosen) {
  const auto [command, arguments] = add_command(app, chosen, "run", "Processes video", run);
  add_endpoint_options(*command, arguments->overrides);
  add_pipeline_options(*command, *arguments);
  command->add_flag("--overwrite", arguments->overwrite, "Replaces files that exist");
  command->add_option("--report", arguments->report, "Writes counts and times as JSON")
      ->type_name("FILE");
  command->add_option("--trace", arguments->trace, "Writes a timeline that Perfetto opens")
      ->type_name("FILE");
  add_frames_in_flight_option(*command, arguments->frames_in_flight);
  command->add_flag("--preview", arguments->preview,
                    "Loops the video, and serves a page to see and tune it on");
  command->add_option("--listen", arguments->listen, "For that page (default: 127.0.0.1:8080)")
      ->type_name("ADDRESS:PORT");
  command->footer(kExample);
}

void add_batch(CLI::App& app, Command& chosen) {
  const auto [command, arguments] = add_command(
      app, chosen, "batch", "Processes many files, and goes on where it stopped", run_batch);
  command->add_option("-o,--output", arguments->results, "The folder for the results")
      ->required()
      ->type_name("DIR");
  add_pipeline_options(*command, *arguments);
  command->add_option("INPUT", arguments->inputs, "Files and folders")->required()->type_name("");
  command
      ->add_option("--format", arguments->format,
                   "Of the results (default: each input's own, or else mp4)")
      ->transform(
          CLI::IsMember({"mp4", "mkv", "ts", "y4m", "png", "jpg", "jsonl"}, CLI::ignore_case)
              .description(""))
      ->type_name("EXTENSION");
  command
      ->add_option("-j,--jobs", arguments->jobs,
                   "How many files at once (default: by the hardware)")
      ->check(CLI::Range(1, 64).description(""))
      ->type_name("N");
  command->add_option("--shard", arguments->shard, "Does only this part of the files")
      ->type_name("I/N");
  command->add_flag("--overwrite", arguments->overwrite,
                    "Makes finished files again, and replaces any that are in the way");
  command->add_flag("--dry-run", arguments->dry_run,
                    "Prints each file's results, and writes nothing");
  command->add_option("--report", arguments->report, "Writes each file's outcome as JSON")
      ->type_name("FILE");
  add_frames_in_flight_option(*command, arguments->frames_in_flight);
  command->footer("Example:\n  edgepipe batch low-light clips/ -o brighter/");
}

void add_check(CLI::App& app, Command& chosen) {
  const auto [command, arguments] = add_command(
      app, chosen, "check", "Validates a pipeline or a service file, and prints its plan", check);
  add_endpoint_options(*command, arguments->overrides);
  add_pipeline_options(*command, *arguments);
  command->add_flag("--dot", arguments->dot, "Prints the graph for Graphviz instead");
}

void add_serve(CLI::App& app, Command& chosen) {
  const auto [command, arguments] =
      add_command(app, chosen, "serve", "Runs live pipelines until it is stopped", serve);
  command->add_option("CONFIG", arguments->config, "The service file")->required()->type_name("");
}

void add_stages(CLI::App& app, Command& chosen) {
  const auto [command, arguments] =
      add_command(app, chosen, "stages", "Describes the stages", stages);
  command->add_option("TYPE", arguments->type, "One stage, in full")->type_name("");
  command->add_flag("--markdown", arguments->markdown, "Prints the reference page");
}

void add_schema(CLI::App& app, Command& chosen) {
  const auto [command, arguments] =
      add_command(app, chosen, "schema", "Prints a JSON Schema, for an editor", schema);
  add_choice(*command, "FILE", arguments->file, {"pipeline", "service"}, "The kind of file");
}

void add_doctor(CLI::App& app, Command& chosen) {
  const auto [command, arguments] = add_command(
      app, chosen, "doctor", "Shows what this machine can do, and what to mend", doctor);
  command->add_flag("--json", arguments->json, "Prints JSON instead");
}

void add_selftest(CLI::App& app, Command& chosen) {
  const auto [command, arguments] = add_command(
      app, chosen, "selftest", "Compares the GPU and the hardware codecs with the CPU", selftest);
  add_device_option(*command, arguments->device);
  add_nvmm_option(*command, arguments->nvmm);
  command->add_flag("--json", arguments->json, "Prints JSON instead");
}

void add_calibrate(CLI::App& app, Command& chosen) {
  const auto [command, arguments] = add_command(
      app, chosen, "calibrate", "Makes a lens file from views of a chessboard", run_calibrate);
  command->add_option("INPUT", arguments->inputs, "Pictures, folders of them, a video or a camera")
      ->required()
      ->type_name("");
  command->add_option("-o,--output", arguments->output, "The lens file, for undistort and ROS")
      ->required()
      ->type_name("FILE.yaml");
  command->add_option("--board", arguments->board, "Its inner corners, not squares (default: 9x6)")
      ->type_name("NxM");
  add_choice(*command, "--model", arguments->model, Choice::of<LensModel>().names,
             "The kind of lens");
  command->add_option("--views", arguments->views, "How many from a video or camera (default: 30)")
      ->check(CLI::Range(3, 100).description(""))
      ->type_name("N");
  command->add_option("--name", arguments->camera_name, "The camera's, for ROS (default: camera)")
      ->type_name("NAME");
  add_repeatable(*command, "--set", arguments->settings, "input.KEY=VALUE",
                 "Changes a key of the source");
  command->add_flag("--overwrite", arguments->overwrite, "Replaces a lens file that exists");
  command->footer("Example:\n  edgepipe calibrate photos/ --board 9x6 -o lens.yaml");
}

void add_export(CLI::App& app, Command& chosen) {
  const auto [command, arguments] = add_command(
      app, chosen, "export", "Joins a stretch of a recording into one file", run_export);
  command
      ->add_option("RECORDING", arguments->recording,
                   "Its output's uri, such as /var/lib/edgepipe/front.mp4")
      ->required()
      ->type_name("");
  command
      ->add_option("--from", arguments->from, "As in 2026-12-25T14:05; local unless it has a zone")
      ->required()
      ->type_name("TIME");
  command->add_option("--to", arguments->to, "Likewise")->required()->type_name("TIME");
  command->add_option("-o,--output", arguments->output, "A .mp4, .mkv or .ts file")
      ->required()
      ->type_name("FILE");
  command->add_flag("--overwrite", arguments->overwrite, "Replaces that file if it exists");
}

void add_repair(CLI::App& app, Command& chosen) {
  const auto [command, arguments] =
      add_command(app, chosen, "repair", "Mends MP4s that were recorded on GStreamer 1.20", repair);
  command->add_option("PATH", arguments->paths, "Files and folders")->required()->type_name("");
  command->add_flag("--dry-run", arguments->dry_run,
                    "Prints the files that need it, and writes nothing");
  command->footer("Example:\n  sudo edgepipe repair /var/lib/edgepipe");
}

int dispatch(int argc, char** argv) {
  CLI::App app("Runs video through a YAML graph of GPU image stages.", "edgepipe");
  app.set_version_flag("--version", program_version());
  app.require_subcommand(1);
  app.get_formatter()->column_width(34);
  Command chosen;
  for (const auto add : {add_run, add_batch, add_serve, add_check, add_stages, add_schema,
                         add_doctor, add_selftest, add_calibrate, add_export, add_repair})
    add(app, chosen);
  app.footer(kExample);  // Last, or every command would inherit it.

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
  return chosen();
}

}  // namespace
}  // namespace edgepipe::cli

namespace {

int exit_status_of(int argc, char** argv) {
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

}  // namespace

int main(int argc, char** argv) {
  // A closed pipe or a file size limit should fail the write, not kill the process.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  edgepipe::raise_descriptor_limit();
  edgepipe::prepare_for_gstreamer();
  const int status = exit_status_of(argc, argv);
  if (!edgepipe::LoadedModel::is_any_loading()) return status;
  std::fflush(nullptr);
  std::_Exit(status);
}
