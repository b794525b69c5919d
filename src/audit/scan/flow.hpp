// Within one module: which bindings a name may have where it is read, and what a read does to the object.
// Every answer errs towards more bindings and more changes.
#pragma once

#include "audit/scan/module.hpp"

namespace husk::audit {

struct Bindings {
  Nodes nodes{};
  bool global = false;    ///< The search came to the module, where other modules have a say too.
  bool too_many = false;  ///< The search gave up, and there are no nodes.
};

/// Gives up once it has found more than `most`.
Bindings bindings_of(const Node& read, std::size_t most = SIZE_MAX);

enum class Use {
  reads,    ///< The object is unchanged, and nothing keeps hold of it.
  adds,     ///< `append`, `[key] =`, `+=` and their kin.
  escapes,  ///< It gets another name, or goes to other code.
  returns,
};

Use use_of(const Node& read);

/// Whether `change` can't happen before `read`, both being in one scope.
bool comes_after(const Node& change, const Node& read);

}  // namespace husk::audit
