#include "mcp/tool.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "mcp/lines.hpp"
#include "mcp/tool_result.hpp"
#include "text/base64.hpp"
#include "text/printable.hpp"

namespace husk::mcp {
namespace {

using nlohmann::json;

constexpr std::size_t max_files = 100;

constexpr std::string_view arguments_schema = R"json({
  "type": "object",
  "properties": {
    "code": {"type": "string", "description": "A whole Python program. Print what you want to see."},
    "stdin": {"type": "string", "description": "Its standard input."},
    "files": {
      "type": "array",
      "description": "Small files to put in its working directory.",
      "items": {
        "type": "object",
        "properties": {
          "name": {"type": "string", "description": "A relative path, such as data/in.csv."},
          "content": {"type": "string"},
          "encoding": {"type": "string", "enum": ["utf-8", "base64"], "description": "utf-8 unless given."}
        },
        "required": ["name", "content"],
        "additionalProperties": false
      }
    }
  },
  "required": ["code"],
  "additionalProperties": false
})json";

[[noreturn]] void refuse(const std::string& why) {
  throw Error(ErrorKind::invalid_input, why);
}

void check_keys(const json& object, std::initializer_list<std::string_view> known, std::string_view advice) {
  for (const auto& member : object.items()) {
    if (std::ranges::count(known, member.key()) == 0)
      refuse(fmt::format("{} is unknown: {}", text::quote(member.key()), advice));
  }
}

/// Models often write null for what they mean to leave out.
bool has(const json& object, const char* key) {
  return object.contains(key) && !object[key].is_null();
}

std::string string_at(const json& object, const char* key) {
  if (!has(object, key)) refuse(fmt::format("'{}' is missing: give it as a string", key));
  if (!object[key].is_string())
    refuse(fmt::format("'{}' has the type {}: give it as a string", key, object[key].type_name()));
  return object[key].get<std::string>();
}

std::pair<std::string, std::string> parse_file(const json& file) {
  if (!file.is_object())
    refuse(R"(a file has to be an object, such as {"name": "in.txt", "content": "text"})");
  check_keys(file, {"name", "content", "encoding"},
             "a file has only name, content and encoding, and none can be taken from the host");
  std::string name = string_at(file, "name");
  const std::string encoding = has(file, "encoding") ? string_at(file, "encoding") : "utf-8";
  if (encoding == "utf-8") return {std::move(name), string_at(file, "content")};
  if (encoding != "base64") refuse("the encoding " + text::quote(encoding) + " is neither utf-8 nor base64");
  auto bytes = text::from_base64(string_at(file, "content"));
  if (!bytes) refuse("the content of " + text::quote(name) + " isn't base64");
  return {std::move(name), std::move(*bytes)};
}

std::string describe_packages(const std::optional<Image>& image) {
  constexpr std::size_t longest_list = 4000;
  if (!image) return "The installed packages aren't known: importlib.metadata.distributions() lists them.";
  const std::string python =
      "Python " + text::printable(image->python_version) + " with the standard library";
  if (image->packages.empty()) return python + " only.";
  std::string list;
  std::size_t unlisted = 0;
  for (const Package& package : image->packages) {
    if (list.size() > longest_list) {
      ++unlisted;
    } else {
      list += (list.empty() ? "" : ", ") + text::printable(package.name + " " + package.version);
    }
  }
  if (unlisted > 0) list += fmt::format(", and {} more that importlib.metadata lists", unlisted);
  return fmt::format("{} and: {}.", python, list);
}

}  // namespace

Arguments parse_arguments(const json& given) {
  check_keys(given, {"code", "stdin", "files"},
             "the arguments are code, stdin and files, and the limits and the image are fixed");
  Arguments arguments{.code = string_at(given, "code")};
  if (has(given, "stdin")) arguments.input = string_at(given, "stdin");
  if (!has(given, "files")) return arguments;
  const json& files = given["files"];
  if (!files.is_array() || files.size() > max_files)
    refuse(fmt::format("'files' has to be an array of at most {} objects with name and content", max_files));
  for (const json& file : files) arguments.files.push_back(parse_file(file));
  return arguments;
}

std::string describe_tool(const Options& limits, Size max_text, const std::optional<Image>& image) {
  const ContainerOptions spec = limits.container();
  // The packages come last, since their list can be long and a client may cut a description.
  const std::string description = fmt::format(
      "Runs a Python program in a new, isolated container. Returns its stdout, stderr and outcome, a report "
      "of "
      "what it tried (network, files, processes), and the images that it made.\n"
      "Nothing is kept between calls. There is no network, no access to the user's files and no way to "
      "install "
      "packages. Only /tmp, which holds the working directory, is writable. Use print(): a last expression's "
      "value isn't shown.\n"
      "Fixed limits: {:g} s of wall time, {} of memory, {:g} CPU, {} processes and threads, {} of files, {} "
      "for "
      "the arguments. Of each output stream over {}, only the head and tail come back, and at {} the program "
      "is "
      "stopped.\n"
      "PNG and JPEG files saved in the working directory come back as images, as do the figures of "
      "matplotlib's plt.show() if it is installed: at most {}, of {} each. Other files are only listed.\n{}",
      limits.timeout.count(), to_string(spec.memory), spec.cpus, spec.pids, to_string(spec.tmp_size),
      to_string(max_message_size), to_string(max_text), to_string(limits.max_output), max_images,
      to_string(max_image_size), describe_packages(image));
  return json{{"name", tool_name},
              {"title", "Run Python in a sandbox"},
              {"description", description},
              {"inputSchema", json::parse(arguments_schema)},
              {"outputSchema", json::parse(result_schema())},
              {"annotations", {{"readOnlyHint", true}, {"openWorldHint", false}}}}
      .dump(-1, ' ', true);
}

}  // namespace husk::mcp
