#include "files/credentials.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <fstream>
#include <span>

#include "text/strings.hpp"

namespace husk::files {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

/// Patterns for a name in lower case. docs/files.md lists them.
constexpr const char* names[] = {  // NOLINT(*-avoid-c-arrays)
    // Settings
    "*.env", ".env[.~_-]*", ".envrc", ".flaskenv", ".dev.vars", ".renviron", ".*_history", "*.tfstate",
    "*.tfstate.backup", "secrets.json", "secrets.yaml", "secrets.yml",
    // Logins and tokens
    ".netrc", ".netrc[.~]*", "_netrc", ".msmtprc", ".authinfo", ".git-credentials", ".gitcookies", ".pypirc",
    ".npmrc", ".yarnrc.yml", ".dockercfg", ".pgpass", ".my.cnf", ".mylogin.cnf", ".htpasswd", ".boto",
    ".s3cfg", ".databrickscfg", ".terraformrc", ".vault-token", ".vault_pass*", "kubeconfig", "kaggle.json",
    "credentials.json", ".credentials.json", "client_secret*.json", "application_default_credentials.json",
    // Private keys and their stores
    "*.p12", "*.pfx", "*.p8", "*.pk8", "*.ppk", "*.jks", "*.keystore", "*.keytab", "*.kdbx", "priv*key*.pem",
    "private.pem", "*private*.key", "privkey.key", "master.key", "secret.key", "server.key", "client.key",
    "tls.key"};

/// Folders that hold little else. Each pattern is for the name with that of the folder above.
constexpr const char* stores[] = {  // NOLINT(*-avoid-c-arrays)
    "*/.ssh",         "*/.gnupg",      "*/.aws",      "*/.azure",          "*/.gcloud",
    "*/.gsutil",      "*/.oci",        "*/.kube",     "*/.password-store", "*/.secrets",
    ".config/gcloud", ".config/gh",    ".config/hub", ".config/rclone",    ".config/doctl",
    ".config/sops",   "share/keyrings"};

/// Names that are ordinary anywhere but in a folder of this name.
constexpr const char* in_folders[] = {  // NOLINT(*-avoid-c-arrays)
    ".docker/config.json",       "containers/auth.json",      "git/credentials",    ".cargo/credentials*",
    ".gem/credentials",          ".terraform.d/credentials*", ".m2/settings*.xml",  "pypoetry/auth.toml",
    "composer/auth.json",        ".composer/auth.json",       "huggingface/*token", ".huggingface/token",
    "huggingface/stored_tokens", ".streamlit/secrets.toml"};

/// They are also found with an ending, as in id_rsa_work and id_rsa.bak.
constexpr const char* ssh_keys[] = {  // NOLINT(*-avoid-c-arrays)
    "id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "*_ed25519", "ssh_host_*_key"};

/// Python has to go in for the program to run, and a public half is no secret.
constexpr const char* never_keys[] = {"*.py", "*.py[ciw]", "*.ipynb", "*.pub"};  // NOLINT(*-avoid-c-arrays)

bool matches(std::span<const char* const> patterns, const std::string& name) {
  return std::ranges::any_of(patterns,
                             [&](const char* pattern) { return fnmatch(pattern, name.c_str(), 0) == 0; });
}

std::string last_two_parts(const fs::path& path) {
  return text::lower(path.parent_path().filename().string() + "/" + path.filename().string());
}

/// Enough for a key that follows its chain of certificates.
std::string head_of(const fs::path& file) {
  std::string head(std::size_t{32} << 10U, '\0');
  std::ifstream stream(file, std::ios::binary);
  stream.read(head.data(), std::ssize(head));
  head.resize(static_cast<std::size_t>(stream.gcount()));
  return head;
}

/// Whether a key's body starts here, perhaps in a string of JSON or YAML. A manual has "..." in its place.
bool starts_key_body(std::string_view text) {
  while (!text.empty()) {
    const bool escaped = text.starts_with("\\n") || text.starts_with("\\r");
    if (!escaped && !text::contains(" \t\r\n", text.substr(0, 1))) break;
    text.remove_prefix(escaped ? 2 : 1);
  }
  constexpr std::size_t enough = 40;
  const auto base64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"sv;
  return std::min(text.find_first_not_of(base64), text.size()) >= enough || text.starts_with("Proc-Type:") ||
         text.starts_with("Version:") || text.starts_with("Comment:");
}

bool has_pem_key(std::string_view head, bool named_as_pem) {
  constexpr auto opening = "-----BEGIN "sv;
  const bool is_pem = named_as_pem || text::trim(head).starts_with(opening);
  for (std::size_t at = 0; (at = head.find(opening)) != std::string_view::npos;) {
    head.remove_prefix(at + opening.size());
    const std::string_view label = head.substr(0, head.find("-----"));
    if (label.size() == head.size()) break;
    const bool is_private = label.ends_with("PRIVATE KEY") || label.ends_with("PRIVATE KEY BLOCK");
    if (is_private && (is_pem || starts_key_body(head.substr(label.size() + 5)))) return true;
  }
  return false;
}

/// PKCS #1 and #8 and SEC 1 each open a sequence with a version, where a certificate has another sequence.
bool is_der_key(std::string_view head) {
  if (head.size() < 8 || head[0] != '\x30') return false;
  head.remove_prefix(head[1] == '\x82' ? 4 : head[1] == '\x81' ? 3 : 2);
  return head.starts_with("\x02\x01\x00\x02"sv) || head.starts_with("\x02\x01\x00\x30"sv) ||
         head.starts_with("\x02\x01\x01\x04"sv);
}

bool holds_private_key(const fs::path& file, std::string_view name) {
  const std::string head = head_of(file);
  const bool named_as_key = name.ends_with(".key") || name.ends_with(".pem") || name.ends_with(".der");
  return has_pem_key(head, named_as_key) || (named_as_key && is_der_key(head)) ||
         head.starts_with("PuTTY-User-Key-File-") || head.starts_with("---- BEGIN SSH2 ENCRYPTED PRIVATE") ||
         text::contains("\n" + head, "\nAGE-SECRET-KEY-1");
}

}  // namespace

bool is_credential_store(const fs::path& path) {
  return matches(stores, last_two_parts(path));
}

bool is_credential(const fs::path& path) {
  const std::string name = text::lower(path.filename().string());
  if (matches(names, name) || matches(in_folders, last_two_parts(path)) || is_credential_store(path))
    return true;
  std::error_code absent;
  // Opening a FIFO would wait for a writer, and where a link leads is for the caller to judge.
  if (matches(never_keys, name) || !fs::is_regular_file(fs::symlink_status(path, absent))) return false;
  return matches(ssh_keys, name) || holds_private_key(path, name);
}

}  // namespace husk::files
