#include "reference.hpp"

#include <nlohmann/json.hpp>

namespace layoutbench::bench {
namespace {

// Null for a number that is no status. With no default case, the compiler asks for the meaning of a new one.
const char* meaning_of(Exit status) {
  switch (status) {
    case Exit::done: return "Done. For `compare`: nothing got slower";
    case Exit::failed: return "`compare` found a regression, or a kernel or a profiled program failed";
    case Exit::bad_input: return "Bad input, or a tool or file is missing. The message names cause and cure";
    case Exit::no_gpu: return "No usable GPU, for a command that measures";
    case Exit::too_noisy:
      return "`compare` cannot decide, as the times are too noisy; or the timer of `run` failed";
    case Exit::incomparable:
      return "The two results cannot be compared, as when they are from different GPUs";
    case Exit::internal_error: return "A fault in layoutbench itself. Please report it";
    case Exit::interrupted: return "Ctrl-C or SIGTERM. What was finished is kept";
  }
  return nullptr;
}

nlohmann::json describe_option(const CLI::Option& option) {
  std::vector<std::string> names, excluded;
  for (const std::string& name : option.get_snames()) names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) names.push_back("--" + name);
  if (names.empty()) names.push_back(option.get_name());
  for (const CLI::Option* other : option.get_excludes()) excluded.push_back(other->get_name());
  return {{"names", names},
          {"value", option.get_items_expected_max() > 0 ? option.get_type_name() : ""},
          {"repeats", option.get_items_expected_max() > 1},
          {"required", option.get_required()},
          {"default", option.get_default_str()},
          {"excludes", excluded},
          {"group", option.get_group()},
          {"help", option.get_description()}};
}

nlohmann::json describe_command(const CLI::App& command) {
  nlohmann::json options = nlohmann::json::array();
  for (const CLI::Option* option : command.get_options()) {
    if (option != command.get_help_ptr() && !option->get_group().empty())
      options.push_back(describe_option(*option));
  }
  return {{"name", command.get_name()},
          {"help", command.get_description()},
          {"options", options},
          {"footer", command.get_footer()}};
}

}  // namespace

std::string describe_interface(const CLI::App& app) {
  nlohmann::json program = describe_command(app);
  for (const CLI::App* command : app.get_subcommands({}))
    program["commands"].push_back(describe_command(*command));
  constexpr int kStatuses = 256;
  for (int status = 0; status < kStatuses; ++status) {
    if (const char* meaning = meaning_of(static_cast<Exit>(status)))
      program["statuses"].push_back({{"status", status}, {"meaning", meaning}});
  }
  return program.dump(1) + "\n";
}

}  // namespace layoutbench::bench
