#include "files/out_folder.hpp"

#ifdef __linux__
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <future>
#include <map>

#include "support/catch.hpp"
#include "support/temp_folder.hpp"

namespace husk::test {
namespace {

namespace fs = std::filesystem;
using Listing = std::map<std::string, std::string>;

/// Hidden files are all listed as ".".
Listing listing(const fs::path& folder) {
  Listing found;
  for (const auto& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    found[name.starts_with('.') ? "." : name] = read_file(entry);
  }
  return found;
}

/// From now on this thread's `call` fails, if its argument at `index` has one of `flags`.
void lack(std::uint32_t call, std::uint32_t index, std::uint32_t flags, std::uint32_t error) {
  const auto argument = static_cast<std::uint32_t>(offsetof(seccomp_data, args)) + 8 * index;
  std::array<sock_filter, 6> steps{
      {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
       BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 3), BPF_STMT(BPF_LD | BPF_W | BPF_ABS, argument),
       BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, flags, 0, 1),
       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog program{steps.size(), steps.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)
    throw std::runtime_error("can't filter this thread's calls");
}

TEST_CASE("a returned file gets its name only when it is whole, whatever the filesystem lacks") {
  const bool overwrite = GENERATE(false, true);
  const bool unnamed_files = GENERATE(true, false);
  const bool hard_links = GENERATE(true, false);
  const bool careful_rename = GENERATE(true, false);
  CAPTURE(overwrite, unnamed_files, hard_links, careful_rename);
  const TempFolder folder;
  Listing midway;
  std::optional<SkipReason> first;
  std::optional<SkipReason> overtaken;
  std::async(std::launch::async, [&] {
    if (!unnamed_files) lack(SYS_openat, 2, O_TMPFILE & ~O_DIRECTORY, EOPNOTSUPP);
    if (!hard_links) lack(SYS_linkat, 0, ~0U, EPERM);
    if (!careful_rename) lack(SYS_renameat2, 4, ~0U, EINVAL);
    files::OutFolder out(folder.path(), overwrite);
    out.begin("a");
    out.write("half");
    midway = listing(folder.path());
    out.write(" and half");
    first = out.commit();
    out.begin("b");
    out.write("the script's");
    folder.write("b", "the user's");
    overtaken = out.commit();
    out.begin("c");
    out.write("never finished");
  }).get();
  // This is also what a SIGKILL would leave.
  CHECK(midway == (unnamed_files ? Listing{} : Listing{{".", "half"}}));
  CHECK(!first);
  CHECK(overtaken == (overwrite ? std::nullopt : std::optional(SkipReason::exists)));
  CHECK(listing(folder.path()) ==
        Listing{{"a", "half and half"}, {"b", overwrite ? "the script's" : "the user's"}});
}

}  // namespace
}  // namespace husk::test
#endif
