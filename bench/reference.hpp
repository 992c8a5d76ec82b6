#pragma once

#include <string>

#include "command.hpp"

namespace layoutbench::bench {

// Every command, flag and exit status as JSON, from which tools/reference.py writes docs/reference.md.
std::string describe_interface(const CLI::App& app);

}  // namespace layoutbench::bench
