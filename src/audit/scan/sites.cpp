#include "audit/scan/sites.hpp"

#include <utility>

#include "audit/scan/indirect.hpp"
#include "audit/scan/reflection.hpp"
#include "text/strings.hpp"

namespace husk::audit {
namespace {

/// Whether the receiver or the argument has a name that database code tends to use.
bool is_named_like_sql(const Node& callee, const Node& sql) {
  if (sql.kind == Kind::name && among(sql.text, {"sql", "query", "stmt", "statement"})) return true;
  const std::string receiver = text::lower(describe(callee));
  return std::ranges::any_of(text::split(receiver, "._()"), [](std::string_view word) {
    return among(word, {"c", "cur", "curs", "cursor", "con", "conn", "connection", "db", "database",
                        "session", "engine", "pool", "objects", "queryset", "qs", "op", "editor"});
  });
}

/// The definition whose name a call of this function has: for `__init__`, its class.
const Node* called_as(const Node& function) {
  const Node& owner = *function.scope->node;
  return function.text == "__init__" && owner.kind == Kind::class_def ? &owner : &function;
}

class Search {
 public:
  Search(Project& project, const CancelToken& cancel)
      : project_(project),
        reflection_(project),
        resolver_(project, &reflection_),
        evaluator_(project, resolver_),
        cancel_(cancel) {}

  std::vector<Finding> run(const std::vector<Sink>& sinks) {
    std::vector<std::string_view> names(sinks.size());
    std::ranges::transform(sinks, names.begin(), &Sink::name);
    project_.prefetch_callers(names);
    for (const Sink& sink : sinks) {
      for (const Node* call : calls_named(sink.name)) check_sink(sink, *call);
    }
    for (const auto& [call, finding] : findings_) direct_.insert(call);
    for (const Sink& sink : sinks) check_mentions(sink);
    while (!waiting_.empty()) {
      const Nodes wrappers = std::exchange(waiting_, {});
      names.resize(wrappers.size());
      std::ranges::transform(wrappers, names.begin(),
                             [](const Node* wrapper) { return called_as(*wrapper)->text; });
      project_.prefetch_callers(names);
      for (const Node* wrapper : wrappers) check_callers(*wrapper);
    }
    for (const Node* call : direct_) add_splices_inside(*call);
    std::vector<Finding> found;
    for (const auto& [call, finding] : findings_) {
      if (!nested_.contains(call)) found.push_back(finding);
    }
    return found;
  }

 private:
  /// How sure it is that a call means a wrapper.
  enum class Match { certain, likely, by_name };

  /// The calls of one name.
  struct Callers {
    std::unordered_map<const Node*, Nodes> by_definition{};
    Nodes unresolved{};             ///< Of a method on an unknown object.
    std::set<const Node*> tried{};  ///< The wrappers that the unresolved ones were taken to mean.
  };

  const Nodes& calls_named(std::string_view name) {
    if (cancel_.cancelled()) throw Cancelled();
    const auto [entry, added] = calls_.try_emplace(name);
    if (!added) return entry->second;
    for (const Spelling& spelling : project_.spellings(name, project_.calling(name))) {
      for (const Node* call : spelling.module->calls[spelling.name]) {
        const Node& callee = call->child(Role::callee);
        const Node* const rename = spelling.rename;
        const bool meant =
            rename == nullptr ||
            (callee.kind == Kind::name
                 ? std::ranges::count(bindings_of(callee).nodes, rename) > 0
                 : rename->kind == Kind::set_attribute || rename->scope->node->kind == Kind::class_def);
        if (meant) entry->second.push_back(call);
      }
    }
    return entry->second;
  }

  /// Drivers differ in what they call the parameter, so any keyword will do for text that reads as SQL.
  const Node& sql_argument(const Sink& sink, const Node& call) {
    const Node& usual = argument(call, sink.position, sink.keywords);
    if (usual.exists() || sink.position != 0 || sink.name == "extra") return usual;
    for (const Node* keyword : call.children(Kind::keyword)) {
      if (evaluator_.evaluate(keyword->child(Role::value)).reads_as_sql) return keyword->child(Role::value);
    }
    return usual;
  }

  void check_sink(const Sink& sink, const Node& call) {
    if (cancel_.cancelled()) throw Cancelled();
    const Node& sql = sql_argument(sink, call);
    if (!sql.exists() || sql.kind == Kind::scalar) return;
    if (sink.only_argument && call.children(Role::argument).size() > 1) return;
    const Value value = evaluator_.evaluate(sql);
    if (sink.evidence == Sink::Name::ambiguous && !value.reads_as_sql && !argument(call, 1).exists()) return;
    const bool confident =
        sink.evidence == Sink::Name::telling || value.reads_as_sql || value.is(shape::statement) ||
        is_named_like_sql(call.child(Role::callee), sql) ||
        library_call(resolver_.targets(call.child(Role::callee)).external()) == LibraryCall::raw;
    record(call, sql, value, confident);
  }

  /// Where the sink is named and not called. Names such as `text` and `raw` are nearly always data there.
  void check_mentions(const Sink& sink) {
    if (sink.evidence != Sink::Name::telling && !sink.name.starts_with("execute")) return;
    for (const Module* module : project_.mentioning(sink.name).modules) {
      if (cancel_.cancelled()) throw Cancelled();
      for (const NodeSpan mentions : {module->attributes[sink.name], module->names[sink.name]}) {
        for (const Node* mention : mentions) {
          for (const IndirectCall& each : indirect_calls(*mention, sink))
            check_indirect(sink, *mention, each);
        }
      }
    }
  }

  void check_indirect(const Sink& sink, const Node& mention, const IndirectCall& found) {
    const Node& sql = *found.sql;
    if (direct_.contains(found.call) || !sql.exists() || sql.kind == Kind::scalar) return;
    Value value = evaluator_.evaluate(sql);
    if (found.unknown_carrier != nullptr) {
      // Whether it calls the sink at all is unknown, as with `patch(c.execute, other)`.
      if (!value.reads_as_sql && !value.is(shape::statement) && !is_named_like_sql(*sql.absent, sql)) return;
      value.doubt({found.unknown_carrier, "is handed the call, and may change its arguments"});
    }
    record(*found.call, sql, value,
           sink.evidence == Sink::Name::telling || value.reads_as_sql || is_named_like_sql(mention, sql));
  }

  Callers& callers_of(std::string_view name) {
    const auto [entry, added] = callers_.try_emplace(name);
    if (!added) return entry->second;
    for (const Node* call : calls_named(name)) {
      const Node& callee = call->child(Role::callee);
      const Targets callees = resolver_.targets(callee);
      for (const Target& target : callees.known) entry->second.by_definition[target.node].push_back(call);
      if (callees.unknown && callee.kind == Kind::attribute && !direct_.contains(call) &&
          std::ranges::count(callees.known, Target::Is::function, &Target::is) == 0) {
        entry->second.unresolved.push_back(call);
      }
    }
    return entry->second;
  }

  void check_callers(const Node& wrapper) {
    if (cancel_.cancelled()) throw Cancelled();
    const Node& named = *called_as(wrapper);
    if (&named != &wrapper) {
      for (const Node* call : callers_of(named.text).by_definition[&named])
        check_wrapper({.is = Target::Is::function, .node = &wrapper, .bound = true}, *call, Match::certain);
    }
    Callers& callers = callers_of(wrapper.text);
    for (const Node* call : callers.by_definition[&wrapper]) {
      const Targets callees = resolver_.targets(call->child(Role::callee));
      check_wrapper(*std::ranges::find(callees.known, &wrapper, &Target::node), *call, Match::certain);
    }
    // Trying each call against each of many wrappers would take time that grows with their square.
    constexpr std::size_t most_namesakes = 16;
    if (callers.unresolved.empty()) return;
    callers.tried.insert(&wrapper);
    if (callers.tried.size() > most_namesakes) {
      for (const Node* call : std::exchange(callers.unresolved, {})) {
        if (const auto found = findings_.find(call); found != findings_.end())
          found->second.sql.doubt({call, "may mean any of too many wrappers to follow"});
      }
      return;
    }
    const bool is_method = wrapper.scope->node->kind == Kind::class_def;
    const Target function{.is = Target::Is::function,
                          .node = &wrapper,
                          .bound = is_method && !has_decorator(wrapper, {"staticmethod"})};
    const Match match = is_method && is_only_function_named(wrapper) ? Match::likely : Match::by_name;
    for (const Node* call : callers.unresolved) check_wrapper(function, *call, match);
  }

  void check_wrapper(const Target& function, const Node& call, Match match) {
    const Node& wrapper = *function.node;
    const Finding inside = wrappers_.at(&wrapper);
    const bool certain = match == Match::certain;
    const auto whole = std::ranges::find_if(inside.sql.inputs, [&](const Input& input) {
      return !input.spliced && input.parameter->parent == &wrapper;
    });
    const Node& sql = argument_for(*whole->parameter, function, call);
    if (!sql.exists() && (!certain || !whole->parameter->child(Role::default_value).exists())) return;
    // As a sink in its own right, the call has been judged by this argument already.
    if (direct_.contains(&call) && &sql == &argument(call, 0)) return;
    const bool reads_as_sql = sql.exists() && evaluator_.evaluate(sql).reads_as_sql;
    if (match == Match::by_name && !reads_as_sql) return;
    Value value = evaluator_.evaluate_for_call(inside.sql, function, call);
    if (!is_plain_function(wrapper)) value.doubt({&wrapper, "has a decorator that may change its arguments"});
    // Where nothing says that the wrapper takes SQL, or that this is SQL, the trail goes on without a site.
    if (!inside.confident && !reads_as_sql && value.settled().level != Level::spliced)
      return note_wrappers(value, false);
    record(call, sql, value, reads_as_sql || (certain && inside.confident));
  }

  /// A scanned function that has a sink's name may splice its other arguments into the SQL.
  void add_splices_inside(const Node& call) {
    const Targets callees = resolver_.targets(call.child(Role::callee));
    for (const Target& callee : callees.known) {
      if (const auto found = splices_.find(callee.node); found != splices_.end())
        findings_.at(&call).sql.merge(evaluator_.evaluate_for_call(found->second, callee, call));
    }
  }

  bool is_only_function_named(const Node& function) {
    if (among(function.text,
              {"get", "add", "update", "insert", "append", "pop", "remove", "write", "format"})) {
      return false;  // Built-in types have these too.
    }
    return std::ranges::all_of(project_.calling(function.text).modules, [&](const Module* module) {
      return std::ranges::all_of(module->functions[function.text],
                                 [&](const Node* other) { return wrappers_.contains(other); });
    });
  }

  void record(const Node& call, const Node& sql, const Value& value, bool confident) {
    Finding& finding = findings_[&call];
    finding.call = &call;
    finding.sql.merge(value);
    finding.confident |= confident;
    // `execute(text(q).bindparams(...))` is one site.
    for (const Node* inner = &sql; inner->kind == Kind::call;
         inner = &inner->child(Role::callee).child(Role::value)) {
      if (is_text(*inner) && (inner == &sql || value.is(shape::statement))) nested_.insert(inner);
    }
    note_wrappers(value, confident);
  }

  void note_wrappers(const Value& value, bool confident) {
    for (const Input& input : value.inputs) {
      const Node& function = *input.parameter->parent;
      if (function.kind != Kind::function) continue;
      if (input.spliced) {
        splices_[&function].merge({.inputs = {input}});
        continue;
      }
      Finding& wrapper = wrappers_[&function];
      const bool surer = confident && !std::exchange(wrapper.confident, true);
      if (wrapper.sql.merge(value) || surer) waiting_.push_back(&function);
    }
  }

  bool is_text(const Node& call) {
    return among(last_name(call), {"text", "DDL"}) ||
           resolver_.targets(call.child(Role::callee)).external().ends_with(".text");
  }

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
  std::set<const Node*> nested_;
  Nodes waiting_;
};

}  // namespace

std::vector<Finding> find_sites(Project& project, const std::vector<Sink>& sinks, const CancelToken& cancel) {
  return Search(project, cancel).run(sinks);
}

}  // namespace husk::audit
