#include "serve/server.hpp"

#include <sys/resource.h>

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "serve/answer.hpp"
#include "serve/documents.hpp"
#include "serve/health.hpp"
#include "serve/jobs.hpp"
#include "serve/lane.hpp"
#include "serve/log.hpp"
#include "serve/metrics.hpp"
#include "serve/request.hpp"
#include "serve/routes.hpp"
#include "serve/secrets.hpp"
#include "serve/sessions.hpp"

namespace husk::serve {
namespace {

using ExchangePtr = std::shared_ptr<http::Exchange>;

// These keep a job in the pool's queue, so that a container never waits for one to be read.
constexpr int spare_threads = 2;
constexpr int short_queue = 256;

PoolOptions pool_options(const ServerOptions& options) {
  PoolOptions pool = PoolOptions::like(options.each);
  pool.size = options.jobs;
  pool.preload = options.preload;
  pool.reuse_containers = options.reuse;
  return pool;
}

/// Raises the limit on descriptors, and keeps enough of them from the clients for the containers to start.
http::Limits limits_that_fit(const ServerOptions& options) {
  http::Limits limits = options.limits;
  const rlim_t reserved =
      64 + 16 * (static_cast<rlim_t>(options.jobs) + static_cast<rlim_t>(options.max_sessions));
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur =
      std::clamp<rlim_t>(limits.max_connections + reserved, descriptors.rlim_cur, descriptors.rlim_max);
  setrlimit(RLIMIT_NOFILE, &descriptors);
  getrlimit(RLIMIT_NOFILE, &descriptors);
  limits.max_connections = std::min<std::size_t>(
      limits.max_connections, descriptors.rlim_cur - std::min(reserved, descriptors.rlim_cur / 2));
  limits.max_held = std::max(limits.max_held, Size(2 * limits.max_body.bytes));
  return limits;
}

class Service : public http::Handler {
 public:
  Service(const ServerOptions& options, const http::Server& server, Log& log)
      : options_(options),
        server_(server),
        log_(log),
        pool_(pool_options(options)),
        job_lane_(options.jobs + spare_threads, options.max_queue),
        stdin_lane_(options.jobs + spare_threads, short_queue),
        session_lane_(options.max_sessions + spare_threads, short_queue) {}

  void wait_until_ready() { pool_.wait_until_ready(); }

  void close() {
    sessions_.close_all();
    judge_.close();
    pool_.close();
  }

  void screen(http::Exchange& exchange) override {
    const Match found = match(exchange.head);
    if (found.route != nullptr) exchange.route = found.route->path;
    const bool is_open = found.route != nullptr && found.route->action == Action::health;
    if (!is_open && !options_.token.empty() &&
        !carries_token(exchange.head.field("authorization"), options_.token))
      throw http::Refusal(401, "the token is missing or wrong: send it as Bearer, or as Basic's password");
    if (found.route == nullptr && found.allowed.empty())
      throw http::Refusal(404, "there is no such route: see /openapi.json");
    if (found.route == nullptr) throw http::Refusal(405, "this route takes " + found.allowed);
    // Or anyone could fill the room that there is for bodies.
    if (is_open && (exchange.head.length > 0U || !exchange.head.field("transfer-encoding").empty()))
      throw http::Refusal(400, "this route takes no body");
    // A job that is running still gets its stdin.
    const Action action = found.route->action;
    if (draining_ && action != Action::write_stdin && action != Action::end_stdin &&
        action != Action::metrics)
      throw http::Refusal(503, "the server is shutting down");
  }

  void handle(const ExchangePtr& exchange) override {
    const Match found = match(exchange->head);
    http::Exchange& request = *exchange;
    // Calls with one id take turns, but for the one that is to end the others.
    const std::string key = found.route->action == Action::close_session ? "" : found.id;
    const auto in = [&](Lane& lane, std::function<http::Response()> work) {
      lane.add({exchange, [this, &request, work = std::move(work)] { perform(request, work); }, key});
    };
    switch (found.route->action) {
      case Action::judge: return in(job_lane_, [&] { return judge_job(judge_, options_, request); });
      case Action::detonate:
        return in(job_lane_, [&] { return detonate_job(pool_, feeds_, options_, request); });
      case Action::run_code: return in(job_lane_, [&] { return run_code(pool_, options_, request); });
      case Action::write_stdin:
        return in(stdin_lane_, [&, found] { return feeds_.write(found.id, request); });
      case Action::end_stdin: return in(stdin_lane_, [&, found] { return feeds_.end(found.id); });
      case Action::open_session: return in(session_lane_, [&] { return sessions_.open(request); });
      case Action::run_cell:
        return in(session_lane_, [&, found] { return sessions_.run(found.id, request); });
      case Action::write_file:
        return in(session_lane_, [&, found] { return sessions_.write_file(found.id, found.name, request); });
      case Action::read_file:
        return in(session_lane_, [&, found] { return sessions_.read_file(found.id, found.name); });
      case Action::list_files:
        return in(session_lane_, [&, found] { return sessions_.list_files(found.id); });
      case Action::close_session: return in(session_lane_, [&, found] { return sessions_.close(found.id); });
      case Action::health: return in(health_lane_, [&] { return health(); });
      case Action::metrics:
        return request.finish({.body = metrics_.text({pool_.counts(), job_lane_.waiting(), sessions_.count(),
                                                      server_.connections(), log_.dropped()}),
                               .type = "text/plain; version=0.0.4; charset=utf-8"});
      case Action::openapi: return request.finish({.body = std::string(documents::source("openapi.json"))});
    }
  }

  http::Response word(const http::Exchange& exchange, const http::Refusal& refusal) override {
    http::Response response = refusal_answer(refusal);
    if (refusal.status == 401)
      response.fields.emplace_back("WWW-Authenticate", R"(Bearer, Basic realm="husk")");
    if (refusal.status == 405) response.fields.emplace_back("Allow", match(exchange.head).allowed);
    return response;
  }

  /// A path can hold a session's id, and anything else that a client sends can hold its token or its code.
  void account(const http::Exchange& exchange, int status, Seconds took) override {
    const bool known = !exchange.route.empty();
    const std::string_view route = known ? exchange.route : "other";
    metrics_.count(route, status, exchange.outcome, took);
    if (exchange.outcome == to_string(Outcome::exited) &&
        match(exchange.head).route->action != Action::run_cell)
      health_.note_result();
    log_.write(fmt::format("{:%FT%T}Z {} {} {} {:.1f}ms {}", fmt::gmtime(std::time(nullptr)),
                           known ? exchange.head.method : "-", route, status, 1000 * took.count(),
                           exchange.outcome.empty() ? "-" : exchange.outcome));
  }

  void drain() override {
    draining_ = true;
    log_.say(fmt::format("finishing the requests under way, for up to {:g} s; a second signal cancels them",
                         options_.limits.drain.count()));
  }

 private:
  void perform(http::Exchange& exchange, const std::function<http::Response()>& work) const {
    const auto unless_cancelled = [&] {
      if (exchange.cancel.cancelled())
        throw http::Refusal(503, "the server stopped before this request's turn");
      return work();
    };
    exchange.finish(answer_of(exchange, unless_cancelled, options_.wording));
  }

  http::Response health() {
    // The cause isn't told, since this route needs no token.
    if (!health_.could_run_job()) throw http::Refusal(503, "no job can run now");
    return json_answer(json::Object{{"healthy", true}});
  }

  const ServerOptions& options_;
  const http::Server& server_;
  Log& log_;
  Pool pool_;
  Judge judge_{pool_};
  Feeds feeds_;
  Sessions sessions_{pool_, options_, log_};
  Health health_{pool_,
                 [this](const Error& why) { log_.say("no job can run: " + why.message(options_.wording)); }};
  Metrics metrics_;
  bool draining_ = false;
  Lane job_lane_;
  Lane stdin_lane_;
  Lane session_lane_;
  Lane health_lane_{1, short_queue};
};

}  // namespace

void check(const ServerOptions& options) {
  if (options.address.is_tcp() && options.token.empty()) {
    refuse(
        fmt::format("TCP needs a token, also on loopback, where every user and web page can connect: give "
                    "{} a file such as `openssl rand -hex 32` prints",
                    term("token_file")));
  }
  for (const auto& [name, value, most] : {std::tuple{"max_queue", options.max_queue, 1'000'000},
                                          {"max_sessions", options.max_sessions, 1024}}) {
    if (value < 0 || value > most)
      refuse(fmt::format("{} is {}: give from 0 to {}", term(name), value, most));
  }
  if (options.session_idle <= Seconds(0) || options.session_idle > SessionOptions().lifetime)
    refuse(
        fmt::format("{} must be above 0, and at most a session's lifetime of 8 hours", term("idle_timeout")));
  if (options.limits.drain > std::chrono::hours(24))
    refuse(term("drain_timeout") + " can be at most 24 hours");
  options.each.job().check();
  options.each.container().check();
}

void run(const ServerOptions& options) {
  const http::Listener listener(options.address);
  http::Server server(listener, limits_that_fit(options));
  Log log;
  Service service(options, server, log);
  service.wait_until_ready();
  server.catch_signals();
  log.say("listening on " + listener.address().url());
  server.run(service);
  service.close();
}

}  // namespace husk::serve
