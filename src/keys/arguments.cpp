#include "keys/arguments.hpp"

#include <algorithm>
#include <cctype>
#include <cfloat>
#include <climits>
#include <cmath>
#include <sstream>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "keys/access.hpp"

namespace edgepipe {
namespace {

constexpr const char* kDecimalComma = "write decimals with a point, not a comma";

bool read(const Node& node, Flag type) {
  const std::string word = lower_case(node.text());
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  node.refuse(describe(type));
}

int read(const Node& node, const Integer& type) {
  const double number = to_number(node.text());
  const bool valid = number >= type.min && number <= type.max && number == std::floor(number) &&
                     (!type.odd || static_cast<int>(number) % 2 != 0);
  if (!valid) node.refuse(describe(type));
  return static_cast<int>(number);
}

double read(const Node& node, const Number& type) {
  const double number = to_number(node.text());
  if (number >= type.min && number <= type.max) return number;
  node.refuse(describe(type), node.written.find(',') != std::string::npos ? kDecimalComma : "");
}

double read(const Node& node, const Quantity& type) {
  std::string text = lower_case(node.text());
  const std::size_t digits = std::min(text.find_first_not_of("+-.,0123456789"), text.size());
  const std::size_t letters = std::min(text.find_first_not_of(' ', digits), text.size());
  const auto unit = std::ranges::find(type.units, text.substr(letters),
                                      [](const auto& known) { return lower_case(known.name); });
  if (unit == type.units.end()) {
    std::vector<Quantity::Unit> useful = type.units;
    std::erase_if(useful, [&](const Quantity::Unit& known) {
      return known.size > type.range.max || known.size * 1000 <= type.range.min;
    });
    const bool has_several = text.find_first_of("0123456789", letters) != std::string::npos;
    node.refuse(describe(type), (has_several ? "write one number and one unit, of "
                                             : "end it with its unit, one of ") +
                                    join(names_of(useful)));
  }
  const double number = to_number(text.substr(0, digits)) * unit->size;
  if (number >= type.range.min && number <= type.range.max) return number;
  node.refuse(describe(type), text.find(',') != std::string::npos ? kDecimalComma : "");
}

std::string read(const Node& node, const Choice& type) {
  std::string word = lower_case(node.text());
  if (contains(type.names, word)) return word;
  const std::string remedy = suggest(word, type.names);
  node.refuse(describe(type), remedy.ends_with('?') && !word.empty() ? remedy : "");
}

std::string read(const Node& node, const Text& type) {
  std::string text = node.text();
  if (node.kind == Node::Kind::scalar && text.size() <= type.max_bytes && printable(text) == text) {
    return text;
  }
  throw UsageError(node.origin,
                   fmt::format("'{}' must be {}, best in quotes", node.name, describe(type)));
}

Names read(const Node& node, NameList type) {
  Names names;
  for (const Node& item : node.items) names.push_back(item.text());
  std::istringstream text(node.text());
  for (std::string name; std::getline(text >> std::ws, name, ',');)
    names.push_back(name.erase(name.find_last_not_of(' ') + 1));
  if (node.kind == Node::Kind::mapping || names.empty() || names.size() > NameList::kMaxNames ||
      contains(names, ""))
    node.refuse(describe(type));
  return names;
}

Rows read(const Node& node, const Grid& type) {
  const auto check_count = [&](const Node& list, const char* whole, const char* parts) {
    const std::size_t count = list.items.size();
    if (count % 2 == 1 && std::cmp_less_equal(count, type.max_side)) return;
    throw UsageError(list.origin, fmt::format("{}'{}' has {} {}; it needs an odd number, up to {}",
                                              whole, node.name, count, parts, type.max_side));
  };
  node.require(Node::Kind::list, describe(type));
  Rows rows;
  for (const Node& row : node.items) {
    row.require(Node::Kind::list,
                fmt::format("a row of '{}' in brackets of its own, as in [[1, 2, 1]]", node.name));
    if (!rows.empty() && row.items.size() != rows.front().size()) {
      throw UsageError(
          row.origin,
          fmt::format("row {} of '{}' has {} numbers, but the first has {}", rows.size() + 1,
                      node.name, row.items.size(), rows.front().size()));
    }
    check_count(row, "a row of ", "numbers");
    rows.emplace_back();
    for (const Node& entry : row.items) rows.back().push_back(read(entry, type.entry));
  }
  check_count(node, "", "rows");
  return rows;
}

Rows read(const Node& node, const Tuples& type) {
  const auto refuse = [&](const Node& part, const std::string& fault) {
    throw UsageError(part.origin,
                     fmt::format("'{}' must be {}, but {}", node.name, describe(type), fault));
  };
  node.require(Node::Kind::list, describe(type));
  Rows rows;
  for (const Node& row : node.items) {
    if (row.kind != Node::Kind::list) refuse(row, "these numbers lack brackets of their own");
    if (std::ssize(row.items) != type.length)
      refuse(row, fmt::format("one has {} numbers", row.items.size()));
    rows.emplace_back();
    for (const Node& entry : row.items) {
      const double number = to_number(entry.text());
      if (number < type.entry.min || number > type.entry.max)
        refuse(entry,
               fmt::format("{} is not from {} to {}", number, type.entry.min, type.entry.max));
      rows.back().push_back(read(entry, type.entry));
    }
  }
  if (std::ssize(rows) < type.count.min || std::ssize(rows) > type.count.max)
    refuse(node, fmt::format("there are {}", rows.size()));
  return rows;
}

Polygons read(const Node& node, Outlines type) {
  const Tuples points{
      fmt::format("polygons, each of 3 to {} points [x, y] in fractions of the picture",
                  Outlines::kMaxPoints),
      {3, Outlines::kMaxPoints},
      2,
      {0, 1}};
  if (node.kind != Node::Kind::list || node.items.size() > Outlines::kMaxPolygons)
    node.refuse(describe(type));
  Polygons polygons;
  for (Node polygon : node.items) {
    polygon.name = node.name;
    polygons.push_back(read(polygon, points));
    if (is_flat(polygons.back())) {
      throw UsageError(polygon.origin,
                       fmt::format("polygon {} of '{}' covers nothing: its points lie on one line",
                                   polygons.size(), node.name));
    }
  }
  return polygons;
}

std::string read(const Node& node, Path type) {
  std::string name = node.text();
  if (name.empty() || name.find('\0') != std::string::npos) node.refuse(describe(type));
  return name;
}

std::string read(const Node& node, Color type) {
  std::string text = lower_case(node.text());
  if (!Color::parse(text)) node.refuse(describe(type));
  return text;
}

bool is_identifier(const std::string& text) {
  const auto belongs = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
  };
  return !text.empty() && text.size() <= Identifier::kMaxBytes &&
         (text[0] < '0' || text[0] > '9') && std::ranges::all_of(text, belongs);
}

std::string read(const Node& node, Identifier type) {
  if (!is_identifier(node.text())) node.refuse(describe(type));
  return node.text();
}

Constant read_constant(const Node& node) {
  if (!is_identifier(node.name)) {
    throw UsageError(node.origin,
                     fmt::format("'{}' must be {}", node.name, describe(Identifier{})));
  }
  const std::string word = lower_case(node.text());
  if (word == "true" || word == "false")
    return {node.name, Constant::Kind::flag, false, {word == "true" ? 1.0 : 0.0}};

  Constant constant{node.name, Constant::Kind::whole, node.kind == Node::Kind::list};
  const std::string wanted = fmt::format("true, false, a number or a list of 1 to {} numbers",
                                         NamedValues::kMaxListLength);
  for (Node item : constant.is_list ? node.items : std::vector{node}) {
    item.name = node.name;
    const double number = to_number(item.text());
    if (std::isnan(number) || std::abs(number) > FLT_MAX) item.refuse(wanted);
    if (item.text().find_first_of(".eE") != std::string::npos || std::abs(number) > INT_MAX)
      constant.kind = Constant::Kind::real;
    constant.numbers.push_back(number);
  }
  if (constant.numbers.empty() || constant.numbers.size() > NamedValues::kMaxListLength)
    node.refuse(wanted);
  return constant;
}

Constants read(const Node& node, NamedValues type) {
  if (node.kind != Node::Kind::mapping || node.items.size() > NamedValues::kMaxNames)
    node.refuse(describe(type));
  Constants constants(node.items.size());
  std::ranges::transform(node.items, constants.begin(), read_constant);
  return constants;
}

}  // namespace

void refuse_unknown_keys(const Node& mapping, const std::vector<std::string>& valid,
                         const std::string& owner) {
  for (const Node& entry : mapping.items) {
    if (contains(valid, entry.name)) continue;
    std::string remedy = suggest(entry.name, valid);
    if (entry.kind == Node::Kind::empty) {
      // It may be what follows a comma in a password.
      const bool follows_password =
          &entry != mapping.items.data() && is_secret_key((&entry - 1)->name);
      if (follows_password || entry.name.find('@') != std::string::npos) {
        throw UsageError(entry.origin,
                         "a key here has no value; put quotes around the password or the URI");
      }
      // Inside braces, YAML takes the 5 of "sigma: 1,5", and all of "sigma:1", for a key.
      if (entry.name.find_first_not_of("0123456789") == std::string::npos) remedy = kDecimalComma;
    }
    // What follows may be a password.
    if (const std::size_t end =
            entry.name.find_first_of(entry.kind == Node::Kind::empty ? ":= " : "=");
        end != std::string::npos) {
      const std::string key = entry.name.substr(0, end);
      throw UsageError(entry.origin, entry.name[end] == ':'
                                         ? fmt::format("put a space after '{}:'", key)
                                         : fmt::format("put a colon and a space after '{}'", key));
    }
    throw UsageError(entry.origin,
                     fmt::format("unknown key '{}' in {}; {}", entry.name, owner, remedy));
  }
}

MissingKey::MissingKey(const Node& mapping, const Parameter& parameter, const std::string& owner)
    : UsageError(mapping.origin,
                 fmt::format("{} needs '{}': {}", owner, parameter.name, describe(parameter.type))),
      key_(mapping.name + "." + parameter.name) {}

Arguments read_arguments(const Node& mapping, const std::vector<Parameter>& parameters,
                         std::vector<std::string> other_keys, const std::string& owner) {
  std::vector<std::string> valid = names_of(parameters);
  std::ranges::move(other_keys, std::back_inserter(valid));
  refuse_unknown_keys(mapping, valid, owner);

  Arguments arguments;
  for (const Parameter& parameter : parameters) {
    if (const Node* given = find_named(mapping.items, parameter.name)) {
      const auto read_given = [&](const auto& type) { return Value(read(*given, type)); };
      arguments.set(parameter.name, std::visit(read_given, parameter.type));
    } else if (parameter.fallback) {
      arguments.set(parameter.name, *parameter.fallback);
    } else if (parameter.required) {
      throw MissingKey(mapping, parameter, owner);
    }
  }
  return arguments;
}

void start_paths_at(const std::filesystem::path& folder, const Node& mapping,
                    const std::vector<Parameter>& parameters, Arguments& arguments) {
  for (const Parameter& parameter : parameters) {
    const Node* key = find_named(mapping.items, parameter.name);
    if (key == nullptr || key->from_command_line || !std::holds_alternative<Path>(parameter.type))
      continue;
    arguments.set(key->name, (folder / arguments.get<std::string>(key->name)).string());
  }
}

std::vector<std::string> distinct(const std::vector<std::string>& names) {
  std::vector<std::string> kept;
  for (const std::string& name : names) {
    if (!contains(kept, name)) kept.push_back(name);
  }
  return kept;
}

const Origin& origin_of(const Node& mapping, const std::string& key) {
  const Node* entry = find_named(mapping.items, key);
  return entry != nullptr ? entry->origin : mapping.origin;
}

}  // namespace edgepipe
