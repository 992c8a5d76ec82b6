#include "program/source_types.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "import/nvcc.hpp"

namespace layoutbench::program {

const SourceTypes::File& SourceTypes::of(const std::filesystem::path& file) {
  const std::filesystem::path path = std::filesystem::absolute(file).lexically_normal();
  std::unique_lock lock(mutex_);
  const auto [known, is_new] = files_.try_emplace(path);
  File& types = known->second;
  lock.unlock();
  if (!is_new) return types;
  try {
    importer::CompilerFlags flags = flags_for_(file);
    // None of these changes a type, and a program may have been built with any of them.
    flags.others.insert(flags.others.begin(),
                        {"-w", "-rdc=true", "--expt-relaxed-constexpr", "--extended-lambda"});
    const importer::Compilation compiled = importer::compile_to_ptx(
        importer::include_line(path), flags, architecture_, importer::DebugInfo::types);
    if (compiled.ptx) types.declared = importer::read_declarations(*compiled.ptx);
    if (compiled.ptx) return types;
    types.objection = "nvcc fails";
    for (const std::string& line : split(importer::users_messages(compiled.messages, path), '\n')) {
      if (line.find("error") == std::string::npos) continue;
      types.objection = line;
      break;
    }
  } catch (const Error& error) {
    types.objection = error.what();
  }
  return types;
}

}  // namespace layoutbench::program
