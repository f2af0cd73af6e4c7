#include <regex>
#include <sstream>

#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe::cli {
namespace {

void print_wrapped(const std::string& text, std::size_t indent, std::size_t columns) {
  std::istringstream words(text);
  std::string line;
  for (std::string word; words >> word;) {
    if (!line.empty() && indent + line.size() + 1 + word.size() > columns) {
      fmt::print("{:{}}{}\n", "", indent, line);
      line.clear();
    }
    line += (line.empty() ? "" : " ") + word;
  }
  fmt::print("{:{}}{}\n", "", indent, line);
}

/// "lens files (docs/calibration.md)" for a Markdown link.
std::string with_plain_links(const std::string& text) {
  static const std::regex kLink(R"(\[([^\]]+)\]\(([\w-]+\.md)[^)]*\))");
  return std::regex_replace(text, kLink, "$1 (docs/$2)");
}

std::string example_of(const StageType& type, const char* separator) {
  std::vector<std::string> lines;
  for (const std::string& name : joined(type.example_after, {type.name})) {
    const std::string& keys = find_named(stage_types(), name)->example;
    lines.push_back(fmt::format("- {{type: {}{}{}}}", name, keys.empty() ? "" : ", ", keys));
  }
  return join(lines, separator);
}

void print_list() {
  for (const StageType& type : stage_types()) fmt::print("{:<14} {}\n", type.name, type.summary);
  fmt::print("\n'edgepipe stages TYPE' shows a stage's parameters.\n");
}

void print_text(const StageType& type) {
  constexpr std::size_t kColumns = 80;
  fmt::print("{}: {}\n\n", type.name, type.summary);
  print_wrapped(with_plain_links(type.details), 0, kColumns);
  fmt::print("\n  {}\n", example_of(type, "\n  "));
  for (const Parameter& parameter : type.parameters) {
    fmt::print(
        "\n{}: {}{}{}\n", parameter.name, describe(parameter.type),
        parameter.required ? " (required)" : "",
        parameter.fallback ? " (default " + describe(parameter, *parameter.fallback) + ")" : "");
    print_wrapped(with_plain_links(parameter.help), 4, kColumns);
  }
}

void print_markdown(const StageType& type) {
  fmt::print("\n## {}\n\n", type.name);
  print_wrapped(type.summary + " " + type.details, 0, 100);
  fmt::print("\n```yaml\n{}\n```\n", example_of(type, "\n"));
  if (type.parameters.empty()) return;
  fmt::print("\n| Key | Value | Default | Meaning |\n|---|---|---|---|\n");
  for (const Parameter& parameter : type.parameters) {
    const std::string absent = parameter.required ? "required" : "";
    fmt::print("| `{}` | {} | {} | {} |\n", parameter.name, describe(parameter.type),
               parameter.fallback ? "`" + describe(parameter, *parameter.fallback) + "`" : absent,
               parameter.help);
  }
}

void print_page() {
  fmt::print(
      "<!-- Made by `edgepipe stages --markdown` from the declarations in src/stages. -->\n"
      "# Stages\n\n"
      "Every stage but `kernel` gives the same bytes on CUDA and on the CPU. Each also takes "
      "`name`\n"
      "and `input`; see [the pipeline file](pipelines.md). Borders are mirrored without repeating\n"
      "the edge pixel, as is OpenCV's default, unless a stage says otherwise.\n");
  for (const StageType& type : stage_types()) print_markdown(type);
}

}  // namespace

int stages(const StagesArguments& arguments) {
  if (arguments.type.empty()) {
    arguments.markdown ? print_page() : print_list();
    return 0;
  }
  const StageType* type = find_named(stage_types(), lower_case(arguments.type));
  if (type == nullptr) {
    throw UsageError(fmt::format("unknown stage type '{}'; {}", arguments.type,
                                 suggest(arguments.type, names_of(stage_types()))));
  }
  arguments.markdown ? print_markdown(*type) : print_text(*type);
  return 0;
}

}  // namespace edgepipe::cli
