// The routes that run one job. Each blocks until the job has ended.
#pragma once

#include <husk/judge.hpp>
#include <husk/pool.hpp>

#include "serve/feeds.hpp"
#include "serve/server.hpp"

namespace husk::serve {

/// As in a batch: many prints are several times slower without it, which could cost a program its time limit.
inline constexpr std::pair buffered_output{"PYTHONUNBUFFERED", ""};

/// POST /v1/run: a line of `husk batch`, and its verdict.
http::Response judge_job(Judge& judge, const ServerOptions& server, http::Exchange& exchange);

/// POST /v1/detonate: a script as `husk run` runs it.
http::Response detonate_job(Pool& pool, Feeds& feeds, const ServerOptions& server, http::Exchange& exchange);

/// POST /run_code: SandboxFusion's protocol.
http::Response run_code(Pool& pool, const ServerOptions& server, http::Exchange& exchange);

}  // namespace husk::serve
