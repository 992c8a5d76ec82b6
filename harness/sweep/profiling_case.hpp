#pragma once

#include "import/nvcc.hpp"
#include "results/case.hpp"
#include "spec/gpu_description.hpp"
#include "trace/launch_trace.hpp"
#include "trace/source_places.hpp"

// What profiling one launch and profiling a whole program have in common.
namespace layoutbench::sweep {

// For one of the request's files, or with none for linking.
importer::CompilerFlags compiler_flags(const results::ProfileRequest& request, const std::string& file);
// For `ptx::Launch::budget`.
std::uint64_t step_budget(const results::ProfileRequest& request);

struct LaunchedKernel {
  std::string name;  // of its row, which tells overloads apart
  const ptx::Function& function;
  ptx::Dim3 grid, block;
  const std::optional<importer::MachineCode>& code;
};

// The kernel's row, as if it had been launched once.
results::Case traced_case(const LaunchedKernel& kernel, const trace::LaunchTrace& trace,
                          trace::SourcePlaces& places, const spec::GpuDescription& gpu);
// The source lines that a row refers to.
std::set<trace::Place> places_of(const results::Case& entry);

}  // namespace layoutbench::sweep
