#include "model/answers/exports.hpp"

#include <algorithm>
#include <filesystem>
#include <span>

#include "command/output.hpp"
#include "command/pending_file.hpp"

namespace idx::viewer {
namespace {

using command::number_text;

/// Quotes alone do not keep a spreadsheet from running what looks like a formula; a leading apostrophe does.
std::string text_cell(std::string_view text) {
  const std::string shown = command::printable(text);
  const std::size_t first = shown.find_first_not_of(' ');
  const bool formula =
      first != std::string::npos && std::string_view("=+-@").find(shown[first]) != std::string_view::npos;
  std::string cell = formula ? "\"'" : "\"";
  for (const char letter : shown) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

std::string row(const std::vector<std::string>& cells) {
  std::string line;
  for (const std::string& cell : cells) line.append(cell).append(&cell == &cells.back() ? "\n" : ",");
  return line;
}

const char* state_word(SampleState state) {
  constexpr std::array words{"stored", "coarser", "never written", "damaged"};
  return words.at(static_cast<std::size_t>(state));
}

std::string match_text(const Match& match) {
  if (const auto* real = std::get_if<double>(&match.value)) return number_text(*real);
  return std::visit([](auto value) { return std::to_string(value); }, match.value);
}

}  // namespace

std::string csv_of(const Plot& plot) {
  // Against steps, the first column would be there twice.
  const bool own_x = plot.x_name != "step";
  std::string text = (own_x ? plot.x_name + "," : "") + row({"step,i,j,k,x,y,z", text_cell(plot.y_name), "state"});
  for (std::size_t i = 0; i < plot.readings.size(); ++i) {
    const Reading& at = plot.readings[i];
    if (own_x) text += number_text(plot.x[i]) + ",";
    text += row({std::to_string(at.step.number), to_string(at.sample), number_text(at.position[0]),
                 number_text(at.position[1]), number_text(at.position[2]), at.text, state_word(at.state)});
  }
  return text;
}

std::string csv_of(const Histogram& histogram, const std::string& name) {
  std::string text = row({text_cell(name + " from"), text_cell(name + " to"), "count"});
  for (std::size_t bin = 0; bin < histogram.counts.size(); ++bin) {
    text += row({number_text(histogram.edges[bin]), number_text(histogram.edges[bin + 1]),
                 std::to_string(histogram.counts[bin])});
  }
  return text;
}

std::string csv_of(const FindResult& result, const std::string& name) {
  std::string text = row({"step,i,j,k", text_cell(name)});
  for (const Match& match : result.matches)
    text += row({std::to_string(match.step), to_string(match.position), match_text(match)});
  return text;
}

void write_file(const std::string& path, std::string_view content) {
  command::PendingFile file(path);
  file.write(0, std::as_bytes(std::span(content)));
  file.publish();
}

std::string sequence_path(const std::string& path, const Description& description, std::int64_t step) {
  constexpr std::size_t least_digits = 4;
  const std::string number = std::to_string(step);
  const std::size_t widest = description.steps.empty() ? 0 : std::to_string(description.steps.back().number).size();
  const std::string zeros(std::max({least_digits, widest, number.size()}) - number.size(), '0');
  std::filesystem::path file(path);
  return file.replace_extension("." + zeros + number + file.extension().string());
}

}  // namespace idx::viewer
