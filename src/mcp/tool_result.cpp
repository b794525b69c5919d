#include "mcp/tool_result.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "json/cell.hpp"
#include "json/syntax.hpp"
#include "mcp/cell_result.hpp"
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

void explain_ending(const Ran& ran, Notes& notes) {
  const CellResult& result = ran.result;
  const std::string stopped = ran.in_session ? "The cell was stopped" : "The script was stopped";
  switch (result.outcome) {
    case Outcome::timed_out:
      notes.emplace_back(stopped + " at the time limit.");
      if (result.thrashing) notes.emplace_back("Its memory was full, which slows it down: use less.");
      if (result.was_starved())
        notes.emplace_back("The host was busy and kept it waiting: it may finish if run again.");
      break;
    case Outcome::output_limit: notes.emplace_back(stopped + " at the output limit: print less."); break;
    case Outcome::out_of_memory:
      notes.emplace_back("A process was killed at the memory limit, which files in /tmp count against too.");
      break;
    case Outcome::cancelled: notes.emplace_back("The server is shutting down."); break;
    case Outcome::not_started:
    case Outcome::exited:
    case Outcome::signaled: break;
  }
  if (!result.state_kept) {
    notes.push_back(result.state_lost + " The session's variables and imports are gone: make them again.");
  } else if (ran.in_session && result.outcome != Outcome::exited) {
    notes.emplace_back("The session's variables are kept.");
  }
  if (result.exception ? result.exception->name == "ModuleNotFoundError"
                       : result.exit_code > 0 && text::contains(result.err, "\nModuleNotFoundError: "))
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

/// What was displayed comes first, and then the other files.
Images choose_images(std::vector<OutputFile> pictures, std::vector<OutputFile>& files, Notes& notes) {
  constexpr std::size_t most_objections = 3;
  // Shorter names first, which puts figure-2.png before figure-10.png.
  std::ranges::stable_sort(files, {}, [](const OutputFile& file) { return file.path.size(); });
  const auto displayed = std::ssize(pictures);
  for (OutputFile& file : files) {
    if (std::ranges::count(pictures.begin(), pictures.begin() + displayed, file.path, &OutputFile::path) == 0)
      pictures.push_back({file.path, file.size, std::move(file.content)});
  }
  Images images;
  std::size_t room = max_images_size.bytes;
  std::size_t objections = 0;
  std::size_t unexplained = 0;
  for (const OutputFile& file : pictures) {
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

void shorten_file_lists(CellResult& result, Notes& notes) {
  if (std::ranges::count(result.skipped_files, SkipReason::elsewhere, &SkippedFile::reason) > 0)
    notes.emplace_back("Files outside the working directory aren't returned or shown: use a relative path.");
  const std::size_t unlisted =
      keep_first(result.files, max_listed_files) + keep_first(result.skipped_files, max_listed_files) +
      keep_first(result.removed_files, max_listed_files) + result.unlisted_skipped_files;
  if (unlisted > 0) notes.push_back(fmt::format("{} more files aren't listed.", unlisted));
  for (OutputFile& file : result.files) file.path = brief(file.path);
  for (SkippedFile& file : result.skipped_files) file.path = brief(file.path);
  for (std::string& path : result.removed_files) path = brief(path);
}

std::string file_uri(const std::filesystem::path& path) {
  return "file://" + text::percent_encoded(path.string());
}

/// Adds a link to each file to `blocks`, if that is given.
json::Array list_saved(std::vector<Saved>& saved, json::Array* blocks, Notes& notes) {
  if (const std::size_t more = keep_first(saved, max_listed_files))
    notes.push_back(fmt::format("{} more files were saved for the user.", more));
  return json::array_of(saved, [&](const Saved& file) {
    const json::Object link{{"type", "resource_link"},
                            {"uri", file_uri(file.path)},
                            {"name", file.name},
                            {"size", file.size.bytes}};
    if (blocks != nullptr) blocks->emplace_back(link);
    return file.path.string();
  });
}

json::Value text_block(std::string words) {
  return json::Object{{"type", "text"}, {"text", std::move(words)}};
}

}  // namespace

json::Object tool_result(Ran& ran, Size max_text, bool has_links) {
  CellResult& result = ran.result;
  Notes notes = std::move(ran.notes);
  explain_ending(ran, notes);
  const std::size_t out_omitted = shorten_stream(result.out, "stdout", max_text, notes);
  const std::size_t err_omitted = shorten_stream(result.err, "stderr", max_text, notes);
  Images images = choose_images(std::move(ran.pictures), result.files, notes);
  json::Array saved = list_saved(ran.saved, has_links ? &images.blocks : nullptr, notes);
  shorten_cell(result, max_text, notes);
  shorten_file_lists(result, notes);
  if (result.report) shorten_report(*result.report);

  json::Object content = ran.in_session ? json::cell_object(result) : json::result_object(result);
  std::erase_if(content, [](const json::Member& member) {
    return member.key == "left_out" || member.key == "unlisted_skipped_files";
  });
  if (!saved.empty()) content.push_back({"saved", std::move(saved)});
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
  const std::string_view blame =
      error.kind() == ErrorKind::invalid_input || error.kind() == ErrorKind::session_ended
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
      "saved": {"type": "array", "items": {"type": "string"}, "description": "Where the user finds the files"},
      "value": {"type": ["string", "null"], "description": "In a session: the repr of the last expression"},
      "displays": {"type": "array", "items": {"type": "object"}},
      "exception": {"type": ["object", "null"]},
      "state_kept": {"type": "boolean", "description": "In a session: false if its variables were lost"},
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
