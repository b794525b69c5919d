// The whole of the sandbox's API.
#pragma once

#include <husk/batch.hpp>
#include <husk/detonate.hpp>
#include <husk/image.hpp>
#include <husk/judge.hpp>
#include <husk/pool.hpp>
#include <husk/prove.hpp>
#include <husk/session.hpp>
#include <husk/transfer.hpp>
#include <husk/version.hpp>
