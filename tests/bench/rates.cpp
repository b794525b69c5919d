#include <nlohmann/json.hpp>

#include <atomic>
#include <fstream>

#include "bench/bench.hpp"

namespace husk::bench {
namespace {

constexpr int at_once = 2;
constexpr std::size_t many = 1640, few = 60;

std::string program_of(const nlohmann::json& task) {
  const auto part = [&](const char* key) { return task.at(key).get<std::string>(); };
  if (task.contains("canonical_solution")) {
    return fmt::format("{}{}\n{}\ncheck({})\n", part("prompt"), part("canonical_solution"), part("test"),
                       part("entry_point"));
  }
  return fmt::format("{}\n{}\n{}\n", part("code"), part("test_setup_code"),
                     fmt::join(task.at("test_list").get<Words>(), "\n"));
}

struct Rate {
  std::string name;
  std::size_t jobs;
  std::function<void(std::size_t jobs)> run;
  double seconds = 0;
};

void measure_file(const Setup& setup, const std::string& file) {
  const Words programs = programs_in(file);
  Words paths;
  for (const std::string& program : programs)
    paths.push_back(saved(fmt::format("{}/task-{}.py", setup.folder, paths.size()), program));
  const auto with = [&](std::function<void(std::size_t)> job, int threads = at_once) {
    return [&programs, threads, job = std::move(job)](std::size_t jobs) {
      in_parallel(threads, jobs, [&](std::size_t i) { job(i % programs.size()); });
    };
  };
  // A pool's start and end are part of its time.
  const auto through_pool = [&](bool reuse) {
    return [&, reuse](std::size_t jobs) {
      Pool pool({.size = at_once, .reuse_containers = reuse, .expected_jobs = jobs});
      with([&](std::size_t i) { output_of(pool.detonate(programs[i])); }, 2 * at_once)(jobs);
    };
  };
  std::vector<Rate> sides{
      {"unsandboxed", many, with([&](std::size_t i) { output_of(unsandboxed(setup, paths[i])); })},
      {"husk, reuse", many, through_pool(true)},
      {"bubblewrap", many, with([&](std::size_t i) { output_of(in_bubblewrap(setup, paths[i])); })},
      {"plain recipe", few,
       with([&](std::size_t i) { output_of(plain_recipe({}, {"python3", "-"}), programs[i]); })},
      {"husk, a container each", few, through_pool(false)},
  };
  // There and back again, so that a machine that speeds up or slows down favours no side.
  for (std::size_t turn = 0; turn < 2 * sides.size(); ++turn) {
    Rate& side = sides[std::min(turn, 2 * sides.size() - 1 - turn)];
    side.seconds += seconds_for([&] { side.run(side.jobs); }) / 2;
  }
  fmt::print("\n| {} | Jobs a second |\n| --- | --- |\n", std::filesystem::path(file).stem().string());
  for (const Rate& side : sides)
    fmt::print("| {} | {:.1f} |\n", side.name, static_cast<double>(side.jobs) / side.seconds);
  fmt::print("\nreuse / unsandboxed: {:.2f}\nreuse / bubblewrap: {:.2f}\n",
             sides[0].seconds / sides[1].seconds, sides[2].seconds / sides[1].seconds);
}

}  // namespace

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

Words programs_in(const std::string& file) {
  Words programs;
  std::ifstream tasks(file);
  for (std::string line; std::getline(tasks, line);)
    programs.push_back(program_of(nlohmann::json::parse(line)));
  return programs;
}

void measure_rates(const Setup& setup) {
  for (const std::string& file : setup.task_files) measure_file(setup, file);
}

}  // namespace husk::bench
