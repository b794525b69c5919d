#include <husk/audit/confirm.hpp>
#include <husk/audit/scan.hpp>

#include <set>

#include "audit/confirm/diff.hpp"
#include "files/inputs.hpp"
#include "support/errors.hpp"
#include "support/sandbox.hpp"
#include "support/temp_folder.hpp"

namespace husk::test {
namespace {

namespace fs = std::filesystem;
using Names = std::set<std::string>;

std::string pem(const std::string& label, const std::string& body = std::string(64, 'A'),
                const std::string& end = "\n") {
  return "-----BEGIN " + label + "-----" + end + body + end + "-----END " + label + "-----" + end;
}

/// The files that go in from a folder. Whatever doesn't has to be listed as a secret.
Names sent_from(const fs::path& folder) {
  const Job script;
  const files::Inputs inputs = files::plan_inputs(script, {{folder, "."}}, MiB(8));
  for (const SkippedFile& file : inputs.left_out) CHECK(file.reason == SkipReason::secrets);
  Names names;
  for (const auto& [name, input] : inputs.entries) {
    if (input.kind == files::Input::Kind::disk) names.insert(name);
  }
  return names;
}

TEST_CASE("credentials stay behind by their names, and their look-alikes go in") {
  const TempFolder folder;
  for (const char* name : {".ssh/config",
                           "a/.aws/credentials",
                           ".netrc",
                           "_netrc",
                           ".PyPIrc",
                           ".npmrc",
                           ".git-credentials",
                           ".kube/config",
                           ".docker/config.json",
                           ".gnupg/x",
                           ".config/gcloud/credentials.db",
                           ".config/gh/hosts.yml",
                           "deploy/id_rsa",
                           "id_ed25519.bak",
                           "store.p12",
                           "tls/server.key",
                           "privkey.pem",
                           ".pgpass",
                           ".cargo/credentials.toml",
                           ".env~",
                           ".env-prod",
                           ".flaskenv",
                           ".netrc.bak",
                           ".psql_history",
                           "secrets.yaml",
                           "terraform.tfstate"})
    folder.write(name, "made up");
  const Names ordinary{"credentials.py",         "secrets.py",         "id_rsa.pub",
                       "id_rsa_tools.py",        "config.json",        "answers.key",
                       "gcloud/client.py",       ".docker/Dockerfile", ".config/app.toml",
                       "credentials/__init__.py"};
  for (const std::string& name : ordinary) folder.write(name, "made up");
  CHECK(sent_from(folder.path()) == ordinary);
}

TEST_CASE("private keys stay behind by their content, and what only mentions one goes in") {
  const TempFolder folder;
  folder.write("deploy", pem("OPENSSH PRIVATE KEY", "made up"));
  folder.write("both.crt", pem("CERTIFICATE", std::string(9000, 'A')) + pem("EC PRIVATE KEY"));
  folder.write("exported.txt",
               "Bag Attributes\r\n" + pem("ENCRYPTED PRIVATE KEY", std::string(64, 'A'), "\r\n"));
  folder.write("me.asc", pem("PGP PRIVATE KEY BLOCK"));
  folder.write("project-1234.json",
               R"({"private_key": ")" + pem("PRIVATE KEY", std::string(64, 'A'), "\\n") + "\"}");
  folder.write("site.key", std::string("\x30\x82\x04\xbd\x02\x01\x00\x30\x0d", 9));
  folder.write("login", "PuTTY-User-Key-File-3: made up");

  folder.write("ca.pem", pem("CERTIFICATE"));
  folder.write("ca.der", "\x30\x82\x04\xbd\x30\x82\x02\xa5\xa0");
  folder.write("public.key", pem("PUBLIC KEY"));
  folder.write("talk.key", "PK\x03\x04");
  folder.write("README.md", "A key looks like this:\n" + pem("RSA PRIVATE KEY", "..."));
  folder.write("test_tls.py", "KEY = '''\n" + pem("PRIVATE KEY") + "'''");
  CHECK(sent_from(folder.path()) ==
        Names{"ca.pem", "ca.der", "public.key", "talk.key", "README.md", "test_tls.py"});
}

TEST_CASE("no link takes a credential in, and naming it does") {
  const TempFolder folder;
  const fs::path& top = folder.path();
  folder.write("data.csv", "1");
  fs::create_symlink(folder.write(".aws/credentials", "made up"), top / "a");
  fs::create_symlink(".aws", top / "b");
  fs::create_symlink(folder.write("deploy", pem("PRIVATE KEY")), top / "c.py");
  fs::create_hard_link(folder.write(".ssh/id_rsa", "made up"), top / "d");
  fs::create_symlink(folder.write("dotfiles/netrc", "made up"), top / ".netrc");
  CHECK(sent_from(top) == Names{"data.csv"});
  CHECK(sent_from(top / ".ssh") == Names{"id_rsa"});
  const Job script;
  CHECK(files::plan_inputs(script, {{top}, {top / "deploy"}}, MiB(1)).entries.contains("deploy"));
}

TEST_CASE("a credential is recognised however its path and its folder are spelled") {
  CHECK(reason_to_leave_out(fs::current_path() / ".aws/config", ".") == SkipReason::secrets);
  CHECK(reason_to_leave_out("a/.netrc", fs::current_path()) == SkipReason::secrets);
  CHECK(!reason_to_leave_out("./a/notes", "a/"));
}

TEST_CASE("confirm neither prints nor patches a credential") {
  const TempFolder repo;
  const std::string name = GENERATE(".env", ".aws/login.py", ".git/config", "deploy", "link.py");
  CAPTURE(name);
  for (const char* file : {".env", ".aws/login.py", ".git/config"}) repo.write(file, "first\nhunter2\n");
  repo.write("deploy", pem("PRIVATE KEY", "hunter2"));
  fs::create_symlink(".env", repo.path() / "link.py");
  const std::vector<audit::Suspect> findings{
      {.location = {.path = name, .line = 2}, .weakness = audit::Weakness::sql_injection},
      {.location = {.path = name, .line = 2, .code = "hunter2"}}};
  const audit::ConfirmReport report = audit::confirm(repo.path(), {.findings = findings});
  CHECK(report.findings.at(0).reason == "left_out");
  CHECK_THAT(to_json(report) + to_text(report) + to_sarif(report) + to_markdown(report),
             !contains("hunter2"));
  const std::string diff = "--- a/" + name + "\n+++ b/" + name + "\n@@ -1,0 +2 @@\n+more\n";
  CHECK_THAT(refusal(ErrorKind::invalid_input, [&] { audit::confirming::parse_diff(repo.path(), diff); }),
             contains("isn't one of the repo's own files"));
}

TEST_CASE("a scan skips a credential that is named or linked as Python", "[engine][scan]") {
  const TempFolder repo;
  repo.write("app.py", "print(1)\n");
  repo.write(".aws/login.py", "db.execute('hunter2' + input())\n");
  fs::create_symlink(repo.write(".netrc", "password hunter2\n"), repo.path() / "link.py");
  const audit::ScanReport report = audit::scan({repo.path()}, {.sandbox = here()});
  CHECK(report.skipped.size() == 2);
  CHECK_THAT(to_json(report), !contains("hunter2"));
}

}  // namespace
}  // namespace husk::test
