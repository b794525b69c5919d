// A Python interpreter that keeps its variables and files between calls, in one container of its own.
#pragma once

#include <husk/error.hpp>
#include <husk/options.hpp>
#include <husk/result.hpp>

#include <memory>
#include <system_error>

#pragma GCC visibility push(default)
namespace husk {

struct SessionOptions {
  // The container. For Pool::session(), leave these empty or repeat the pool's.
  HUSK_CONTAINER_CHOICES;
  Seconds start_timeout = ContainerOptions().start_timeout;

  std::map<std::string, std::string> env{};
  /// In the working directory from the start. The first result has what was left out of their folders.
  std::vector<InputFile> files{};

  Seconds idle_timeout = std::chrono::minutes(30);  ///< The session ends after so long with no call,
  Seconds lifetime = std::chrono::hours(8);         ///< and so long after its start, also within a call.

  bool observe = false;  ///< Report what each cell tries, in Result::report.
  bool watch_files = true;

  CancelToken cancel{};  ///< Ends the wait for its start, which then throws session_ended. It does no more.

  [[nodiscard]] ContainerOptions container() const;

  /// Throws invalid_input unless its times and variables make sense.
  void check() const;
};

/// For one cell, or one program. Job and Handles explain the members that they have too.
struct CellOptions {
  /// A cell is then interrupted, as by Ctrl-C, and its interpreter is killed if it hasn't stopped 3 s later.
  /// A program is killed at once. The same happens at max_output, and on cancellation.
  Seconds timeout = Job().timeout;

  std::string input{};                 ///< Its stdin.
  Size max_output = Job().max_output;  ///< For stdout, for stderr, and for the value and displays together.
  bool merge_output = false;
  std::function<void(std::string_view)> on_out{};
  std::function<void(std::string_view)> on_err{};

  /// Result::files always lists what was made or changed in the working directory. This adds the contents.
  bool collect_files = false;
  /// Writes those files beneath this folder. What the session has written there is replaced, unless it was
  /// changed.
  std::optional<std::filesystem::path> out_dir{};
  bool overwrite = false;  ///< Replace other files in out_dir too.
  int max_files = Job().max_files;
  std::optional<Size> max_files_size{};

  CancelToken cancel{};
};

/// A program for Session::exec(). It is no shell command: for that, give {"sh", "-c", command}.
struct Program {
  std::vector<std::string> argv{};
  std::string directory{};                   ///< Relative to the working directory, or absolute.
  std::map<std::string, std::string> env{};  ///< Laid over the session's.
};

/// The forms of one thing that a cell showed, by MIME type. As in a notebook's file, a picture is base64, a
/// type that ends in "json" is JSON text, and all else is text. They are the cell's: don't trust them.
using Display = std::map<std::string, std::string>;

struct CellException {
  std::string name{};  ///< Such as "KeyError".
  std::string message{};
  std::string traceback{};  ///< As Python prints it, with the cells' source. Result::err doesn't have it.
};

/// A cell that ran to its end has Outcome::exited with the exit code 0, and one that raised has 1, or what it
/// gave to sys.exit(). While the interpreter lives, that is its own word.
struct CellResult : Result {
  std::optional<std::string> value{};  ///< The repr of the last expression, unless that is None.
  std::vector<Display> displays{};     ///< In order. The value is among them if it has more forms than text.
  std::optional<CellException> exception{};
  std::vector<std::string> removed_files{};  ///< From the working directory. At most max_files are named.

  bool state_kept = true;    ///< False if variables and imports were lost, in this cell or since the last.
  std::string state_lost{};  ///< Then why, as a sentence.
};

/// Writes a result's object with `value`, `displays`, `exception`, `removed_files`, `state_kept` and
/// `state_lost`.
void write_json(std::ostream& stream, const CellResult& cell);

struct FileEntry {
  enum class Kind { file, folder, link, other };
  std::string path{};  ///< Relative to the folder that was listed. It is the cell's: don't trust it.
  Kind kind = Kind::file;
  Size size{};
};

/// A file of a session's can't be read or written. Its kind() is invalid_input.
class FileError : public Error {
 public:
  FileError(std::errc code, const std::string& message)
      : Error(ErrorKind::invalid_input, message), code_(code) {}

  /// Such as no_such_file_or_directory, is_a_directory, not_a_directory, permission_denied, file_too_large or
  /// no_space_on_device. A link gives too_many_symbolic_link_levels, and a FIFO or socket invalid_argument.
  [[nodiscard]] std::errc code() const noexcept { return code_; }

 private:
  std::errc code_;
};

/// Runs cells as a notebook does, with the isolation of detonate(). Its container is never shared.
///
/// Safe among threads: calls take turns. A session has no thread of its own, and belongs to the process that
/// made it. Once it has ended, calls throw ErrorKind::session_ended, whose subject is "idle_timeout",
/// "lifetime", "close" or, after a call that threw sandbox_failed, "failure".
class Session {
 public:
  /// Starts the container, and waits until it has its files.
  explicit Session(const SessionOptions& options = {});
  Session(Session&&) noexcept;
  Session& operator=(Session&&) noexcept;
  /// Calls close(), and drops its error.
  ~Session();

  /// Whatever the cell does gives a result.
  CellResult run(std::string_view code, const CellOptions& options = {});

  /// Runs a program beside the interpreter. One that can't be started exits with 127 if it isn't found, and
  /// otherwise with 126, as in a shell. What it leaves running in the background stays.
  Result exec(const Program& program, const CellOptions& options = {});

  // A path is relative to the working directory, or absolute in the container. No link is followed, and /proc
  // and /sys are refused. These throw FileError.

  /// Makes the folders on the way, and replaces the content of a file that is there.
  void write_file(std::string_view path, std::string_view content);
  /// `limit` is the size of /tmp unless it is given.
  std::string read_file(std::string_view path, std::optional<Size> limit = {});
  /// All that is beneath a folder, in the order of the paths.
  std::vector<FileEntry> list_files(std::string_view folder = ".");

  /// Whether calls would throw session_ended. It doesn't wait for a call that is under way.
  [[nodiscard]] bool ended() const;

  /// Ends a call that is under way as `cancelled`, and removes the container. Throws cleanup_failed.
  void close();

  class State;  ///< For the library alone.
  explicit Session(std::unique_ptr<State> state);

 private:
  std::unique_ptr<State> state_;
};

}  // namespace husk
#pragma GCC visibility pop
