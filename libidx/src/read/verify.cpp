#include "read/verify.hpp"

#include <algorithm>
#include <set>

#include "core/bytes.hpp"
#include "core/collectives.hpp"
#include "core/text.hpp"
#include "idx/error.hpp"

namespace idx {
namespace {

void verify_step(const Snapshot& snapshot, const StepEntry& step, Verification& verification) {
  try {
    snapshot.open_step(step)->verify(verification);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::damaged || error.code() == ErrorCode::io) {
      verification.report.damage.emplace_back(error.what());
    } else if (error.code() == ErrorCode::offline || error.code() == ErrorCode::stale) {
      verification.report.warnings.emplace_back(error.what());
    } else {
      throw;
    }
  }
}

/// All ranks' lines, sorted, and each once.
std::vector<std::string> gather_lines(Communicator& communicator, const std::vector<std::string>& own) {
  std::string joined;
  for (const std::string& line : own) joined.append(line).push_back('\0');
  std::set<std::string> lines;
  for (const Bytes& bytes : communicator.all_gather(to_bytes(joined))) {
    joined = to_text(bytes);
    for (const std::string_view line : split(joined, '\0')) lines.emplace(line);
  }
  lines.erase("");
  return {lines.begin(), lines.end()};
}

std::int64_t sum(Communicator& communicator, std::int64_t own) {
  std::int64_t total = 0;
  for (const Bytes& bytes : communicator.all_gather(to_bytes(std::array{own})))
    total += take_all<std::int64_t>(bytes).front();
  return total;
}

}  // namespace

VerifyReport verify_dataset(const Snapshot& snapshot, Communicator& communicator,
                            const std::function<void(double)>& progress) {
  // Beside a running writer, the ranks may have seen different catalogues.
  const auto steps =
      take_all<StepEntry>(from_rank_zero(communicator, [&] { return to_bytes(snapshot.description.steps); }));
  Verification verification;
  if (!snapshot.damage.empty()) verification.report.damage.push_back(snapshot.damage);
  all_or_none(communicator, [&] {
    for (std::size_t i = 0; i < steps.size(); ++i) {
      // Counting starts anew with each step, so a rank that gives up on one stays in line for the next.
      verification.is_mine = [&, turn = i]() mutable {
        return static_cast<int>(turn++ % communicator.size()) == communicator.rank();
      };
      verification.progress = [&](double done) {
        if (progress) progress((static_cast<double>(i) + done) / static_cast<double>(steps.size()));
      };
      verify_step(snapshot, steps[i], verification);
    }
  });
  VerifyReport report{.damage = gather_lines(communicator, verification.report.damage),
                      .warnings = gather_lines(communicator, verification.report.warnings),
                      .blocks = sum(communicator, verification.report.blocks)};
  report.stored_bytes = sum(communicator, static_cast<std::int64_t>(verification.report.stored_bytes));
  if (const std::int64_t count = sum(communicator, verification.missing_blocks); count > 0) {
    report.warnings.push_back(std::to_string(count) + " blocks were never written");
  }
  if (const std::int64_t count = sum(communicator, verification.unchecked_blocks); count > 0) {
    report.warnings.push_back(
        std::to_string(count) +
        " blocks come from other software and have no checksum, so not all damage to them can be seen");
  }
  if (progress) progress(1);
  return report;
}

}  // namespace idx
