#include "audit/scan/naming.hpp"
#include "audit/scan/search.hpp"

namespace husk::audit {

std::vector<Finding> Search::run(const std::vector<Sink>& sinks) {
  prefetch(sinks);
  const std::vector<Handover> texts = follow(project_, resolver_, statements(), [&](const Handover& text) {
    const Value value = evaluator_.evaluate(*text.argument);
    const bool is_template =
        text.containers == 0 && std::ranges::count(value.inputs, text.parameter, &Input::parameter) > 0;
    return value.reads_as_sql || is_template;
  });
  for (const Sink& sink : sinks) {
    if (sink.evidence == Sink::Name::ambiguous) {
      check_ambiguous(sink, texts);
    } else {
      for (const Node* call : calls_named(sink.name)) check_sink(sink, *call);
    }
  }
  for (const auto& [call, finding] : findings_) direct_.insert(call);
  for (const Sink& sink : sinks) check_mentions(sink);
  check_wrappers();
  for (const auto& [sink, call] : outranked_) check_namesake(*sink, *call);
  check_wrappers();
  for (const Node* call : direct_) add_splices_inside(*call);
  add_fragments();
  add_texts(texts);
  std::vector<Finding> found;
  for (const auto& [call, finding] : findings_) {
    if (!nested_.contains(call)) found.push_back(finding);
  }
  return found;
}

const Nodes& Search::calls_named(std::string_view name) {
  if (cancel_.cancelled()) throw Cancelled();
  const auto [entry, added] = calls_.try_emplace(name);
  if (!added) return entry->second;
  for (const Spelling& spelling : project_.spellings(name, project_.calling(name))) {
    for (const Node* call : spelling.module->calls[spelling.name]) {
      const Node& callee = call->child(Role::callee);
      const Node* const rename = spelling.rename;
      const bool meant = rename == nullptr || (callee.kind == Kind::name
                                                   ? std::ranges::count(bindings_of(callee).nodes, rename) > 0
                                                   : rename->kind == Kind::set_attribute ||
                                                         rename->scope->node->kind == Kind::class_def);
      if (meant) entry->second.push_back(call);
    }
  }
  return entry->second;
}

void Search::prefetch(const std::vector<Sink>& sinks) {
  std::vector<std::string_view> names{Project::sql_text};
  std::vector<std::string_view> ambiguous;
  for (const Sink& sink : sinks)
    (sink.evidence == Sink::Name::ambiguous ? ambiguous : names).push_back(sink.name);
  project_.prefetch_callers(names);
  project_.prefetch_callers(ambiguous, {names_for_sql.begin(), names_for_sql.end()});
}

/// Only calls with some evidence are looked at, which spares parsing each file that has `run` or `copy`.
void Search::check_ambiguous(const Sink& sink, const std::vector<Handover>& texts) {
  const auto sql_of = [&](const Node& call) -> const Node& {
    return argument(call, sink.position, sink.keywords);
  };
  for (const Handover& text : texts) {
    if (last_name(*text.call) == sink.name && text.argument == &sql_of(*text.call) && text.containers == 0) {
      check_sink(sink, *text.call);
    }
  }
  for (const std::string_view word : names_for_sql) {
    for (const Module* module : project_.calling(sink.name, word).modules) {
      for (const Node* call : module->calls[sink.name]) {
        if (sql_of(*call).text == word && is_surely_named_for_sql(call->child(Role::callee), sql_of(*call)))
          check_sink(sink, *call);
      }
    }
  }
}

void Search::check_sink(const Sink& sink, const Node& call) {
  if (cancel_.cancelled()) throw Cancelled();
  const std::size_t count = call.children(Role::argument).size();
  if (count < sink.fewest_arguments || count > sink.most_arguments || call.children().size() < 2) return;
  const Targets callees = resolver_.targets(call.child(Role::callee));
  if (!callees.external().starts_with(sink.library)) return;
  if (sink.evidence == Sink::Name::vague && !is_on_database(call) &&
      !evaluator_.evaluate(argument(call, sink.position, sink.keywords)).reads_as_sql) {
    return;
  }
  const auto is_scanned = [](const Target& callee) {
    return among(callee.is, {Target::Is::function, Target::Is::class_object});
  };
  if (sink.evidence != Sink::Name::given && !callees.unknown &&
      std::ranges::all_of(callees.known, is_scanned)) {
    outranked_.emplace_back(&sink, &call);
  } else if (sink.evidence == Sink::Name::fragment) {
    note_fragment(call, argument(call, sink.position, sink.keywords));
  } else {
    check_arguments(sink, call);
  }
}

/// Drivers and wrappers differ in where they take the SQL, so any argument will do that reads as SQL.
void Search::check_arguments(const Sink& sink, const Node& call) {
  const Node& sql = argument(call, sink.position, sink.keywords);
  const bool usable = sql.exists() && sql.kind != Kind::scalar;
  Value value = usable ? evaluator_.evaluate(sql) : Value();
  bool confident = shows_sql(value) || among(sink.evidence, {Sink::Name::telling, Sink::Name::given}) ||
                   is_named_like_sql(call.child(Role::callee), sql) ||
                   library_call(resolver_.targets(call.child(Role::callee)).external()) == LibraryCall::raw;
  if (usable) record(call, sql, value, confident);
  if (shows_sql(value) || sink.position != 0 || sink.name == "extra") return;
  // Text with no placeholder, such as a database's name, is no statement that takes values.
  const bool is_label =
      value.constant() && value.is(shape::text) && !value.takes_values && sink.evidence == Sink::Name::common;
  for (const Node* part : call.children()) {
    const Node& other = part->kind == Kind::keyword ? part->child(Role::value) : *part;
    if (part->role == Role::callee || &other == &sql ||
        among(other.kind, {Kind::tuple, Kind::list, Kind::dict}))
      continue;
    value = evaluator_.evaluate(other);
    if (value.reads_as_sql && !value.is(shape::container)) {
      record(call, other, value, true);
    } else if (is_label && !value.constant()) {
      findings_.at(&call).sql.doubt(
          {&other, "may be the SQL, since the first argument doesn't read as that"});
      unplaced_.insert(&call);
    }
  }
}

/// Where the sink is named and not called. Names such as `text` and `raw` are nearly always data there.
void Search::check_mentions(const Sink& sink) {
  const bool telling = among(sink.evidence, {Sink::Name::telling, Sink::Name::given}) && sink.library.empty();
  if (!telling && (sink.evidence != Sink::Name::common || !sink.name.starts_with("execute"))) return;
  for (const Module* module : project_.mentioning(sink.name).modules) {
    if (cancel_.cancelled()) throw Cancelled();
    for (const NodeSpan mentions : {module->attributes[sink.name], module->names[sink.name]}) {
      for (const Node* mention : mentions) {
        for (const IndirectCall& each : indirect_calls(*mention, sink)) check_indirect(sink, *mention, each);
      }
    }
  }
}

void Search::check_indirect(const Sink& sink, const Node& mention, const IndirectCall& found) {
  const Node& sql = *found.sql;
  // A plain call has been judged, or is of a scanned function.
  if (direct_.contains(found.call) || &found.call->child(Role::callee) == &mention || !sql.exists() ||
      sql.kind == Kind::scalar)
    return;
  Value value = evaluator_.evaluate(sql);
  if (found.unknown_carrier != nullptr) {
    // Whether it calls the sink at all is unknown, as with `patch(c.execute, other)`.
    if (!shows_sql(value) && !is_named_for_sql(sql)) return;
    value.doubt({found.unknown_carrier, "is handed the call, and may change its arguments"});
  }
  record(*found.call, sql, value,
         sink.evidence != Sink::Name::common || value.reads_as_sql || is_named_like_sql(mention, sql));
}

void Search::record(const Node& call, const Node& sql, const Value& value, bool confident) {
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

bool Search::is_text(const Node& call) {
  return among(last_name(call), {"text", "DDL"}) ||
         resolver_.targets(call.child(Role::callee)).external().ends_with(".text");
}

std::vector<Finding> find_sites(Project& project, const std::vector<Sink>& sinks, const CancelToken& cancel) {
  return Search(project, cancel).run(sinks);
}

}  // namespace husk::audit
