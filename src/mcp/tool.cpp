#include "mcp/tool.hpp"

#include <fmt/format.h>

#include "json/job.hpp"
#include "json/syntax.hpp"
#include "mcp/lines.hpp"
#include "mcp/tool_result.hpp"
#include "text/printable.hpp"

namespace husk::mcp {
namespace {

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

/// The tool's schema allows less than a job does.
void check_argument(const std::string& key, const json::Value& value) {
  if (key != "code" && key != "stdin" && key != "files") {
    refuse(text::quote(key) +
           " is unknown: the arguments are code, stdin and files, and the limits and the image are fixed");
  }
  // Models often write null for what they mean to leave out.
  if (value.is_null()) return;
  if (key != "files") {
    if (!value.is_string())
      refuse(fmt::format("'{}' has the type {}: give it as a string", key, value.type_name()));
  } else if (const auto* files = value.as<json::Array>(); files == nullptr || files->size() > max_files) {
    refuse(fmt::format("'files' has to be an array of at most {} objects with name and content", max_files));
  }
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

BatchJob parse_arguments(const json::Value& given) {
  if (const auto* arguments = given.as<json::Object>()) {
    for (const auto& [key, value] : *arguments) check_argument(key, value);
  }
  if (given["code"].is_null()) refuse("'code' is missing: give it as a string");
  return json::read_job(given);
}

json::Value describe_tool(const Options& limits, Size max_text, const std::optional<Image>& image) {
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
  return json::Object{{"name", tool_name},
                      {"title", "Run Python in a sandbox"},
                      {"description", description},
                      {"inputSchema", json::parse(arguments_schema)},
                      {"outputSchema", json::parse(result_schema())},
                      {"annotations", json::Object{{"readOnlyHint", true}, {"openWorldHint", false}}}};
}

}  // namespace husk::mcp
