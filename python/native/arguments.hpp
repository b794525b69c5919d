// From Python's arguments to the library's types. A wrong type is a TypeError that names the argument, and
// the library judges the values.
#pragma once

#include <nanobind/nanobind.h>

#include <husk/husk.hpp>

namespace husk::python {

namespace nb = nanobind;

struct Argument {
  std::string name;
  nb::handle value;

  [[noreturn]] void refuse(std::string_view wanted) const;

  template <class Type>
  [[nodiscard]] Type as() const {
    Type field{};
    read(*this, field);
    return field;
  }
};

/// Python's source: a str with half a surrogate pair stays one that Python refuses.
struct Code {
  std::string text;
};

void read(const Argument& argument, bool& field);
void read(const Argument& argument, int& field);
void read(const Argument& argument, double& field);
void read(const Argument& argument, std::string& field);
void read(const Argument& argument, Code& field);
void read(const Argument& argument, Seconds& field);
void read(const Argument& argument, Size& field);
void read(const Argument& argument, Engine& field);
void read(const Argument& argument, Shard& field);
void read(const Argument& argument, std::filesystem::path& field);
void read(const Argument& argument, std::vector<std::string>& field);
void read(const Argument& argument, std::vector<std::filesystem::path>& field);
void read(const Argument& argument, std::vector<InputFile>& field);
void read(const Argument& argument, std::set<Category>& field);
void read(const Argument& argument, std::map<std::string, std::string>& field);
/// Code, or the path of a script.
void read(const Argument& argument, Job& field);

template <class Type>
void read(const Argument& argument, std::optional<Type>& field) {
  if (!argument.value.is_none()) field = argument.as<Type>();
}

/// The keyword arguments of one call.
class Keywords {
 public:
  Keywords(const char* function, nb::dict given) : function_(function), given_(std::move(given)) {}

  /// None leaves the default, except for a limit that is always there: its caller would mean "no limit".
  template <class Type>
  void take(const char* name, Type& field) {
    constexpr bool is_limit = std::is_same_v<Type, Seconds> || std::is_same_v<Type, Size>;
    const nb::handle value = find(name);
    if (value.is_valid() && (is_limit || !value.is_none())) read({name, value}, field);
  }

  /// Whether this callback was given. Python calls it.
  bool has_callback(const char* name);

  /// Throws TypeError for one that nothing has asked for.
  void finish() const;

 private:
  nb::handle find(const char* name);

  const char* function_;
  nb::dict given_;
  std::vector<std::string_view> known_;
  std::size_t found_ = 0;
};

}  // namespace husk::python
