#pragma once

#include <set>
#include <string>
#include <vector>

#include "plan/access_plan.hpp"

// Prints a plan as the type aliases that specialise a kernel of kernels/, and lists its run-time arguments.
namespace layoutbench::jit {

// One 64-bit word of a kernel's arguments.
struct Argument {
  enum Kind { constant, array, index, publish, checksum };
  Kind kind = constant;
  std::uint64_t value = 0;  // the constant, or an offset from the array's address
  std::uint32_t of = 0;     // which array, or whose index array
};

struct KernelSource {
  std::string family;   // starts the kernel's name
  std::string prelude;  // at global scope; a kernel that has one gets a program to itself
  std::string aliases;  // inside namespace layoutbench; they define `Kernel`, with a static `run(words)`
  std::string include_dir;
  std::uint32_t threads = 0;
  std::vector<Argument> arguments;
  std::vector<std::string> more_include_dirs;
  std::set<std::string> headers;  // of kernels/, which the aliases need

  // Two kernels with one name are the same code, whatever their arguments hold.
  std::string name() const;
};

KernelSource kernel_source(const plan::Plan& plan);

// Gathers arguments in the order that the device code numbers them.
class ArgumentList {
 public:
  ArgumentList();

  // Each returns the number of the first word that it adds.
  std::uint32_t add(Argument argument);
  std::uint32_t add_divisor(std::uint64_t divisor, bool is_64_bits);
  // Returns the device's `Walk` type.
  std::string add_walk(const plan::Walk& walk, bool is_64_bits);

  std::vector<Argument> words;
};

// The device library's names for them, inside namespace layoutbench or after a `scope` for it.
std::string load_hint_type(const spec::LoadModifiers& load, std::string_view scope = "");
std::string store_hint_type(Cache store);

}  // namespace layoutbench::jit
