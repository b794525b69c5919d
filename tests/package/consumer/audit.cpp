#include <husk/audit/confirm.hpp>

#include <iostream>

int main() {  // NOLINT(bugprone-exception-escape): an Error is to fail the check
  const auto findings = husk::audit::parse_findings(R"({"sites": [{"path": "gone.py", "line": 1}]})");
  std::cout << husk::audit::confirm(".", {.findings = findings}).findings.at(0).reason << '\n';
}
