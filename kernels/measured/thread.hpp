#pragma once

#include "measured/visit.hpp"

namespace layoutbench {

// The records that one thread of a user's kernel visits. Any of them may lie outside the grid.
template <class Index, u32 Threads, u32 Records, class Domain>
using Thread =
    Visit<Schedule<Index, Threads, Records, 1, 1, WholeTest::never, Path::masked, 0, Domain>, Path::masked>;

}  // namespace layoutbench
