#include "run/upload.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "process/descriptor.hpp"
#include "text/printable.hpp"

namespace husk::run {
namespace {

using files::Input;
using wire::Type;

constexpr std::size_t chunk = KiB(64).bytes;

struct Sender {
  Link& link;
  Type type;
  const std::function<void()>& flush;

  void send(std::string_view bytes) const {
    for (std::size_t offset = 0; offset < bytes.size(); offset += chunk) {
      link.send(type, bytes.substr(offset, chunk));
      flush();
    }
  }

  /// Returns how many of the bytes were there.
  [[nodiscard]] std::uint64_t send(int fd, off_t start, std::uint64_t size) const {
    std::string piece(chunk, '\0');
    std::uint64_t sent = 0;
    while (sent < size) {
      const ssize_t count = pread(fd, piece.data(), std::min<std::uint64_t>(size - sent, chunk),
                                  start + static_cast<off_t>(sent));
      if (count <= 0) break;
      send(std::string_view(piece).substr(0, static_cast<std::size_t>(count)));
      sent += static_cast<std::uint64_t>(count);
    }
    return sent;
  }
};

void send_file(const Sender& sender, const Input& input) {
  sender.send(input.content);
  if (input.kind != Input::Kind::disk) return;
  const process::Descriptor file(open(input.path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  if (sender.send(file.get(), 0, input.size) < input.size) {
    throw Error(ErrorKind::invalid_input,
                text::quote(input.path.string()) + " shrank or vanished while it was being sent: try again",
                "files");
  }
}

bool send_stdin(const Sender& sender, const Task& task, Size room) {
  const std::optional<int> fd = task.handles.input_fd;
  struct stat status{};
  // A file in /proc has no size.
  if (fd && (fstat(*fd, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)) return false;
  const off_t start = fd ? std::min(lseek(*fd, 0, SEEK_CUR), status.st_size) : 0;
  const auto size = static_cast<std::uint64_t>(status.st_size - start);
  if (start < 0 || task.job.input.size() + size > room.bytes) return false;
  sender.send(task.job.input);
  if (fd) std::ignore = sender.send(*fd, start, size);
  return true;
}

}  // namespace

void upload_files(Link& link, const files::Inputs& inputs, const std::function<void()>& flush) {
  for (const auto& [name, input] : inputs.entries) {
    if (input.kind == Input::Kind::folder) {
      link.send(Type::folder, name);
    } else {
      link.send(Type::file, wire::Fields().add("name", name).add("size", input.size).encode());
      send_file({link, Type::data, flush}, input);
    }
  }
  flush();
}

bool upload(Link& link, const Task& task, Size room, const std::function<void()>& flush) {
  upload_files(link, task.inputs, flush);
  return send_stdin({link, Type::input_file, flush}, task, room);
}

}  // namespace husk::run
