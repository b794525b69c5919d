#include "audit/scan/sites.hpp"

#include <utility>

#include "text/strings.hpp"

namespace husk::audit {
namespace {

/// Whether the receiver or the argument has a name that database code tends to use.
bool is_named_like_sql(const Node& call, const Node& sql) {
  if (sql.kind == Kind::name && among(sql.text, {"sql", "query", "stmt", "statement"})) return true;
  const std::string receiver = text::lower(describe(call.child(Role::callee)));
  return std::ranges::any_of(text::split(receiver, "._()"), [](std::string_view word) {
    return among(word, {"c", "cur", "curs", "cursor", "con", "conn", "connection", "db", "database",
                        "session", "engine", "pool", "objects", "queryset", "qs", "op", "editor"});
  });
}

class Search {
 public:
  Search(Project& project, const CancelToken& cancel)
      : project_(project), resolver_(project), evaluator_(project, resolver_), cancel_(cancel) {}

  std::vector<Finding> run(const std::vector<Sink>& sinks) {
    std::vector<std::string_view> names(sinks.size());
    std::ranges::transform(sinks, names.begin(), &Sink::name);
    project_.prefetch_callers(names);
    for (const Sink& sink : sinks) {
      for (const Node* call : calls_named(sink.name)) check_sink(sink, *call);
    }
    for (const auto& [call, finding] : findings_) direct_.insert(call);
    while (!waiting_.empty()) {
      const Nodes wrappers = std::exchange(waiting_, {});
      names.resize(wrappers.size());
      std::ranges::transform(wrappers, names.begin(), &Node::text);
      project_.prefetch_callers(names);
      for (const Node* wrapper : wrappers) {
        for (const Node* call : calls_named(wrapper->text)) check_wrapper(*wrapper, *call);
      }
    }
    std::vector<Finding> found;
    for (const auto& [call, finding] : findings_) {
      if (!nested_.contains(call)) found.push_back(finding);
    }
    return found;
  }

 private:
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

  void check_sink(const Sink& sink, const Node& call) {
    if (cancel_.cancelled()) throw Cancelled();
    const Node& sql = argument(call, sink.position, sink.keywords);
    if (!sql.exists() || sql.kind == Kind::scalar) return;
    if (sink.only_argument && call.children(Role::argument).size() > 1) return;
    const Value value = evaluator_.evaluate(sql);
    if (sink.evidence == Sink::Name::ambiguous && !value.reads_as_sql && !argument(call, 1).exists()) return;
    const bool confident =
        sink.evidence == Sink::Name::telling || value.reads_as_sql || value.is(shape::statement) ||
        is_named_like_sql(call, sql) ||
        library_call(resolver_.targets(call.child(Role::callee)).external()) == LibraryCall::raw;
    record(call, sql, value, confident);
  }

  void check_wrapper(const Node& wrapper, const Node& call) {
    const Finding inside = wrappers_.at(&wrapper);
    const Node& callee = call.child(Role::callee);
    const Targets callees = resolver_.targets(callee);
    const auto resolved = std::ranges::find(callees.known, &wrapper, &Target::node);
    const bool certain = resolved != callees.known.end();
    const bool is_method = wrapper.scope->node->kind == Kind::class_def;
    const bool elsewhere =
        !callees.unknown || std::ranges::count(callees.known, Target::Is::function, &Target::is) > 0;
    if (!certain && (direct_.contains(&call) || elsewhere || callee.kind != Kind::attribute)) return;
    const Target function = certain ? *resolved
                                    : Target{.is = Target::Is::function,
                                             .node = &wrapper,
                                             .bound = is_method && !has_decorator(wrapper, {"staticmethod"})};
    const auto whole = std::ranges::find_if(inside.sql.inputs, [&](const Input& input) {
      return !input.spliced && input.parameter->parent == &wrapper;
    });
    const Node& sql = argument_for(*whole->parameter, function, call);
    if (!sql.exists() && (!certain || !whole->parameter->child(Role::default_value).exists())) return;
    // As a sink in its own right, the call has been judged by this argument already.
    if (direct_.contains(&call) && &sql == &argument(call, 0)) return;
    const bool reads_as_sql = sql.exists() && evaluator_.evaluate(sql).reads_as_sql;
    if (!certain && !reads_as_sql && !(is_method && is_only_function_named(wrapper))) return;
    Value value = evaluator_.evaluate_for_call(inside.sql, function, call);
    if (!is_plain_function(wrapper)) value.doubt({&wrapper, "has a decorator that may change its arguments"});
    // Where nothing says that the wrapper takes SQL, or that this is SQL, the trail goes on without a site.
    if (!inside.confident && !reads_as_sql && value.settled().level != Level::spliced)
      return note_wrappers(value, false);
    record(call, sql, value, reads_as_sql || (certain && inside.confident));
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
      if (input.spliced || function.kind != Kind::function) continue;
      Finding& wrapper = wrappers_[&function];
      const bool surer = confident && !std::exchange(wrapper.confident, true);
      if (wrapper.sql.merge(value) || surer) waiting_.push_back(&function);
    }
  }

  bool is_text(const Node& call) {
    return last_name(call) == "text" ||
           resolver_.targets(call.child(Role::callee)).external().ends_with(".text");
  }

  Project& project_;
  Resolver resolver_;
  Evaluator evaluator_;
  const CancelToken& cancel_;
  std::unordered_map<std::string_view, Nodes> calls_;
  std::unordered_map<const Node*, Finding> findings_;
  std::unordered_map<const Node*, Finding> wrappers_;  ///< By function: all that it passes to sinks.
  std::set<const Node*> direct_;
  std::set<const Node*> nested_;
  Nodes waiting_;
};

}  // namespace

std::vector<Finding> find_sites(Project& project, const std::vector<Sink>& sinks, const CancelToken& cancel) {
  return Search(project, cancel).run(sinks);
}

}  // namespace husk::audit
