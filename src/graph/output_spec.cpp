#include "graph/output_spec.hpp"

#include <fmt/core.h>

#include "base/pending_file.hpp"
#include "base/text.hpp"

namespace edgepipe {
namespace fs = std::filesystem;
namespace {

/// Extensions, or else schemes.
std::vector<std::string> output_forms(bool extensions) {
  std::vector<std::string> forms;
  for (const OutputType& type : output_types()) forms = joined(std::move(forms), type.forms);
  std::erase_if(forms,
                [&](const std::string& form) { return form.starts_with('.') != extensions; });
  return forms;
}

std::string form_of(const Uri& uri, const fs::path& folder) {
  if (!uri.scheme().empty()) return uri.scheme();
  if (uri.is_standard_stream()) return ".y4m";
  const fs::path path = uri.path(folder);
  if (output_type_of(path.extension()) != nullptr) return lower_case(path.extension().string());
  const std::string written = uri.label_as_written();
  uri.refuse(
      fmt::format("cannot tell what to write to '{}'; end its name with one of {}, or use null://",
                  written.empty() ? label_of_path(path) : written, join(output_forms(true))));
}

void refuse_keys_of_other_types(const Node& entry, const OutputType& own,
                                const std::string& owner) {
  for (const Node& key : entry.items) {
    if (find_named(own.parameters, key.name) != nullptr) continue;
    std::vector<std::string> takers;
    for (const OutputType& type : output_types()) {
      if (find_named(type.parameters, key.name) != nullptr)
        takers = joined(std::move(takers), type.forms);
    }
    if (takers.empty()) continue;
    throw UsageError(key.origin,
                     fmt::format("'{}' is for {}, which {} is not", key.name, join(takers), owner));
  }
}

/// Empty if there is none.
std::string clash_of(const OutputSpec& earlier, const OutputSpec& later) {
  if (const auto &first = earlier.listens, &second = later.listens;
      first && second && first->port == second->port && first != second &&
      (first->is_any() || second->is_any()))
    return "has this port on another address; give both the same";
  for (const Claim& claim : later.claims) {
    const auto other = std::ranges::find(earlier.claims, claim.what, &Claim::what);
    if (other != earlier.claims.end() && (!claim.use || claim.use != other->use))
      return claim.clash;
  }
  const auto is_many_files = [](const OutputSpec& spec) {
    return spec.file == FileUse::continuous || spec.file == FileUse::sequence;
  };
  const bool share_files =
      is_many_files(earlier) && is_many_files(later) && same_file(earlier.path, later.path);
  return share_files ? "has the same path" : "";
}

}  // namespace

std::vector<Parameter> all_output_parameters() {
  std::vector<Parameter> all;
  for (const OutputType& type : output_types()) all = joined(std::move(all), type.parameters);
  return all;
}

OutputSpec read_output(const Node& entry, const fs::path& folder, Purpose purpose) {
  const std::string owner = fmt::format("output '{}'", entry.name);
  const std::vector<std::string> keys_of_any = distinct(names_of(all_output_parameters()));
  refuse_unknown_keys(entry, joined(keys_of_any, {"uri", "input"}), owner);

  const Uri uri(entry, "output", output_forms(false));
  const std::string input = join(read_inputs(entry, {1, 1}));
  const std::string form = form_of(uri, folder);
  const OutputType& type = *output_type_of(form);
  const Node keys = uri.without_outdated(type.parameters, keys_of_any);
  refuse_keys_of_other_types(keys, type, owner);
  Arguments arguments = read_arguments(keys, type.parameters, {"uri", "input"}, owner);
  start_paths_at(folder, keys, type.parameters, arguments);

  fs::path path;
  if (uri.scheme().empty()) path = uri.is_standard_stream() ? "/dev/stdout" : uri.path(folder);
  OutputSpec spec{type.configure({uri, entry, form, path, arguments, purpose}),
                  entry.name,
                  input,
                  entry,
                  path,
                  path.empty() ? form + uri.rest() : path.string(),
                  arguments};
  if (spec.label.empty()) spec.label = path.empty() ? form : path.string();
  if (path.empty() && !uri.label_as_written().empty()) spec.label = uri.label_as_written();
  return spec;
}

void preflight(const OutputSpec& output) {
  try {
    output.preflight();
  } catch (const Error& error) {
    throw UsageError(origin_of(output.entry, "uri"), error.what());
  }
}

void check_apart(const OutputSpec& earlier, const OutputSpec& later) {
  const std::string clash = clash_of(earlier, later);
  if (clash.empty()) return;
  throw UsageError(
      origin_of(later.entry, "uri"),
      fmt::format("output '{}' at {} {}", earlier.name, origin_of(earlier.entry, "uri"), clash));
}

std::vector<std::string> read_inputs(const Node& entry, const Integer& count) {
  const Node* input = find_named(entry.items, "input");
  if (input == nullptr) return {};
  std::vector<std::string> names;
  for (const Node& item : input->kind == Node::Kind::list ? input->items : std::vector{*input})
    names.push_back(item.text());
  if (std::ssize(names) >= count.min && std::ssize(names) <= count.max && !contains(names, ""))
    return names;
  if (count.max == 1) input->refuse("the name of one source or stage");
  throw UsageError(input->origin,
                   fmt::format("'input' must be a list of {}{} names of sources or stages",
                               count.min == count.max ? "" : "up to ", count.max));
}

}  // namespace edgepipe
