#include "report/profile_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/numbers.hpp"
#include "base/text.hpp"
#include "report/escaping.hpp"
#include "report/figures.hpp"
#include "results/statistics.hpp"

namespace layoutbench::report {
namespace {

constexpr std::size_t kMostFindingsShown = 20;
constexpr std::size_t kPageColumns = 110;

std::string extents_text(const std::array<std::uint32_t, 3>& extents) {
  const std::size_t rank = extents[2] > 1 ? 3 : extents[1] > 1 ? 2 : 1;
  return fmt::format("{}", fmt::join(extents.begin(), extents.begin() + rank, "x"));
}

// Broken at spaces, with every line indented.
std::string paragraph(const std::string& text, std::size_t indent) {
  std::string lines, line;
  for (const std::string& word : split(printable(text), ' ')) {
    if (!line.empty() && indent + line.size() + word.size() >= kPageColumns)
      lines += std::string(indent, ' ') + std::exchange(line, "") + "\n";
    line += (line.empty() ? "" : " ") + word;
  }
  return lines + std::string(indent, ' ') + line + "\n";
}

std::string array_text(const std::string& name) {
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) != 0 ? "argument " + name : name;
}

std::string findings_text(const results::Case& entry) {
  const std::vector<results::Finding>& findings = entry.profile.findings;
  const bool is_sure = entry.profile.depends_on_made_up.empty();
  const auto is_global = [](const results::ProfiledArray& array) {
    return array.space == results::MemorySpace::global;
  };
  if (findings.empty() && std::ranges::none_of(entry.profile.arrays, is_global))
    return "This launch touched no global memory, so there is nothing to judge. Check the arguments.\n";
  if (findings.empty())
    return fmt::format("No findings: the kernel's memory accesses are clean{}.\n",
                       is_sure ? "" : " with these made-up contents");
  std::string text = fmt::format("{} finding{}, worst first by predicted time lost:\n", findings.size(),
                                 findings.size() > 1 ? "s" : "");
  std::map<std::string, std::size_t> cures;
  for (std::size_t f = 0; f < std::min(findings.size(), kMostFindingsShown); ++f) {
    const results::Finding& finding = findings[f];
    const double share = finding.predicted_time_lost / entry.predicted.nanoseconds.value();
    const std::string lost = share < 0.005 ? "little or no time lost in this launch"
                                           : fmt::format("{} lost, {:.0f}% of the kernel",
                                                         time_text(finding.predicted_time_lost), 100 * share);
    const std::string array =
        finding.kind == results::Problem::local_memory ? "" : ", in " + array_text(finding.array);
    text += printable(fmt::format("{}. {}:{}: {}{} ({})", f + 1, finding.file, finding.line,
                                  problem_title(finding.kind), array, lost))
                .insert(0, "\n") +
            "\n";
    std::string source = finding.text;
    std::ranges::replace(source, '\t', ' ');
    if (!source.empty()) text += "     | " + printable(source) + "\n";
    if (!finding.called_from.empty()) text += paragraph("Inlined at " + finding.called_from + ".", 3);
    text +=
        paragraph(finding.cost + (finding.depends_on_made_up ? " This rests on made-up contents." : ""), 3);
    const auto [first, is_new] = cures.try_emplace(finding.cure, f + 1);
    text += paragraph(is_new ? "Cure: " + finding.cure : fmt::format("Cure: as for {}.", first->second), 3);
  }
  if (findings.size() > kMostFindingsShown)
    text += fmt::format("\n{} smaller ones are in the files of -o and --sarif.\n",
                        findings.size() - kMostFindingsShown);
  return text;
}

std::string made_up_text(const results::KernelProfile& profile) {
  if (profile.depends_on_made_up.empty()) return "";
  std::vector<std::string> names;
  std::ranges::transform(profile.depends_on_made_up, std::back_inserter(names), array_text);
  return "\n" + paragraph(fmt::format("WARNING: an address or a branch depends on the made-up contents of "
                                      "{}, so real data may give other "
                                      "counts. Give it, as in --arg {}=FILE.npy, or random:N for indices.",
                                      join(names, ", "), profile.depends_on_made_up[0]),
                          0);
}

std::string arrays_table(const results::KernelProfile& profile) {
  if (profile.arrays.empty()) return "";
  const auto bytes_text = [](std::uint64_t bytes) {
    return bytes == 0 ? "-" : describe_bytes(static_cast<double>(bytes));
  };
  std::vector<std::array<std::string, 8>> rows{
      {"array", "type", "space", "read", "written", "requests", "sectors", "needed"}};
  bool has_shared = false;
  for (const results::ProfiledArray& array : profile.arrays) {
    const bool is_shared = array.space == results::MemorySpace::shared;
    has_shared |= is_shared;
    rows.push_back({printable(array.name),
                    printable(array.type.size() > 32 ? array.type.substr(0, 29) + "..." : array.type),
                    results::name_of(array.space), bytes_text(array.read_bytes),
                    bytes_text(array.written_bytes), grouped(array.requests), grouped(array.sectors),
                    grouped(array.ideal_sectors)});
  }
  std::array<std::size_t, 8> widths{};
  for (const auto& row : rows) {
    for (std::size_t c = 0; c < row.size(); ++c) widths[c] = std::max(widths[c], row[c].size());
  }
  std::string text = "\n";
  for (const auto& row : rows) {
    for (std::size_t c = 0; c < row.size(); ++c)
      text += c < 3 ? fmt::format("  {:<{}}", row[c], widths[c]) : fmt::format("  {:>{}}", row[c], widths[c]);
    text += "\n";
  }
  return text + (has_shared ? "  For shared memory, sectors are wavefronts.\n" : "");
}

std::string time_and_counts_text(const results::Case& entry, const results::Context& context) {
  const results::Prediction& predicted = entry.predicted;
  std::string text =
      "\n" +
      paragraph(
          fmt::format("Predicted time: {}, limited by {}. DRAM: {} read, {} written.",
                      time_text(predicted.nanoseconds.value()), spec::meaning_of(predicted.bound.value()),
                      describe_bytes(static_cast<double>(predicted.traffic.dram_read_bytes.value())),
                      describe_bytes(static_cast<double>(predicted.traffic.dram_write_bytes.value()))),
          0);
  const std::array<std::uint32_t, 3>& grid = entry.profile.grid;
  const std::uint64_t blocks = std::uint64_t{grid[0]} * grid[1] * grid[2];
  if (entry.profile.traced_blocks < blocks) {
    text += paragraph(fmt::format("Traced a sample, {} of {} blocks, and scaled it up: the sectors' sampling "
                                  "error is {:.2f}%. --exact runs all.",
                                  grouped(entry.profile.traced_blocks), grouped(blocks),
                                  std::max(0.01, 100 * predicted.sampling_error.value_or(0))),
                      0);
  }
  if (context.is_predicted() || entry.nanoseconds.empty()) return text;
  text += fmt::format("Measured time: {} (timer: {}; median of {} repetitions).\n",
                      time_text(results::median(entry.nanoseconds)), context.timer, entry.nanoseconds.size());
  for (const spec::Counter& counter : spec::kCounters) {
    if (const auto measured = entry.measured.*counter.count) {
      text += fmt::format("  {:<20} {:>15} measured {:>15} predicted\n", counter.label, grouped(*measured),
                          grouped((predicted.traffic.*counter.count).value()));
    }
  }
  return text;
}

}  // namespace

std::string problem_title(results::Problem kind) {
  switch (kind) {
    case results::Problem::uncoalesced: return "uncoalesced access";
    case results::Problem::misaligned: return "misaligned access";
    case results::Problem::unused_fields: return "unused fields";
    case results::Problem::padding: return "padding";
    case results::Problem::narrow_accesses: return "narrow accesses";
    case results::Problem::bank_conflicts: return "bank conflicts";
    case results::Problem::local_memory: return "local memory";
    case results::Problem::partial_writes: return "partly written sectors";
    case results::Problem::atomic_contention: break;
  }
  return "atomics that meet at one address";
}

std::string profile_text(const results::Result& result) {
  const results::Context& context = result.context;
  std::string text =
      context.is_predicted()
          ? fmt::format("PREDICTED for {} from PTX traced on the CPU: nothing here was measured.\n",
                        printable(context.gpu))
          : fmt::format("Traced on the CPU and predicted, then measured on {}.\n", printable(context.gpu));
  for (const results::Missing& missing : context.missing)
    text += paragraph(fmt::format("Missing: {}. {} {}", missing.what, missing.cause, missing.cure), 0);
  for (const results::Case& entry : result.cases) {
    if (!entry.is_baseline) continue;
    text += fmt::format("\n{}: grid {}, block {}", printable(entry.axes.kernel),
                        extents_text(entry.profile.grid), extents_text(entry.profile.block));
    if (entry.launch.registers) text += fmt::format(", {} registers", *entry.launch.registers);
    if (entry.launch.shared_bytes > 0U)
      text += fmt::format(", {} bytes of shared memory", *entry.launch.shared_bytes);
    text += "\n" + made_up_text(entry.profile) + "\n" + findings_text(entry) + arrays_table(entry.profile) +
            time_and_counts_text(entry, context);
  }
  return text +
         "Counts are those of the PTX, which ptxas may still change. Arithmetic is only roughly modelled.\n";
}

}  // namespace layoutbench::report
