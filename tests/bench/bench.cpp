// Measures husk beside the other ways of running Python. docs/performance.md has the method.
//
//   husk_bench FOLDER CHECKOUT ROUNDS [HumanEval.jsonl]
//
// FOLDER holds the virtual environments `bare`, `data` and `peers`, which `./dev bench` makes.
#include <fmt/format.h>
#include <husk/husk.hpp>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <fstream>
#include <random>
#include <thread>

#include "engine/docker/client.hpp"
#include "engine/driver.hpp"
#include "text/strings.hpp"

namespace husk::bench {
namespace {

using namespace std::chrono_literals;
using Words = std::vector<std::string>;

const char* const hello = "print('hi')";
const char* const table = R"(import pandas as pd
frame = pd.DataFrame({"key": [n % 7 for n in range(1000)], "value": range(1000)})
print("hi" if frame.groupby("key")["value"].sum().sum() == 499500 else "wrong"))";
const char* const data_image = "husk-test-data";

Words plain_recipe(const Words& extra, const Words& command) {
  Words argv{"docker",         "run",
             "--rm",           "-i",
             "--network=none", "--user=65534:65534",
             "--read-only",    "--tmpfs=/tmp:size=64m",
             "--cap-drop=ALL", "--security-opt=no-new-privileges",
             "--cpus=1",       "--memory=256m",
             "--pids-limit=64"};
  argv.insert(argv.end(), extra.begin(), extra.end());
  argv.emplace_back(default_image);
  argv.insert(argv.end(), command.begin(), command.end());
  return argv;
}

std::string output_of(const Words& argv, const std::string& input = {}) {
  const auto finished = process::run({argv}, {.input = process::input_of(input)});
  if (!finished.ok()) throw std::runtime_error(argv[0] + " failed: " + finished.err);
  return finished.out;
}

std::string output_of(const Result& result) {
  if (!result.succeeded()) throw std::runtime_error("a job failed: " + result.err);
  return result.out;
}

std::string saved(const std::string& path, const std::string& code) {
  std::ofstream(path) << code;
  return path;
}

double seconds_for(const std::function<void()>& work) {
  const auto start = process::Clock::now();
  work();
  return Seconds(process::Clock::now() - start).count();
}

struct Side {
  std::string name;
  std::function<std::string()> run;
  int samples_in_round = 1;
  std::vector<double> times{};

  [[nodiscard]] double quantile(double share) const {
    std::vector<double> sorted = times;
    std::ranges::sort(sorted);
    return sorted.at(static_cast<std::size_t>(std::lround(share * static_cast<double>(sorted.size() - 1))));
  }
};

std::string ask_peer(process::Child& peers, const std::string& name) {
  process::send_some(peers.in.get(), name + "\n");
  std::string answer;
  for (std::array watched{pollfd{peers.out.get(), POLLIN, 0}}; !answer.ends_with('\n');) {
    process::wait_for(watched, process::after(1s));
    if (!process::read_some(peers.out.get(), answer)) return process::finish(peers).err;
  }
  return answer;
}

/// Every side runs in every round, in a new order, and nothing is left working in the background between
/// them.
void sample(std::vector<Side>& sides, int rounds, const std::function<void()>& settle) {
  std::vector<Side*> order;
  for (Side& side : sides) order.insert(order.end(), static_cast<std::size_t>(side.samples_in_round), &side);
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the order is to be repeatable
  for (int round = -1; round < rounds; ++round) {
    std::ranges::shuffle(order, random);
    for (Side* side : order) {
      settle();
      std::string output;
      const double time = seconds_for([&] { output = side->run(); });
      if (output != "hi\n") throw std::runtime_error(side->name + " answered: " + output);
      if (round >= 0) side->times.push_back(time);
    }
  }
}

void measure_latency(const std::string& folder, const std::string& peers_script, int rounds) {
  Pool warm({.size = 1});
  Pool reused({.size = 1, .reuse_containers = true});
  Pool with_pandas({.size = 1, .preload = {"pandas"}, .image = data_image});
  Pool drained({.size = 2});
  const std::string idle_name = engine::new_container_name();
  process::Child idle({plain_recipe({"--name", idle_name}, {"cat"})});
  process::Child peers({{folder + "/peers/bin/python", peers_script}});
  const Words bare{folder + "/bare/bin/python", saved(folder + "/hello.py", hello)};
  const Words bare_pandas{folder + "/data/bin/python", saved(folder + "/table.py", table)};
  ask_peer(peers, "epicbox");

  std::vector<Side> sides{
      {"unsandboxed", [&] { return output_of(bare); }, 3},
      {"husk, warm pool", [&] { return output_of(warm.detonate(hello)); }, 2},
      {"husk, reuse", [&] { return output_of(reused.detonate(hello)); }, 3},
      {"plain recipe", [&] { return output_of(plain_recipe({}, {"python3", "-"}), hello); }},
      {"husk, new container", [&] { return output_of(detonate(hello)); }},
      {"docker exec", [&] { return output_of({"docker", "exec", "-i", idle_name, "python3", "-"}, hello); }},
      {"pandas, unsandboxed", [&] { return output_of(bare_pandas); }},
      {"pandas, husk, warm pool", [&] { return output_of(with_pandas.detonate(table)); }},
  };
  for (const char* name : {"llm-sandbox", "llm-sandbox, pool", "epicbox"}) {
    if (const std::string answer = ask_peer(peers, name); answer == "hi\n") {
      sides.push_back({name, [&peers, name] { return ask_peer(peers, name); }});
    } else {
      fmt::print("{} doesn't run here: {}\n", name, answer);
    }
  }
  const auto settle = [&] {
    for (Pool* pool : {&warm, &reused, &with_pandas, &drained}) pool->wait_until_ready();
    std::this_thread::sleep_for(30ms);
  };
  sample(sides, rounds, settle);

  Side burst{"husk, pool of 2 drained by 8 calls at once", {}};
  for (int round = 0; round < std::max(1, rounds / 5); ++round) {
    settle();
    std::array<std::future<double>, 8> calls;
    for (auto& call : calls)
      call = std::async(std::launch::async, seconds_for, [&] { output_of(drained.detonate(hello)); });
    for (auto& call : calls) burst.times.push_back(call.get());
  }
  sides.push_back(burst);
  process::finish(peers);
  process::finish(idle);

  fmt::print("\n| Side | Median | p95 |\n| --- | --- | --- |\n");
  for (const Side& side : sides)
    fmt::print("| {} | {:.1f} ms | {:.1f} ms |\n", side.name, 1000 * side.quantile(0.5),
               1000 * side.quantile(0.95));
  const auto median = [&](std::string_view name) {
    return std::ranges::find(sides, name, &Side::name)->quantile(0.5);
  };
  fmt::print(
      "\nnew container / plain recipe: {:.2f}\nwarm pool / unsandboxed: {:.2f}\npandas, warm pool / "
      "unsandboxed: {:.2f}\n",
      median("husk, new container") / median("plain recipe"),
      median("husk, warm pool") / median("unsandboxed"),
      median("pandas, husk, warm pool") / median("pandas, unsandboxed"));
}

/// Compares the script's own duration, which leaves out the container's start.
void measure_observing(const std::string& example, int rounds) {
  std::string sales = "date,region,amount\n";
  for (int row = 0; row < 100'000; ++row)
    sales += fmt::format("2024-{:02}-{:02},r{},1.5\n", row % 12 + 1, row % 28 + 1, row % 5);
  std::array<Side, 2> sides;
  for (int round = 0; round < 2 * rounds; ++round) {
    const bool observe = round % 4 == 1 || round % 4 == 2;
    const Result result = detonate_file(
        example,
        {.image = data_image, .files = {InputFile::from_memory("sales.csv", sales)}, .observe = observe});
    output_of(result);
    sides.at(observe ? 1 : 0).times.push_back(result.duration.count());
  }
  const double plain = sides[0].quantile(0.5);
  const double observed = sides[1].quantile(0.5);
  fmt::print("chart example, observed / not: {:.2f} ({:.2f} s, {:.2f} s)\n", observed / plain, observed,
             plain);
}

void measure_file_loops(const std::string& script) {
  const auto measure = [&](std::string_view side, const Options& options) {
    fmt::print("microseconds a turn, {}:\n{}", side, output_of(detonate_file(script, options)));
  };
  measure("unobserved", {});
  measure("observed", {.observe = true});
  measure("observed without files", {.observe = true, .watch_files = false});
}

void in_parallel(int threads, std::size_t count, const std::function<void(std::size_t)>& job) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> workers(static_cast<std::size_t>(threads));
  for (auto& worker : workers) {
    worker = std::async(std::launch::async, [&] {
      for (std::size_t i = next++; i < count; i = next++) job(i);
    });
  }
  for (auto& worker : workers) worker.get();
}

void measure_rates(const std::string& folder, const std::string& tasks_file) {
  Words programs;
  Words paths;
  std::ifstream tasks(tasks_file);
  for (std::string line; std::getline(tasks, line);) {
    const auto task = nlohmann::json::parse(line);
    const auto part = [&](const char* key) { return task.at(key).get<std::string>(); };
    programs.push_back(fmt::format("{}{}\n{}\ncheck({})\n", part("prompt"), part("canonical_solution"),
                                   part("test"), part("entry_point")));
    paths.push_back(saved(fmt::format("{}/task-{}.py", folder, paths.size()), programs.back()));
  }
  const std::size_t count = programs.size();
  // A pool's start and end are part of its time.
  const auto through_pool = [&](int jobs, bool reuse, std::size_t total) {
    Pool pool({.size = jobs, .reuse_containers = reuse, .expected_jobs = total});
    in_parallel(2 * jobs, total, [&](std::size_t i) { output_of(pool.detonate(programs[i % count])); });
  };
  const auto plain = [&](std::size_t i) { output_of(plain_recipe({}, {"python3", "-"}), programs[i]); };
  const auto bare = [&](std::size_t i) { output_of({folder + "/bare/bin/python", paths[i % count]}); };

  fmt::print(
      "\n| Jobs at once | Plain recipe | husk, a container each | Unsandboxed, ten times over | husk, reuse, "
      "ten times over |\n"
      "| --- | --- | --- | --- | --- |\n");
  for (const int jobs : {2, 4}) {
    const std::array<std::pair<std::size_t, std::function<void()>>, 4> works{{
        {count, [&] { in_parallel(jobs, count, plain); }},
        {count, [&] { through_pool(jobs, false, count); }},
        {10 * count, [&] { in_parallel(jobs, 10 * count, bare); }},
        {10 * count, [&] { through_pool(jobs, true, 10 * count); }},
    }};
    // There and back again, so that a machine that speeds up or slows down favours no side.
    std::array<double, 4> seconds{};
    for (const std::size_t side : {0U, 1U, 2U, 3U, 3U, 2U, 1U, 0U})
      seconds.at(side) += seconds_for(works.at(side).second);
    fmt::print("| {} |", jobs);
    for (std::size_t side = 0; side < works.size(); ++side)
      fmt::print(" {:.2f}/s |", 2 * static_cast<double>(works.at(side).first) / seconds.at(side));
    fmt::print("\n");
  }
}

}  // namespace
}  // namespace husk::bench

int main(int argc, char** argv) try {
  if (argc < 4) throw std::invalid_argument("usage: husk_bench FOLDER CHECKOUT ROUNDS [HumanEval.jsonl]");
  const std::string checkout = argv[2];
  if (const int rounds = std::stoi(argv[3]); rounds > 0) {
    husk::bench::measure_latency(argv[1], checkout + "/tests/bench/peers.py", rounds);
    husk::bench::measure_observing(checkout + "/examples/chart.py", (rounds + 2) / 3);
    husk::bench::measure_file_loops(checkout + "/tests/bench/file_loops.py");
  }
  if (argc > 4) husk::bench::measure_rates(argv[1], argv[4]);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
