#include "engine/evidence.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <husk/error.hpp>

#include <algorithm>

#include "engine/guards.hpp"
#include "engine/mounts.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::engine {
namespace {

using Number = std::optional<std::uint64_t>;

constexpr std::string_view flag_remedy =
    "check for a wrapper, plug-in or engine setting that changes the flags of `run`";
constexpr std::string_view cgroup_remedy =
    "enable that cgroup controller; a rootless engine needs cgroup v2, and `Delegate=cpu memory pids` for "
    "systemd's user@.service";
constexpr std::string_view pod_remedy =
    "exempt husk's namespace from the webhook or policy that changes its pods, and check the RuntimeClass";
constexpr std::string_view landlock_remedy =
    "a pod needs Landlock for this: use nodes with Linux 5.19 or newer that have `landlock` among their "
    "security modules, and a runtime that has it, which gVisor doesn't";
constexpr std::uint64_t largest_page = 65536;      // The kernel rounds sizes to pages.
constexpr std::uint64_t root_capabilities = 0xe0;  // KILL, SETGID and SETUID.

std::string show(Number number) {
  return number ? std::to_string(*number) : "unlimited or unknown";
}
std::string show_size(Number bytes) {
  return bytes && *bytes >> 62U == 0 ? to_string(Size(*bytes)) : show({});
}
bool at_most(Number number, std::uint64_t limit) {
  return number && *number > 0 && *number <= limit;
}

class Examination {
 public:
  Examination(const ContainerOptions& container, const Traits& traits, const Facts& facts)
      : container_(container),
        traits_(traits),
        facts_(facts),
        mounts_(parse_mounts(fact("/proc/self/mountinfo"))) {}

  std::vector<Finding> findings() && {
    identity();
    if (traits_.in_cluster) pod();
    traits_.confines_itself ? sockets() : network();
    filesystem();
    memory();
    cpu_and_processes();
    return std::move(findings_);
  }

 private:
  [[nodiscard]] std::string_view fact(std::string_view name) const {
    return text::trim(facts_(name).value_or(""));
  }

  [[nodiscard]] Number number(std::string_view name) const {
    return text::to_integer<std::uint64_t>(fact(name));
  }

  /// A limit from where this container shows it: the engine's record, cgroup v2 or cgroup v1.
  [[nodiscard]] Number limit(std::string_view inspected, const std::string& v2, const std::string& v1) const {
    if (!traits_.shows_limits) return number(inspected);
    return number(facts_("/sys/fs/cgroup/" + v2) ? "/sys/fs/cgroup/" + v2 : "/sys/fs/cgroup/" + v1);
  }

  /// The first word after "KEY:" in a file such as /proc/self/status.
  [[nodiscard]] std::string_view entry(std::string_view file, std::string_view key) const {
    for (const std::string_view line : text::split(fact(file), "\n")) {
      const auto words = text::split(line, ": \t");
      if (words.size() > 1 && words[0] == key) return words[1];
    }
    return {};
  }

  void note(std::string guard, bool held, std::string_view seen, std::string_view remedy = {}) {
    if (remedy.empty()) remedy = traits_.in_cluster ? pod_remedy : flag_remedy;
    findings_.push_back({std::move(guard), held, text::printable(seen), std::string(remedy)});
  }

  void identity() {
    const bool gvisor = fact("gvisor") == "1";
    note("runtime", gvisor == traits_.gvisor_kernel,
         gvisor ? "the kernel is gVisor" : "the kernel isn't gVisor",
         traits_.in_cluster
             ? "gVisor lacks what a pod's guards need: choose another RuntimeClass, or use it through Docker"
         : gvisor
             ? "register gVisor under a name with runsc or gvisor in it, and give that as the runtime"
             : "the runtime is only named like gVisor: point it at the real runsc, or choose no runtime");
    note("init", fact("pid") == "1", fmt::format("the supervisor is PID {}", fact("pid")));
    note("supervisor", fact("dumpable") == "0",
         fmt::format("the supervisor's dumpable flag is {}", fact("dumpable")),
         "use a runtime that supports PR_SET_DUMPABLE");
    note("user",
         traits_.confines_itself ? number("uid") >= first_own_user
                                 : fact("uid") == std::to_string(traits_.shields_peers ? script_user : 0),
         fmt::format("the supervisor's uid is {}", fact("uid")));
    const std::string_view bounding = entry("/proc/self/status", "CapBnd");
    const Number capabilities = text::to_integer<std::uint64_t>(bounding, 16);
    note("capabilities",
         capabilities && (*capabilities & ~(traits_.shields_peers ? 0 : root_capabilities)) == 0,
         fmt::format("the capability bounding set is {}", bounding));
    note("no-new-privileges", fact("no_new_privs") == "1",
         fmt::format("no_new_privs is {}", fact("no_new_privs")));
    if (traits_.engine_filter) {
      const std::string_view mode = entry("/proc/self/status", "Seccomp");
      note("seccomp", mode == "2", fmt::format("the engine's seccomp mode is {}", mode), seccomp_remedy);
    }
    note("proxies", facts_("proxies") == "",
         fact("proxies").empty() ? "no proxy variable is set"
                                 : fmt::format("set inside: {}", fact("proxies")));
  }

  /// Another container shares the pod's Unix sockets, and a volume can hold a token.
  void pod() {
    note("pod", facts_("additions") == "",
         fact("additions").empty() ? "the pod has no token, and nothing was added to it"
                                   : fmt::format("added to the pod: {}", fact("additions")));
  }

  /// A pod has a route, and a NetworkPolicy may be accepted and not enforced.
  void sockets() {
    const bool known = facts_("filter_allows").has_value();
    const bool open = text::contains(fact("filter_allows"), "IPv");
    note("network", known && !open,
         !known ? "the filter can't be tried"
         : open ? fmt::format("the filter allows {}", fact("filter_allows"))
                : "no IP socket can be made",
         "use a runtime that enforces seccomp filters, on x86_64 or aarch64");
  }

  /// Where a guard rests on Landlock and the kernel lacks it, that is the remedy.
  [[nodiscard]] std::string_view remedy_for_files() const {
    return traits_.confines_itself && number("landlock") < 2U ? landlock_remedy : "";
  }

  /// Some kernels put idle tunnel devices in every network namespace, so routes count and devices don't.
  void network() {
    std::vector<std::string_view> devices;
    for (const std::string_view line : text::split(fact("/proc/net/route"), "\n")) {
      devices.push_back(line.substr(0, line.find_first_of(" \t")));
    }
    for (const std::string_view line : text::split(fact("/proc/net/ipv6_route"), "\n")) {
      devices.push_back(line.substr(line.find_last_of(" \t") + 1));
    }
    std::erase_if(devices, [](std::string_view device) { return device == "lo" || device == "Iface"; });
    const bool known = facts_("/proc/net/route").has_value();
    note("network", known && devices.empty(),
         !known            ? "the routes can't be read"
         : devices.empty() ? "there is no route"
                           : fmt::format("there is a route through {}", devices[0]));
  }

  void filesystem() {
    const auto root = std::ranges::find(mounts_, "/", &Mount::point);
    const bool read_only = root != mounts_.end() && root->has("ro");
    note("read-only", read_only,
         read_only ? "the root filesystem is read-only" : "the root filesystem is writable");
    scratch("tmp", "/tmp", container_.tmp_size);
    scratch("shm", "/dev/shm", shm_size(container_));

    other_mounts();
  }

  /// By what the supervisor found that the script's user can write, whatever the mount's type and flags.
  void other_mounts() {
    if (!facts_("writable")) return;  // The supervisor can't act as that user.
    auto writable = text::split(fact("writable"), " ");
    // A search that misses the scratch space would miss others too.
    const bool searched = std::erase(writable, "/tmp") + std::erase(writable, "/dev/shm") > 0;
    // Landlock leaves a file's attributes open to whoever its mode lets write.
    if (text::contains(fact("filter_allows"), "setxattr")) writable.emplace_back("extended attributes");
    note("mounts", searched && writable.empty(),
         !writable.empty() ? fmt::format("also writable: {}", fmt::join(writable, " "))
         : searched        ? "only /tmp and /dev/shm can be written"
                           : "the writable mounts can't be found",
         remedy_for_files());
    // Whoever may write there, each run would have the engine copy it to the host's disk.
    for (const Mount& mount : mounts_) {
      if (!mount.has("ro") && text::contains(mount.root, "/volumes/") && mount.root.ends_with("/_data"))
        note("volume", false, "it is at " + mount.point);
    }
  }

  void scratch(std::string guard, std::string_view point, Size size) {
    const auto mount = std::ranges::find(mounts_, point, &Mount::point);
    if (mount == mounts_.end() || mount->type != "tmpfs") {
      note(std::move(guard), false, fmt::format("{} isn't a tmpfs", point));
      return;
    }
    const Number inodes = mount->number("nr_inodes");
    const bool inodes_held = !traits_.caps_inodes || at_most(inodes, inodes_for(size));
    const bool noexec =
        mount->has("noexec") || (facts_("runs_programs") && !text::contains(fact("runs_programs"), point));
    note(std::move(guard), at_most(mount->number("size"), size.bytes + largest_page) && inodes_held && noexec,
         fmt::format("{} is a tmpfs: size {}, inodes {}, {}", point, show_size(mount->number("size")),
                     traits_.caps_inodes ? show(inodes) : "bounded by memory", noexec ? "noexec" : "exec"),
         remedy_for_files());
  }

  void memory() {
    const Number bytes = limit("memory", "memory.max", "memory/memory.limit_in_bytes");
    note("memory", at_most(bytes, container_.memory.bytes), "the memory limit is " + show_size(bytes),
         cgroup_remedy);

    // cgroup v2 limits swap alone; the others limit it together with memory.
    constexpr std::string_view v2 = "/sys/fs/cgroup/memory.swap.max";
    constexpr std::string_view v1 = "/sys/fs/cgroup/memory/memory.memsw.limit_in_bytes";
    if (traits_.shows_limits && !facts_(v2) && !facts_(v1)) {
      const bool none = entry("/proc/meminfo", "SwapTotal") == "0";
      note("swap", none, none ? "the host has no swap" : "the host has swap, and doesn't account for it",
           "boot the host with swapaccount=1, or turn swap off");
      return;
    }
    Number swap = number(!traits_.shows_limits ? "memory_and_swap" : facts_(v2) ? v2 : v1);
    if (swap && !(traits_.shows_limits && facts_(v2)))
      swap = *swap == 0 ? Number() : *swap - std::min(*swap, container_.memory.bytes);
    note("swap", swap == 0U, "the swap limit is " + show_size(swap), cgroup_remedy);
  }

  void cpu_and_processes() {
    Number quota = number(!traits_.shows_limits ? "nano_cpus" : "/sys/fs/cgroup/cpu/cpu.cfs_quota_us");
    Number period = !traits_.shows_limits ? 1'000'000'000 : number("/sys/fs/cgroup/cpu/cpu.cfs_period_us");
    if (const auto words = text::split(fact("/sys/fs/cgroup/cpu.max"), " ");
        traits_.shows_limits && words.size() == 2) {
      quota = text::to_integer<std::uint64_t>(words[0]);
      period = text::to_integer<std::uint64_t>(words[1]);
    }
    const double cpus = quota && period > 0U ? static_cast<double>(*quota) / static_cast<double>(*period) : 0;
    note("cpus", cpus > 0 && cpus <= container_.cpus + 0.001,
         "the CPU limit is " + (cpus > 0 ? fmt::format("{:g}", cpus) : show({})), cgroup_remedy);

    const Number on_host =
        traits_.confines_itself ? number("process_limit") : limit("pids", "pids.max", "pids/pids.max");
    const Number inside = traits_.cgroup_counts_processes ? on_host : number("process_limit");
    const bool host_held = at_most(on_host, static_cast<std::uint64_t>(host_pids(container_, traits_)));
    note("pids", host_held && at_most(inside, static_cast<std::uint64_t>(container_.pids)),
         "the process limit is " + show(host_held ? inside : on_host), cgroup_remedy);
    note("core", number("core_limit") == 0U, "the core dump limit is " + show_size(number("core_limit")));
    note("nofile", at_most(number("file_limit"), max_open_files),
         "the open file limit is " + show(number("file_limit")));
  }

  const ContainerOptions& container_;
  const Traits& traits_;
  const Facts& facts_;
  std::vector<Mount> mounts_;
  std::vector<Finding> findings_;
};

}  // namespace

const std::vector<std::string>& evidence_files() {
  static const std::vector<std::string> paths{
      "/proc/self/status",
      "/proc/self/mountinfo",
      "/proc/meminfo",
      "/proc/net/route",
      "/proc/net/ipv6_route",
      "/sys/fs/cgroup/memory.max",
      "/sys/fs/cgroup/memory.swap.max",
      "/sys/fs/cgroup/cpu.max",
      "/sys/fs/cgroup/pids.max",
      "/sys/fs/cgroup/memory/memory.limit_in_bytes",
      "/sys/fs/cgroup/memory/memory.memsw.limit_in_bytes",
      "/sys/fs/cgroup/cpu/cpu.cfs_quota_us",
      "/sys/fs/cgroup/cpu/cpu.cfs_period_us",
      "/sys/fs/cgroup/pids/pids.max",
  };
  return paths;
}

std::vector<Finding> examine(const ContainerOptions& container, const Traits& traits, const Facts& facts) {
  std::vector<Finding> findings = Examination(container, traits, facts).findings();
  // One missing guard can hide the evidence of another, which is then not to blame.
  if (!std::ranges::all_of(findings, &Finding::held)) return findings;
  for (const Guard& guard : guards) {
    if (!guard.evidence.empty() && std::ranges::count(findings, guard.evidence, &Finding::guard) == 0)
      findings.push_back({std::string(guard.evidence), false, "nothing shows it", std::string(flag_remedy)});
  }
  return findings;
}

void require_guards(const ContainerOptions& container, const std::vector<Finding>& findings) {
  std::string message;
  std::string missing;
  for (const Finding& finding : findings) {
    if (finding.held) continue;
    if (finding.guard == "volume") {
      throw Error(ErrorKind::image_unusable,
                  fmt::format("the image {} has a VOLUME, which is host disk with no limit ({}): make a copy "
                              "without it, by giving it to {} as {}",
                              container.image, finding.seen, term("build_image()"), term("base")),
                  "image");
    }
    message +=
        fmt::format(" The guard '{}' isn't in force ({}): {}.", finding.guard, finding.seen, finding.remedy);
    missing += (missing.empty() ? "" : " ") + finding.guard;
    if (finding.guard == "runtime") break;  // The others were looked for in the wrong places.
  }
  if (!missing.empty()) throw Error(ErrorKind::guard_missing, "the script wasn't run." + message, missing);
}

}  // namespace husk::engine
