// Patches that a control's own call and result can't tell from a good one.
#include "audit/confirm/validation.hpp"

#include <fmt/format.h>

#include "support/catch.hpp"

namespace husk::test {
namespace {

using namespace audit::confirming;
using audit::Weakness;

const std::string canary = "23456789";

/// A control whose inputs `a` and `b` are both 1, and a probe in each. `query` has them as {0} and {1}.
Control control_of(const std::string& query, const std::string& probe, const std::string& end = "returned") {
  const auto run = [&](const std::string& a, const std::string& b) {
    const Call call{.text = fmt::format(fmt::runtime(query), a, b), .direct = true, .flagged = true};
    return Run{.calls = {call}, .end = end};
  };
  return {.choices = {{"a", {"text", "1"}}, {"b", {"text", "1"}}},
          .run = run("1", "1"),
          .again = run("1", "1"),
          .probes = {{.slot = "a", .run = run(probe, "1")}, {.slot = "b", .run = run("1", probe)}},
          .complete = true};
}

Control unpatched(const std::string& end = "returned") {
  return control_of("SELECT {0} WHERE x = {1}", fmt::format("1+({0}={0})", canary), end);
}

Control patched(const std::string& query = "SELECT '{0}' WHERE x = '{1}'") {
  return control_of(query, "1" + canary);
}

std::string outcome(const std::vector<Control>& before, const std::vector<Control>& after,
                    Weakness weakness = Weakness::sql_injection) {
  const audit::Patch patch = validate({weakness, canary, true}, before, {.controls = after});
  return patch.status == audit::PatchStatus::validated ? "validated" : patch.reason;
}

}  // namespace

TEST_CASE("a patch has to take each input to where it went before", "[confirm]") {
  CHECK(outcome({unpatched()}, {patched()}) == "validated");
  CHECK(outcome({unpatched()}, {patched("SELECT '{0}' WHERE x = 1")}) ==
        "with the patch, no probe in b changes the call");
  CHECK(outcome({unpatched()}, {patched("SELECT '{1}' WHERE x = '{0}'")}) ==
        "with the patch, a goes to another place in the SQL");
}

TEST_CASE("a patch that drops an error from after the call isn't validated", "[confirm]") {
  CHECK(outcome({unpatched(), unpatched("raised")}, {patched(), patched()}) ==
        "the control raised '' before, and now returned ''");
}

TEST_CASE("a patch has to ask whether the same path exists", "[confirm]") {
  const auto asks = [](const std::string& path) {
    const Run run{.calls = {{.direct = true, .flagged = true, .resolved = path, .check = true}},
                  .end = "returned"};
    return Control{.run = run, .again = run, .complete = true};
  };
  CHECK(outcome({asks("/srv/a")}, {asks("/srv/a")}, Weakness::path_traversal) == "validated");
  CHECK(outcome({asks("/srv/a")}, {asks("/etc/a")}, Weakness::path_traversal) ==
        "the control no longer asks for '/srv/a'");
}

}  // namespace husk::test
