#include "support/fake_engine.hpp"

#include <thread>

#include "faults/stand_in.hpp"

namespace husk::test {
namespace {

using wire::Type;

class FakeContainer : public engine::Container {
 public:
  explicit FakeContainer(const FakeEngine& engine)
      : engine_(engine),
        name_("fake-" + std::to_string(++engine.starts)),
        ended_(engine.starts_to_fail-- > 0) {
    if (!ended_) engine.starts_to_fail = 0;
    ++engine.existing;
  }

  [[nodiscard]] const std::string& name() const override { return name_; }

  std::size_t send(std::string_view bytes) override {
    inbox_ += bytes;
    if (!std::exchange(booted_, true)) inbox_.erase(0, 8 + std::stoul(inbox_.substr(0, 8)));
    while (!inbox_.empty()) {
      std::size_t length = 0;
      for (const char byte : inbox_.substr(1, 4)) length = length << 8U | static_cast<unsigned char>(byte);
      if (!ended_) answer(static_cast<Type>(inbox_[0]), inbox_.substr(5, length));
      inbox_.erase(0, 5 + length);
    }
    return bytes.size();
  }

  bool wait(engine::Interest, process::Deadline deadline, std::string& received) override {
    if (outbox_.empty() && !ended_) std::this_thread::sleep_until(deadline);
    received += std::exchange(outbox_, {});
    return false;
  }

  [[nodiscard]] bool ended() const override { return ended_ && outbox_.empty(); }
  [[nodiscard]] std::map<std::string, std::string> facts() const override { return {}; }
  Error explain_end(bool answered) override {
    return {answered ? ErrorKind::sandbox_failed : engine_.start_error.load(), name_ + " ended"};
  }
  void remove(Seconds) override {
    if (!std::exchange(removed_, true)) engine_.remove(name_);
  }
  [[nodiscard]] bool ran_out_of_memory() const override { return false; }

 private:
  void answer(Type type, const std::string& payload) {
    if (type == Type::survey) outbox_ += sound_answers()[0];
    if (type == Type::prepare) {
      reused_ = wire::Fields(payload).text("reuse") == "1";
      outbox_ += sound_answers()[1];
    }
    if (type == Type::stop)
      finish(fields_frame(Type::exit, "status=9 stopped=1 elapsed_us=1 cpu_us=1 peak_kib=1"));
    if (type != Type::go) return;
    const std::string plan(wire::Fields(payload).find("arg").value_or(""));
    outbox_ += frame(Type::out, name_);
    if (plan == "break") ended_ = true;
    if (plan == "stall") outbox_ += exit_frame();
    if (plan.empty() || plan == "crash") finish(exit_frame(plan.empty() ? 0 : 11));
  }

  void finish(const std::string& exit) {
    outbox_ += exit + fields_frame(Type::done, "unlisted=0") + (reused_ ? sound_answers()[1] : "");
  }

  const FakeEngine& engine_;
  std::string name_;
  std::string inbox_;
  std::string outbox_;
  bool ended_;
  bool booted_ = false;
  bool reused_ = false;
  bool removed_ = false;
};

}  // namespace

std::unique_ptr<engine::Container> FakeEngine::start(const ContainerOptions&, const engine::Launch&) const {
  return std::make_unique<FakeContainer>(*this);
}

void FakeEngine::remove(const std::string& name) const {
  if (!removes) throw Error(ErrorKind::cleanup_failed, name + " stays", name);
  --existing;
}

}  // namespace husk::test
