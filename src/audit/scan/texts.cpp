// The Search's rules for what no sink's name shows: SQL that goes to any call, and raw fragments.
#include "audit/scan/search.hpp"
#include "audit/scan/sql_shape.hpp"

namespace husk::audit {

/// The strings that start a statement.
Nodes Search::statements() {
  Nodes found;
  for (const Module* module : project_.with_sql_text().modules) {
    for (const Node& node : module->nodes) {
      if (node.kind == Kind::string && opens_statement(node)) found.push_back(&node);
    }
  }
  return found;
}

void Search::note_fragment(const Node& call, const Node& text) {
  if (!text.exists() || text.kind == Kind::keyword) return;
  const Value value = evaluator_.evaluate(text).spliced(text);
  if (!value.constant()) fragments_[&call].merge(value);
}

/// A fragment counts against each site that it gets to, also among the values, and is a site if there is
/// none.
void Search::add_fragments() {
  for (const Module* module : project_.mentioning("AsIs").modules) {
    for (const Node* call : module->calls["map"]) {
      if (last_name(argument(*call, 0)) == "AsIs") note_fragment(*call, argument(*call, 1));
    }
  }
  Nodes calls;
  for (const auto& [call, value] : fragments_) calls.push_back(call);
  std::set<const Node*> placed;
  for (const Handover& each : follow(project_, resolver_, calls, [](const Handover&) { return true; })) {
    const auto found = findings_.find(each.call);
    if (found == findings_.end()) continue;
    found->second.sql.merge(fragments_.at(each.origin).settled().as(0));
    placed.insert(each.origin);
  }
  for (const auto& [call, value] : fragments_) {
    if (!placed.contains(call) && !is_in_concatenated_site(*call)) findings_[call] = {call, value, true};
  }
}

bool Search::is_in_concatenated_site(const Node& node) const {
  for (const Node* outer = node.parent; !outer->is_statement() && outer != outer->parent;
       outer = outer->parent) {
    const auto found = findings_.find(outer);
    if (found != findings_.end() && found->second.sql.settled().level == Level::spliced) return true;
  }
  return false;
}

/// The calls that no table names, and that get SQL with something spliced in.
void Search::add_texts(const std::vector<Handover>& texts) {
  std::set<const Node*> reported;
  for (const auto& [call, finding] : findings_) reported.insert(finding.sql.settled().cause.node);
  for (const Handover& text : texts) {
    const Node& call = *text.call;
    if (!text.joined || findings_.contains(&call) || is_in_concatenated_site(call)) continue;
    const Value value = evaluator_.evaluate(*text.argument).settled();
    if (value.level != Level::spliced ||
        resolver_.targets(call.child(Role::callee)).external().starts_with("builtins."))
      continue;
    // A page's context or a function that finishes the text would only repeat the site that runs it.
    const bool on_the_way = text.containers > 0 || value.is(shape::statement) ||
                            !resolver_.targets(call.child(Role::callee)).unknown;
    if (!on_the_way || !reported.contains(value.cause.node)) findings_[&call] = {&call, value, false};
  }
}

}  // namespace husk::audit
