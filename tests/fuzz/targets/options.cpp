// The input is a configuration file, and each of its lines is also an argument of --set.

#include "idx/options.hpp"

#include "config/config_file.hpp"
#include "config/option_table.hpp"
#include "core/text.hpp"
#include "fuzz/target.hpp"

namespace idx::fuzz {
namespace {

/// Ranks compare their options as this text, and the writer checks them through it.
void check_printing(const Options& options) {
  Options again;
  for (const auto& setting : settings_of(options)) {
    require(accepts([&] { again.set(setting.first, setting.second); }), "a printed option can be set");
    require(options.get(setting.first) == setting.second, "get gives the printed option");
  }
  require(settings_of(again) == settings_of(options), "printed options mean the same");
}

bool run(std::string_view input) {
  Options from_file;
  const bool takes_file =
      accepts([&] { apply_config_file(from_file, "/job/libidx.toml", std::string(input), "out/analysis.idx"); });
  if (takes_file) check_printing(from_file);

  Options from_lines;
  bool takes_lines = true;
  for (const std::string_view line : split(input, '\n')) {
    const Options before = from_lines;
    if (accepts([&] { from_lines.set(line); })) continue;
    require(from_lines == before, "an option that is refused changes nothing");
    takes_lines = false;
  }
  if (from_lines != Options{}) check_printing(from_lines);
  return takes_file || takes_lines;
}

std::vector<std::string> seeds() {
  std::vector<std::string> inputs{
      "codec=zfp:rate=2.5\ntemplate=V012012\nmemory_limit=1.5 GB\nquota=10kB\nstripe_size=128KiB",
      "codec.u=zfp:tolerance=1e-3\nkeep_box=0,0,0,8,8,8:1;1,1,1,2,2,2\nkeep_above=0.5:2:u\nkeep_below=-3\ntargets=a,/b",
      "codec = \"lz4\"\n\"codec.u\" = 'zip'\n[dataset.analysis]\nsync = false # Fast.\nkeep_box = [[0, 0, 0, 4, 4, "
      "4]]\n",
      "[codec]\nv = \"none\"\n[dataset.\"analysis.idx\"]\ntargets = [\"a\", \"/b\"]\nkeep_above = [1.5, \"2:1:v\"]\n"
      "after_commit = \"./plot\"\nlog = \"\"\"steps.jsonl\"\"\"\nthreads = 0x10\n"};
  for (const auto& [key, value] : settings_of({})) inputs.push_back(std::string(key).append("=").append(value));
  return inputs;
}

}  // namespace

Target options_target() { return {run, seeds}; }

}  // namespace idx::fuzz
