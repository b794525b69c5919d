// Where an object comes from, as far as its own module's text shows.
#pragma once

#include "audit/scan/module.hpp"

namespace husk::audit {

class Origins {
 public:
  explicit Origins(const Node& object) { follow(object); }

  std::set<std::string_view> names;   ///< Every name that it, or its class, may be known by.
  std::set<const Node*> expressions;  ///< Those that it may be the value of.
  Nodes parameters;                   ///< Those that it may have come in by.
  bool of_module = false;             ///< It may come from `sys.modules`.

 private:
  void follow(const Node& object);
  void follow_call(const Node& call);
  void follow_binding(const Node& binding);
};

}  // namespace husk::audit
