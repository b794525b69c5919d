// How what the supervisor saw is judged, on kinds of host that a test can't choose.
#include "engine/evidence.hpp"

#include <map>

#include "engine/driver.hpp"
#include "support/catch.hpp"

namespace husk::engine {
namespace {

using Seen = std::map<std::string, std::string, std::less<>>;

constexpr const char* mountinfo = "/proc/self/mountinfo";

Seen with(Seen seen, const Seen& changes) {
  for (const auto& [name, value] : changes) seen[name] = value;
  return seen;
}

std::string mounts(const std::string& tmp_options, const std::string& shm_options) {
  return "1 0 0:1 / / ro - overlay overlay rw\n"
         "2 1 0:2 / /proc rw - proc proc rw\n"
         "3 1 0:3 / /dev rw - tmpfs tmpfs rw,mode=755\n"
         "4 1 0:4 / /tmp rw,noexec - tmpfs tmpfs rw,size=65536k" +
         tmp_options + "\n5 3 0:5 / /dev/shm rw,noexec - tmpfs tmpfs rw,size=16384k" + shm_options + "\n";
}

Seen without_cgroups() {
  return {{"pid", "1"},
          {"uid", "65534"},
          {"gvisor", "0"},
          {"dumpable", "0"},
          {"no_new_privs", "1"},
          {"proxies", ""},
          {"writable", "/tmp /dev/shm"},
          {"core_limit", "0"},
          {"file_limit", "1024"},
          {"/proc/self/status", "CapBnd:\t0000000000000000\nSeccomp:\t2\n"},
          {"/proc/meminfo", "SwapTotal:  1024 kB\n"},
          {"/proc/net/route", "Iface\tDestination\n"},
          {mountinfo, mounts(",nr_inodes=16384", ",nr_inodes=4096")}};
}

Seen v1() {
  return with(without_cgroups(), {{"/sys/fs/cgroup/memory/memory.limit_in_bytes", "268435456\n"},
                                  {"/sys/fs/cgroup/memory/memory.memsw.limit_in_bytes", "268435456\n"},
                                  {"/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "100000\n"},
                                  {"/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"},
                                  {"/sys/fs/cgroup/pids/pids.max", "64\n"}});
}

Seen v2() {
  return with(without_cgroups(), {{"/sys/fs/cgroup/memory.max", "268435456\n"},
                                  {"/sys/fs/cgroup/memory.swap.max", "0\n"},
                                  {"/sys/fs/cgroup/cpu.max", "100000 100000\n"},
                                  {"/sys/fs/cgroup/pids.max", "64\n"}});
}

Seen gvisor() {
  return with(without_cgroups(), {{"gvisor", "1"},
                                  {"uid", "0"},
                                  {"/proc/self/status", "CapBnd:\t00000000000000e0\nSeccomp:\t0\n"},
                                  {mountinfo, mounts("", "")},
                                  {"memory", "268435456"},
                                  {"memory_and_swap", "268435456"},
                                  {"nano_cpus", "1000000000"},
                                  {"pids", "256"},
                                  {"process_limit", "64"}});
}

/// The guards that aren't in force, each followed by a space.
std::string missing(const Seen& seen, const ContainerOptions& container = {}) {
  const Facts facts = [&](std::string_view name) -> std::optional<std::string_view> {
    const auto found = seen.find(name);
    if (found == seen.end()) return std::nullopt;
    return found->second;
  };
  std::string guards;
  for (const Finding& finding : examine(container, driver_for(container).traits(container), facts))
    guards += finding.held ? "" : finding.guard + " ";
  return guards;
}

TEST_CASE("evidence: cgroup v1 shows each limit and its absence") {
  CHECK(missing(v1()).empty());
  const std::string unlimited = "9223372036854771712\n";
  CHECK(missing(with(v1(), {{"/sys/fs/cgroup/memory/memory.limit_in_bytes", unlimited}})) == "memory ");
  CHECK(missing(with(v1(), {{"/sys/fs/cgroup/memory/memory.memsw.limit_in_bytes", "536870912"}})) == "swap ");
  CHECK(missing(with(v1(), {{"/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1"}})) == "cpus ");
  CHECK(missing(with(v1(), {{"/sys/fs/cgroup/pids/pids.max", "max"}})) == "pids ");
}

TEST_CASE("evidence: cgroup v2 shows each limit and its absence") {
  CHECK(missing(v2()).empty());
  CHECK(missing(with(v2(), {{"/sys/fs/cgroup/memory.max", "max"}})) == "memory ");
  CHECK(missing(with(v2(), {{"/sys/fs/cgroup/memory.swap.max", "max"}})) == "swap ");
  CHECK(missing(with(v2(), {{"/sys/fs/cgroup/cpu.max", "max 100000"}})) == "cpus ");
  CHECK(missing(with(v2(), {{"/sys/fs/cgroup/pids.max", "65"}})) == "pids ");
}

TEST_CASE("evidence: a pod needs each guard that its supervisor stands in for", "[kubernetes]") {
  const ContainerOptions cluster{.engine = Engine::kubernetes};
  const Seen pod = with(v2(), {{"uid", "1000000002"},
                               {mountinfo, mounts("", "")},
                               {"/sys/fs/cgroup/pids.max", "max"},
                               {"process_limit", "64"},
                               {"additions", ""},
                               {"filter_allows", ""},
                               {"runs_programs", ""}});
  CHECK(missing(pod, cluster).empty());
  CHECK(missing(with(pod, {{"gvisor", "1"}}), cluster) == "runtime ");
  for (const auto& [fact, guard] : std::map<std::string, std::string>{
           {"additions", "pod "}, {"filter_allows", "network "}, {"process_limit", "pids "}}) {
    Seen unknown = pod;
    unknown.erase(fact);
    CHECK(missing(unknown, cluster) == guard);
  }
}

TEST_CASE("evidence: swap that isn't accounted for passes only on a host with none") {
  Seen seen = v2();
  seen.erase("/sys/fs/cgroup/memory.swap.max");
  CHECK(missing(seen) == "swap ");
  CHECK(missing(with(seen, {{"/proc/meminfo", "SwapTotal:  0 kB\n"}})).empty());
}

TEST_CASE("evidence: a rootless engine may mount devices but needs its controllers") {
  Seen seen = v2();
  seen[mountinfo] += "6 3 0:6 /null /dev/null rw - devtmpfs udev rw\n";
  CHECK(missing(seen).empty());
  seen.erase("/sys/fs/cgroup/cpu.max");
  CHECK(missing(seen) == "cpus ");
  CHECK(missing(without_cgroups()) == "memory swap cpus pids ");
}

TEST_CASE("evidence: a mount is judged by whether it can be written and by nothing else") {
  // /dev as gVisor has it from release 20251215, cgroups as under userns-remap, and one yet to be invented.
  Seen seen = v1();
  seen[mountinfo] +=
      "6 1 0:6 / /dev rw - dev none rw,mode=0755\n"
      "7 1 0:7 / /sys/fs/cgroup/cpu rw,nosuid - cgroup cgroup rw,cpu\n"
      "8 1 0:8 / /run/new rw - newfs none rw\n";
  CHECK(missing(seen).empty());
  for (const char* writable : {"/tmp /dev/shm /dev", "/sys/fs/cgroup/cpu /tmp /dev/shm", "/tmp /run/new", ""})
    CHECK(missing(with(seen, {{"writable", writable}})) == "mounts ");
  seen.erase("writable");
  CHECK(missing(seen) == "mounts ");
}

TEST_CASE("evidence: the cgroup files that gVisor makes up are not believed") {
  const ContainerOptions runsc{.runtime = "runsc"};
  const Seen unlimited{{"/sys/fs/cgroup/memory.max", "max"},
                       {"/sys/fs/cgroup/memory.swap.max", "max"},
                       {"/sys/fs/cgroup/cpu.max", "max 100000"},
                       {"/sys/fs/cgroup/pids.max", "max"}};
  CHECK(missing(with(gvisor(), unlimited), runsc).empty());
  CHECK(missing(with(gvisor(), {{"nano_cpus", "0"}, {"/sys/fs/cgroup/cpu.max", "100000 100000"}}), runsc) ==
        "cpus ");
}

TEST_CASE("evidence: Docker with runc has to cap inodes") {
  const Seen seen = with(v2(), {{mountinfo, mounts("", "")}});
  CHECK(missing(seen) == "tmp shm ");
  CHECK(missing(seen, {.engine = Engine::podman}).empty());
}

TEST_CASE("evidence: gVisor's limits come from the engine and its kernel has to match its name") {
  const ContainerOptions runsc{.runtime = "runsc"};
  CHECK(missing(gvisor(), runsc).empty());
  CHECK(missing(with(gvisor(), {{"memory", "0"}}), runsc) == "memory ");
  CHECK(missing(with(gvisor(), {{"memory_and_swap", "-1"}}), runsc) == "swap ");
  CHECK(missing(with(gvisor(), {{"nano_cpus", "0"}}), runsc) == "cpus ");
  CHECK(missing(with(gvisor(), {{"pids", "<nil>"}}), runsc) == "pids ");
  CHECK(missing(with(gvisor(), {{"process_limit", "65"}}), runsc) == "pids ");
  CHECK(missing(with(gvisor(), {{"gvisor", "0"}}), runsc) == "runtime ");
  CHECK(missing(gvisor()).starts_with("runtime "));
}

}  // namespace
}  // namespace husk::engine
