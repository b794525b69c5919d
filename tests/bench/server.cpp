#include <array>
#include <atomic>

#include "bench/bench.hpp"
#include "serve/calls.hpp"

namespace husk::bench {
namespace {

const Words pool_flags{"--reuse", "--jobs=2"};

void measure_command(const Setup& setup) {
  const test::Served server(setup.folder, pool_flags);
  const std::string script = saved(setup.folder + "/hello.py", "print('hi')");
  const std::array sides{unsandboxed(setup, script),
                         Words{HUSK_CLI, "run", "--server", server.address.url(), script}};
  std::array<std::vector<double>, 2> times;
  for (std::size_t turn = 0; std::cmp_less(turn, 12 * setup.rounds); ++turn) {
    const std::size_t side = (turn + turn / 2) % 2;
    std::this_thread::sleep_for(30ms);
    times[side].push_back(seconds_for([&] {
      if (output_of(sides[side]) != "hi\n") throw std::runtime_error(sides[side][0] + " didn't say hi");
    }));
  }
  fmt::print(
      "\nunsandboxed: {:.1f} ms\nhusk run --server: {:.1f} ms\nhusk run --server / unsandboxed: {:.2f}\n",
      1000 * quantile(times[0]), 1000 * quantile(times[1]), quantile(times[1]) / quantile(times[0]));
}

/// The start and the end of the server are part of its time, as the batch's are of the batch's.
void over_http(const Setup& setup, const Words& jobs) {
  constexpr int connections = 64;
  Words flags = pool_flags;
  flags.insert(flags.end(),
               {"--listen=127.0.0.1:0", "--token-file", saved(setup.folder + "/token", "benchmark")});
  const test::Served server(setup.folder, flags);
  std::atomic<std::size_t> next = 0;
  in_parallel(connections, connections, [&](std::size_t) {
    test::Caller caller(server.address, {{"Authorization", "Bearer benchmark"}});
    for (std::size_t at = next++; at < jobs.size(); at = next++) {
      const test::Answer answer = caller.ask("POST", "/v1/run", jobs[at]);
      if (!text::contains(answer.body, R"("passed": true)"))
        throw std::runtime_error("a job failed: " + answer.body);
    }
  });
}

void measure_rate(const Setup& setup, const std::string& file) {
  const Words programs = programs_in(file);
  Words jobs;
  while (jobs.size() < 1640)
    jobs.push_back(json::to_text(json::Object{{"code", programs[jobs.size() % programs.size()]}}));
  Words batch{HUSK_CLI, "batch",
              saved(setup.folder + "/jobs.jsonl", fmt::format("{}\n", fmt::join(jobs, "\n")))};
  batch.insert(batch.end(), pool_flags.begin(), pool_flags.end());
  std::array<double, 2> seconds{};
  for (const bool is_server : {false, true, true, false, true, false, false, true})
    seconds[is_server ? 1 : 0] +=
        seconds_for([&] { is_server ? over_http(setup, jobs) : void(output_of(batch)); }) / 4;
  const auto count = static_cast<double>(jobs.size());
  fmt::print(
      "\n{}, in jobs a second\nhusk batch: {:.0f}\nHTTP from 64 connections: {:.0f}\nHTTP / batch: {:.2f}\n",
      std::filesystem::path(file).stem().string(), count / seconds[0], count / seconds[1],
      seconds[0] / seconds[1]);
}

}  // namespace

void measure_server(const Setup& setup) {
  measure_command(setup);
  for (const std::string& file : setup.task_files) measure_rate(setup, file);
}

}  // namespace husk::bench
