#include <chrono>

#include "base/numbers.hpp"
#include "base/output.hpp"
#include "base/text.hpp"
#include "commands.hpp"
#include "report/profile_report.hpp"
#include "report/what_if_report.hpp"
#include "results/result_file.hpp"
#include "sweep/card.hpp"
#include "sweep/predicting.hpp"
#include "sweep/profiling.hpp"
#include "trace/arguments.hpp"

namespace layoutbench::bench {
namespace {

struct ProfileFlags {
  results::ProfileRequest request;
  std::string like, output, sarif, suite, gpu, seed, repetitions;
  bool is_exact = false, measures = false;
  int device = 0;
};

// --layout takes several words, and so takes a file that follows it too.
results::ProfileRequest with_files_after_layouts(results::ProfileRequest request) {
  std::error_code unknown;
  if (request.file.empty() && request.layouts.size() > 1 &&
      std::filesystem::is_regular_file(request.layouts.back(), unknown)) {
    request.file = request.layouts.back();
    request.layouts.pop_back();
  }
  return request;
}

// The earlier request, with whatever is typed now in place of its parts.
results::ProfileRequest repeated_request(results::ProfileRequest request,
                                         const results::ProfileRequest& typed) {
  using Request = results::ProfileRequest;
  for (const auto text : {&Request::file, &Request::kernel, &Request::grid, &Request::block, &Request::shared,
                          &Request::compile_commands, &Request::max_instructions}) {
    if (!(typed.*text).empty()) request.*text = typed.*text;
  }
  for (const auto list : {&Request::include_dirs, &Request::nvcc_flags, &Request::layouts}) {
    if (!(typed.*list).empty()) request.*list = typed.*list;
  }
  const auto name_of = [](const std::string& text) { return without_spaces(text.substr(0, text.find('='))); };
  for (const auto list : {&Request::arguments, &Request::defines, &Request::arrays}) {
    for (const std::string& text : typed.*list)
      std::erase_if(request.*list, [&](const std::string& old) { return name_of(old) == name_of(text); });
    (request.*list).insert((request.*list).end(), (typed.*list).begin(), (typed.*list).end());
  }
  return request;
}

void require_spare_outputs(const ProfileFlags& flags, const results::ProfileRequest& request) {
  std::vector<std::filesystem::path> in_use{request.file, request.compile_commands, flags.gpu};
  for (const std::string& argument : request.arguments)
    in_use.emplace_back(trim(argument.substr(argument.find('=') + 1)));
  std::erase_if(in_use, [](const auto& path) { return !path.has_extension(); });
  if (!flags.output.empty()) require_spare_output(flags.output, in_use);
  for (const std::string& other : {flags.output, flags.like}) {
    if (!other.empty()) in_use.emplace_back(other);
  }
  for (const std::string& output : {flags.sarif, flags.suite}) {
    if (output.empty()) continue;
    require_spare_output(output, in_use);
    in_use.emplace_back(output);
  }
}

sweep::ProfileOptions profile_options(const ProfileFlags& flags, const results::Context& repeated,
                                      const results::Context& context) {
  sweep::ProfileOptions options{
      .is_exact = flags.is_exact || repeated.exact.value_or(false),
      .seed = flags.seed.empty() ? repeated.seed.value_or(1) : parse_count(flags.seed, "--seed")};
  constexpr std::uint64_t kMostRepetitions = 100'000;
  const std::uint64_t repetitions = flags.repetitions.empty()
                                        ? repeated.repetitions.value_or(options.repetitions)
                                        : parse_positive(flags.repetitions, "--repetitions");
  if (repetitions > kMostRepetitions) refuse("{} repetitions are past the limit of 100,000", repetitions);
  options.repetitions = static_cast<std::uint32_t>(repetitions);
  for (const std::string& word : context.command)
    options.command += (options.command.empty() ? "" : " ") + trace::shell_quoted(word);
  options.on_message = [](std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); };
  // A sample is over within seconds, so only a long exact run shows its progress.
  options.on_progress = [shown = std::chrono::steady_clock::now()](std::uint64_t finished,
                                                                   std::uint64_t blocks) mutable {
    if (std::chrono::steady_clock::now() - shown < std::chrono::seconds(10)) return;
    shown = std::chrono::steady_clock::now();
    fmt::print(stderr, "traced {} of {} blocks\n", finished, blocks);
  };
  return options;
}

// A result that was measured names its card, and no description.
spec::GpuDescription gpu_to_profile(const ProfileFlags& flags, const results::Context& repeated,
                                    gpu::Device* device, results::Context& context) {
  context.gpu_description = !flags.gpu.empty()     ? flags.gpu
                            : device != nullptr    ? ""
                            : repeated.gpu.empty() ? "h100"
                                                   : repeated.gpu_description;
  if (device == nullptr && context.gpu_description.empty())
    refuse("give --gpu, or --measure on a card: the result has no description of {}", repeated.gpu);
  spec::GpuDescription gpu = context.gpu_description.empty()
                                 ? sweep::describe_card(device->properties())
                                 : spec::load_gpu_description(context.gpu_description);
  if (device != nullptr && gpu.sm() != device->properties().architecture)
    refuse("--gpu {} describes an sm_{} GPU, and {} is not one: leave it out", quote(flags.gpu), gpu.sm(),
           device->properties().name);
  return gpu;
}

Exit run_profile(const ProfileFlags& flags, const Invocation& invocation, const OpenBackend& open) {
  results::Context repeated;
  if (!flags.like.empty()) {
    repeated = read_context(flags.like);
    if (!repeated.profile)
      refuse("{} is no result of profile: repeat it with 'run --like' or 'predict --like'",
             quote(flags.like));
  }
  const results::ProfileRequest request = repeated_request(
      repeated.profile.value_or(results::ProfileRequest{}), with_files_after_layouts(flags.request));
  if (request.file.empty())
    refuse(
        "give the kernel's file, as in: layoutbench profile kernels.cu --kernel NAME --grid 1024 --block "
        "256");
  require_spare_outputs(flags, request);

  results::Result result{.context = context_for(invocation)};
  results::Context& context = result.context;
  sweep::ProfileOptions options = profile_options(flags, repeated, context);
  sweep::WhatIf what_if(request, flags.suite);
  Backend backend;
  if (flags.measures || (repeated.profile && !repeated.is_predicted() && flags.gpu.empty())) {
    if (what_if.keep() != trace::Keep::nothing)
      refuse(
          "--measure runs only the code as compiled. To measure other layouts, leave it out, write "
          "--suite-out FILE, and give that to 'run --suite'");
    backend = open(flags.device, repeated.timer == "events" ? gpu::Timer::events : gpu::Timer::automatic);
    options.device = backend.device.get();
    options.compiler = &backend.compiler;
  } else if (!flags.repetitions.empty()) {
    refuse("--repetitions is for --measure: a prediction is the same every time");
  }
  const spec::GpuDescription gpu = gpu_to_profile(flags, repeated, options.device, context);
  sweep::add_model(context, gpu);
  context.profile = request;
  context.seed = options.seed;
  if (options.is_exact) context.exact = true;
  const Exit status = sweep::profile_launch(result, request, gpu, options, what_if);

  print_text(report::profile_text(result) +
             report::what_if_text(result, flags.output, report::Terminal::of_standard_output()));
  if (!flags.output.empty()) results::write_result(flags.output, result);
  if (!flags.sarif.empty()) write_file(flags.sarif, report::profile_sarif(result));
  for (const results::LeftOut& failure : context.failed)
    fmt::print(stderr, "layoutbench: {} failed on the GPU: {}\n", failure.name, failure.reason);
  if (const std::string note = what_if.finish(); !note.empty()) fmt::print(stderr, "{}\n", note);
  return status;
}

}  // namespace

Command add_profile(CLI::App& app, const Invocation& invocation, const OpenBackend& open) {
  const auto flags = std::make_shared<ProfileFlags>();
  results::ProfileRequest& request = flags->request;
  CLI::App* parser =
      app.add_subcommand("profile", "Trace an unmodified CUDA kernel line by line, with no GPU");
  const auto add = [&](const char* name, auto& value, const char* type, const char* help) {
    return parser->add_option(name, value, help)->type_name(type)->allow_extra_args(false);
  };
  add("file", request.file, "FILE", "CUDA source, or PTX");
  add("--kernel", request.kernel, "NAME", "As in the source: push, physics::push, 'scale<float, 4>'");
  add("--grid", request.grid, "XxYxZ", "The blocks of the launch, such as 64x64");
  add("--block", request.block, "XxYxZ", "The threads of a block, such as 32x8");
  add("--shared", request.shared, "BYTES", "Dynamic shared memory per block");
  add("--arg", request.arguments, "NAME=VALUE",
      "A parameter or variable, by name or position. A pointer takes FILE.npy, random:N, range:N or fill:V");
  add("-I,--include", request.include_dirs, "DIR", "An include folder for nvcc");
  add("-D,--define", request.defines, "NAME[=VALUE]", "A macro for nvcc");
  add("--nvcc-flag", request.nvcc_flags, "FLAG",
      "Any other flag for nvcc, as in --nvcc-flag=--use_fast_math");
  add("--compile-commands", request.compile_commands, "FILE",
      "Take the file's flags from a compile_commands.json");
  add("--gpu", flags->gpu, "NAME|FILE", "A built-in GPU or a description file (default: h100)");
  parser->add_flag("--exact", flags->is_exact, "Run every block, however long it takes");
  add("--max-instructions", request.max_instructions, "N",
      "Stop a block after so many warp instructions (default: 80M)");
  add("--seed", flags->seed, "N", "For made-up contents, random:N and the sample of blocks (default: 1)");
  add("--layout", request.layouts, "LAYOUT",
      "What if: auto, or layouts to try, each for all arrays or as NAME=LAYOUT")
      ->allow_extra_args();
  add("--array", request.arrays, "NAME=RECORD[@SHAPE]",
      "An array's record and shape, in place of those that are inferred");
  add("--suite-out", flags->suite, "FILE", "Write the same traffic as a suite, for run to measure");
  add("-o,--output", flags->output, "FILE", "The result file to write");
  add("--sarif", flags->sarif, "FILE", "Write the findings for code review");
  add("--like", flags->like, "FILE", "Repeat the launch of this result");
  parser->add_flag("--measure", flags->measures,
                   "Also run the launch on a GPU, with CUPTI's time and counters");
  add("--device", flags->device, "N", "Which GPU to measure on (default: 0)");
  add("--repetitions", flags->repetitions, "N", "Timed launches (default: 11)");
  parser->footer(
      "Examples:\n"
      "  layoutbench profile kernels.cu      lists the file's kernels\n"
      "  layoutbench profile kernels.cu --kernel push --grid 4096 --block 256 --arg n=1048576 -o base.json\n"
      "  layoutbench profile --like base.json -o new.json && layoutbench compare base.json new.json");
  return {parser, [flags, &invocation, &open] { return run_profile(*flags, invocation, open); }};
}

}  // namespace layoutbench::bench
