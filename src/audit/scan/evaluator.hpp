// Works backwards from an expression to all that its text may be made of.
//
// Each node has one Value, which only grows. Where a loop or a recursion leads back to a node, its value so
// far is used, and the question is asked again until nothing grows. A function is evaluated once, in terms of
// its parameters, and each call puts its own arguments in. Whatever has no rule here is foreign.
#pragma once

#include "audit/scan/libraries.hpp"
#include "audit/scan/value.hpp"

namespace husk::audit {

class Evaluator {
 public:
  Evaluator(Project& project, Resolver& resolver) : project_(project), resolver_(resolver) {}

  Value evaluate(const Node& expression);

  /// `inside`, a value in the function, as this call of it makes it.
  Value evaluate_for_call(const Value& inside, const Target& function, const Node& call);

 private:
  struct Entry {
    Value value{};
    std::size_t pass = 0;
    bool open = false;
    bool final = false;
  };

  // evaluator.cpp
  template <class Question>
  Value settle(const Question& question);
  Value value_of(const Node& node);
  Value compute(const Node& node);
  Value operate(std::string_view operation, const Value& left, const Node& left_node, const Node& right_node);
  Value collect(const Node& display);

  // variables.cpp
  std::optional<Value> enum_value(const Node& member);
  Value read(const Node& node);
  Value bound_value(const Node& binding);
  Value unpacked(const Node& target);
  Value loop_variable(const Node& target, const Node& iterable);
  void add_local_changes(Value& value, const Node& binding, const Node& reader);
  void doubt_shared_changes(Value& value, const Node& binding);
  Value shared_changes(const Node& binding);
  Value added_by(const Node& use);

  // calls.cpp
  Value call_result(const Node& call);
  Value returned_by(const Node& function);
  /// One of `count` results, if every function that the call may mean returns so many as a tuple.
  std::optional<Value> returned_part(const Node& source, std::size_t index, std::size_t count);
  Value substitute(const Value& inside, const Target& function, const Node& call);
  std::optional<Value> standard_call(std::string_view dotted, const Node& call);
  std::optional<Value> method_call(const Node& call);
  Value spliced_arguments(const Node& call, bool composing);

  // statements.cpp
  Value library_result(LibraryCall kind, const Node& call);
  Value fragments_in(const Node& expression);
  bool is_table_method(const Node& call);

  Project& project_;
  Resolver& resolver_;
  std::unordered_map<const Node*, Entry> entries_;
  std::unordered_map<const Node*, Value> shared_changes_;     ///< By binding.
  std::unordered_map<std::string_view, bool> table_methods_;  ///< By name.
  std::vector<Entry*> visited_;
  std::size_t pass_ = 0;
  int depth_ = 0;
  bool circular_ = false;
  bool grew_ = false;
};

/// What a call passes for a parameter, as argument() gives it.
const Node& argument_for(const Node& parameter, const Target& function, const Node& call);

}  // namespace husk::audit
