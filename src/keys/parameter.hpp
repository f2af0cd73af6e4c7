#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/time.hpp"

namespace edgepipe {

using Rows = std::vector<std::vector<double>>;
using Polygons = std::vector<Rows>;

/// Whether all the points lie on one line.
bool is_flat(const Rows& points);

/// A value that a pipeline file gives to a user's own code.
struct Constant {
  enum class Kind { flag, whole, real };

  std::string name;
  Kind kind = Kind::whole;
  bool is_list = false;
  std::vector<double> numbers = {};

  bool operator==(const Constant&) const = default;
};

using Constants = std::vector<Constant>;
using Names = std::vector<std::string>;
using Value = std::variant<bool, int, double, std::string, Rows, Polygons, Constants, Names>;

/// The types of parameter. Unless it says otherwise, each holds what its name suggests.
struct Flag {};

struct Integer {
  int min;
  int max;
  bool odd = false;
};

struct Number {
  double min;
  double max;
};

/// A double that is written with its unit, and held in the unit of size 1.
struct Quantity {
  struct Unit {
    std::string name;
    double size;
  };

  static Quantity seconds(double min, double max);
  static Quantity bits_per_second(double min, double max);
  static Quantity bytes(double min, double max);

  /// "2s"
  std::string with_unit(double value) const;

  std::string noun;
  std::vector<Unit> units;  ///< From small to large.
  Number range;
};

struct Choice {
  std::vector<std::string> names;

  template <typename Enum>
  static Choice of() {
    return {{kNames<Enum>.begin(), kNames<Enum>.end()}};
  }
};

/// Anything on one line. It may be a password, so no message quotes it.
struct Text {
  std::size_t max_bytes;
};

/// `Names`, as a list, or as text with commas.
struct NameList {
  static constexpr int kMaxNames = 4096;
};

/// `Rows` of numbers, odd in number and in length.
struct Grid {
  int max_side;
  Number entry;
};

/// `Rows` of one length.
struct Tuples {
  std::string form;  ///< "four points [x, y]"
  Integer count;
  int length;
  Number entry;
};

/// `Polygons`, whose points are fractions of the picture.
struct Outlines {
  static constexpr int kMaxPolygons = 256;
  static constexpr int kMaxPoints = 1024;
};

/// A file's name, as text. One that is written in a pipeline file starts at that file's folder.
struct Path {};

/// A name or #rrggbb, as text.
struct Color {
  using Rgb = std::array<int, 3>;

  static std::optional<Rgb> parse(const std::string& text);
  static std::map<std::string, Rgb> by_name();
};

/// `Constants`, under names that the user chooses.
struct NamedValues {
  static constexpr int kMaxNames = 256;
  static constexpr int kMaxListLength = 4096;
};

/// A name in C++, as text.
struct Identifier {
  static constexpr std::size_t kMaxBytes = 100;
};

using ParameterType = std::variant<Flag, Integer, Number, Quantity, Choice, Text, Grid, Tuples,
                                   Outlines, Path, Color, NamedValues, Identifier, NameList>;

/// The one declaration of a key. Parsing, range checks and the reference all follow from it.
struct Parameter {
  std::string name;
  ParameterType type;
  std::optional<Value> fallback;  ///< The default. Without one, the key may be absent.
  std::string help;
  bool required = false;
};

/// What a type accepts: "an odd whole number from 1 to 31".
std::string describe(const ParameterType& type);

/// The value as YAML.
std::string describe(const Value& value);

/// The same for a value of this parameter, which may need a unit.
std::string describe(const Parameter& parameter, const Value& value);

/// Checked values, with the defaults filled in.
class Arguments {
 public:
  void set(const std::string& name, Value value) { values_[name] = std::move(value); }

  /// An enum type reads a `Choice::of` that enum.
  template <typename Type>
  decltype(auto) get(const std::string& name) const {
    if constexpr (std::is_enum_v<Type>) {
      return named<Type>(std::get<std::string>(values_.at(name)));
    } else {
      return std::get<Type>(values_.at(name));
    }
  }

  /// For a key without a default.
  template <typename Type>
  std::optional<Type> find(const std::string& name) const {
    if (!values_.contains(name)) return std::nullopt;
    return get<Type>(name);
  }

  /// For a `Quantity` of seconds.
  std::optional<Duration> find_duration(const std::string& name) const {
    const std::optional seconds = find<double>(name);
    return seconds ? std::optional(from_seconds(*seconds)) : std::nullopt;
  }

  /// Of whatever type it is.
  std::optional<Value> value(const std::string& name) const {
    const auto found = values_.find(name);
    return found != values_.end() ? std::optional(found->second) : std::nullopt;
  }

  Color::Rgb color(const std::string& name) const {
    return Color::parse(get<std::string>(name)).value_or(Color::Rgb{});
  }

  /// Takes a value out, if it is there.
  void erase(const std::string& name) { values_.erase(name); }

  bool operator==(const Arguments&) const = default;

 private:
  std::map<std::string, Value> values_;
};

/// A value that is within its own range, but does not go with the others or with the picture.
/// The graph adds the key's file and line.
class ArgumentError : public Error {
 public:
  ArgumentError(const char* key, const std::string& message, PlaneShape better_size = {})
      : Error(message), key_(key), better_size_(better_size) {}
  const char* key() const { return key_; }

  /// Of a picture that would have been taken; empty if none is known.
  PlaneShape better_size() const { return better_size_; }

 private:
  const char* key_;
  PlaneShape better_size_;
};

}  // namespace edgepipe
