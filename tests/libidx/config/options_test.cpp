// The table of options, and the configuration file as a writer finds it when it opens.

#include <QTemporaryDir>
#include <fstream>
#include <iterator>
#include <locale>

#include "config/option_table.hpp"
#include "idx/dataset.hpp"
#include "support/checks.hpp"
#include "support/datasets.hpp"

using namespace idx;

namespace {

/// Differs from the defaults in every key.
Options unusual_options() {
  Options options;
  for (const char* assignment : {"codec=zfp:tolerance=0.001",
                                 "codec.Y OH=zip",
                                 "layout=hz",
                                 "template=V012012",
                                 "bits_per_block=4",
                                 "blocks_per_file=2",
                                 "aggregators=3",
                                 "placement=uniform",
                                 "restructure=expanded",
                                 "partitions=4",
                                 "index=local",
                                 "merge=off",
                                 "memory_limit=1234567",
                                 "threads=2",
                                 "sync=off",
                                 "drop_levels=2",
                                 "keep_box=0,0,0,2,2,2",
                                 "keep_box=1,1,1,3,4,5:1",
                                 "keep_above=0.1:1:a:b",
                                 "keep_above=0",
                                 "keep_below=-1e300",
                                 "quota=3GB",
                                 "async=on",
                                 "staging_limit=0",
                                 "targets=/a b,c",
                                 "writers_per_target=2",
                                 "target_choice=fixed",
                                 "stripe_count=-1",
                                 "stripe_size=4MiB",
                                 "after_commit=my program",
                                 "log=a=b.jsonl"}) {
    options.set(assignment);
  }
  return options;
}

std::string source_file(const std::string& name) { return qgetenv("IDX_SOURCE_DIR").toStdString() + "/" + name; }

std::string content_of(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

/// Writes 1.234,5.
struct German : std::numpunct<char> {
  char do_decimal_point() const override { return ','; }
  char do_thousands_sep() const override { return '.'; }
  std::string do_grouping() const override { return "\3"; }
};

}  // namespace

class OptionsTest : public QObject {
  Q_OBJECT

  QTemporaryDir directory_;
  std::string folder_ = directory_.path().toStdString();

  std::string saved(const std::string& text, const std::string& name = "idx.toml") const {
    std::ofstream(folder_ + "/" + name, std::ios::binary) << text;
    return folder_ + "/" + name;
  }

  Options from(const std::string& text, const std::string& dataset = "run.idx") const {
    return configured_options(dataset, {}, saved(text));
  }

 private slots:
  void init() { qunsetenv("IDX_CONFIG"); }

  void set_takes_what_get_gives() {
    for (const Options& options : {Options{}, unusual_options(), Options{.codec = Codec::zfp_rate, .rate = 2.125}}) {
      Options copy;
      for (const auto& [key, value] : settings_of(options)) copy.set(key, options.get(key));
      QVERIFY(copy == options);
    }
    const Options options = unusual_options();
    QCOMPARE(options.get("keep_box"), "0,0,0,2,2,2:0;1,1,1,3,4,5:1");
    QCOMPARE(options.get("keep_above"), "0.1:1:a:b;0:0");
    QCOMPARE(options.get("codec.other"), "zfp:tolerance=0.001");
    QCOMPARE(options.targets, (std::vector<std::string>{"/a b", "c"}));
  }

  void every_key_counts_when_ranks_compare() {
    for (const auto& [key, value] : settings_of(unusual_options())) {
      QVERIFY2(describe_options(Options{}.set(key, value)) != describe_options({}), key.c_str());
    }
  }

  void sizes_have_units() {
    const std::vector<std::pair<std::string, std::uint64_t>> sizes{
        {"64MiB", 64 << 20}, {"64 MB", 64'000'000}, {"1.5 gib", 3 << 29}, {"2TB", 2'000'000'000'000},
        {"4096", 4096},      {"6.4e7", 64'000'000}, {"10kb", 10'000}};
    for (const auto& [text, bytes] : sizes) QCOMPARE(Options{}.set("memory_limit", text).memory_limit, bytes);
    for (const char* text : {"", "MiB", "-1MiB", "0", "64M", "1,5GB", "64 MiB each", "nan", "inf"}) {
      IDX_VERIFY_ERROR(invalid_argument, "use a size such as", Options{}.set("memory_limit", text));
    }
  }

  void a_bad_value_changes_nothing() {
    for (const char* assignment :
         {"partitions=3", "threads=0", "threads=auto", "aggregators=-1", "aggregators=99999999999", "sync=maybe",
          "targets=a,,b", "log=", "stripe_size=1000", "stripe_count=-2", "stripe_size=4GiB", "stripe_count=40000",
          "keep_box=0,0,0,1,1,1;x", "keep_above=nan", "codec=zfp:rate=0.3", "codec.u=zfp:rate=8", "placement=2"}) {
      Options options = unusual_options();
      IDX_VERIFY_ERROR(invalid_argument, "cannot be", options.set(assignment));
      QVERIFY2(options == unusual_options(), assignment);
    }
  }

  void the_nearest_key_is_named() {
    const std::vector<std::pair<std::string, std::string>> slips{{"agregators", "aggregators"},
                                                                 {"memory", "memory_limit"},
                                                                 {"Memory-Limit", "memory_limit"},
                                                                 {"asnyc", "async"},
                                                                 {"codex.u", "codec.u"},
                                                                 {"asynchronous", "async"},
                                                                 {"logfile", "log"},
                                                                 {"CODEC", "codec"},
                                                                 {"partitons", "partitions"}};
    for (const auto& slip : slips) {
      IDX_VERIFY_ERROR(invalid_argument, "the nearest is '" + slip.second + "'", Options{}.set(slip.first, "1"));
    }
  }

  void assigned_members_are_checked() {
    const auto with = [](const Options& options) { configured_options("", options); };
    IDX_VERIFY_ERROR(invalid_argument, "threads cannot be '0'", with({.threads = 0}));
    IDX_VERIFY_ERROR(invalid_argument, "partitions cannot be '6'", with({.partitions = 6}));
    IDX_VERIFY_ERROR(invalid_argument, "targets cannot be", with({.targets = {"a", ""}}));
    IDX_VERIFY_ERROR(invalid_argument, "cannot be 'zfp:rate=0'", with({.codec = Codec::zfp_rate}));
    with({.memory_limit = std::numeric_limits<std::uint64_t>::max()});
  }

  void the_manual_has_the_table() {
    std::string table = "| Key | Values | Meaning | Reread |\n|---|---|---|---|\n";
    for (const OptionHelp& help : option_help()) {
      table.append("| `").append(help.key).append("` | ").append(help.values).append(" | ").append(help.meaning);
      table.append(help.reread ? " | yes |\n" : " | no |\n");
    }
    if (content_of(source_file("docs/options.md")).find(table + "\n") != std::string::npos) return;
    std::fputs(table.c_str(), stdout);
    QFAIL("docs/options.md must hold the table above");
  }

  void each_source_takes_precedence_over_the_last() {
    const std::string file = saved(
        "threads = 2\naggregators = 2\nstripe_count = 2\n"
        "[dataset.run]\naggregators = 3\nstripe_count = 3\n"
        "[dataset.other]\nthreads = 9\n");
    const Options code{.aggregators = 1, .threads = 5, .writers_per_target = 7, .stripe_count = 1};
    QVERIFY(configured_options("out/run.idx", code, file, {"stripe_count=4"}) ==
            (Options{.aggregators = 3, .threads = 2, .writers_per_target = 7, .stripe_count = 4}));
    QCOMPARE(configured_options("rerun.idx", code, file).aggregators, 2);
    qputenv("IDX_CONFIG", saved("merge = false", "site.toml").c_str());
    QVERIFY(configured_options("run.idx", {}, file) == Options{.merge = false});
    qputenv("IDX_CONFIG", "");
    QCOMPARE(configured_options("run.idx", {}, file).aggregators, 3);
    QCOMPARE(from("[dataset.'a.b.idx']\nthreads = 4", "a.b.idx").threads, 4);
  }

  void a_list_in_the_file_replaces_that_of_the_code() {
    const Options code = Options{}.set("keep_box=0,0,0,1,1,1").set("keep_above=1").set("keep_below=2");
    const Options options =
        configured_options("", code, saved("keep_box = [0,0,0,2,2,2]\nkeep_above = []"), {"keep_box=0,0,0,3,3,3"});
    QCOMPARE(options.get("keep_box"), "0,0,0,2,2,2:0;0,0,0,3,3,3:0");
    QCOMPARE(options.get("keep_above"), "none");
    QCOMPARE(options.get("keep_below"), "2:0");
  }

  void natural_values_equal_texts() {
    const Options natural = from(
        "sync = false\nasync = true\nrestructure = false\naggregators = 1_000\nmemory_limit = 6.4e7\n"
        "codec.u = 'zip'\ncodec.'a.b' = 'lz4'\ntargets = ['/a', '/b']\n"
        "keep_box = [[0, 0, 0, 1, 1, 1], '0,0,0,2,2,2:1']\nkeep_above = [0.5, 2]\nkeep_below = -1");
    QVERIFY(natural == from("sync = 'off'\nasync = 'on'\naggregators = '1000'\nmemory_limit = '64 MB'\n"
                            "'codec.u' = 'zip'\n'codec.a.b' = 'lz4'\ntargets = '/a, /b'\n"
                            "keep_box = '0,0,0,1,1,1; 0,0,0,2,2,2:1'\nkeep_above = '0.5;2'\nkeep_below = '-1'"));
    QVERIFY(natural.async && natural.aggregators == 1000 && natural.field_codecs.at("a.b").codec == Codec::lz4);
    QCOMPARE(natural.resolution.rules.size(), 3U);
  }

  void files_work_as_people_save_them() {
    const Options expected{.codec = Codec::lz4, .memory_limit = 1 << 20};
    QVERIFY(from("\xef\xbb\xbf"
                 "codec = \"lz4\"\r\n\r\n[dataset.run]  # caf\xc3\xa9\r\n\tmemory_limit=' 1 MiB '") == expected);
    QVERIFY(from("") == Options{});
  }

  void relative_paths_start_at_the_file() {
    const Options options = from("log = 'l.jsonl'\ntargets = ['t', '/u']\nafter_commit = './tell'");
    QCOMPARE(options.log, folder_ + "/l.jsonl");
    QCOMPARE(options.targets, (std::vector<std::string>{folder_ + "/t", "/u"}));
    QCOMPARE(options.after_commit, folder_ + "/./tell");
    QVERIFY(from("after_commit = 'tell'\nlog = 'none'\ntargets = []") == Options{.after_commit = "tell"});
  }

  void faults_name_their_line() {
    const std::vector<std::pair<std::string, std::string>> faults{
        {"\nagregators = 4", "idx.toml, line 2: there is no option 'agregators'; the nearest is 'aggregators'"},
        {"[dataset.other]\r\n\r\ncodec = 'gzip'", "line 3: the option codec cannot be 'gzip'; use none, lz4"},
        {"[codec]\nu = 'zip'\nv = 3", "line 3: the option 'codec.v' cannot be '3'"},
        {"aggregators = 2.5", "line 1: the option aggregators cannot be '2.5'"},
        {"aggregators = [2]", "line 1: the option aggregators takes one"},
        {"quota = 2024-01-02", "line 1: the option quota takes one"},
        {"log = true", "line 1: the option log takes a path"},
        {"after_commit = ['a', 'b']", "line 1: the option after_commit takes a path"},
        {"targets = ['a,b']", "without a comma"},
        {"#\nmemory_limit = 64MiB", "line 2: this is not valid TOML"},
        {"codec = lz4", "text goes in double quotes"},
        {"codec = 'lz4'\ncodec.u = 'zip'", "as \"codec.FIELD\""},
        {"codex.u = 'zip'", "the nearest key is 'codec.FIELD'"},
        {"#\n[checkpoint]", "line 2: there is no table 'checkpoint'; the options of NAME.idx go under [dataset.NAME]"},
        {"[dataset.run.idx]", "double quotes if it has dots"},
        {"[dataset]\ncodec = 'lz4'", "line 2: the options of NAME.idx go into a table"},
        {"[dataset.'out/run']", "no folder"},
        {"\xff\xfe", "save it as UTF-8"}};
    for (const auto& fault : faults) IDX_VERIFY_ERROR(invalid_argument, fault.second, from(fault.first));
    IDX_VERIFY_ERROR(not_found, "absent.toml", configured_options("", {}, folder_ + "/absent.toml"));
    IDX_VERIFY_ERROR(io, "not a regular file", configured_options("", {}, folder_));
  }

  /// toml++ and muparser read numbers from streams, which take the simulation's locale unless they are told not to.
  void the_programs_locale_changes_no_number() {
    const Options options = unusual_options();
    const std::locale before = std::locale::global({std::locale::classic(), new German});
    const auto restore = qScopeGuard([&] { std::locale::global(before); });
    QCOMPARE(unusual_options().get("memory_limit"), "1234567B");
    QVERIFY(unusual_options() == options);
    QCOMPARE(from("keep_above = 1.250").get("keep_above"), Options().set("keep_above=1.25").get("keep_above"));

    const std::string path = folder_ + "/german.idx";
    const Field field{"f", ScalarType::float64};
    const WriterSetup setup{.size = {1500, 2, 1}, .fields = {field}, .geometry = {.spacing = {0.125, 1234.5, 1}}};
    test::write_step(path, setup, 12000, [](const Index3& at, int) { return at[0]; });
    QVERIFY(content_of(path).find("0 1499 0 1") != std::string::npos);
    Dataset dataset(path);
    QVERIFY(dataset.describe().geometry == setup.geometry);
    const Lattice samples = lattice_in({{}, setup.size});
    Bytes values(samples.volume() * sizeof(double));
    dataset.read({.field = "max(f,1.500) + 1000.25", .step = 12000, .samples = samples}, values);
    const auto expected = [](const Index3& at, int) { return std::max(1.0 * at[0], 1.5) + 1000.25; };
    QVERIFY(values == test::evaluate(field, samples, expected));
  }

  void the_example_works_and_may_be_cut_anywhere() {
    const std::string example = content_of(source_file("resources/libidx.toml"));
    QCOMPARE(from(example, "checkpoint.idx").codec, Codec::lz4);
    QCOMPARE(from(example, "analysis.idx").resolution.regions.size(), 1U);
    int refused = 0;
    for (std::size_t size = 0; size < example.size(); ++size) {
      const auto error = test::error_of([&] { from(example.substr(0, size)); });
      if (!error) continue;
      ++refused;
      QCOMPARE(test::mismatch(error, ErrorCode::invalid_argument, ", line "), "");
      QVERIFY2(std::string_view(error->what()).find('\n') == std::string_view::npos, error->what());
    }
    QVERIFY(refused > 100);
  }
};

QTEST_APPLESS_MAIN(OptionsTest)
#include "options_test.moc"
