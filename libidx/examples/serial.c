// Writes a 2D field from one process, with no MPI, and reads every second sample back.

#include <idx/idx.h>
#include <stdio.h>

enum { nx = 40, ny = 30 };

static int fail(void) {
  fprintf(stderr, "serial: %s\n", idx_error_message());
  return 1;
}

int main(void) {
  static float height[ny][nx];
  for (int y = 0; y < ny; ++y) {
    for (int x = 0; x < nx; ++x) height[y][x] = (float)(x + 100 * y);
  }

  const int64_t size[3] = {nx, ny, 1};
  const int64_t box[6] = {0, 0, 0, nx, ny, 1};
  idx_writer* writer = idx_writer_create("height.idx", size, IDX_EXISTING_REPLACE);
  idx_writer_add_field(writer, "height", IDX_FLOAT32, 1, "m");
  if (idx_writer_open(writer) != IDX_OK) return fail();
  idx_writer_begin_step(writer, 0, 0);
  idx_writer_put(writer, "height", box, IDX_FLOAT32, height, nx * ny, NULL, 0);
  if (idx_writer_commit(writer, NULL) != IDX_OK) return fail();
  if (idx_writer_close(writer, NULL) != IDX_OK) return fail();

  static float coarse[ny / 2][nx / 2];
  const int64_t stride[3] = {2, 2, 1};
  idx_reader* reader = NULL;
  if (idx_reader_open("height.idx", &reader) != IDX_OK) return fail();
  idx_reader_get(reader, "height", box, stride, IDX_FLOAT32, coarse, nx * ny / 4, NULL, 0);
  if (idx_reader_perform(reader, 0, NULL) != IDX_OK) return fail();
  if (idx_reader_close(reader) != IDX_OK) return fail();

  printf("height at x = 6, y = 4: %.0f\n", coarse[2][3]);
  return 0;
}
