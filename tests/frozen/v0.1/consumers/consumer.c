// Uses the C interface on 2 ranks. It writes c.idx, as test_frozen_consumers.py describes, and reads that back.

#include <idx/idx_mpi.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition, __LINE__)
#define OK(call) CHECK((call) == IDX_OK)

enum { NX = 6, NY = 4, NZ = 4 };
static const int64_t size[3] = {NX, NY, NZ};
static const int64_t whole[6] = {0, 0, 0, NX, NY, NZ};
static const double lines[NX + 1] = {0, 1, 4, 9, 16, 25, 36};
static const double to_world[12] = {-1, 0, 0, 5, 0, 1, 0, 0, 0, 0, 1, 0};
static int rank;

static void check(int holds, const char* text, int line) {
  if (holds) return;
  fprintf(stderr, "line %d: %s; the last error: %s\n", line, text, idx_error_message());
  MPI_Abort(MPI_COMM_WORLD, 1);
}

static float heat_at(int x, int y, int z, int step) { return (float)(x + 16 * y + 256 * z + step); }

static double figure(const idx_report* report, const char* key) {
  double value = 0;
  OK(idx_report_value(report, 0, key, &value));
  return value;
}

static int count_commit(const char* path, const idx_report* report, void* context) {
  *(int*)context += strstr(path, "c.idx") != NULL && figure(report, "published") == 1;
  return 0;
}

static void put_step(idx_writer* writer, int step) {
  const int64_t box[6] = {0, 0, 2 * rank, NX, NY, 2 * rank + 2};
  const int64_t ghosts[6] = {1, 0, 0, 0, 0, 0};
  const int64_t extents[4] = {NX, NY, 2, 2};
  static float heat[2][NY][NX + 1];
  int16_t wind[2][2][NY][NX];
  for (int z = 0; z < 2; ++z) {
    for (int y = 0; y < NY; ++y) {
      for (int x = 0; x < NX; ++x) {
        heat[z][y][x + 1] = heat_at(x, y, 2 * rank + z, step);
        wind[0][z][y][x] = (int16_t)(x - y);
        wind[1][z][y][x] = (int16_t)(y * (2 * rank + z) + step);
      }
    }
  }
  idx_writer_begin_step(writer, step, IDX_OVERWRITE);
  idx_writer_set_time(writer, step / 4.0);
  idx_writer_set_attribute(writer, "solver", "rk4");
  idx_writer_put(writer, "heat", box, IDX_FLOAT32, heat, 2 * NY * (NX + 1), ghosts, 0);
  idx_writer_put_array(writer, "wind", IDX_FINEST, box, IDX_INT16, wind, 4, extents, NULL, NULL,
                       IDX_SEPARATE_COMPONENTS | IDX_COPY);
}

static void write_steps(void) {
  static const char* const keys[] = {
      "stored_bytes",  "storage_efficiency", "files",          "partitions",    "aggregators",
      "messages",      "message_bytes",      "buffer_bytes",   "seconds.plan",  "seconds.restructure",
      "seconds.write", "seconds.exchange",   "seconds.encode", "seconds.merge", "seconds.publish",
      "seconds.stage", "seconds.blocked",    "seconds.total"};
  const double origin[3] = {0, -1, 2}, spacing[3] = {1, 0.5, 4};
  int commits = 0;
  idx_writer* writer = idx_writer_create("c.idx", size, IDX_EXISTING_REPLACE);
  idx_writer_add_field(writer, "heat", IDX_FLOAT32, 1, "K");
  idx_writer_add_field(writer, "wind", IDX_INT16, 2, NULL);
  idx_writer_set_geometry(writer, origin, spacing, IDX_CENTRING_CELL);
  idx_writer_set_coordinates(writer, 0, lines, NX + 1);
  idx_writer_set_to_world(writer, to_world);
  idx_writer_set_option(writer, "codec", "zip");
  idx_writer_set_config(writer, "options.toml");
  idx_writer_add_override(writer, "sync=off");
  idx_writer_on_commit(writer, count_commit, &commits);
  OK(idx_writer_open_mpi(writer, MPI_COMM_WORLD));
  const char* text = NULL;
  CHECK(idx_writer_option(writer, "codec", &text) == IDX_OK && strcmp(text, "lz4") == 0);

  for (int step = 0; step <= 20; step += 10) {
    idx_report* report = NULL;
    int64_t entries = 0;
    put_step(writer, step);
    OK(idx_writer_commit(writer, &report));
    CHECK(idx_report_count(report, &entries) == IDX_OK && entries == 1);
    CHECK(figure(report, "step") == step && figure(report, "sample_bytes") == NX * NY * NZ * 8);
    for (size_t i = 0; i < sizeof keys / sizeof *keys; ++i) CHECK(figure(report, keys[i]) >= 0);
    CHECK(idx_report_warnings(report, &text) == IDX_OK && *text == '\0');
    OK(idx_report_free(report));
  }
  put_step(writer, 30);
  if (rank == 1) idx_writer_fail(writer, "it diverged");
  CHECK(idx_writer_commit(writer, NULL) != IDX_OK && strstr(idx_error_message(), "it diverged") != NULL);
  put_step(writer, 40);
  OK(idx_writer_discard_step(writer));

  int64_t count = 0, number = 0;
  double time = 0;
  OK(idx_writer_wait(writer, NULL));
  CHECK(idx_writer_remove_steps(writer, 0, 5, 1, &count) == IDX_OK && count == 1);
  CHECK(idx_writer_step_count(writer, &count) == IDX_OK && count == 2);
  CHECK(idx_writer_step(writer, 1, &number, &time) == IDX_OK && number == 20 && time == 5);
  OK(idx_writer_close(writer, NULL));
  CHECK(commits == (rank == 0 ? 3 : 0));
}

static void query(const idx_reader* reader) {
  int64_t box[6], stride[3], count = 0, number = 0;
  double origin[3], spacing[3], matrix[12], time = 0;
  const double* found = NULL;
  const char *name = NULL, *text = NULL;
  int value = 0;
  idx_type type = 0;
  CHECK(idx_reader_box(reader, box) == IDX_OK && memcmp(box, whole, sizeof box) == 0);
  OK(idx_reader_geometry(reader, origin, spacing, &value));
  CHECK(origin[1] == -1 && spacing[2] == 4 && value == IDX_CENTRING_CELL);
  CHECK(idx_reader_coordinates(reader, 0, &found, &count) == IDX_OK && count == NX + 1 && found[5] == 25);
  CHECK(idx_reader_to_world(reader, matrix) == IDX_OK && matrix[0] == -1 && matrix[3] == 5);
  CHECK(idx_reader_finest_level(reader, &value) == IDX_OK && value == 7);
  CHECK(idx_reader_level_stride(reader, 0, stride) == IDX_OK && stride[0] == 8 && stride[2] == 4);
  CHECK(idx_reader_field_count(reader, &count) == IDX_OK && count == 2);
  OK(idx_reader_field(reader, 0, &name, &type, &value, &text));
  CHECK(strcmp(name, "heat") == 0 && type == IDX_FLOAT32 && value == 1 && strcmp(text, "K") == 0);
  CHECK(idx_reader_step_count(reader, &count) == IDX_OK && count == 2);
  CHECK(idx_reader_step(reader, 0, &number, &time) == IDX_OK && number == 10 && time == 2.5);
  CHECK(idx_reader_holds(reader, 10, "wind", &value) == IDX_OK && value == 1);
  CHECK(idx_reader_attribute_count(reader, 10, &count) == IDX_OK && count == 1);
  CHECK(idx_reader_attribute(reader, 10, 0, &name, NULL) == IDX_OK && strcmp(name, "solver") == 0);
  CHECK(idx_reader_find_attribute(reader, 10, "solver", &text) == IDX_OK && strcmp(text, "rk4") == 0);
}

static void read_step(void) {
  const int64_t stride[3] = {2, 1, 3}, extents[4] = {2, NX, NY, NZ};
  float heat[NX / 2][NY][2];
  int16_t wind[NZ][NY][NX][2];
  idx_reader* reader = NULL;
  idx_report* report = NULL;
  CHECK(idx_reader_open_mpi("absent.idx", MPI_COMM_WORLD, &reader) == IDX_ERROR_NOT_FOUND && reader == NULL);
  OK(idx_reader_open_mpi("c.idx", MPI_COMM_WORLD, &reader));
  query(reader);
  idx_reader_fail(reader, "never mind");
  OK(idx_reader_discard(reader));
  idx_reader_set_option(reader, "missing", "auto");
  idx_reader_set_option(reader, "damaged", "error");
  idx_reader_set_option(reader, "allow_lossy", "on");
  idx_reader_set_option(reader, "memory_limit", "16MiB");
  idx_reader_get(reader, "heat", whole, stride, IDX_FLOAT32, heat, NX * NY, NULL, IDX_Z_FASTEST);
  idx_reader_get_array(reader, "wind", whole, NULL, IDX_INT16, wind, 4, extents, NULL, NULL, 0);
  OK(idx_reader_perform(reader, 20, &report));
  CHECK(figure(report, "filled_samples") + figure(report, "coarser_samples") + figure(report, "damaged_samples") == 0);
  idx_report_free(report);
  CHECK(heat[2][1][1] == heat_at(4, 1, 3, 20) && wind[3][2][5][0] == 3 && wind[3][2][5][1] == 26);
  OK(idx_reader_close(reader));
}

static void refine_alone(void) {
  const int64_t plane[3] = {4, 2, 1}, ratio[3] = {2, 2, 1};
  const int64_t cells[6] = {0, 0, 0, 2, 1, 1}, patch[6] = {2, 0, 0, 4, 2, 1}, all[6] = {0, 0, 0, 4, 2, 1};
  const double coarse[2] = {1, 2}, fine[4] = {3, 4, 5, 6}, wanted[8] = {1, 1, 3, 4, 1, 1, 5, 6};
  idx_writer* writer = idx_writer_create("c_amr.idx", plane, IDX_EXISTING_ERROR);
  idx_writer_add_field(writer, "density", IDX_FLOAT64, 1, NULL);
  idx_writer_add_refinement(writer, ratio);
  OK(idx_writer_open(writer));
  idx_writer_begin_step(writer, 0, 0);
  idx_writer_set_resolution(writer, "density", "drop_levels", "0");
  idx_writer_put_refined(writer, "density", 0, cells, IDX_FLOAT64, coarse, 2, NULL, 0);
  idx_writer_put_refined(writer, "density", 1, patch, IDX_FLOAT64, fine, 4, NULL, 0);
  OK(idx_writer_commit(writer, NULL));
  OK(idx_writer_close(writer, NULL));

  idx_reader* reader = NULL;
  int64_t count = 0, found[3];
  double values[8], time = 0;
  OK(idx_reader_open("c_amr.idx", &reader));
  CHECK(idx_reader_refinement_count(reader, &count) == IDX_OK && count == 1);
  CHECK(idx_reader_refinement(reader, 0, found) == IDX_OK && memcmp(found, ratio, sizeof ratio) == 0);
  CHECK(idx_reader_step(reader, 0, NULL, &time) == IDX_OK && isnan(time));
  idx_reader_get(reader, "density", all, NULL, IDX_FLOAT64, values, 8, NULL, 0);
  OK(idx_reader_perform(reader, 0, NULL));
  CHECK(memcmp(values, wanted, sizeof wanted) == 0);
  OK(idx_reader_close(reader));
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  CHECK(strchr(idx_version(), '.') != NULL);
  write_steps();
  read_step();
  if (rank == 0) refine_alone();
  return MPI_Finalize();
}
