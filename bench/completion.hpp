#pragma once

#include <span>
#include <string>

#include "command.hpp"

namespace layoutbench::bench {

// What the scripts in completion/ print for a shell. `words` follow the program's name, and the last is the
// one being typed, which may be empty. Each line is a word that fits and its meaning, or `:files` or
// `:folders`.
std::string completions(const CLI::App& app, std::span<const std::string> words);

}  // namespace layoutbench::bench
