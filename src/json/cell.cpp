#include "json/cell.hpp"

#include "json/syntax.hpp"

namespace husk::json {
namespace {

/// A JSON type's data is JSON, as in a notebook's file, unless the cell gave something else.
Value form_value(const std::string& type, const std::string& data) {
  try {
    if (type.ends_with("json")) return parse(data, Dialect::strict);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  }
  return View{data};
}

Object display_object(const Display& display) {
  Object object;
  for (const auto& [type, data] : display) object.push_back({type, form_value(type, data)});
  return object;
}

Object exception_object(const CellException& exception) {
  return {{"name", View{exception.name}},
          {"message", View{exception.message}},
          {"traceback", View{exception.traceback}}};
}

}  // namespace

Object cell_object(const CellResult& cell, FileContents contents) {
  Object object = result_object(cell, contents);
  append(object, {{"removed_files", cell.removed_files},
                  {"value", cell.value ? Value(View{*cell.value}) : Value()},
                  {"displays", array_of(cell.displays, display_object)},
                  {"exception", cell.exception ? Value(exception_object(*cell.exception)) : Value()},
                  {"state_kept", cell.state_kept},
                  {"state_lost", or_null(cell.state_lost)}});
  return object;
}

}  // namespace husk::json
