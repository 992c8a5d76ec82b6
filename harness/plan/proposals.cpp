#include "plan/proposals.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>

#include "base/text.hpp"
#include "plan/legality.hpp"
#include "spec/slices.hpp"

namespace layoutbench::plan {
namespace {

constexpr std::size_t kProposalsKeptInASweep = 6;
constexpr std::size_t kProposalsKeptPerArray = 4;  // fewer, as the arrays of a kernel are crossed

// Widest scalars first, which leaves no padding between fields.
std::string spell_group(const spec::Record& record, const spec::Selection& group) {
  std::vector<std::uint32_t> fields(record.fields.size());
  std::iota(fields.begin(), fields.end(), 0);
  std::ranges::stable_sort(fields, [&](std::uint32_t a, std::uint32_t b) {
    return spec::size_of(record.fields[a].type) > spec::size_of(record.fields[b].type);
  });
  std::vector<std::string> names;
  for (const std::uint32_t field : fields) {
    const auto slices = spec::spell_slices(record, field, group);
    names.insert(names.end(), slices.begin(), slices.end());
  }
  return join(names, "+");
}

// Scalars that fall under the same key share a plane.
template <class KeyOf>
std::string grouped_by(const spec::Record& record, KeyOf key_of) {
  std::map<decltype(key_of(0)), spec::Selection, std::greater<>> groups;
  for (std::size_t s = 0; s < record.scalars.size(); ++s)
    groups.try_emplace(key_of(s), record.scalars.size(), false).first->second[s] = true;
  std::vector<std::string> spelled;
  spelled.reserve(groups.size());
  for (const auto& [key, group] : groups) spelled.push_back(spell_group(record, group));
  return spelled.size() > 1 || record.size > record.payload_bytes() ? "groups:" + join(spelled, ",")
                                                                    : "stacked";
}

// The sets of fields that are moved together: by each kernel, or by the load and the store of the user's.
std::vector<spec::Selection> selections_of(const Workload& workload, std::size_t array) {
  std::vector<spec::Selection> selections;
  for (const WorkloadKernel& kernel : workload.kernels) {
    for (const Use& use : kernel.uses) {
      if (use.array != array) continue;
      selections.push_back(kernel.source ? use.pattern.reads : use.pattern.touched());
      if (kernel.source) selections.push_back(use.pattern.writes);
    }
  }
  return selections;
}

// The weighted time of the array's kernels, with every other array in its first layout. Nothing if one of
// them cannot run so: a proposal that does not suit is no mistake of the user's.
std::optional<double> cost_with(const Workload& workload, std::size_t array, const spec::LayoutChoice& layout,
                                Drafter& drafter, const Environment& environment) try {
  static const spec::LayoutChoice first_proposal = spec::parse_layout_choice("stacked");
  double cost = 0;
  for (const WorkloadKernel& kernel : workload.kernels) {
    if (std::ranges::none_of(kernel.uses, [&](const Use& use) { return use.array == array; })) continue;
    Choice choice = drafter.first_choice(kernel);
    for (const spec::LayoutChoice*& other : choice.layouts) other = other->rule ? other : &first_proposal;
    choice.layouts[array] = &layout;
    if (workload.is_sweep()) choice.run.pins = workload.runs[0].pins;
    const Draft draft = drafter.draft(kernel, choice);
    if (!draft.obstacle.empty() || why_illegal(draft.variant, environment.gpu)) return std::nullopt;
    cost += kernel.weight * environment.cost(draft.variant);
  }
  return cost;
} catch (const Error&) {
  return std::nullopt;
}

// A merged array whose planes keep its members apart is no merge.
bool mixes_members(const Workload& workload, const WorkloadArray& merged, const spec::LayoutChoice& layout) {
  std::vector<std::string> member_of;  // by scalar
  for (const std::string& name : merged.merges) {
    const auto member = std::ranges::find(workload.arrays, name, &WorkloadArray::name);
    member_of.insert(member_of.end(), member->record->scalars.size(), name);
  }
  return std::ranges::any_of(
      layout.rule->grouping(*merged.record).slots, [&](const spec::Grouping::Slot& slot) {
        return !slot.members.empty() &&
               member_of[slot.members.front().scalar] != member_of[slot.members.back().scalar];
      });
}

// The first proposal and the cheapest others, in their own order.
std::vector<spec::LayoutChoice> best_proposals(const Workload& workload, std::size_t a, Drafter& drafter,
                                               const Environment& environment) {
  const WorkloadArray& array = workload.arrays[a];
  const auto names = propose_layouts(*array.record, selections_of(workload, a), array.size.shape.size());
  std::vector<std::pair<double, std::size_t>> ranked;
  for (std::size_t p = 1; p < names.size(); ++p) {
    const spec::LayoutChoice layout = spec::parse_layout_choice(names[p]);
    const auto cost = cost_with(workload, a, layout, drafter, environment);
    if (cost && (array.merges.empty() || mixes_members(workload, array, layout)))
      ranked.emplace_back(*cost, p);
  }
  std::sort(ranked.begin(), ranked.end());
  ranked.resize(
      std::min(ranked.size(), (workload.is_sweep() ? kProposalsKeptInASweep : kProposalsKeptPerArray) - 1));
  std::sort(ranked.begin(), ranked.end(), [](const auto& x, const auto& y) { return x.second < y.second; });
  std::vector<spec::LayoutChoice> best{spec::parse_layout_choice(names[0])};
  for (const auto& [cost, p] : ranked) best.push_back(spec::parse_layout_choice(names[p]));
  return best;
}

}  // namespace

std::vector<std::string> propose_layouts(const spec::Record& record, const std::vector<spec::Selection>& uses,
                                         std::size_t rank) {
  const auto users_of = [&](std::size_t scalar) {
    std::vector<bool> users;
    users.reserve(uses.size());
    for (const spec::Selection& use : uses) users.push_back(use[scalar]);
    return users;
  };
  std::vector<std::string> names{"stacked", "soa", "aosoa:float4"};
  names.push_back(grouped_by(record, users_of));  // fields that are always used together
  for (const spec::Selection& use : uses) {       // hot and cold, for each kernel
    names.push_back(grouped_by(record, [&](std::size_t scalar) { return static_cast<bool>(use[scalar]); }));
  }
  names.push_back(grouped_by(record, [](std::size_t) { return 0; }));  // reordered
  for (const std::uint32_t multiple : {std::min(16U, std::bit_ceil(record.size)), 32U, 64U}) {
    if (record.size % multiple != 0 && 2 * record.size > multiple)
      names.push_back("stacked:" + std::to_string(multiple));
  }
  names.insert(names.end(), {"fields", "aosoa:float2", "aosoa:float4:32"});
  if (rank > 1) {
    const std::string tile = rank == 2 ? "tiled:8x32" : rank == 3 ? "tiled:4x4x32" : "";
    for (const std::string grouping : {"stacked@", "soa@"}) {
      names.insert(names.end(), {grouping + "left", grouping + "pitched:128"});
      if (!tile.empty()) names.push_back(grouping + tile);
    }
  }
  std::vector<std::string> distinct;
  for (const std::string& name : names) {
    if (std::ranges::find(distinct, name) == distinct.end()) distinct.push_back(name);
  }
  return distinct;
}

void replace_auto(Workload& workload, Drafter& drafter, const Environment& environment) {
  for (std::size_t a = 0; a < workload.arrays.size(); ++a) {
    std::vector<spec::LayoutChoice> layouts;
    for (const spec::LayoutChoice& given : workload.arrays[a].layouts) {
      if (given.rule) {
        layouts.push_back(given);
        continue;
      }
      for (const spec::LayoutChoice& proposal : best_proposals(workload, a, drafter, environment)) {
        const auto is_same = [&](const spec::LayoutChoice& other) {
          return other.rule->name == proposal.rule->name;
        };
        if (std::ranges::none_of(layouts, is_same)) layouts.push_back(proposal);
      }
    }
    workload.arrays[a].layouts = std::move(layouts);
  }
}

}  // namespace layoutbench::plan
