#include "observe/paths.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "text/strings.hpp"

namespace husk::observe {
namespace {

constexpr auto secrets = std::to_array<std::string_view>({
    "/.ssh/",
    "/id_rsa",
    "/id_ed25519",
    "/id_ecdsa",
    "/.gnupg/",
    "/.aws/",
    "/.azure/",
    "/.config/gcloud/",
    "/.config/gh/",
    "/.kube/",
    "/.docker/",
    "/.netrc/",
    "/.pgpass/",
    "/.pypirc/",
    "/.npmrc/",
    "/.git-credentials/",
    "/.vault-token/",
    "/huggingface/token/",
    "/.env/",
    "/.env.",
    "/.bash_history/",
    "/.zsh_history/",
    "/.mozilla/",
    "/google-chrome/",
    "/etc/shadow",
    "/etc/gshadow",
    "/etc/sudoers",
    "/etc/ssh/",
    "/etc/ssl/private/",
    "/etc/kubernetes/",
    "/run/secrets/",
    "/docker.sock/",
    "/containerd.sock/",
    "/podman.sock/",
    "/environ/",
    "/proc/kcore/",
    "/proc/kallsyms/",
    "/dev/mem/",
});

// clang-format off
constexpr auto start_up_files = std::to_array<std::string_view>({
    // Shells and logging in.
    ".profile/", ".bashrc", ".bash_profile/", ".bash_login/", ".bash_logout/", ".bash_aliases/",
    ".bash_completion", ".zshrc/", ".zshenv/", ".zprofile/", ".zlogin/", ".zlogout/", ".kshrc/", ".mkshrc/",
    ".shrc/", ".cshrc/", ".tcshrc/", ".login/", ".logout/", ".config/fish/", ".inputrc/", ".pam_environment/",
    ".ssh/", ".rhosts/", ".shosts/", ".k5login/", ".forward/", ".local/bin/",
    // Desktops and services.
    ".xinitrc/", ".xprofile/", ".xsession", ".config/autostart", ".config/systemd/", ".config/environment.d/",
    ".local/share/systemd/", ".local/share/applications/", ".local/share/dbus-1/",
    // Python: any file in the user's site-packages can be a .pth file or stand in for a module.
    ".local/lib/python", ".local/lib64/python", ".pythonrc", ".pdbrc/", ".pydistutils.cfg/", ".pip/",
    ".config/pip/", ".config/uv/", ".condarc/", ".ipython/profile_default/startup/",
    ".ipython/profile_default/ipython_config.py/", ".jupyter/jupyter_",
    // Other tools that run commands, or fetch from where their settings say.
    ".gitconfig/", ".config/git/", ".hgrc/", ".vimrc/", ".vim/", ".config/nvim/", ".emacs", ".tmux.conf/",
    ".screenrc/", ".gdbinit/", ".curlrc/", ".wgetrc/", ".yarnrc", ".cargo/config", ".Rprofile/", ".psqlrc/",
    ".sqliterc/",
});
// clang-format on

/// A relative HOME starts from the working directory.
std::string as_folder(const std::string& home) {
  return (std::filesystem::path("/tmp/work") / home / "").lexically_normal().string();
}

}  // namespace

std::span<const std::string_view> sensitive_parts() {
  return secrets;
}

bool is_sensitive(std::string_view path) {
  const std::string closed = std::string(path) + "/";
  return std::ranges::any_of(secrets, [&](std::string_view part) { return text::contains(closed, part); });
}

Homes::Homes(const std::map<std::string, std::string>& env) : folders_{"/tmp/home/"} {
  if (const auto home = env.find("HOME"); home != env.end() && !home->second.empty())
    folders_.push_back(as_folder(home->second));
  for (const std::string& folder : folders_) {
    for (const std::string_view name : start_up_files) prefixes_.push_back(folder + std::string(name));
  }
}

bool Homes::is_start_up_or_key_file(std::string_view path) const {
  const std::string closed = std::string(path) + "/";
  const auto is_key_in = [&](const std::string& folder) {
    return path.starts_with(folder) && is_sensitive(path.substr(folder.size() - 1));
  };
  return std::ranges::any_of(folders_, is_key_in) ||
         std::ranges::any_of(prefixes_,
                             [&](const std::string& prefix) { return closed.starts_with(prefix); });
}

bool Homes::is_above_start_up_file(std::string_view path) const {
  const std::string closed = std::string(path) + "/";
  return std::ranges::any_of(prefixes_,
                             [&](const std::string& prefix) { return prefix.starts_with(closed); });
}

}  // namespace husk::observe
