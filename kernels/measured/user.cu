#pragma once

#include "layoutbench/view.hpp"
#include "layoutbench/view/conversion.hpp"
#include "measured/visit.hpp"

// Runs the user's own `kernel` once for each record, in the order of the walk.
namespace layoutbench {

namespace user {
namespace lb = record_view;
}

// The records that one thread visits. Any of them may lie outside the grid.
template <class Index, u32 Threads, u32 Records, class Domain>
using Thread =
    Visit<Schedule<Index, Threads, Records, 1, 1, WholeTest::never, Path::masked, 0, Domain>, Path::masked>;

// The array's words start at `FirstWord`. `Caller::call` takes what the user's `kernel` takes.
template <class Thread, class View, u32 FirstWord, class Caller>
struct UserKernel {
  static LAYOUTBENCH_DEVICE void run(const u64* words) {
    const Thread thread(words);
    const View view(*reinterpret_cast<const typename View::State*>(words + FirstWord));
    LAYOUTBENCH_UNROLL
    for (u32 r = 0; r < Thread::records; ++r) {
      if (thread.active[r]) visit(view, thread.at[0][r], thread.record_number(r));
    }
  }

 private:
  template <class... Indices, class Called = Caller>
  static constexpr LAYOUTBENCH_FUNCTION auto accepts(const View* view)
      -> decltype(Called::call(*view, Indices{}...), true) {
    return true;
  }
  template <class...>
  static constexpr LAYOUTBENCH_FUNCTION bool accepts(const void*) {
    return false;
  }

  // Gathers the coordinates, then passes those if the kernel takes them, and else the record's number.
  template <class Index, class... Indices>
  static LAYOUTBENCH_DEVICE void visit(const View& view, const Index* at, u64 number, Indices... indices) {
    constexpr const View* probe = nullptr;
    if constexpr (sizeof...(Indices) < View::rank) {
      visit(view, at, number, indices..., u64{at[sizeof...(Indices)]});
    } else if constexpr (accepts<Indices...>(probe)) {
      Caller::call(view, indices...);
    } else if constexpr (accepts<u64>(probe)) {
      Caller::call(view, number);
    } else {
      static_assert(
          sizeof(Index) == 0,
          "your file must define, outside any namespace: template <class View> __device__ void "
          "kernel(View records, unsigned long long i), or the same with an index to each dimension");
    }
  }
};

}  // namespace layoutbench
