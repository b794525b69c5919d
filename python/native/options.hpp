// Each call's keyword arguments, as husk/options.py declares them.
#pragma once

#include "arguments.hpp"
#include "call.hpp"

namespace husk::python {

Options run_options(Keywords keywords, const Call& call);
Options prove_options(Keywords keywords, const Call& call);
PoolOptions pool_options(Keywords keywords);
SessionOptions session_options(Keywords keywords, const Call& call);
CellOptions cell_options(Keywords keywords, const Call& call);
JudgeOptions judge_options(Keywords keywords, const Call& call);
BatchOptions batch_options(Keywords keywords, const Call& call);
ImageOptions image_options(Keywords keywords, const Call& call);

}  // namespace husk::python
