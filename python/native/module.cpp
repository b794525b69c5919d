// husk._native. A function that takes a Call starts it and returns at once: husk/_calls.py does the waiting.
#include <unistd.h>

#include "json/job.hpp"
#include "json/job_keys.hpp"
#include "json/syntax.hpp"
#include "options.hpp"
#include "run/tables.hpp"
#include "values.hpp"

namespace husk::python {
namespace {

/// Any object, so that the complaint about a wrong one is Argument's.
auto anything() {
  return nb::arg().none();
}

/// A child of fork() has none of the threads that a destructor would wait for.
template <class Value, class... Arguments>
std::shared_ptr<Value> make_for_this_process(Arguments&&... arguments) {
  return {new Value(std::forward<Arguments>(arguments)...), [owner = getpid()](const Value* value) {
            if (owner == getpid()) delete value;
          }};
}

struct OpenPool {
  explicit OpenPool(const PoolOptions& options) : pool(options), judge(pool) {}

  Pool pool;
  Judge judge;
};

struct PoolHandle {
  [[nodiscard]] const std::shared_ptr<OpenPool>& get() const {
    if (!open) throw Error(ErrorKind::invalid_input, "this pool is closed: make another");
    return open;
  }

  std::shared_ptr<OpenPool> open;
};

struct SessionHandle {
  /// `work` gets the session once the calls before it have ended.
  void in_turn(const Call& call, std::function<Later(Session&)> work) const {
    call.start_in_turn(turns, [open = session, work = std::move(work)] { return work(*open); });
  }

  std::shared_ptr<Session> session;
  Turns turns{};
};

Later handle_of(Session session) {
  return
      [open = make_for_this_process<Session>(std::move(session))] { return nb::cast(SessionHandle{open}); };
}

std::string path_in_container(const char* name, nb::handle path) {
  return Argument{name, path}.as<std::filesystem::path>();
}

BatchJob read_job(const std::string& text, const std::optional<std::filesystem::path>& script) {
  json::Value object = json::parse(text);
  const bool has_program = !object["code"].is_null() || !object["script"].is_null();
  if (const auto complaint = has_program ? json::misnamed_key(object) : json::misnamed_program(object))
    throw Error(ErrorKind::invalid_input, *complaint);
  BatchJob job = json::read_job(std::move(object));
  job.script = script;
  job.check();
  return job;
}

Engine engine_of(nb::handle engine) {
  return Argument{"engine", engine}.as<std::optional<Engine>>().value_or(ContainerOptions().engine);
}

void bind_calls(nb::module_& module) {
  nb::class_<Mailbox>(module, "Mailbox")
      .def(nb::init<>())
      .def("fileno", &Mailbox::fileno)
      .def("take", &Mailbox::take);
  nb::class_<Call>(module, "Call")
      .def(nb::init<const Mailbox&>())
      .def_prop_ro("key", &Call::key)
      .def_prop_ro("busy", &Call::busy)
      .def("poll", &Call::poll)
      .def("result", &Call::result)
      .def("cancel", &Call::cancel);
}

void bind_runs(nb::module_& module) {
  module.def(
      "detonate",
      [](const Call& call, nb::handle code, const nb::dict& given) {
        Options options = run_options({"detonate", given}, call);
        call.start([script = Argument{"code", code}.as<Job>(), options = std::move(options)]() mutable {
          return later(run_job(options.job(std::move(script)), options.container(), options.handles()));
        });
      },
      nb::arg(), anything(), nb::arg());
  module.def("prove", [](const Call& call, const nb::dict& given) {
    call.start([options = prove_options({"prove", given}, call)] { return later(prove(options)); });
  });
}

void bind_batches(nb::module_& module) {
  nb::class_<BatchJob>(module, "Job")
      .def(
          "__init__",
          [](BatchJob* job, nb::handle text, nb::handle script) {
            new (job) BatchJob(read_job(Argument{"job", text}.as<std::string>(),
                                        Argument{"code", script}.as<std::optional<std::filesystem::path>>()));
          },
          nb::arg(), anything());
  module.def("run_batch", [](const Call& call, const nb::list& made, const nb::dict& given) {
    std::vector<BatchJob> jobs;
    for (const nb::handle job : made) jobs.push_back(std::move(nb::cast<BatchJob&>(job)));
    call.start([jobs = std::move(jobs), options = batch_options({"run_batch", given}, call)] {
      return later(run_batch(jobs, options));
    });
  });
  module.def("run_batch_file", [](const Call& call, nb::handle jobs, const nb::dict& given) {
    call.start([file = Argument{"jobs", jobs}.as<std::filesystem::path>(),
                options = batch_options({"run_batch", given}, call)] {
      return later(run_batch_file(file, options));
    });
  });
}

void bind_pool(nb::module_& module) {
  nb::class_<PoolHandle>(module, "Pool")
      .def("__init__",
           [](PoolHandle* pool, const nb::dict& given) {
             new (pool) PoolHandle{make_for_this_process<OpenPool>(pool_options({"Pool", given}))};
           })
      .def(
          "detonate",
          [](const PoolHandle& self, const Call& call, nb::handle code, const nb::dict& given) {
            const Options options = run_options({"Pool.detonate", given}, call);
            auto script = Argument{"code", code}.as<Job>();
            call.start_in_pool(self.get()->pool, std::move(script), options);
          },
          nb::arg(), anything(), nb::arg())
      .def("judge",
           [](const PoolHandle& self, const Call& call, BatchJob& job, const nb::dict& given) {
             JudgeOptions options = judge_options({"Pool.judge", given}, call);
             call.start([open = self.get(), job = std::move(job), options = std::move(options)]() mutable {
               return later(open->judge.run(std::move(job), options));
             });
           })
      .def("session",
           [](const PoolHandle& self, const Call& call, const nb::dict& given) {
             call.start([open = self.get(), options = session_options({"Pool.session", given}, call)] {
               return handle_of(open->pool.session(options));
             });
           })
      .def("wait_until_ready",
           [](const PoolHandle& self, const Call& call) {
             call.start([open = self.get()] {
               open->pool.wait_until_ready();
               return nothing();
             });
           })
      .def("counts", [](const PoolHandle& self) { return to_python(self.get()->pool.counts()); })
      .def("close", [](PoolHandle& self, const Call& call) {
        call.start([open = std::move(self.open)] {
          if (open) {
            open->pool.close();
            open->judge.close();
          }
          return nothing();
        });
      });
}

void bind_session(nb::module_& module) {
  module.def("start_session", [](const Call& call, const nb::dict& given) {
    call.start([options = session_options({"Session", given}, call)] { return handle_of(Session(options)); });
  });
  nb::class_<SessionHandle>(module, "Session")
      .def(
          "run",
          [](const SessionHandle& self, const Call& call, nb::handle code, const nb::dict& given) {
            CellOptions options = cell_options({"Session.run", given}, call);
            self.in_turn(call, [cell = Argument{"code", code}.as<Job>().code, options = std::move(options)](
                                   Session& session) { return later(session.run(cell, options)); });
          },
          nb::arg(), anything(), nb::arg())
      .def(
          "exec",
          [](const SessionHandle& self, const Call& call, nb::handle argv, nb::handle cwd, nb::handle env,
             const nb::dict& given) {
            Program program{.argv = Argument{"argv", argv}.as<std::vector<std::string>>()};
            if (!cwd.is_none()) program.directory = path_in_container("cwd", cwd);
            if (!env.is_none()) read({"env", env}, program.env);
            self.in_turn(
                call, [program = std::move(program), options = cell_options({"Session.exec", given}, call)](
                          Session& session) { return later(session.exec(program, options)); });
          },
          nb::arg(), anything(), anything(), anything(), nb::arg())
      .def(
          "write_file",
          [](const SessionHandle& self, const Call& call, nb::handle path, nb::handle content) {
            self.in_turn(call, [file = path_in_container("path", path),
                                bytes = Argument{"content", content}.as<std::string>()](Session& session) {
              session.write_file(file, bytes);
              return nothing();
            });
          },
          nb::arg(), anything(), anything())
      .def(
          "read_file",
          [](const SessionHandle& self, const Call& call, nb::handle path, nb::handle limit) {
            self.in_turn(call, [file = path_in_container("path", path),
                                most = Argument{"limit", limit}.as<std::optional<Size>>()](Session& session) {
              return later(Bytes{session.read_file(file, most)});
            });
          },
          nb::arg(), anything(), anything())
      .def(
          "list_files",
          [](const SessionHandle& self, const Call& call, nb::handle folder) {
            self.in_turn(call, [path = path_in_container("folder", folder)](Session& session) {
              return later(session.list_files(path));
            });
          },
          nb::arg(), anything())
      .def("ended", [](const SessionHandle& self) { return self.session->ended(); })
      .def("close", [](const SessionHandle& self, const Call& call) {
        call.start([open = self.session] {
          open->close();
          return nothing();
        });
      });
}

void bind_images(nb::module_& module) {
  module.def("build_image", [](const Call& call, const nb::dict& given) {
    call.start([options = image_options({"build_image", given}, call)] {
      return later(build_image(options).image);
    });
  });
  module.def(
      "list_images",
      [](const Call& call, nb::handle engine) {
        call.start([where = engine_of(engine)] { return later(list_images(where)); });
      },
      nb::arg(), anything());
  const auto def_for_one_image = [&](const char* function, Later (*work)(const std::string&, Engine)) {
    module.def(
        function,
        [work](const Call& call, nb::handle name, nb::handle engine) {
          call.start([work, image = Argument{"name", name}.as<std::string>(), where = engine_of(engine)] {
            return work(image, where);
          });
        },
        nb::arg(), anything(), anything());
  };
  def_for_one_image("find_image",
                    [](const std::string& name, Engine engine) { return later(find_image(name, engine)); });
  def_for_one_image("image_exists", [](const std::string& name, Engine engine) -> Later {
    return [exists = image_exists(name, engine)] { return nb::bool_(exists); };
  });
  def_for_one_image("remove_image", [](const std::string& name, Engine engine) {
    remove_image(name, engine);
    return nothing();
  });
}

void raise_in_python(const std::exception_ptr& thrown, void* /*unused*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object exception = to_python(error);
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
  }
}

void bind_all(nb::module_& module) {
  run::make_tables();
  // A daemon thread can hold a call when the interpreter exits.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(raise_in_python);
  module.attr("version") = to_python(version());
  module.attr("default_image") = to_python(default_image);
  bind_calls(module);
  bind_runs(module);
  bind_batches(module);
  bind_session(module);
  bind_pool(module);
  bind_images(module);
}

}  // namespace
}  // namespace husk::python

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param): nanobind's signature
  husk::python::bind_all(module);
}
