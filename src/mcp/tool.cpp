#include "mcp/tool.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "json/job.hpp"
#include "json/syntax.hpp"
#include "mcp/lines.hpp"
#include "mcp/tool_result.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::mcp {
namespace {

constexpr std::size_t max_files = 100;
constexpr std::size_t longest_session_name = 100;

constexpr std::string_view arguments_schema = R"json({
  "type": "object",
  "properties": {
    "code": {"type": "string", "description": "A whole Python program or, with a session, a notebook's cell."},
    "session": {"type": "string",
                "description": "A name of your choice. Calls with one name share variables, imports and files."},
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
  if (key != "code" && key != "stdin" && key != "files" && key != "session") {
    refuse(text::quote(key) +
           " is unknown: the arguments are code, session, stdin and files, and the limits and the image are "
           "fixed");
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

/// Some clients and models send an array as a string of JSON.
void unwrap_array(json::Value& value) {
  const auto* const text = value.as<std::string>();
  if (text == nullptr) return;
  try {
    value = text::trim(*text).empty() ? json::Value() : json::parse(*text);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is refused as no array
  }
}

std::string describe_users_files(const Options& options) {
  constexpr std::size_t most_named = 20;
  std::vector<std::string> names;
  for (const InputFile& file : options.files) {
    const std::filesystem::path path = (file.path.value_or("") / "").lexically_normal().parent_path();
    const std::string name = file.name.empty() ? path.filename().string() : file.name;
    names.push_back(name == "." || name == ".." ? "a folder's contents" : text::quote(name));
  }
  if (names.size() > most_named) {
    names.resize(most_named);
    names.emplace_back("and more");
  }
  const std::string given =
      names.empty()
          ? "The user's files can't be reached."
          : fmt::format("The working directory starts with a copy of the user's {}.", fmt::join(names, ", "));
  return given + (options.out_dir ? " Files that you save there are given to the user: 'saved' says where."
                                  : " Files that you save there are only listed.");
}

}  // namespace

Arguments parse_arguments(json::Value given) {
  if (auto* const arguments = given.as<json::Object>()) {
    for (auto& [key, value] : *arguments) {
      if (key == "files") unwrap_array(value);
      check_argument(key, value);
    }
  }
  if (given["code"].is_null()) refuse("'code' is missing: give it as a string");
  const json::Value session = given.take("session");
  const std::string name = session.is_string() ? *session.as<std::string>() : "";
  if (name.size() > longest_session_name)
    refuse(fmt::format("'session' is a name of at most {} bytes", longest_session_name));
  return {json::read_job(std::move(given)), name};
}

json::Value describe_tool(const ServerOptions& options) {
  const Options& limits = options.each;
  const ContainerOptions spec = limits.container();
  const std::string sessions = options.max_sessions == 0
                                   ? ""
                                   : fmt::format(
                                         "With 'session', the code is a notebook's cell: variables, imports "
                                         "and files are kept for the next call "
                                         "with that name, also after an error or a timeout, and the last "
                                         "expression's value, display(), top-level "
                                         "await and !commands work. Use one for work of several steps. It "
                                         "expires after {:g} s with no call. ",
                                         options.idle_timeout.count());
  // The packages come last, since their list can be long and a client may cut a description.
  const std::string description = fmt::format(
      "Runs Python in an isolated container. Returns its stdout, stderr and outcome, a report of what it "
      "tried (network, "
      "files, processes), and the images that it made.\n"
      "{}Without a session, the code is a script and nothing is kept: use print().\n"
      "There is no network and no way to install packages. Only /tmp, which holds the working directory, is "
      "writable. {}\n"
      "Fixed limits: {:g} s of wall time, {} of memory, {:g} CPU, {} processes and threads, {} of files, {} "
      "for the "
      "arguments. Of each output stream over {}, only the head and tail come back, and at {} the program is "
      "stopped.\n"
      "PNG and JPEG files saved in the working directory come back as images, as do matplotlib's figures and "
      "Pillow's "
      "show(): at most {}, of {} each.\n{}",
      sessions, describe_users_files(limits), limits.timeout.count(), to_string(spec.memory), spec.cpus,
      spec.pids, to_string(spec.tmp_size), to_string(max_message_size), to_string(options.max_text),
      to_string(limits.max_output), max_images, to_string(max_image_size), describe_packages(options.image));
  json::Object hints{{"readOnlyHint", !limits.out_dir}, {"openWorldHint", false}};
  if (limits.out_dir) hints.push_back({"destructiveHint", limits.overwrite});
  return json::Object{{"name", tool_name},
                      {"title", "Run Python in a sandbox"},
                      {"description", description},
                      {"inputSchema", json::parse(arguments_schema)},
                      {"outputSchema", json::parse(result_schema())},
                      {"annotations", std::move(hints)}};
}

}  // namespace husk::mcp
