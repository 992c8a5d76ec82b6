#include "import/toolkit.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <sstream>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "import/installation.hpp"
#include "import/nvcc.hpp"

namespace layoutbench::importer {
namespace {

std::optional<std::filesystem::path> find_under(const std::filesystem::path& root, const std::string& file) {
  std::error_code ignored;
  for (const char* inside : {"", "targets/x86_64-linux", "targets/sbsa-linux"}) {
    if (std::filesystem::exists(root / inside / file, ignored)) return root / inside / file;
  }
  return std::nullopt;
}

// The user's own toolkit comes before NVIDIA's wheels.
std::vector<std::filesystem::path> toolkit_roots() {
  std::vector<std::filesystem::path> roots;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const char* root = std::getenv(variable)) roots.emplace_back(root);
  }
  const auto wheel_nvcc = find_in_wheels("nvidia/cu13/bin/nvcc");
  for (const auto& folder : folders_in("PATH")) {
    std::error_code ignored;
    const auto root = std::filesystem::canonical(folder / "nvcc", ignored).parent_path().parent_path();
    // An nvcc with no headers beside it is a wrapper script, whose toolkit may be gone.
    if (!root.empty() && (!wheel_nvcc || find_under(root, "include/cuda_runtime.h"))) roots.push_back(root);
  }
  roots.insert(roots.end(), {LAYOUTBENCH_TOOLKIT_ROOT, "/usr/local/cuda"});
  if (wheel_nvcc) roots.push_back(wheel_nvcc->parent_path().parent_path());
  return roots;
}

std::optional<std::filesystem::path> find_in_toolkit(const std::string& file) {
  for (const auto& root : toolkit_roots()) {
    if (auto found = find_under(root, file)) return found;
  }
  return std::nullopt;
}

std::vector<char*> null_terminated(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

std::filesystem::path toolkit_include_dir() {
  const auto header = find_in_toolkit("include/cuda_runtime.h");
  if (!header)
    refuse("--header needs the CUDA Toolkit's cuda_runtime.h: set CUDA_HOME to the toolkit's folder");
  return header->parent_path();
}

std::optional<std::filesystem::path> find_tool(const std::string& name) {
  return find_in_toolkit("bin/" + name);
}

ScratchFolder::ScratchFolder()
    : path_((std::filesystem::temp_directory_path() / "layoutbench-XXXXXX").string()) {
  if (mkdtemp(path_.data()) == nullptr) {
    refuse("cannot create {}: {}. Set TMPDIR to a writable folder", quote(path_), std::strerror(errno));
  }
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

ToolRun run_tool(std::vector<std::string> command) {
  const ScratchFolder scratch;
  const std::string log = scratch.file("log");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int failure =
      posix_spawn(&child, command[0].c_str(), &actions, nullptr, null_terminated(command).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) refuse("cannot run {}: {}", quote(command[0]), std::strerror(failure));
  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return {status == 0, read_file(log)};
}

bool has_nvcc() { return find_tool("nvcc").has_value(); }

std::optional<std::string> nvcc_objection(const std::string& source, const std::string& standard,
                                          const std::vector<std::string>& include_dirs) {
  CompilerFlags flags;
  flags.include_dirs = include_dirs;
  flags.standard = standard;
  flags.others = {"-w", "--expt-relaxed-constexpr", "--extended-lambda", "-allow-unsupported-compiler",
                  "--relocatable-device-code=true"};
  const Compilation compiled = compile_to_ptx(source, flags, 90, DebugInfo::lines);
  if (compiled.ptx) return std::nullopt;
  std::vector<std::string> lines;
  std::istringstream messages(compiled.messages);
  for (std::string line; std::getline(messages, line);) {
    if (!line.empty() && line.find(kOwnSourceName) == std::string::npos) lines.push_back(line);
  }
  return join(lines, "\n");
}

}  // namespace layoutbench::importer
