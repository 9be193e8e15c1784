// Seeded changes to the corpus's headers, block tables and patch lists. Whatever they say, a call either works or
// throws an idx::Error that blames the data.

#include <QTemporaryDir>
#include <QTest>
#include <fstream>
#include <map>
#include <random>
#include <sstream>

#include "corpus.hpp"
#include "idx/dataset.hpp"
#include "support/checks.hpp"
#include "support/faulty_storage.hpp"

using namespace idx;
namespace fs = std::filesystem;

namespace {

using Random = std::mt19937_64;

constexpr int rounds_per_dataset = 90;

constexpr std::array odd_numbers{"0",
                                 "1",
                                 "-1",
                                 "2",
                                 "3",
                                 "26",
                                 "60",
                                 "64",
                                 "65535",
                                 "1000000",
                                 "2147483647",
                                 "2147483648",
                                 "4294967296",
                                 "1e30",
                                 "nan",
                                 "0.5",
                                 "1048575",
                                 "1152921504606846975",
                                 "9223372036854775807",
                                 "-9223372036854775808",
                                 "99999999999999999999"};

constexpr std::array odd_keys{"(arco)\n4096",
                              "(arco)\n1073741824",
                              "(interleave block)\n2147483647",
                              "(blocksperfile)\n2147483647",
                              "(bitsperblock)\n22",
                              "(bits)\nV012012012012012012012012012012012012012012012012012012",
                              "(bits)\nV000000000000000000000000000000000000000011111111112222222222",
                              "(bits)\nV012012012012012012012012012012012012012012012012012012\n"
                              "(box)\n0 262143 0 262143 0 262143",
                              "(compression type)\n1",
                              "(compression type)\n2\n(compression bit rate)\n0.25",
                              "(restructure box size)\n4 4 4",
                              "(io mode)\nraw",
                              "(io mode)\nl_part_idx\n(partition count)\n3 2 1",
                              "(time)\n* * t%04d/",
                              "(filename_template)\n./%01x%01x",
                              "(fields)\na float64[4096] default_compression(zfp)",
                              "(libidx)\n{}"};

constexpr std::array<std::uint32_t, 10> odd_words{0, 1, 3, 7, 8, 24, 40, 0x7fffffff, 0x80000000, 0xffffffff};

template <class List>
auto pick(Random& random, const List& list) {
  return list[random() % list.size()];
}

std::string content_of(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

void mutate_text(Random& random, std::string& text) {
  const std::size_t at = random() % (text.size() + 1);
  const std::size_t number = std::min(text.find_first_of("0123456789", at), text.size());
  switch (random() % 8) {
    case 0: text.erase(at, random() % 12); break;
    case 1: text.insert(at, 1, pick(random, std::string_view("()[]+*%#,-= \n\t0x\xff"))); break;
    case 2:
    case 3:
    case 4: text.append("\n").append(pick(random, odd_keys)); break;
    default: text.replace(number, text.find_first_not_of("0123456789", number) - number, pick(random, odd_numbers));
  }
}

void mutate_binary(Random& random, std::string& bytes) {
  if (bytes.size() < 4) return;
  // Tables are at the start.
  const std::size_t word = random() % (std::min<std::size_t>(bytes.size(), 400) / 4) * 4;
  switch (random() % 6) {
    case 0: bytes.resize(random() % bytes.size()); break;
    case 1: bytes[random() % bytes.size()] = static_cast<char>(random()); break;
    case 2: bytes[word + random() % 4] = static_cast<char>(random()); break;
    default:
      const std::uint32_t value = pick(random, odd_words);
      for (std::size_t i = 0; i < 4; ++i) bytes[word + i] = static_cast<char>(value >> (24 - 8 * i));
  }
}

/// A few samples spread over the whole box.
Lattice spread_over(const Box& box) {
  Lattice samples{.first = box.lo};
  for (int axis = 0; axis < 3; ++axis) {
    samples.count[axis] = std::min<std::int64_t>(box.size()[axis], 5);
    samples.stride[axis] = box.size()[axis] / samples.count[axis];
  }
  return samples;
}

/// A changed template can name any path.
std::shared_ptr<Storage> confined_to(const fs::path& folder) {
  auto storage = std::make_shared<test::FaultyStorage>();
  storage->set_hook([folder](const test::Operation& operation) {
    if (!operation.path.starts_with(folder.native()) || operation.path.find("..") != std::string::npos) {
      throw Error(ErrorCode::io, operation.path + " is outside the test's folder");
    }
  });
  return storage;
}

/// Counts how each call ended. Any other exception fails the test.
void exercise(const fs::path& path, std::map<std::string, int>& outcomes) {
  const auto attempt = [&](const auto& work) {
    const auto error = test::error_of(work);
    ++outcomes[error ? std::string(to_string(error->code())) : "done"];
  };
  std::optional<Dataset> dataset;
  attempt([&] { dataset.emplace(path, DatasetOptions{.storage = confined_to(path.parent_path())}); });
  if (!dataset) return;
  const Description description = dataset->describe();
  if (description.steps.empty()) return;
  const ReadRequest request{description.fields.back().name, description.steps.front().number,
                            spread_over(description.box), OnMissing::coarser, OnDamage::fill};
  Bytes samples(result_bytes(description, request));
  attempt([&] { dataset->read(request, samples); });
  attempt([&] { dataset->stored_bytes(request.step); });
  attempt([&] { dataset->describe_step(request.step, request.field); });
  attempt([&] { dataset->find({.field = request.field, .kind = FindKind::nan, .step = request.step}); });
  if (description.steps.size() <= 100) attempt([&] { dataset->verify(*single_process()); });
}

struct Files {
  std::vector<fs::path> headers;
  std::vector<fs::path> binaries;
};

/// Copies the contents alone, since the corpus may be read-only.
Files copy_dataset(const fs::path& from, const fs::path& to) {
  Files files;
  for (const auto& entry : fs::recursive_directory_iterator(from)) {
    if (!entry.is_regular_file()) continue;
    const fs::path copy = to / fs::relative(entry.path(), from);
    fs::create_directories(copy.parent_path());
    std::ofstream(copy, std::ios::binary) << content_of(entry.path());
    (copy.extension() == ".idx" ? files.headers : files.binaries).push_back(copy);
  }
  std::ranges::sort(files.headers);
  std::ranges::sort(files.binaries);
  return files;
}

}  // namespace

class ForeignMutationsTest : public QObject {
  Q_OBJECT

 private slots:
  void onlyErrorsComeOut() {
    const auto headers = test::corpus_headers();
    if (headers.empty()) IDX_SKIP("needs the shared corpus");
    std::map<std::string, int> outcomes;
    for (const fs::path& header : headers) {
      // It is many times larger than the others, and has no form of its own.
      if (header.parent_path().filename() == "real_legacy_header") continue;
      qInfo("%s", header.c_str());
      const QTemporaryDir temporary;
      const fs::path folder = temporary.path().toStdString();
      const Files files = copy_dataset(header.parent_path(), folder);
      Random random(files.binaries.size());
      for (int round = 0; round < rounds_per_dataset; ++round) {
        const bool text = round % 3 != 0;
        const fs::path victim = pick(random, text ? files.headers : files.binaries);
        const std::string sound = content_of(victim);
        std::string changed = sound;
        for (auto left = 1 + random() % 3; left > 0; --left) (text ? mutate_text : mutate_binary)(random, changed);
        std::ofstream(victim, std::ios::binary) << changed;
        exercise(folder / header.filename(), outcomes);
        std::ofstream(victim, std::ios::binary) << sound;
      }
    }
    for (const auto& [outcome, count] : outcomes) qInfo("%s: %d", outcome.c_str(), count);
    QVERIFY(!outcomes.contains(std::string(to_string(ErrorCode::internal))));
    QVERIFY(outcomes["done"] > 1000);
    QVERIFY(outcomes[std::string(to_string(ErrorCode::damaged))] > 100);
    QVERIFY(outcomes[std::string(to_string(ErrorCode::unsupported))] > 100);
  }
};

QTEST_GUILESS_MAIN(ForeignMutationsTest)
#include "foreign_mutations_test.moc"
