// From the library's values and errors to the classes in husk.results and husk.errors.
#pragma once

#include <husk/husk.hpp>

#include "call.hpp"

namespace husk::python {

/// Names an option or a call as Python has it.
std::string in_python(std::string_view name);

/// Exact bytes, where a plain string becomes a str.
struct Bytes {
  std::string content;
};

nb::object to_python(std::string_view text);
nb::object to_python(const Bytes& bytes);
nb::object to_python(const Error& error);
nb::object to_python(const Result& result);
nb::object to_python(const CellResult& cell);
nb::object to_python(const std::vector<FileEntry>& entries);
nb::object to_python(const Verdict& verdict);
nb::object to_python(const JobResult& job);
nb::object to_python(const BatchSummary& summary);
nb::object to_python(const PoolCounts& counts);
nb::object to_python(const Proof& proof);
nb::object to_python(const Image& image);
nb::object to_python(const std::vector<Image>& images);
nb::object to_python(const std::optional<Image>& image);

template <class Value>
Later later(Value value) {
  return [value = std::move(value)] { return to_python(value); };
}

inline Later nothing() {
  return [] { return nb::none(); };
}

}  // namespace husk::python
