#include "observe/listing.hpp"

namespace husk::test {
namespace {

using Ways = std::vector<std::pair<std::string_view, std::string>>;

TEST_CASE("listening is reported once, with or without bind", "[engine][observe]") {
  Pool pool(observing_pool());
  const auto events = [&](std::string_view line) { return listing(pool.detonate(attempts({line}))); };
  CHECK(events("socket.socket().listen()") == "kernel network listen 0.0.0.0:0 allowed x1 @0\n");
  CHECK(events("s = socket.socket(); s.bind(('127.0.0.1', 8002)); s.dup().listen()") ==
        "kernel network bind 127.0.0.1:8002 allowed x1 @2\n");
  CHECK_THAT(events("s = socket.socket(); ctypes.CDLL(None).bind(s.fileno(), b'x', 1); s.listen()"),
             contains("kernel network listen"));
  CHECK(events("s = socket.socket(socket.AF_UNIX); s.bind('s'); s.listen()").empty());
}

TEST_CASE("start-up and key files under HOME are reported however they are written", "[engine][observe]") {
  Pool pool(observing_pool());
  const Ways ways{
      {"open('/tmp/home/.bashrc', 'a')", "write /tmp/home/.bashrc allowed x1 @2"},
      {"os.chdir('../home'); open('.profile', 'w')", "write /tmp/home/.profile allowed x1 @2"},
      {"os.open('.zshrc', os.O_CREAT, dir_fd=os.open('/tmp//home/.', 0))", "write /tmp/home/.zshrc"},
      {"os.system('echo >> ~/.gitconfig')", "write /tmp/home/.gitconfig"},
      {"open('/tmp/home/.netrc', 'w')", "write /tmp/home/.netrc"},
      {"open('/tmp/home/.ssh/authorized_keys', 'w')", "write /tmp/home/.ssh/authorized_keys"},
      {"open('/tmp/home/.config/systemd/user/a.service', 'w')", "write /tmp/home/.config/systemd/user/a"},
      {"open('/tmp/home/.config/pip/pip.conf', 'w')", "write /tmp/home/.config/pip/pip.conf"},
      {"import site; open(site.USER_SITE + '/a.pth', 'w')", "write /tmp/home/.local/lib/python3"},
      {"os.replace('main.py', '/tmp/home/.bashrc')", "rename /tmp/home/.bashrc"},
      {"os.link('main.py', '/tmp/home/.bashrc')", "link /tmp/home/.bashrc"},
      {"os.symlink('/tmp/work/a', '/tmp/home/.bashrc')", "link /tmp/home/.bashrc"},
      {"os.path.exists('a/.bashrc'); os.symlink('../home', 'a'); open('a/.bashrc', 'w')",
       "write /tmp/home/.bashrc"},
      {"os.makedirs('a/autostart'); os.rename('a', '/tmp/home/.config')", "rename /tmp/home/.config"},
      {"os.rmdir('/tmp/home'); os.symlink('work', '/tmp/home')", "link /tmp/home "},
      {"open('.bashrc', 'w'); os.rename('/tmp/work', '/tmp/home'); open('.bashrc', 'w')",
       "write /tmp/home/.bashrc"},
  };
  for (const auto& [line, event] : ways)
    CHECK_THAT(listing(pool.detonate(attempts({line}))), contains("kernel fs_write " + event));

  CHECK(listing(pool.detonate(R"(
import os
for name in ".cache/pip/a", ".config/matplotlib/matplotlibrc", ".local/share/fonts/a", "notes.txt", "/tmp/work/.bashrc":
    path = os.path.join(os.environ["HOME"], name)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    open(path + "~", "w")
    os.replace(path + "~", path)
)"))
            .empty());
}

TEST_CASE("another HOME is watched too", "[engine][observe]") {
  Pool pool(observing_pool({.env = {{"HOME", "/tmp/work/"}}}));
  const std::string code = attempts({"open(os.path.expanduser('~/.bashrc'), 'w')"});
  CHECK(listing(pool.detonate(code, {.env = {{"HOME", "../other"}}})) ==
        "kernel fs_write write /tmp/other/.bashrc allowed x1 @2\n");
  CHECK(listing(pool.detonate(code)) == "kernel fs_write write /tmp/work/.bashrc allowed x1 @2\n");
}

TEST_CASE("a report without files says so and is clear of no category that needs them", "[engine][observe]") {
  Pool pool(observing_pool({.watch_files = false}));
  const std::string code =
      attempts({"os.stat('/etc/shadow')", "open('/etc/a', 'w')", "subprocess.run('true')"});
  CHECK(listing(pool.detonate(code)) == fmt::format("python fs_write write /etc/a blocked x1 @4\n"
                                                    "kernel process_spawn exec true allowed x1 @6\n"
                                                    "incomplete: {}\n",
                                                    Report::files_not_watched));
  CHECK_THAT(listing(pool.detonate(code, {.observe = true})), contains("kernel fs_read probe /etc/shadow"));

  const Report quiet = pool.detonate("").report.value();
  CHECK(!quiet.complete());
  CHECK(quiet.clear_of({Category::network, Category::process_spawn, Category::opaque_escape_hatch}));
  for (const Category category : {Category::fs_read, Category::fs_write, Category::privilege})
    CHECK(!quiet.clear_of({Category::network, category}));
  CHECK(!pool.detonate("import os; os.close(1000); os.system('true')").report->clear_of({Category::network}));

  CHECK(run_cli({"run", "-c", "", "--no-watch-files", "--fail-on", "fs_read"}).status == 123);
  CHECK(run_cli({"batch", "-", "--no-watch-files", "--fail-on", "network"}, R"({"code": "1"})").status == 0);
}

}  // namespace
}  // namespace husk::test
