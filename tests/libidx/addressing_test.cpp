// Addresses against the values that Kumar's dissertation on PIDX publishes, and against their definitions.

#include <QTest>
#include <random>
#include <set>

#include "core/checksum.hpp"
#include "format/file_names.hpp"
#include "format/partition.hpp"
#include "support/checks.hpp"

using namespace idx;

namespace {

std::vector<Index3> positions(const Lattice& samples) {
  std::vector<Index3> all;
  for (std::int64_t i = 0; i < samples.volume(); ++i) {
    Index3& at = all.emplace_back(samples.first);
    std::int64_t rest = i;
    for (int axis = 0; axis < 3; rest /= samples.count[axis++])
      at[axis] += rest % samples.count[axis] * samples.stride[axis];
  }
  return all;
}

Template random_template(std::mt19937& random) {
  std::string text = "V";
  for (auto digits = 4 + random() % 7; digits > 0; --digits) text += static_cast<char>('0' + random() % 3);
  return Template(text);
}

Header header_of(const Template& bits, int bits_per_block, std::int64_t blocks_per_file) {
  Header header;
  header.box = {{}, bits.extent()};
  header.bits = bits;
  header.bits_per_block = bits_per_block;
  header.blocks_per_file = blocks_per_file;
  return header;
}

}  // namespace

class AddressingTest : public QObject {
  Q_OBJECT

 private slots:
  void published_hz_addresses() {
    const std::vector<std::vector<std::uint64_t>> rows{
        {0, 16, 4, 18, 1, 24, 6, 26}, {32, 33, 36, 37, 48, 49, 52, 53}, {8, 17, 9, 19, 12, 25, 13, 27}};
    for (std::int64_t y = 0; y < 3; ++y) {
      for (std::int64_t x = 0; x < 8; ++x) QCOMPARE(Template("V010101").hz_address({x, y, 0}), rows[y][x]);
    }
  }

  void published_blocks_and_files() {
    const Header header = header_of(Template::covering({16, 16, 16}), 8, 2);
    const std::vector levels{8, 9, 10, 10, 11, 11, 11, 11, 12, 12, 12, 12, 12, 12, 12, 12};
    const std::vector<BlockNumber> blocks = header.blocking().blocks_holding(lattice_in(header.box));
    QCOMPARE(blocks.size(), levels.size());
    std::set<BlockNumber> files;
    for (const BlockNumber block : blocks) {
      QCOMPARE(header.blocking().level(block), levels[block]);
      files.insert(header.file_of(block));
    }
    QCOMPARE(files.size(), 8U);
    QCOMPARE(header.blocking().samples(0), lattice_in(header.box, header.bits.stride(8)));
  }

  void published_hybrid_index() {
    const Header header = header_of(Template("V010101"), 2, 1);
    const Partition partition(header, {.digits = 2}, 0);
    QCOMPARE((std::vector{partition.identity(1), partition.identity(2), partition.identity(3)}),
             (std::vector<std::uint64_t>{4, 8, 9}));
    std::set<std::uint64_t> addresses;
    for (const Index3& at : positions(partition.samples(0))) addresses.insert(header.bits.hz_address(at));
    QCOMPARE(addresses, (std::set<std::uint64_t>{0, 4, 8, 9}));
  }

  void published_copies_of_the_global_index() {
    const Header header = header_of(Template("V010101"), 2, 1);
    int copies = 0;
    for (std::int64_t p = 0; p < 4; ++p) {
      const Partition partition(header, {2, PartitionIndex::global}, p);
      for (const BlockNumber file : partition.files_holding(partition.box())) {
        QCOMPARE(partition.global_file(file).has_value(), file >= 4);
        copies += file < 4 ? 1 : 0;
      }
    }
    QCOMPARE(copies, 12);
  }

  void published_storage_efficiency() {
    const Template bits("V010101");
    const Box all{{}, bits.extent()};
    for (const auto& [bits_per_block, stored] : {std::pair{4, 48U}, {3, 32U}, {2, 28U}}) {
      const Blocking blocking(bits, bits_per_block);
      std::set<BlockNumber> blocks;
      for (const Lattice& wanted : {lattice_in(all, bits.stride(4)), lattice_in({{4, 4, 0}, {8, 8, 1}})}) {
        for (const BlockNumber block : blocking.blocks_holding(wanted)) blocks.insert(block);
      }
      QCOMPARE(blocks.size() << bits_per_block, stored);
    }
  }

  void blocks_hold_consecutive_addresses() {
    std::mt19937 random(1);
    for (int attempt = 0; attempt < 200; ++attempt) {
      const Template bits = random_template(random);
      const Blocking blocking(bits, static_cast<int>(random() % 6));
      std::uint64_t address = 0;
      for (const BlockNumber block : blocking.blocks_holding(lattice_in({{}, bits.extent()}))) {
        const std::vector<Index3> row_major = positions(blocking.samples(block));
        for (const std::uint32_t place : blocking.hz_order(blocking.level(block))) {
          QCOMPARE(bits.hz_address(row_major.at(place)), address);
          QCOMPARE(bits.position(address++), row_major.at(place));
        }
      }
      QCOMPARE(address, std::uint64_t{1} << bits.finest_level());
    }
  }

  void a_read_needs_exactly_the_blocks_of_its_samples() {
    std::mt19937 random(2);
    for (int attempt = 0; attempt < 2000; ++attempt) {
      const Template bits = random_template(random);
      const Blocking blocking(bits, static_cast<int>(random() % 5));
      Lattice wanted;
      for (int axis = 0; axis < 3; ++axis) {
        wanted.first[axis] = static_cast<std::int64_t>(random() % bits.extent()[axis]);
        wanted.stride[axis] = static_cast<std::int64_t>(1 + random() % 9);
        wanted.count[axis] = static_cast<std::int64_t>(1 + random() % 20);
      }
      wanted = intersect(wanted, {{}, bits.extent()});
      std::set<BlockNumber> expected;
      for (const Index3& at : positions(wanted)) expected.insert(blocking.block_of(at));
      QCOMPARE(blocking.blocks_holding(wanted), std::vector(expected.begin(), expected.end()));
    }
  }

  void local_blocks_are_global_blocks() {
    std::mt19937 random(3);
    for (int attempt = 0; attempt < 200; ++attempt) {
      const Header header = header_of(random_template(random), 1, 2);
      const int digits = static_cast<int>(1 + random() % 3);
      for (std::int64_t p = 0; p < 1 << digits; ++p) {
        const Partition partition(header, {.digits = digits}, p);
        for (BlockNumber local = 1; local >> (header.bits.finest_level() - digits - 1) == 0; ++local) {
          const BlockNumber global = global_block(digits, p, local);
          QCOMPARE(partition.samples(local), header.blocking().samples(global));
          QCOMPARE(local_block(digits, global), std::pair(p, local));
        }
      }
    }
  }

  void file_names_grow_directories() {
    const FileTemplate names("./d/%02x/%01x.bin", "base");
    QCOMPARE(names.prefix() + TimeTemplate("t%03d/").expand(7) + names.name(0x12340), "base/d/t007/12/34/0.bin");
  }

  void bad_templates_are_refused() {
    IDX_VERIFY_ERROR(invalid_argument, "must be V", Template("012"));
    IDX_VERIFY_ERROR(unsupported, "F template", Template("F01"));
    IDX_VERIFY_ERROR(unsupported, "60 digits", Template("V" + std::string(61, '0')));
    IDX_VERIFY_ERROR(invalid_argument, "from 0 to 2", Template("V01").stride(3));
  }

  /// Stored checksums must not depend on the CPU. The expected values are XXH3's, from python-xxhash.
  void checksums_are_xxh3() {
    std::vector<std::byte> bytes(5000);
    for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<std::byte>(i * i);
    QCOMPARE(checksum(std::span(bytes).first(72)), 0x7e0e9d78af6143f1U);
    QCOMPARE(checksum(bytes), 0x999eef2d4fb945bcU);
  }
};

QTEST_APPLESS_MAIN(AddressingTest)
#include "addressing_test.moc"
