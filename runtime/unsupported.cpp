// Every function that the toolkit declares is defined here, weakly, so that a call which the other files do
// not serve is refused by name and never reaches NVIDIA's library. `profile` also makes this library stand in
// for the driver, which is how a static runtime and closed libraries come to be refused.
#include <dlfcn.h>
#include <sys/auxv.h>

#include <climits>
#include <cstdlib>

#include "channel.hpp"

namespace layoutbench::runtime {
namespace {

// Each on a line of its own, since another thread may be in the middle of a call.
[[noreturn]] void refuse_call(const char* function) { Channel().refuse(Call::refuse_call, function); }

[[noreturn]] void refuse_driver(const void* caller) {
  Dl_info found{};
  dladdr(caller, &found);
  Dl_info main_program{};
  dladdr(pointer_to(getauxval(AT_PHDR)), &main_program);
  std::array<char, PATH_MAX> path{};
  const bool is_library = found.dli_fname != nullptr && found.dli_fbase != main_program.dli_fbase;
  const char* const file = realpath(is_library ? found.dli_fname : "/proc/self/exe", path.data());
  Channel().refuse(Call::refuse_driver, file != nullptr ? file : "");
}

}  // namespace

#define LAYOUTBENCH_WEAK(name, suffix) asm(".weak " #name #suffix "\n.set " #name #suffix ", " #name)

extern "C" {

#define LISTED(name)                                        \
  __attribute__((weak)) void name() { refuse_call(#name); } \
  LAYOUTBENCH_WEAK(name, _ptds);                            \
  LAYOUTBENCH_WEAK(name, _ptsz);                            \
  LAYOUTBENCH_WEAK(name, _v2);
#include "runtime_functions.inc"
LISTED(__cudaRegisterHostVar)       // NOLINT(bugprone-reserved-identifier)
LISTED(__cudaRegisterUnifiedTable)  // NOLINT(bugprone-reserved-identifier)
#undef LISTED

// The driver's functions have several versions, and its header lists some of those under their own names.
void layoutbench_driver_call() { refuse_driver(__builtin_return_address(0)); }
#define LAYOUTBENCH_DRIVER(symbol) \
  asm(".ifndef " symbol "\n.globl " symbol "\n.set " symbol ", layoutbench_driver_call\n.endif")
#define LISTED(name)         \
  LAYOUTBENCH_DRIVER(#name); \
  LAYOUTBENCH_DRIVER(#name "_v2");
#include "driver_functions.inc"
#undef LISTED
}

}  // namespace layoutbench::runtime
