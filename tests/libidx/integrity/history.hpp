#pragma once

// A small dataset whose samples tell which writing they come from, and the changes that a writer can make to it.

#include <QTemporaryDir>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "idx/dataset.hpp"
#include "idx/writer.hpp"
#include "support/checks.hpp"
#include "support/faulty_storage.hpp"

namespace idx::test {

inline constexpr Box grid{{}, {12, 10, 6}};

/// A step, with a letter for each of its fields.
struct Writing {
  int version = 0;  ///< Below 4096.
  std::string fields = "uv";

  bool operator==(const Writing&) const = default;
};

using History = std::map<std::int64_t, Writing>;
using StoragePointer = std::shared_ptr<Storage>;

/// Settings that change the operations of a commit, as "KEY=VALUE KEY=VALUE". Each is interrupted at every point.
std::vector<std::string> commit_settings();
/// Settings that change the stored bytes. Each is damaged in every way.
std::vector<std::string> format_settings();
/// Settings that leave four partitions apart, under each index.
std::vector<std::string> unmerged_settings();

/// For `grid` in several files, with the fields u and v.
WriterSetup small_setup(const std::string& settings = "", OnExisting existing = OnExisting::append,
                        StoragePointer storage = FaultyStorage::unsynced_storage());

/// No sample is 0.
std::vector<float> samples_of(char field, int version, const Box& box = grid);

/// Collective. Writes or replaces a step, of which each rank has a slab.
void commit(Writer& writer, std::int64_t step, const Writing& writing, const Communicator& ranks = *single_process());
void write_history(const std::string& path, const WriterSetup& setup, const History& history);

/// Reads a whole field with one call. Throws unless all samples are of one version.
int read_version(Dataset& dataset, std::int64_t step, char field);
/// Reads and verifies everything. Throws if anything is damaged, offline or mixed. Empty if there is no header.
History read_history(const std::string& path, const StoragePointer& storage = posix_storage());
std::string to_string(const History& history);

/// Throws unless the dataset has nothing but its steps in their usual places, and its header lists the merged ones.
void check_tidy(const std::string& path, const StoragePointer& storage = posix_storage());

/// Throws an idx::Error unless the condition holds.
void require(bool condition, const std::string& problem);

struct Change {
  std::string name;
  History before;
  History after;
  OnExisting existing = OnExisting::append;
  /// Collective, and harmless to repeat.
  std::function<void(Writer&, const Communicator&)> apply;
};

std::vector<Change> all_changes();
/// The one to try where all would take too long: it has an old step to keep, and one to tell from the new.
Change replaced_step();

std::string read_file(const std::string& path);
void write_file(const std::string& path, const std::string& content);

/// A temporary directory, and the place for the dataset run.idx in it.
struct Scene {
  QTemporaryDir temporary;
  std::string root = temporary.path().toStdString();
  std::string path = root + "/run.idx";
  std::string folder = root + "/run";

  /// For the steps 0 to 9.
  std::string step_directory(int step) const { return folder + "/time00000000" + std::to_string(step); }
};

}  // namespace idx::test

/// Fails the test with the message of the idx::Error that the statement throws.
#define IDX_VERIFY_NO_ERROR(...)                                      \
  do {                                                                \
    const auto idx_error = idx::test::error_of([&] { __VA_ARGS__; }); \
    QVERIFY2(!idx_error, idx_error ? idx_error->what() : "");         \
  } while (false)

#define IDX_COMPARE_HISTORY(path, ...) \
  QCOMPARE(idx::test::to_string(idx::test::read_history(path)), idx::test::to_string(idx::test::History __VA_ARGS__))
