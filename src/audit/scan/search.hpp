// Finds the sites: the calls of sinks, then of the functions that wrap them, then those that get SQL's text.
#pragma once

#include "audit/scan/handovers.hpp"
#include "audit/scan/indirect.hpp"
#include "audit/scan/reflection.hpp"
#include "audit/scan/sites.hpp"

namespace husk::audit {

inline bool shows_sql(const Value& value) {
  return value.reads_as_sql || value.is(shape::statement);
}

class Search {
 public:
  Search(Project& project, const CancelToken& cancel)
      : project_(project),
        reflection_(project),
        resolver_(project, &reflection_),
        evaluator_(project, resolver_),
        cancel_(cancel) {}

  std::vector<Finding> run(const std::vector<Sink>& sinks);

 private:
  /// How sure it is that a call means a wrapper.
  enum class Match { certain, likely, by_name };

  /// The calls of one name.
  struct Callers {
    std::unordered_map<const Node*, Nodes> by_definition{};
    Nodes unresolved{};             ///< Of a method on an unknown object.
    std::set<const Node*> tried{};  ///< The wrappers that the unresolved ones were taken to mean.
  };

  // sites.cpp
  const Nodes& calls_named(std::string_view name);
  void prefetch(const std::vector<Sink>& sinks);
  void check_ambiguous(const Sink& sink, const std::vector<Handover>& texts);
  void check_sink(const Sink& sink, const Node& call);
  void check_arguments(const Sink& sink, const Node& call);
  void check_mentions(const Sink& sink);
  void check_indirect(const Sink& sink, const Node& mention, const IndirectCall& found);
  void record(const Node& call, const Node& sql, const Value& value, bool confident);
  bool is_text(const Node& call);

  // texts.cpp
  Nodes statements();
  void note_fragment(const Node& call, const Node& text);
  void add_fragments();
  [[nodiscard]] bool is_in_concatenated_site(const Node& node) const;
  void add_texts(const std::vector<Handover>& texts);

  // wrappers.cpp
  void check_namesake(const Sink& sink, const Node& call);
  [[nodiscard]] bool has_untraced_site(const Node& function) const;
  void check_wrappers();
  Callers& callers_of(std::string_view name);
  void check_callers(const Node& wrapper);
  void check_wrapper(const Target& function, const Node& call, Match match);
  void add_splices_inside(const Node& call);
  bool is_only_function_named(const Node& function);
  void note_wrappers(const Value& value, bool confident);

  Project& project_;
  Reflection reflection_;
  Resolver resolver_;
  Evaluator evaluator_;
  const CancelToken& cancel_;
  std::unordered_map<std::string_view, Nodes> calls_;
  std::unordered_map<const Node*, Finding> findings_;
  std::unordered_map<const Node*, Finding> wrappers_;  ///< By function: all that it passes to sinks.
  std::unordered_map<const Node*, Value> splices_;     ///< By function: the parameters that it splices in.
  std::unordered_map<std::string_view, Callers> callers_;
  std::set<const Node*> direct_;
  std::set<const Node*> unplaced_;  ///< Direct calls whose SQL doesn't seem to be where the table has it.
  std::set<const Node*> nested_;
  std::vector<std::pair<const Sink*, const Node*>> outranked_;
  std::map<const Node*, Value> fragments_;
  Nodes waiting_;
};

}  // namespace husk::audit
