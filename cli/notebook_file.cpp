#include <fmt/format.h>
#include <husk/error.hpp>

#include <algorithm>

#include "json/syntax.hpp"
#include "notebook.hpp"
#include "process/whole_file.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::cli {
namespace {

[[noreturn]] void refuse_notebook(const std::string& why) {
  throw Error(ErrorKind::invalid_input, why);
}

/// A string, or a list of lines.
std::string source_of(const json::Value& source) {
  if (const auto* const whole = source.as<std::string>()) return *whole;
  const auto* const lines = source.as<json::Array>();
  if (lines == nullptr || !std::ranges::all_of(*lines, &json::Value::is_string))
    refuse_notebook("a code cell's source isn't text");
  std::string code;
  for (const json::Value& line : *lines) code += *line.as<std::string>();
  return code;
}

std::vector<std::string> code_cells(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff"))
    refuse_notebook("it is saved as UTF-16; save it as UTF-8");
  const json::Value notebook = json::parse(bytes.substr(bytes.starts_with("\xef\xbb\xbf") ? 3 : 0));
  const auto* const cells = notebook["cells"].as<json::Array>();
  if (cells == nullptr)
    refuse_notebook(
        "it isn't a notebook of format 4; convert an older one with `jupyter nbconvert --to notebook`");
  for (const json::Value* language :
       {&notebook["metadata"]["kernelspec"]["language"], &notebook["metadata"]["language_info"]["name"]}) {
    if (const auto* name = language->as<std::string>();
        name != nullptr && !text::contains(text::lower(*name), "python"))
      refuse_notebook(fmt::format("its language is {}, and husk runs Python", text::quote(*name)));
  }
  std::vector<std::string> code;
  for (const json::Value& cell : *cells) {
    if (cell["cell_type"].is("code")) {
      code.push_back(source_of(cell["source"]));
    } else if (!cell["cell_type"].is("markdown") && !cell["cell_type"].is("raw")) {
      refuse_notebook("a cell is neither code, markdown nor raw");
    }
  }
  if (std::ranges::all_of(code, [](const std::string& one) { return text::trim(one).empty(); }))
    refuse_notebook("it has no code");
  return code;
}

}  // namespace

bool names_a_notebook(const std::filesystem::path& file) {
  return text::lower(file.extension().string()) == ".ipynb";
}

std::vector<std::string> read_notebook(const std::filesystem::path& file) {
  const std::string bytes = process::read_whole(file, MiB(256), "the notebook");
  try {
    return code_cells(bytes);
  } catch (const Error& error) {
    throw error.after(fmt::format("can't run {}: ", text::quote(file.string())));
  }
}

}  // namespace husk::cli
