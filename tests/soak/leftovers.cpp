#include "soak/leftovers.hpp"

#include <fmt/format.h>

#include <ctime>
#include <fstream>

#include "engine/docker/client.hpp"
#include "engine/driver.hpp"
#include "support/sandbox.hpp"
#include "text/strings.hpp"

namespace husk::test {
namespace {

std::set<std::string> volumes_and_networks() {
  const std::string listed = engine_says({"volume", "ls", "--quiet"}) + "\n" +
                             engine_says({"network", "ls", "--quiet", "--no-trunc"});
  const auto ids = text::split(listed, "\n");
  return {ids.begin(), ids.end()};
}

/// The first string in a line of JSON that has the form of a container's id.
std::string_view id_in(std::string_view event) {
  for (const std::string_view word : text::split(event, "\"")) {
    if (word.size() == 64 && word.find_first_not_of("0123456789abcdef") == std::string_view::npos)
      return word;
  }
  return {};
}

/// The containers' own processes name them in their cgroup, and the engine's shims in their arguments.
std::vector<std::string> processes_of(const std::set<std::string>& containers) {
  std::vector<std::string> found;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    std::string about;
    for (const char* file : {"cgroup", "cmdline"}) {
      std::ifstream stream(entry.path() / file);
      for (std::string line; std::getline(stream, line);) about += line;
    }
    if (std::ranges::any_of(containers, [&](const std::string& id) { return text::contains(about, id); })) {
      found.push_back("the process " + entry.path().filename().string());
    }
  }
  return found;
}

}  // namespace

Leftovers::Leftovers()
    : label_(engine::new_container_name()),
      wrapper_(fmt::format(R"(case "$1 $2" in
  run\ *) shift; set -- run --label husk.soak={} "$@" ;;
  "volume create" | "network create") echo "$*" >>'{}' ;;
esac)",
                           label_, folder_.write("created", "").string())),
      path_("PATH", wrapper_.path()),
      before_(volumes_and_networks()),
      events_({{"sh", "-c", R"(exec "$@" >"$0")", folder_.write("events", ""),
                std::string(to_string(*here().engine)), "events", "--since",
                std::to_string(std::time(nullptr)), "--format", "{{json .}}"}}) {}

std::vector<std::string> Leftovers::find(std::size_t runs) {
  std::vector<std::string> left;
  for (const std::string& name : wrapper_.existing()) left.push_back("the container " + name);

  std::string events;
  std::set<std::string> containers;
  const bool saw_all = eventually(10s, [&] {
    events = read_file(folder_.path() / "events");
    for (const std::string_view event : text::split(events, "\n")) {
      if (text::contains(event, label_) && !id_in(event).empty()) containers.emplace(id_in(event));
    }
    return containers.size() == runs;
  });
  events_.kill();
  if (!saw_all)
    left.push_back(fmt::format("unknown: the events show {} of {} containers", containers.size(), runs));

  const auto is_ours = [&](std::string_view event) {
    return std::ranges::any_of(containers, [&](const std::string& id) { return text::contains(event, id); });
  };
  for (const std::string& id : volumes_and_networks()) {
    const auto ties = [&](std::string_view event) { return text::contains(event, id) && is_ours(event); };
    if (!before_.contains(id) && std::ranges::any_of(text::split(events, "\n"), ties)) {
      left.push_back("the volume or network " + id);
    }
  }
  const std::string created = read_file(folder_.path() / "created");
  for (const std::string_view command : text::split(created, "\n"))
    left.push_back(fmt::format("what `{}` made", command));

  // A shim exits a moment after its container has been removed.
  eventually(10s, [&] { return processes_of(containers).empty(); });
  for (const std::string& process : processes_of(containers)) left.push_back(process);
  return left;
}

}  // namespace husk::test
