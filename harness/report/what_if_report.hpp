#pragma once

#include "report/terminal.hpp"
#include "results/result.hpp"

namespace layoutbench::report {

// The verdict on profiled kernels: the layouts tried or each kernel's gain, the changes to make, and the
// command that emits their header. Empty if the result has no verdict. `result_file` is empty if it was not
// written.
std::string what_if_text(const results::Result& result, const std::string& result_file,
                         const Terminal& terminal);

}  // namespace layoutbench::report
