#include <unistd.h>

#include <future>

#include "files/out_folder.hpp"
#include "support/catch.hpp"
#include "support/leaks.hpp"
#include "support/sandbox.hpp"
#include "support/temp_folder.hpp"

namespace husk::test {
namespace {

TEST_CASE("a process that a child leaves behind neither holds up the result nor survives it") {
  const auto started = process::Clock::now();
  process::Child child({{"sh", "-c", "sleep 60 & echo done"}});
  const process::Descriptor out(dup(child.out.get()));
  const auto finished = process::finish(child);
  CHECK(finished.ok());
  CHECK(finished.out == "done\n");
  CHECK(process::Clock::now() - started < 10s);
  std::string rest;
  CHECK(eventually(10s, [&] { return !process::read_some(out.get(), rest); }));
}

TEST_CASE("a child that has closed its output can still be cancelled", "[threads]") {
  const LeakWatch leaks;
  const CancelToken token;
  auto finished = std::async(std::launch::async, [&] {
    return process::run({{"sh", "-c", "exec sleep 60 >&- 2>&-"}}, {.cancel = token});
  });
  std::this_thread::sleep_for(300ms);
  token.cancel();
  CHECK(finished.wait_for(10s) == std::future_status::ready);
  CHECK(finished.get().killed);
  CHECK(leaks.found().empty());
}

TEST_CASE("what a caller prints to a closed stream does not land in a returned file") {
  const TempFolder folder;
  const process::Descriptor saved_in(dup(STDIN_FILENO));
  const process::Descriptor saved_out(dup(STDOUT_FILENO));
  const process::Descriptor saved_err(dup(STDERR_FILENO));
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) close(fd);
  {
    files::OutFolder out(folder.path(), false);
    out.begin("a");
    for (const int fd : {STDOUT_FILENO, STDERR_FILENO}) process::write_all(fd, "the caller's");
    out.write("the script's");
    out.commit();
  }
  dup2(saved_in.get(), STDIN_FILENO);
  dup2(saved_out.get(), STDOUT_FILENO);
  dup2(saved_err.get(), STDERR_FILENO);
  CHECK(read_file(folder.path() / "a") == "the script's");
}

}  // namespace
}  // namespace husk::test
