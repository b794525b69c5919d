#include "arguments.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

#include "text/printable.hpp"

namespace husk::python {
namespace {

bool is_a(nb::handle value, const char* module, const char* type) {
  return nb::isinstance(value, nb::module_::import_(module).attr(type));
}

bool is_text(nb::handle value) {
  return nb::isinstance<nb::str>(value);
}

bool is_bytes(nb::handle value) {
  return PyBytes_Check(value.ptr()) || PyByteArray_Check(value.ptr()) || PyMemoryView_Check(value.ptr());
}

bool is_path(nb::handle value) {
  return nb::hasattr(value, "__fspath__");
}

/// Of any type that says so, such as numpy's. A bool is more likely a slip.
bool is_number(nb::handle value, const char* conversion) {
  return !PyBool_Check(value.ptr()) && nb::hasattr(value, conversion);
}

[[noreturn]] void refuse_value(const Argument& argument, std::string_view why) {
  throw Error(ErrorKind::invalid_input, fmt::format("{}: {}", term(argument.name), why));
}

std::string content_of(const Argument& argument, PyObject* new_bytes) {
  if (new_bytes == nullptr)
    refuse_value(argument, text::printable(nb::str(nb::python_error().value()).c_str()));
  const auto bytes = nb::steal<nb::bytes>(new_bytes);
  return {bytes.c_str(), bytes.size()};
}

std::string encoded(const Argument& argument, const char* errors) {
  PyObject* const value = argument.value.ptr();
  if (is_text(value)) return content_of(argument, PyUnicode_AsEncodedString(value, "utf-8", errors));
  if (!is_bytes(value)) argument.refuse("a str or bytes");
  return content_of(argument, PyBytes_FromObject(value));
}

template <class Parse>
auto parsed(const Argument& argument, const Parse& parse) {
  try {
    return parse(argument.as<std::string>());
  } catch (const Error& error) {
    refuse_value(argument, error.unworded());
  }
}

template <class Integer>
Integer integer(const Argument& argument, std::string_view wanted) {
  if (!is_number(argument.value, "__index__")) argument.refuse(wanted);
  const nb::object whole = argument.value.attr("__index__")();
  Integer number{};
  if (!nb::try_cast(whole, number))
    refuse_value(argument, whole < nb::int_(0) ? "it is below 0" : "it is too large");
  return number;
}

/// A str is refused, since it would pass for a list of its characters.
template <class Item>
std::vector<Item> items(const Argument& argument, std::string_view wanted) {
  if (is_text(argument.value) || is_bytes(argument.value) || !nb::hasattr(argument.value, "__iter__"))
    argument.refuse(wanted);
  std::vector<Item> all;
  for (const nb::handle item : argument.value)
    all.push_back(Argument{fmt::format("{}[{}]", argument.name, all.size()), item}.as<Item>());
  return all;
}

void for_each_entry(const Argument& argument, const std::function<void(std::string, const Argument&)>& take) {
  for (const nb::handle entry : argument.value.attr("items")()) {
    const nb::object key = entry[0];
    const nb::object value = entry[1];
    std::string name = Argument{argument.name + ".keys()", key}.as<std::string>();
    const Argument named{fmt::format("{}[{}]", argument.name, text::quote(name)), value};
    take(std::move(name), named);
  }
}

}  // namespace

void Argument::refuse(std::string_view wanted) const {
  const nb::str type(value.type().attr("__name__"));
  throw nb::type_error(fmt::format("`{}` must be {}, not {}", name, wanted, type.c_str()).c_str());
}

void read(const Argument& argument, bool& field) {
  if (!PyBool_Check(argument.value.ptr())) argument.refuse("True or False");
  field = argument.value.is(Py_True);
}

void read(const Argument& argument, int& field) {
  field = integer<int>(argument, "an int");
}

void read(const Argument& argument, double& field) {
  if (!is_number(argument.value, "__float__")) argument.refuse("a number");
  if (!nb::try_cast(argument.value, field)) refuse_value(argument, "it is too large");
}

void read(const Argument& argument, std::string& field) {
  field = encoded(argument, "surrogateescape");
}

void read(const Argument& argument, Code& field) {
  field.text = encoded(argument, "surrogatepass");
}

void read(const Argument& argument, Seconds& field) {
  if (is_text(argument.value)) {
    field = parsed(argument, parse_duration);
  } else if (is_number(argument.value, "__float__")) {
    field = Seconds(argument.as<double>());
  } else if (is_a(argument.value, "datetime", "timedelta")) {
    field = Seconds(nb::cast<double>(argument.value.attr("total_seconds")()));
  } else {
    argument.refuse(R"(seconds, a timedelta, or a str such as "500ms")");
  }
}

void read(const Argument& argument, Size& field) {
  field = is_text(argument.value)
              ? parsed(argument, parse_size)
              : Size(integer<std::uint64_t>(argument, R"(a str such as "512m", or bytes as an int)"));
}

void read(const Argument& argument, Engine& field) {
  field = parsed(argument, parse_engine);
}

void read(const Argument& argument, Shard& field) {
  constexpr std::string_view wanted = "(index, count), such as (0, 4)";
  const auto numbers = items<int>(argument, wanted);
  if (numbers.size() != 2 || std::ranges::min(numbers) < 0)
    refuse_value(argument, fmt::format("give {}", wanted));
  field = {static_cast<std::size_t>(numbers[0]), static_cast<std::size_t>(numbers[1])};
}

void read(const Argument& argument, std::filesystem::path& field) {
  if (!is_text(argument.value) && !is_path(argument.value)) argument.refuse("a path");
  PyObject* bytes = nullptr;
  PyUnicode_FSConverter(argument.value.ptr(), static_cast<void*>(&bytes));
  field = content_of(argument, bytes);
}

void read(const Argument& argument, std::vector<std::string>& field) {
  field = items<std::string>(argument, "a list of str");
}

void read(const Argument& argument, std::vector<std::filesystem::path>& field) {
  field = items<std::filesystem::path>(argument, "a list of paths");
}

void read(const Argument& argument, std::vector<InputFile>& field) {
  if (!nb::hasattr(argument.value, "items")) {
    for (auto& path :
         items<std::filesystem::path>(argument, "a list of paths, or a dict of contents by name"))
      field.push_back(InputFile::from_path(std::move(path)));
    return;
  }
  for_each_entry(argument, [&](std::string name, const Argument& file) {
    field.push_back(is_path(file.value)
                        ? InputFile::from_path(file.as<std::filesystem::path>(), std::move(name))
                        : InputFile::from_memory(std::move(name), file.as<std::string>()));
  });
}

void read(const Argument& argument, std::set<Category>& field) {
  if (is_text(argument.value)) {
    field = parsed(argument, parse_categories);
    return;
  }
  for (const std::string& name : argument.as<std::vector<std::string>>())
    field.merge(parsed({argument.name, nb::bytes(name.data(), name.size())}, parse_categories));
}

void read(const Argument& argument, std::map<std::string, std::string>& field) {
  if (!nb::hasattr(argument.value, "items")) argument.refuse("a dict");
  for_each_entry(argument, [&](std::string name, const Argument& value) {
    field[std::move(name)] = value.as<std::string>();
  });
}

void read(const Argument& argument, Job& field) {
  if (is_text(argument.value) || is_bytes(argument.value)) {
    field.code = argument.as<Code>().text;
  } else if (is_path(argument.value)) {
    field = Job::from_file(argument.as<std::filesystem::path>());
  } else {
    argument.refuse("Python's source as a str, or a pathlib.Path");
  }
}

nb::handle Keywords::find(const char* name) {
  known_.emplace_back(name);
  const nb::handle value = found_ < given_.size() ? PyDict_GetItemString(given_.ptr(), name) : nullptr;
  if (value.is_valid()) ++found_;
  return value;
}

bool Keywords::has_callback(const char* name) {
  const nb::handle value = find(name);
  if (!value.is_valid() || value.is_none()) return false;
  if (PyCallable_Check(value.ptr()) == 0) Argument{name, value}.refuse("a function");
  if (nb::module_::import_("inspect").attr("iscoroutinefunction")(value).is(Py_True))
    throw nb::type_error(fmt::format("`{}` must be a plain function, since it isn't awaited", name).c_str());
  return true;
}

void Keywords::finish() const {
  if (found_ == given_.size()) return;
  for (const nb::handle key : given_.keys()) {
    const auto name = Argument{"a keyword", key}.as<std::string>();
    if (std::ranges::count(known_, name) > 0) continue;
    throw nb::type_error(fmt::format("{}() got an unexpected keyword argument {}; it takes {}", function_,
                                     text::quote(name), fmt::join(known_, ", "))
                             .c_str());
  }
}

}  // namespace husk::python
