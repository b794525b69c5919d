// Turns one thing that a script did into an event, or into none. Both sources use these, so that their
// accounts of one action are equal and can be merged.
#pragma once

#include <husk/report.hpp>

#include "observe/addresses.hpp"
#include "observe/paths.hpp"

namespace husk::observe {

/// `call` is a system call's name, or one of the audit hook's: "open", "unlink", "rename" and so on.
std::optional<Event> write_event(std::string_view call, std::string_view path, const Homes& homes);
std::optional<Event> read_event(std::string_view call, std::string_view path, std::optional<bool> readable);
std::optional<Event> address_event(std::string_view call, const Address& address);
Event lookup_event(std::string_view name, std::optional<bool> blocked);
Event spawn_event(std::string_view path, const std::vector<std::string>& argv);

Event make_event(Category category, std::string_view action, std::string_view target,
                 std::optional<bool> blocked);

bool in_scratch(std::string_view path);

}  // namespace husk::observe
