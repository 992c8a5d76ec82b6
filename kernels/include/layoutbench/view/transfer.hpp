#pragma once

#include "layoutbench/memory.hpp"
#include "layoutbench/view/mapping.hpp"

// The accesses that move records between an array's planes and the bytes of their C struct.
namespace layoutbench::record_view {

namespace detail {  // Internal: it may change in any version.

// Past what registers can hold, a record is in local memory anyway, and unrolling would take minutes.
inline constexpr u32 kMostUnrolledBytes = 1024;
// The turns to unroll of a loop that moves `Bytes` in each. Never 1, which would forbid unrolling.
template <u32 Turns, u32 Bytes>
inline constexpr u32 kUnrolled = Turns* Bytes <= kMostUnrolledBytes || Turns < 8 ? Turns + 1 : 8;

LAYOUTBENCH_FUNCTION void copy_at(void* to, u64 to_offset, const void* from, u64 from_offset, u64 bytes) {
  copy_bytes(static_cast<char*>(to) + to_offset, static_cast<const char*>(from) + from_offset, bytes);
}

// The same for a constant size. A long copy is a loop, as nvcc would unroll it.
template <u64 Bytes>
LAYOUTBENCH_FUNCTION void copy_part(void* to, u64 to_offset, const void* from, u64 from_offset) {
  constexpr u64 looped = Bytes > kMostUnrolledBytes ? Bytes / 16 * 16 : 0;
  if constexpr (looped > 0) {
    LAYOUTBENCH_UNROLL_BY(1)
    for (u64 done = 0; done < looped; done += 16) copy_at(to, to_offset + done, from, from_offset + done, 16);
  }
  if constexpr (looped < Bytes) copy_at(to, to_offset + looped, from, from_offset + looped, Bytes - looped);
}

// Some records of one thread: where they are, and their bytes as C structs.
template <u32 Records, u32 StructBytes>
struct Batch {
  static constexpr u32 records = Records;
  Position at[Records];
  bool active[Records];
  char* stage;
  Words<StructBytes> bytes[Records];
};

}  // namespace detail

/// `Count` adjacent accesses of `Width` bytes, from byte `Place` of a slot. @pre Each is aligned to its
/// width.
template <u32 Place, u32 Width, u32 Count = 1>
struct Units {};

/// The access method in which each lane moves its own slot, by those `Units`.
///
/// Every method has these members. A load has two phases, so that many can be in flight before any is waited
/// for: `fetch` starts it, and `take` gives the slot's bytes. An inactive lane gets zeros, and stores
/// nothing.
template <u32 SlotBytes, class... AllUnits>
struct Direct;

template <u32 SlotBytes, u32... Place, u32... Width, u32... Count>
struct Direct<SlotBytes, Units<Place, Width, Count>...> {
  static constexpr u32 stage_bytes = 0;
  using Slot = Words<SlotBytes>;
  using Fetched = Slot;

  template <class Hint>
  static LAYOUTBENCH_FUNCTION void fetch(Fetched& to, Address from, bool active) {
    (load_run<Hint, Place, Width, Count>(to, from, active), ...);
  }
  static LAYOUTBENCH_FUNCTION Slot take(const Fetched& fetched, char* /*stage*/) { return fetched; }
  template <class Hint>
  static LAYOUTBENCH_FUNCTION void store(Address to, Slot& from, bool active, char* /*stage*/) {
    (store_run<Hint, Place, Width, Count>(to, from, active), ...);
  }

 private:
  template <class Hint, u32 First, u32 Bytes, u32 Times>
  static LAYOUTBENCH_FUNCTION void load_run(Slot& to, Address from, bool active) {
    LAYOUTBENCH_UNROLL_BY((detail::kUnrolled<Times, Bytes>))
    for (u32 at = First; at < First + Times * Bytes; at += Bytes)
      load_unit<Bytes, Hint>(to, at, from + at, active);
  }
  template <class Hint, u32 First, u32 Bytes, u32 Times>
  static LAYOUTBENCH_FUNCTION void store_run(Address to, const Slot& from, bool active) {
    LAYOUTBENCH_UNROLL_BY((detail::kUnrolled<Times, Bytes>))
    for (u32 at = First; at < First + Times * Bytes; at += Bytes)
      store_unit<Bytes, Hint>(to + at, from, at, active);
  }
};

/// Bytes that lie at `Place` in a slot, and at `Offset` in the C struct.
template <u32 Place, u32 Offset, u32 Bytes>
struct Part {};

/// Moves the `Parts` of `Count` planes from `Plane` on. Each plane's lie `Step` bytes further into the
/// struct.
/// @pre The planes belong to one entry of the mapping's `planes`.
template <u32 Plane, u32 Count, u32 Step, class Method, class... Parts>
struct Move;

template <u32 Plane, u32 Count, u32 Step, class Method, u32... Place, u32... Offset, u32... Bytes>
struct Move<Plane, Count, Step, Method, Part<Place, Offset, Bytes>...> {
  static LAYOUTBENCH_FUNCTION constexpr u32 stage_bytes() { return Method::stage_bytes; }
  static LAYOUTBENCH_FUNCTION constexpr bool moves(u32 plane, u32 place) {
    return plane - Plane < Count && ((place - Place < Bytes) || ...);
  }

  template <u32 Records>
  struct InFlight {
    typename Method::Fetched slots[Count][Records];
  };

  template <class Hint, class Array, class Batch>
  static LAYOUTBENCH_FUNCTION void fetch(const Array& array, const Batch& batch,
                                         InFlight<Batch::records>& to) {
    LAYOUTBENCH_UNROLL_BY((detail::kUnrolled<Count, Step> * Batch::records))
    for (u32 n = 0; n < Count * Batch::records; ++n) {
      const u32 p = n / Batch::records, r = n % Batch::records;
      Method::template fetch<Hint>(to.slots[p][r], address(array, batch.at[r], p), batch.active[r]);
    }
  }

  template <class Batch>
  static LAYOUTBENCH_FUNCTION void take(Batch& batch, InFlight<Batch::records>& from) {
    LAYOUTBENCH_UNROLL_BY((detail::kUnrolled<Count, Step> * Batch::records))
    for (u32 n = 0; n < Count * Batch::records; ++n) {
      const u32 p = n / Batch::records, r = n % Batch::records;
      const auto slot = Method::take(from.slots[p][r], batch.stage);
      (detail::copy_part<Bytes>(&batch.bytes[r], Offset + p * Step, &slot, Place), ...);
    }
  }

  template <class Hint, class Array, class Batch>
  static LAYOUTBENCH_FUNCTION void store(const Array& array, const Batch& batch) {
    LAYOUTBENCH_UNROLL_BY((detail::kUnrolled<Count, Step> * Batch::records))
    for (u32 n = 0; n < Count * Batch::records; ++n) {
      const u32 p = n / Batch::records, r = n % Batch::records;
      typename Method::Slot slot;
      (detail::copy_part<Bytes>(&slot, Place, &batch.bytes[r], Offset + p * Step), ...);
      Method::template store<Hint>(address(array, batch.at[r], p), slot, batch.active[r], batch.stage);
    }
  }

 private:
  template <class Array>
  static LAYOUTBENCH_FUNCTION Address address(const Array& array, Position at, u32 p) {
    return array.template address<Plane, (Count > 1 ? 1 : 0)>(at, p);
  }
};

/// All the loads, or all the stores, that move a record, with their cache hint.
template <class CacheHint, class... Moves>
struct Transfer {
  using Hint = CacheHint;
  static constexpr bool is_empty = sizeof...(Moves) == 0;

  /// The shared memory that one warp needs. The planes use it in turn.
  static LAYOUTBENCH_FUNCTION constexpr u32 stage_bytes() {
    u32 most = 0;
    ((most = detail::larger(most, Moves::stage_bytes())), ...);
    return most;
  }
  /// Whether it moves that byte of that plane's slots.
  static LAYOUTBENCH_FUNCTION constexpr bool moves([[maybe_unused]] u32 plane, [[maybe_unused]] u32 place) {
    return (Moves::moves(plane, place) || ...);
  }

  template <class Array, class Batch>
  static LAYOUTBENCH_FUNCTION void load(const Array& array, Batch& batch) {
    InFlight<Batch::records> in_flight;
    (Moves::template fetch<Hint>(array, batch, in_flight), ...);
    (Moves::take(batch, in_flight), ...);
  }

  template <class Array, class Batch>
  static LAYOUTBENCH_FUNCTION void store(const Array& array, const Batch& batch) {
    (Moves::template store<Hint>(array, batch), ...);
  }

 private:
  template <u32 Records>
  struct InFlight : Moves::template InFlight<Records>... {};
};

/// How a view uses its array: a `Transfer` for each of `load`, `store`, `add` and the warp's two.
template <class LoadTransfer, class StoreTransfer, class AddTransfer = Transfer<st::none>,
          class WarpLoadTransfer = LoadTransfer, class WarpStoreTransfer = StoreTransfer>
struct Access {
  using Loads = LoadTransfer;
  using Stores = StoreTransfer;
  using Adds = AddTransfer;
  using WarpLoads = WarpLoadTransfer;
  using WarpStores = WarpStoreTransfer;
};

}  // namespace layoutbench::record_view
