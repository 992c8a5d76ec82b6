#pragma once

#include "plan/draft.hpp"
#include "plan/expansion.hpp"

namespace layoutbench::plan {

// Layouts worth a look for a record whose kernels use those fields, `stacked` first.
std::vector<std::string> propose_layouts(const spec::Record& record, const std::vector<spec::Selection>& uses,
                                         std::size_t rank);

// Puts `stacked`, and the other layouts that the model likes best, in the place of each array's `auto`.
void replace_auto(Workload& workload, Drafter& drafter, const Environment& environment);

}  // namespace layoutbench::plan
