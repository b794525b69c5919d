#pragma once

#include "prove/trial.hpp"

namespace husk::proof {

Verdict separate_sessions(const Trial& trial, std::string_view fixture);
Verdict session_aftermath(const Trial& trial, std::string_view fixture);

}  // namespace husk::proof
