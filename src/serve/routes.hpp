#pragma once

#include <array>
#include <string>
#include <string_view>

#include "serve/http/message.hpp"

namespace husk::serve {

enum class Action {
  judge,
  detonate,
  write_stdin,
  end_stdin,
  run_code,
  open_session,
  run_cell,
  write_file,
  read_file,
  list_files,
  close_session,
  health,
  metrics,
  openapi,
};

struct Route {
  std::string_view method;
  std::string_view path;  ///< As in openapi.json. {id} is one part of a path, and {name} is all the rest.
  Action action;
};

inline constexpr std::array routes{
    Route{"POST", "/v1/run", Action::judge},
    Route{"POST", "/v1/detonate", Action::detonate},
    Route{"POST", "/v1/stdin/{id}", Action::write_stdin},
    Route{"DELETE", "/v1/stdin/{id}", Action::end_stdin},
    Route{"POST", "/run_code", Action::run_code},
    Route{"POST", "/v1/sessions", Action::open_session},
    Route{"DELETE", "/v1/sessions/{id}", Action::close_session},
    Route{"POST", "/v1/sessions/{id}/run", Action::run_cell},
    Route{"GET", "/v1/sessions/{id}/files", Action::list_files},
    Route{"PUT", "/v1/sessions/{id}/files/{name}", Action::write_file},
    Route{"GET", "/v1/sessions/{id}/files/{name}", Action::read_file},
    Route{"GET", "/healthz", Action::health},
    Route{"GET", "/metrics", Action::metrics},
    Route{"GET", "/openapi.json", Action::openapi},
};

struct Match {
  const Route* route = nullptr;  ///< Null if there is none for this method and path.
  std::string allowed{};         ///< The methods that the path has.
  std::string id{};
  std::string name{};  ///< Decoded.
};

Match match(const http::Head& head);

}  // namespace husk::serve
