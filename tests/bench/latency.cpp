#include <algorithm>
#include <array>
#include <random>
#include <thread>

#include "bench/bench.hpp"
#include "engine/driver.hpp"

namespace husk::bench {
namespace {

const char* const hello = "print('hi')";
const char* const table = R"(import pandas as pd
frame = pd.DataFrame({"key": [n % 7 for n in range(1000)], "value": range(1000)})
print("hi" if frame.groupby("key")["value"].sum().sum() == 499500 else "wrong"))";

struct Side {
  std::string name;
  std::function<std::string()> run;
  int samples_in_round = 1;
  std::vector<double> times{};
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

}  // namespace

void measure_latency(const Setup& setup) {
  const auto& [folder, checkout, rounds, _] = setup;
  Pool warm({.size = 1});
  Pool reused({.size = 1, .reuse_containers = true});
  Pool with_pandas({.size = 1, .preload = {"pandas"}, .image = data_image});
  Pool drained({.size = 2});
  const std::string idle_name = engine::new_container_name();
  process::Child idle({plain_recipe({"--name", idle_name}, {"cat"})});
  process::Child peers({{folder + "/peers/bin/python", checkout + "/tests/bench/peers.py"}});
  const Words bare = unsandboxed(setup, saved(folder + "/hello.py", hello));
  const Words bare_pandas{folder + "/data/bin/python", saved(folder + "/table.py", table)};
  ask_peer(peers, "epicbox");

  std::vector<Side> sides{
      {"unsandboxed", [&] { return output_of(bare); }, 3},
      {"husk, warm pool", [&] { return output_of(warm.detonate(hello)); }, 2},
      {"husk, warm pool, another name",
       [&] { return output_of(warm.run({.code = hello, .name = "other.py"})); }, 2},
      {"bubblewrap", [&] { return output_of(in_bubblewrap(setup, bare.back())); }, 2},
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
    fmt::print("| {} | {:.1f} ms | {:.1f} ms |\n", side.name, 1000 * quantile(side.times, 0.5),
               1000 * quantile(side.times, 0.95));
  const auto median = [&](std::string_view name) {
    return quantile(std::ranges::find(sides, name, &Side::name)->times);
  };
  fmt::print(
      "\nnew container / plain recipe: {:.2f}\nwarm pool / unsandboxed: {:.2f}\npandas, warm pool / "
      "unsandboxed: {:.2f}\n",
      median("husk, new container") / median("plain recipe"),
      median("husk, warm pool") / median("unsandboxed"),
      median("pandas, husk, warm pool") / median("pandas, unsandboxed"));
}

}  // namespace husk::bench
