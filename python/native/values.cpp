#include "values.hpp"

#include <array>

namespace husk::python {
namespace {

using nb::literals::operator""_a;

std::string_view python_name(std::string_view name) {
  // All other options have the names of C++.
  const std::map<std::string_view, std::string_view> own{{"jobs", "workers"},
                                                         {"junit", "junit_file"},
                                                         {"on_err", "on_stderr"},
                                                         {"on_out", "on_stdout"},
                                                         {"results", "results_file"}};
  return own.contains(name) ? own.at(name) : name;
}

nb::object record(const char* name) {
  return nb::module_::import_("husk.results").attr(name);
}

nb::object bytes_of(std::string_view content) {
  return nb::bytes(content.data(), content.size());
}

nb::object id_of(const std::string& id, bool is_number) {
  return is_number ? nb::module_::import_("json").attr("loads")(to_python(id)) : to_python(id);
}

template <class Plain>
nb::object py(const Plain& plain) {
  if constexpr (std::is_enum_v<Plain>) {
    return to_python(to_string(plain));
  } else if constexpr (std::is_arithmetic_v<Plain>) {
    return nb::cast(plain);
  } else {
    return to_python(plain);
  }
}

nb::object py(Seconds span) {
  return nb::cast(span.count());
}

nb::object py(Size size) {
  return nb::cast(size.bytes);
}

nb::object py(const SkippedFile& file);
nb::object py(const Event& event);
nb::object py(const Report& report);
nb::object py(const CaseResult& one);
nb::object py(const Claim& claim);
nb::object py(const CellException& exception);
nb::object py(const FileEntry& entry);
template <class Item>
nb::object py(const std::map<std::string, Item>& items);

template <class Item>
nb::object py(const std::optional<Item>& maybe) {
  return maybe ? py(*maybe) : nb::none();
}

template <class Item>
nb::object py(const std::vector<Item>& items) {
  nb::list list;
  for (const Item& item : items) list.append(py(item));
  return list;
}

template <class Item>
nb::object py(const std::map<std::string, Item>& items) {
  nb::dict dict;
  for (const auto& [name, item] : items) dict[py(name)] = py(item);
  return dict;
}

nb::object py(const SkippedFile& file) {
  return record("SkippedFile")("path"_a = py(file.path), "reason"_a = py(file.reason));
}

nb::object py(const Event& event) {
  return record("Event")("category"_a = py(event.category), "action"_a = py(event.action),
                         "target"_a = py(event.target), "blocked"_a = py(event.blocked),
                         "source"_a = py(event.source), "count"_a = event.count, "argv"_a = py(event.argv),
                         "line"_a = py(event.line), "url"_a = py(event.url));
}

nb::object py(const Report& report) {
  nb::list cleared;
  for (const Category category : parse_categories("all")) {
    if (report.clear_of({category})) cleared.append(py(category));
  }
  return record("Report")("events"_a = py(report.events), "complete"_a = report.complete(),
                          "reasons"_a = py(report.reasons), "clear_of"_a = cleared);
}

nb::object py(const CaseResult& one) {
  return record("CaseResult")("id"_a = id_of(one.id, one.id_is_number), "passed"_a = py(one.passed),
                              "outcome"_a = py(one.outcome), "reason"_a = py(one.reason),
                              "duration"_a = py(one.duration), "cpu_time"_a = py(one.cpu_time),
                              "peak_memory"_a = py(one.peak_memory));
}

nb::object py(const Claim& claim) {
  return record("Claim")("id"_a = py(claim.id), "statement"_a = py(claim.statement),
                         "held"_a = py(claim.held), "evidence"_a = py(claim.evidence),
                         "remedy"_a = py(claim.remedy));
}

nb::object py(const CellException& exception) {
  return record("CellException")("name"_a = py(exception.name), "message"_a = py(exception.message),
                                 "traceback"_a = py(exception.traceback));
}

nb::object py(const FileEntry& entry) {
  constexpr std::array kinds{"file", "folder", "link", "other"};
  // As os.listdir() has a name that isn't UTF-8, so that it can be passed back.
  return record("FileEntry")("path"_a = bytes_of(entry.path).attr("decode")("utf-8", "surrogateescape"),
                             "kind"_a = kinds.at(static_cast<std::size_t>(entry.kind)),
                             "size"_a = py(entry.size));
}

nb::dict fields_of(const Result& result) {
  nb::dict files;
  for (const OutputFile& file : result.files) {
    // The content of a file that went to a folder, or wasn't asked for, isn't at hand.
    const nb::object content = file.content.size() == file.size.bytes ? bytes_of(file.content) : nb::none();
    files[py(file.path)] =
        record("OutputFile")("path"_a = py(file.path), "size"_a = py(file.size), "content"_a = content);
  }
  nb::dict fields;
  fields["outcome"] = py(result.outcome);
  fields["exit_code"] = py(result.exit_code);
  fields["signal"] = py(result.signal);
  fields["succeeded"] = result.succeeded();
  fields["timed_out"] = result.timed_out();
  fields["stdout_bytes"] = bytes_of(result.out);
  fields["stderr_bytes"] = bytes_of(result.err);
  fields["duration"] = py(result.duration);
  fields["cpu_time"] = py(result.cpu_time);
  fields["peak_memory"] = py(result.peak_memory);
  fields["starved"] = py(result.starved);
  fields["out_of_cpu_time"] = result.out_of_cpu_time;
  fields["thrashing"] = result.thrashing;
  fields["test_finished"] = py(result.test_finished);
  fields["test_failure"] = py(result.test_failure);
  fields["test_unrunnable"] = result.test_unrunnable;
  fields["files"] = files;
  fields["lost_files"] = result.lost_files();
  fields["skipped_files"] = py(result.skipped_files);
  fields["unlisted_skipped_files"] = result.unlisted_skipped_files;
  fields["left_out"] = py(result.left_out);
  fields["report"] = py(result.report);
  return fields;
}

}  // namespace

std::string in_python(std::string_view name) {
  if (name.ends_with("()")) return "husk." + std::string(name);
  if (name == "name") return "the script's name";
  const bool is_switch = name == "allow_index" || name == "from_host" || name == "resume";
  return "`" + std::string(python_name(name)) + (is_switch ? "=True`" : "`");
}

nb::object to_python(std::string_view text) {
  return bytes_of(text).attr("decode")("utf-8", "replace");
}

nb::object to_python(const Bytes& bytes) {
  return bytes_of(bytes.content);
}

nb::object to_python(const Error& error) {
  if (const auto* file = dynamic_cast<const FileError*>(&error))
    return nb::handle(PyExc_OSError)(static_cast<int>(file->code()), py(error.message(in_python)));
  const nb::object type = nb::module_::import_("husk.errors").attr("BY_KIND")[py(error.kind())];
  return type(py(error.message(in_python)), py(python_name(error.subject())));
}

nb::object to_python(const Result& result) {
  return record("Result")(**fields_of(result));
}

nb::object to_python(const CellResult& cell) {
  const nb::dict fields = fields_of(cell);
  fields["value"] = py(cell.value);
  fields["displays"] = py(cell.displays);
  fields["exception"] = py(cell.exception);
  fields["removed_files"] = py(cell.removed_files);
  fields["state_kept"] = cell.state_kept;
  fields["state_lost"] = py(cell.state_lost);
  return record("CellResult")(**fields);
}

nb::object to_python(const std::vector<FileEntry>& entries) {
  return py(entries);
}

nb::object to_python(const Verdict& verdict) {
  return record("Verdict")("passed"_a = verdict.passed, "reason"_a = py(verdict.reason),
                           "result"_a = py(verdict.result), "cases"_a = py(verdict.cases));
}

nb::object to_python(const JobResult& job) {
  return record("JobResult")("id"_a = id_of(job.id, job.id_is_number), "line"_a = job.line,
                             "passed"_a = job.passed, "reason"_a = py(job.reason),
                             "result"_a = py(job.result), "error"_a = py(job.error),
                             "cases"_a = py(job.cases));
}

nb::object to_python(const BatchSummary& summary) {
  return record("BatchSummary")("total"_a = summary.total, "passed"_a = summary.passed,
                                "failed"_a = summary.failed, "errors"_a = summary.errors,
                                "unfinished"_a = summary.unfinished(), "resumed"_a = summary.resumed,
                                "all_passed"_a = summary.all_passed(), "outcomes"_a = py(summary.outcomes),
                                "last_error"_a = py(summary.last_error));
}

nb::object to_python(const PoolCounts& counts) {
  return record("PoolCounts")("starting"_a = counts.starting, "idle"_a = counts.idle, "lent"_a = counts.lent,
                              "waiting"_a = counts.waiting, "started"_a = counts.started,
                              "failed_starts"_a = counts.failed_starts);
}

nb::object to_python(const Proof& proof) {
  return record("Proof")("held"_a = proof.held(), "claims"_a = py(proof.claims),
                         "standing_limits"_a = py(standing_limits()));
}

nb::object to_python(const Image& image) {
  nb::dict packages;
  for (const Package& package : image.packages) packages[py(package.name)] = py(package.version);
  return record("Image")("name"_a = py(image.name), "id"_a = py(image.id), "source"_a = py(image.source),
                         "python_version"_a = py(image.python_version), "packages"_a = packages,
                         "size"_a = py(image.size));
}

nb::object to_python(const std::vector<Image>& images) {
  return py(images);
}

nb::object to_python(const std::optional<Image>& image) {
  return py(image);
}

}  // namespace husk::python
