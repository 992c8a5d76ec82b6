#include "trace/tracing.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "import/kernel_names.hpp"
#include "trace/block_sample.hpp"
#include "trace/collector.hpp"
#include "trace/register_flow.hpp"

namespace layoutbench::trace {
namespace {

// A batch is the blocks of one call of the executor. These keep it long enough for all cores, and short
// enough that its kept requests stay small.
constexpr double kBatchWork = 4e6;
constexpr std::uint64_t kShortestBatch = 32;
constexpr std::uint64_t kLongestBatch = 1 << 16;

ArrayMap map_arrays(LoadedLaunch& loaded, std::vector<bool> follows_load) {
  const ptx::Module& module = loaded.program->module();
  ArrayMap map{.follows_load = std::move(follows_load)};
  for (const auto& [begin, region] : loaded.memory.regions()) {
    map.arrays.resize(std::max<std::size_t>(map.arrays.size(), region.id + 1));
    const auto known = loaded.regions.find(region.id);
    map.arrays[region.id] = known != loaded.regions.end() ? known->second : TracedArray{.name = region.name};
    map.arrays[region.id].address = region.address;
    map.spans.push_back({begin, region.id});
  }
  map.first_shared = map.arrays.size();
  for (const ptx::SharedVariable& shared : loaded.program->shared_variables(*loaded.kernel)) {
    // Dynamic variables all begin at one address, so the first stands for them.
    if (map.arrays.size() > map.first_shared && map.arrays.back().address == shared.offset) continue;
    TracedArray& array = map.arrays.emplace_back(loaded.shared_variables[shared.variable]);
    array.name = importer::variable_name(module.variables[shared.variable].name);
    array.space = model::Space::shared;
    array.address = shared.offset;
  }
  if (map.arrays.size() == map.first_shared) map.arrays.push_back({"shared memory", model::Space::shared});
  map.arrays.push_back({"local memory", model::Space::local});
  for (const ptx::Instruction& instruction : module.instructions) {
    const std::string_view type =
        std::string_view(instruction.opcode).substr(instruction.opcode.rfind('.') + 1);
    map.is_float.push_back(
        (instruction.opcode.starts_with("atom") || instruction.opcode.starts_with("red")) &&
        (type.starts_with('f') || type.starts_with("bf")));
  }
  return map;
}

// How one attempt picks its blocks.
struct Strategy {
  BlockSample::Options sample;
  bool is_all_at_once = false;  // for blocks that wait for later ones
};

class Attempt {
 public:
  Attempt(LoadedLaunch& loaded, const RegisterFlow& flow, const spec::GpuDescription& gpu,
          const TraceOptions& options, const Strategy& strategy)
      : loaded_(loaded),
        options_(options),
        strategy_(strategy),
        collector_(map_arrays(loaded, flow.follows_load), gpu, options.keep),
        sample_(loaded.launch.grid.count(), strategy.sample) {
    loaded.launch.observer = &collector_;
    loaded.launch.multiprocessors = static_cast<std::uint32_t>(gpu.multiprocessors);
    loaded.launch.is_cooperative = flow.synchronises_grid;
  }

  // Returns the strategy to try next, if this one has failed.
  std::optional<Strategy> run() {
    if (strategy_.is_all_at_once) {
      run_blocks({});
      collector_.close_stratum(1);
      return std::nullopt;
    }
    try {
      return run_sample();
    } catch (const ptx::Fault& fault) {
      const ptx::FaultKind kind = fault.details.kind;
      Strategy next = strategy_;
      if (sample_.has_gaps() && (kind == ptx::FaultKind::deadlock || kind == ptx::FaultKind::over_budget)) {
        next.sample.is_prefix = true;
      } else if (kind == ptx::FaultKind::deadlock && loaded_.launch.grid.count() > 1) {
        next.is_all_at_once = true;
      } else {
        throw;
      }
      return next;
    }
  }

  LaunchTrace finish() {
    const ptx::Launch& launch = loaded_.launch;
    LaunchTrace trace = collector_.finish(
        {.blocks = launch.grid.count(),
         .block_threads = static_cast<std::uint32_t>(launch.block.count()),
         .registers = options_.registers,
         .shared_bytes = loaded_.program->static_shared_bytes(*loaded_.kernel) + launch.dynamic_shared_bytes,
         .is_warm = options_.is_warm});
    trace.traced_blocks = finished_blocks_;
    trace.traffic.sampling_error = strategy_.is_all_at_once ? 0 : sample_.relative_error();
    std::set<std::uint32_t> steered;
    for (const auto& [array, is_branch, instruction] : uses_) {
      if (array >= trace.arrays.size() || !trace.arrays[array].is_made_up) continue;
      trace.made_up_uses.push_back({array, !is_branch, instruction});
      if (!is_branch) steered.insert(instruction);
    }
    for (Site& site : trace.sites) site.depends_on_made_up = steered.contains(site.first.instruction);
    return trace;
  }

 private:
  std::optional<Strategy> run_sample() {
    std::uint64_t batch = 1;
    for (auto run = sample_.next_run(); run;) {
      for (std::uint64_t done = 0, count = 0; done < run->count; done += count) {
        const auto longest = std::clamp(static_cast<std::uint64_t>(kBatchWork / sample_.work_per_block()),
                                        kShortestBatch, kLongestBatch);
        count = std::min({run->count - done, 2 * batch, longest});
        batch = std::max(batch, count);
        std::vector<std::uint64_t> blocks(count);
        std::iota(blocks.begin(), blocks.end(), run->first + done);
        const bool is_finished = run_blocks(std::move(blocks));
        const Collector::Batch added = collector_.take_batch();
        if (!is_finished) {  // these blocks are far longer than those before them
          Strategy sparser = strategy_;
          sparser.sample.budget /= 2;
          sparser.sample.least_block_work =
              2 *
              std::max(sample_.work_per_block(), batch_instructions_ / static_cast<double>(added.blocks + 1));
          return sparser;
        }
        sample_.add(added.blocks, added.work, added.sectors);
      }
      const std::size_t stratum = sample_.strata() - 1;
      run = sample_.next_run();
      collector_.close_stratum(sample_.weight(stratum));
    }
    return std::nullopt;
  }

  // False if it gave up, as the blocks took far more than the budget had left.
  bool run_blocks(std::vector<std::uint64_t> blocks) {
    const double allowed = blocks.size() > 1 ? 1.5 * strategy_.sample.budget - sample_.spent() : HUGE_VAL;
    loaded_.launch.blocks = std::move(blocks);
    loaded_.launch.keep_going = [&](const ptx::Progress& progress) {
      if (options_.on_progress) options_.on_progress(finished_blocks_ + progress.finished_blocks);
      batch_instructions_ = static_cast<double>(progress.instructions);
      return batch_instructions_ <= allowed;
    };
    const ptx::Outcome outcome = loaded_.program->run(*loaded_.kernel, loaded_.launch);
    finished_blocks_ += outcome.finished_blocks;
    for (const ptx::Dependence& use : outcome.dependences)
      uses_.emplace(use.region, use.use == ptx::Dependence::Use::branch, use.instruction);
    return !outcome.was_stopped;
  }

  LoadedLaunch& loaded_;
  const TraceOptions& options_;
  Strategy strategy_;
  Collector collector_;
  BlockSample sample_;
  std::uint64_t finished_blocks_ = 0;
  double batch_instructions_ = 0;
  std::set<std::tuple<std::uint32_t, bool, std::uint32_t>> uses_;
};

}  // namespace

LaunchTrace trace_launch(const std::function<std::unique_ptr<LoadedLaunch>()>& load,
                         const spec::GpuDescription& gpu, const TraceOptions& options) {
  std::unique_ptr<LoadedLaunch> loaded = load();
  const RegisterFlow flow = follow_registers(loaded->program->module(), *loaded->kernel);
  Strategy strategy{{.budget = options.work, .seed = options.seed}, flow.synchronises_grid};
  for (;; loaded = load()) {
    Attempt attempt(*loaded, flow, gpu, options, strategy);
    const std::optional<Strategy> next = attempt.run();
    if (!next) return attempt.finish();
    strategy = *next;
  }
}

}  // namespace layoutbench::trace
