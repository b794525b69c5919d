#include "mcp/tool_result.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "json/result.hpp"
#include "json/syntax.hpp"
#include "mcp/picture.hpp"
#include "mcp/shorten.hpp"
#include "text/base64.hpp"
#include "text/strings.hpp"

namespace husk::mcp {
namespace {

using Notes = std::vector<std::string>;

std::string brief(std::string_view name) {
  return shorten(name, 200).text;
}

/// Cuts a list, and returns how many entries it lost.
template <class Entry>
std::size_t keep_first(std::vector<Entry>& entries, std::size_t most) {
  const std::size_t dropped = entries.size() - std::min(entries.size(), most);
  entries.resize(entries.size() - dropped);
  return dropped;
}

void explain_ending(const Result& result, Notes& notes) {
  switch (result.outcome) {
    case Outcome::timed_out:
      notes.emplace_back("The script was stopped at the time limit.");
      if (result.thrashing) notes.emplace_back("Its memory was full, which slows it down: use less.");
      if (result.was_starved())
        notes.emplace_back("The host was busy and kept it waiting: it may finish if run again.");
      break;
    case Outcome::output_limit:
      notes.emplace_back("The script was stopped at the output limit: print less.");
      break;
    case Outcome::out_of_memory:
      notes.emplace_back("A process was killed at the memory limit, which files in /tmp count against too.");
      break;
    case Outcome::cancelled: notes.emplace_back("The server is shutting down."); break;
    case Outcome::not_started:
    case Outcome::exited:
    case Outcome::signaled: break;
  }
  if (result.exit_code > 0 && text::contains(result.err, "\nModuleNotFoundError: "))
    notes.emplace_back("Packages can't be installed. The tool's description lists those that there are.");
}

std::size_t shorten_stream(std::string& stream, std::string_view name, Size room, Notes& notes) {
  Shortened cut = shorten(stream, room.bytes);
  if (cut.omitted > 0) {
    notes.push_back(fmt::format("{} was truncated: {} of its {} bytes are omitted from the middle.", name,
                                cut.omitted, stream.size()));
  }
  stream = std::move(cut.text);
  return cut.omitted;
}

void shorten_event(Event& event) {
  event.action = brief(event.action);
  event.target = brief(event.target);
  event.url = brief(event.url);
  const std::size_t dropped = keep_first(event.argv, 8);
  for (std::string& word : event.argv) word = shorten(word, 80).text;
  if (dropped > 0) event.argv.push_back(fmt::format("[... {} more ...]", dropped));
}

/// Each category and source takes turns at the room, so that a flood of one can't hide another.
void shorten_report(Report& report) {
  std::map<std::pair<Category, Source>, std::size_t> seen;
  std::vector<std::pair<std::size_t, std::size_t>> turns;  // An event's turn, and its index.
  turns.reserve(report.events.size());
  for (const Event& event : report.events)
    turns.emplace_back(seen[{event.category, event.source}]++, turns.size());
  std::ranges::sort(turns);
  if (const std::size_t dropped = keep_first(turns, max_events))
    report.reasons.push_back(fmt::format("{} more events are omitted to keep this result short", dropped));
  std::ranges::sort(turns, {}, [](const auto& turn) { return turn.second; });
  std::vector<Event> kept;
  kept.reserve(turns.size());
  for (const auto& [turn, index] : turns) shorten_event(kept.emplace_back(std::move(report.events[index])));
  report.events = std::move(kept);
}

/// Empty if the picture can go to the model. One that a model's API rejects can fail the whole conversation.
std::string objection_to(const Picture& picture, std::size_t size, std::size_t room) {
  if (picture.width == 0 || picture.height == 0) return "it is damaged or incomplete";
  if (std::max(picture.width, picture.height) > max_image_side)
    return fmt::format("a side is over {} pixels; save it smaller", max_image_side);
  if (size > max_image_size.bytes)
    return fmt::format("it is over {}; save it smaller, or as JPEG", to_string(max_image_size));
  if (size > room) return fmt::format("the images together would be over {}", to_string(max_images_size));
  return {};
}

struct Images {
  std::vector<std::string> paths;
  json::Array blocks;
};

Images choose_images(std::vector<OutputFile>& files, Notes& notes) {
  constexpr std::size_t most_objections = 3;
  // Shorter names first, which puts figure-2.png before figure-10.png.
  std::ranges::stable_sort(files, {}, [](const OutputFile& file) { return file.path.size(); });
  Images images;
  std::size_t room = max_images_size.bytes;
  std::size_t objections = 0;
  std::size_t unexplained = 0;
  for (const OutputFile& file : files) {
    const auto picture = identify_picture(file.content);
    if (!picture) continue;
    const std::string objection = objection_to(*picture, file.content.size(), room);
    if (objection.empty() && images.paths.size() < max_images) {
      room -= file.content.size();
      images.paths.push_back(brief(file.path));
      std::ostringstream data;
      text::write_base64(data, file.content);
      images.blocks.emplace_back(
          json::Object{{"type", "image"}, {"mimeType", picture->mime_type}, {"data", data.str()}});
    } else if (!objection.empty() && ++objections <= most_objections) {
      notes.push_back(fmt::format("The image {} isn't shown: {}.", brief(file.path), objection));
    } else {
      ++unexplained;
    }
  }
  if (unexplained > 0)
    notes.push_back(
        fmt::format("{} more images aren't shown. A call shows at most {}.", unexplained, max_images));
  return images;
}

void shorten_file_lists(Result& result, Notes& notes) {
  if (std::ranges::count(result.skipped_files, SkipReason::elsewhere, &SkippedFile::reason) > 0)
    notes.emplace_back("Files outside the working directory aren't returned or shown: use a relative path.");
  const std::size_t unlisted = keep_first(result.files, max_listed_files) +
                               keep_first(result.skipped_files, max_listed_files) +
                               result.unlisted_skipped_files;
  if (unlisted > 0) notes.push_back(fmt::format("{} more files aren't listed.", unlisted));
  for (OutputFile& file : result.files) file.path = brief(file.path);
  for (SkippedFile& file : result.skipped_files) file.path = brief(file.path);
}

json::Value text_block(std::string words) {
  return json::Object{{"type", "text"}, {"text", std::move(words)}};
}

}  // namespace

json::Object tool_result(Result& result, Size max_text) {
  Notes notes;
  explain_ending(result, notes);
  const std::size_t out_omitted = shorten_stream(result.out, "stdout", max_text, notes);
  const std::size_t err_omitted = shorten_stream(result.err, "stderr", max_text, notes);
  Images images = choose_images(result.files, notes);
  shorten_file_lists(result, notes);
  if (result.report) shorten_report(*result.report);

  json::Object content = json::result_object(result);
  std::erase_if(content, [](const json::Member& member) {
    return member.key == "left_out" || member.key == "unlisted_skipped_files";
  });
  json::append(content, {{"stdout_omitted_bytes", out_omitted},
                         {"stderr_omitted_bytes", err_omitted},
                         {"images", images.paths},
                         {"notes", notes}});
  // The model reads the mirror, so its letters stay letters. On the wire all is ASCII.
  images.blocks.insert(images.blocks.begin(), text_block(json::to_text(content, json::Style::compact)));
  return {
      {"content", std::move(images.blocks)}, {"structuredContent", std::move(content)}, {"isError", false}};
}

json::Object tool_result(const Error& error) {
  const std::string_view blame = error.kind() == ErrorKind::invalid_input
                                     ? "The code wasn't run"
                                     : "The sandbox failed, which the user may have to mend";
  const std::string words = fmt::format("{} ({}): {}", blame, to_string(error.kind()), error.what());
  return {{"content", json::Array{text_block(shorten(words, 2000).text)}}, {"isError", true}};
}

std::string_view result_schema() {
  return R"json({
    "type": "object",
    "properties": {
      "outcome": {"type": "string",
                  "enum": ["exited", "signaled", "timed_out", "out_of_memory", "output_limit", "cancelled"]},
      "exit_code": {"type": ["integer", "null"]},
      "signal": {"type": ["integer", "null"]},
      "timed_out": {"type": "boolean"},
      "stdout": {"type": "string"},
      "stderr": {"type": "string"},
      "stdout_omitted_bytes": {"type": "integer"},
      "stderr_omitted_bytes": {"type": "integer"},
      "duration_s": {"type": "number"},
      "cpu_s": {"type": ["number", "null"]},
      "peak_memory_bytes": {"type": ["integer", "null"]},
      "files": {"type": "array", "items": {"type": "object", "required": ["path", "size"]}},
      "skipped_files": {"type": "array", "items": {"type": "object", "required": ["path", "reason"]}},
      "images": {"type": "array", "items": {"type": "string"},
                 "description": "The files that follow as image content, in order"},
      "report": {
        "type": "object",
        "description": "What the script tried: network, files outside /tmp, processes, privileges",
        "properties": {
          "complete": {"type": "boolean"},
          "reasons": {"type": "array", "items": {"type": "string"}},
          "events": {"type": "array",
                     "items": {"type": "object", "required": ["category", "action", "target", "blocked"]}}
        }
      },
      "notes": {"type": "array", "items": {"type": "string"}}
    },
    "required": ["outcome", "exit_code", "stdout", "stderr", "images", "notes"]
  })json";
}

}  // namespace husk::mcp
