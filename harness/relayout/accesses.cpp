#include "relayout/accesses.hpp"

#include <algorithm>

namespace layoutbench::relayout {
namespace {

// A byte of a slot holds the number of the first `Wanted` that has it, or one of these.
constexpr std::size_t kUnwanted = ~std::size_t{0}, kPadding = kUnwanted - 1;

bool is_wanted(std::size_t byte) { return byte < kPadding; }

std::vector<std::size_t> empty_slot(const Change& change, std::uint32_t plane) {
  std::vector<std::size_t> slot(change.placed.planes[plane].slot_bytes, kPadding);
  for (const auto& scalar : change.scalars_in(plane))
    std::fill_n(slot.begin() + scalar.place, scalar.bytes, kUnwanted);
  return slot;
}

// As nvcc 13 does it. A load takes a whole aligned unit if it wants the first member and one in the upper
// half. A store never touches another member, and touches padding only when a whole struct is copied.
bool is_one_access(std::span<const std::size_t> unit, Direction direction) {
  if (direction == Direction::load) return std::ranges::any_of(unit.subspan(unit.size() / 2), is_wanted);
  return std::ranges::all_of(unit, [&](std::size_t byte) {
    return is_wanted(byte) || (byte == kPadding && direction == Direction::copying_store);
  });
}

}  // namespace

std::vector<std::vector<Access>> merged_accesses(const Change& change, std::span<const Wanted> wanted,
                                                 Direction direction) {
  std::map<std::uint32_t, std::vector<std::size_t>> slots;  // by plane
  for (std::size_t w = 0; w < wanted.size(); ++w) {
    for (std::uint32_t byte = 0; byte < wanted[w].width; ++byte) {
      const auto& to = change.destinations[wanted[w].member][wanted[w].place + byte];
      if (!to || (byte < 32 && (wanted[w].unused_bytes >> byte & 1) != 0)) continue;
      std::vector<std::size_t>& slot = slots[to->plane];
      if (slot.empty()) slot = empty_slot(change, to->plane);
      slot[to->place] = std::min(slot[to->place], w);
    }
  }
  std::vector<std::vector<Access>> accesses(wanted.size());
  for (const auto& [plane, slot] : slots) {
    for (std::uint32_t place = 0, width = 1; place < slot.size(); place += width) {
      width = is_wanted(slot[place]) ? change.widest_accesses[plane] : 1;
      while (width > 1 && (place % width != 0 || place + width > slot.size() ||
                           !is_one_access(std::span(slot).subspan(place, width), direction)))
        width /= 2;
      if (is_wanted(slot[place]))
        accesses[std::ranges::min(std::span(slot).subspan(place, width))].push_back({{plane, place}, width});
    }
  }
  return accesses;
}

}  // namespace layoutbench::relayout
