#include "convert/write_targets.hpp"

#include <algorithm>
#include <deque>
#include <iostream>
#include <sstream>

#include "command/output.hpp"
#include "command/progress_bar.hpp"
#include "convert/interrupts.hpp"
#include "convert/pending_dataset.hpp"

namespace idx::cli {
namespace {

std::string report_text(const CommitReport& report) {
  std::string text = command::bytes_text(report.stored_bytes) + " in " + command::count_text(report.files, "file");
  if (report.storage_efficiency < 1) text += ", storage efficiency " + command::percent_text(report.storage_efficiency);
  for (const auto& [field, error] : report.largest_errors) {
    text += ", largest error in " + command::printable(field) + " " + command::number_text(error);
  }
  return text;
}

/// Collective.
Tally sum_over_ranks(const Tally& own, Communicator& communicator) {
  std::string text;
  for (const auto& [fate, count] : own) {
    if (count > 0) text.append(std::to_string(count)).append(" ").append(fate) += '\0';
  }
  Tally total;
  if (communicator.minimum(text.empty() ? 1 : 0) == 1) return total;
  for (const Bytes& bytes : communicator.all_gather(std::as_bytes(std::span(text)))) {
    std::istringstream stream(std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
    std::int64_t count = 0;
    for (std::string fate; stream >> count >> std::ws && std::getline(stream, fate, '\0');) total[fate] += count;
  }
  return total;
}

std::string tally_text(const std::string& fate, std::int64_t count) {
  return command::count_text(count, "sample") + " " + fate;
}

double bytes_of_step(const Target& target) {
  double bytes = 0;
  for (const Field& field : target.setup.fields) bytes += static_cast<double>(field.sample_bytes());
  return bytes * static_cast<double>(Box{{}, target.setup.size}.volume());
}

class Conversion {
 public:
  Conversion(std::string output, std::shared_ptr<Communicator> communicator)
      : output_(std::move(output)),
        communicator_(std::move(communicator)),
        bar_("converting", communicator_->rank() == 0) {}

  std::vector<std::string> write(std::vector<Target>& targets) {
    for (const Target& target : targets) {
      datasets_.emplace_back(target.path, target.setup, communicator_);
      all_bytes_ += bytes_of_step(target) * static_cast<double>(target.steps.size());
    }
    for (std::size_t i = 0; i < targets.size(); ++i) {
      Writer& writer = datasets_[i].writer();
      for (const TargetStep& step : targets[i].steps)
        tell(write_step(writer, step, bytes_of_step(targets[i])), targets[i]);
      for (const CommitReport& report : writer.wait()) tell(report, targets[i]);
      // The steps hold the open inputs and the buffers.
      targets[i].steps.clear();
    }
    all_or_none(*communicator_, Interrupts::check);
    // The main dataset appears last, as the sign that all are there.
    for (std::size_t i = targets.size(); i-- > 0;) {
      for (const CommitReport& report : datasets_[i].publish()) tell(report, targets[i]);
    }
    for (const auto& [fate, count] : tally_) warnings_.push_back(tally_text(fate, count));
    return warnings_;
  }

  /// Returns the end of the error's message.
  std::string take_back() {
    bar_.erase();
    std::string text = steps_written_ > 0 ? "; the new steps were taken back" : "";
    for (PendingDataset& dataset : datasets_) {
      try {
        const std::vector<std::int64_t> replaced = dataset.discard();
        if (!replaced.empty()) text += "; these steps stay replaced: " + command::steps_text(replaced);
      } catch (const Error& error) {
        text += std::string("; but tidying up failed: ") + error.what();
      }
    }
    return text;
  }

 private:
  CommitReport write_step(Writer& writer, const TargetStep& wanted, double bytes) {
    double fraction = 0;
    const auto advance = [&](double more) {
      Interrupts::check();
      fraction = std::min(1.0, fraction + more);
      bar_.show((done_bytes_ + fraction * bytes) / all_bytes_);
    };
    Share share{communicator_->rank(), communicator_->size(), advance};
    all_or_none(*communicator_, [&] {
      advance(0);
      wanted.load(share);
    });
    StepSetup setup = wanted.setup;
    for (const auto& [fate, count] : sum_over_ranks(share.tally, *communicator_)) {
      // The warning is gone with the terminal, and whoever uses the dataset later should know too.
      std::string& note = setup.attributes["conversion"];
      note.append(note.empty() ? "" : ". ").append(tally_text(fate.substr(0, fate.find("; --")), count));
      tally_[fate] += count;
    }
    Step step = writer.begin_step(wanted.number, setup);
    for (const auto& put : share.puts) put(step);
    CommitReport report = step.commit();
    done_bytes_ += bytes;
    ++steps_written_;
    return report;
  }

  void tell(const CommitReport& report, const Target& target) {
    for (const std::string& warning : report.warnings) {
      if (std::ranges::count(warnings_, warning) == 0) warnings_.push_back(warning);
    }
    if (!report.published || communicator_->rank() != 0) return;
    bar_.erase();
    std::cout << "wrote step " << report.step << (target.path == output_ ? "" : " of " + target.path) << ": "
              << report_text(report) << '\n'
              << std::flush;
  }

  std::string output_;
  std::shared_ptr<Communicator> communicator_;
  command::ProgressBar bar_;
  std::deque<PendingDataset> datasets_;
  double all_bytes_ = 0;
  double done_bytes_ = 0;
  std::int64_t steps_written_ = 0;
  Tally tally_;
  std::vector<std::string> warnings_;
};

}  // namespace

std::vector<std::string> write_targets(std::vector<Target> targets, const std::string& output,
                                       const std::shared_ptr<Communicator>& communicator) {
  const Interrupts interrupts;
  Conversion conversion(output, communicator);
  try {
    return conversion.write(targets);
  } catch (const Error& error) {
    const std::string message = error.what() + conversion.take_back();
    // Under a launcher, the first rank to end would take down those that are still tidying up.
    if (error.code() == ErrorCode::cancelled && communicator->size() == 1) {
      std::cerr << "idx: " + message + "\n";
      Interrupts::obey();
    }
    throw Error(error.code(), message);
  }
}

}  // namespace idx::cli
