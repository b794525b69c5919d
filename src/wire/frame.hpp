// The protocol between the host and the supervisor. A frame is a type byte, a big-endian 32-bit length and a
// payload, which is raw bytes or Fields. Both ends are built together, so there are no versions.
//
//   host                                supervisor
//   survey                          →
//                                   ←   facts
//   prepare                         →
//                                   ←   ready
//   (folder | file data*)* input_file* go →
//   stdin* stop?                    ⇄   (out | err | credit | call | hints)*
//                                   ←   exit (file data* | skipped)* done
//
// A further `prepare` replaces the waiting interpreter. A reused container follows `done` with `ready`.
//
// A session starts in place of `go`, and then takes these requests, one at a time:
//
//   session                         →   ←   listing* done
//   (code | input_file)* cell stop? →   ←   (out | err | shown)* exit listing* done
//   input_file* exec stop?          →   ←   (out | err)* exit listing* done
//   read                            →   ←   data* done
//   write data*                     →   ←   done
//   list                            →   ←   listing* done
//
// Its `call`, `hints` and `restarting` can come at any time.
//
// The supervisor may send `failure` in place of any frame, and then exits.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace husk::wire {

enum class Type : char {
  // To the supervisor.
  survey = 'S',
  prepare = 'P',
  folder = 'm',
  go = 'G',
  input = 'I',       ///< Empty at the end of stdin.
  input_file = 'i',  ///< A piece of a stdin that is known in advance. An `input` can outlast its job.
  stop = 'X',
  session = 'N',
  code = 'Y',  ///< A piece of the next cell, or of the next program's words, with a NUL between two.
  cell = 'C',
  exec = 'E',
  read = 'R',
  write = 'W',
  list = 'L',
  // Both ways.
  file = 'f',
  data = 'd',
  // To the host.
  facts = 'a',
  ready = 'r',
  out = 'o',
  err = 'e',
  credit = 'c',  ///< So many more bytes of stdin may be sent.
  call = 'k',    ///< A system call of an observed script.
  hints = 'h',   ///< What its audit hook wrote. Empty if some of that is lost.
  exit = 'x',
  skipped = 's',
  done = 'z',
  shown = 'v',       ///< What a cell's interpreter wrote of its value, displays and exception.
  listing = 'l',     ///< A piece of a list of files.
  restarting = 'n',  ///< A session's interpreter is being replaced, which takes time.
  failure = '!',
};

struct TypeEntry {
  Type type;
  std::string_view name;  ///< In the guest.
  bool to_host = true;
};

inline constexpr auto types = std::to_array<TypeEntry>({
    {Type::survey, "SURVEY", false},
    {Type::prepare, "PREPARE", false},
    {Type::folder, "FOLDER", false},
    {Type::go, "GO", false},
    {Type::input, "INPUT", false},
    {Type::input_file, "INPUT_FILE", false},
    {Type::stop, "STOP", false},
    {Type::session, "SESSION", false},
    {Type::code, "CODE", false},
    {Type::cell, "CELL", false},
    {Type::exec, "EXEC", false},
    {Type::read, "READ", false},
    {Type::write, "WRITE", false},
    {Type::list, "LIST", false},
    {Type::file, "FILE"},
    {Type::data, "DATA"},
    {Type::facts, "FACTS"},
    {Type::ready, "READY"},
    {Type::out, "OUT"},
    {Type::err, "ERR"},
    {Type::credit, "CREDIT"},
    {Type::call, "CALL"},
    {Type::hints, "HINTS"},
    {Type::exit, "EXIT"},
    {Type::skipped, "SKIPPED"},
    {Type::done, "DONE"},
    {Type::shown, "SHOWN"},
    {Type::listing, "LISTING"},
    {Type::restarting, "RESTARTING"},
    {Type::failure, "FAILURE"},
});

inline constexpr std::size_t max_payload = std::size_t{1} << 20U;

struct Frame {
  Type type = Type::failure;
  std::string payload{};
};

void append_frame(std::string& stream, Type type, std::string_view payload);

/// Throws the sandbox_failed error for a supervisor that broke the protocol.
[[noreturn]] void reject(std::string_view what);

/// Cuts a hostile byte stream into the frames that a supervisor may send.
class Decoder {
 public:
  void feed(std::string_view bytes);

  /// The next whole frame. A bad type or length is rejected as soon as its header is there.
  std::optional<Frame> next();

 private:
  std::string buffer_;
  std::size_t start_ = 0;
};

/// A payload of "key=value" entries, each ending in NUL. A key may repeat.
class Fields {
 public:
  Fields() = default;
  explicit Fields(std::string_view payload);

  Fields& add(std::string_view key, std::string_view value);
  Fields& add(std::string_view key, std::uint64_t value) { return add(key, std::to_string(value)); }
  [[nodiscard]] std::string encode() const;

  [[nodiscard]] std::optional<std::string_view> find(std::string_view key) const;
  /// Rejects a value that is there and isn't a number below 2^63.
  [[nodiscard]] std::optional<std::uint64_t> find_number(std::string_view key) const;
  /// These also reject a missing one.
  [[nodiscard]] std::string_view text(std::string_view key) const;
  [[nodiscard]] std::uint64_t number(std::string_view key) const;

 private:
  std::vector<std::pair<std::string, std::string>> entries_;
};

}  // namespace husk::wire
