#ifndef IDX_IDX_H
#define IDX_IDX_H

// libidx for C99. Link idx::c, and include <idx/idx_mpi.h> to work on many ranks.
//
// Calls are local unless they say that they are collective. Local calls describe work, and a collective call does it.
// A writer or reader remembers a mistake in such a local call, and the collective call then fails with it on all
// ranks. So only the status of collective calls and of queries needs a look. No call prints, exits or aborts.
//
// Positions count from 0, in the order x, y, z. A box is X0, Y0, Z0, X1, Y1, Z1 and half-open. Texts are UTF-8.
// Arguments are copied, except the values of a put or a get. Any result's pointer may be NULL if it is not wanted.
// Texts and lists that a call gives stay the library's, and last as long as it says. Handles are the caller's to end.

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Handles. One that is NULL, or whose object is gone, gives IDX_ERROR_INVALID_ARGUMENT. The other ranks cannot be
/// told of that. One thread at a time may use a handle, and different threads may use different ones.
typedef struct idx_writer idx_writer;
typedef struct idx_reader idx_reader;
typedef struct idx_report idx_report;

/// Later releases may add errors.
typedef int idx_status;
enum {
  IDX_OK = 0,
  IDX_ERROR_INTERNAL = 1,
  IDX_ERROR_INVALID_ARGUMENT = 2,
  IDX_ERROR_NOT_FOUND = 3,       ///< No such file, dataset, field, step or attribute.
  IDX_ERROR_ALREADY_EXISTS = 4,  ///< Going on would overwrite something, and that was not asked for.
  IDX_ERROR_UNSUPPORTED = 5,
  IDX_ERROR_IO = 6,
  IDX_ERROR_DAMAGED = 7,
  IDX_ERROR_NEVER_WRITTEN = 8,
  IDX_ERROR_OFFLINE = 9,  ///< The step's directory was purged or archived.
  IDX_ERROR_BUSY = 10,    ///< Another writer holds the dataset.
  IDX_ERROR_STALE = 11    ///< The step was replaced or removed since the reader was opened.
};

typedef int idx_type;
enum {
  IDX_INT8 = 1,
  IDX_UINT8 = 2,
  IDX_INT16 = 3,
  IDX_UINT16 = 4,
  IDX_INT32 = 5,
  IDX_UINT32 = 6,
  IDX_INT64 = 7,
  IDX_UINT64 = 8,
  IDX_FLOAT32 = 9,
  IDX_FLOAT64 = 10
};

/// What a writer does about a dataset that is there already.
enum {
  IDX_EXISTING_ERROR = 0,
  IDX_EXISTING_APPEND = 1,  ///< Add steps to it. Its size must be the writer's, and its geometry stays.
  IDX_EXISTING_REPLACE = 2  ///< Drop it, once the first new step is safely on disk.
};

/// Sample i lies on grid line i, or midway between the lines i and i + 1.
enum { IDX_CENTRING_NODE = 0, IDX_CENTRING_CELL = 1 };

/// Flags of a step.
enum {
  IDX_OVERWRITE = 1,  ///< It may replace a step that has its number.
  IDX_PARTIAL = 2     ///< Its patches may leave gaps, which read as never written.
};

/// Flags of an array. With none, x runs fastest and a sample's components lie side by side: a[z][y][x][component].
enum {
  IDX_SEPARATE_COMPONENTS = 4,  ///< a[component][z][y][x]
  IDX_Z_FASTEST = 8,            ///< a[x][y][z]
  IDX_COPY = 16                 ///< The put copies the values, so they may change or go at once.
};

/// In place of a refinement level.
enum { IDX_FINEST = -1 };

/// The library's release, such as "0.1.0", as static text.
const char* idx_version(void);

/// One line on the last call of this thread that failed. It lasts until the next failure.
const char* idx_error_message(void);

// ---- Describing a dataset. All ranks give the same, and idx_writer_open reports any mistake.

/// Makes a writer that is not yet open; end it with idx_writer_close. `path` is the header, NAME.idx. `size` is that
/// of the whole grid, with 1 in z for 2D data. Gives NULL only if memory is out.
idx_writer* idx_writer_create(const char* path, const int64_t size[3], int existing);

/// `units` may be NULL. A field can also be added to an open writer, and the next commit then declares it.
idx_status idx_writer_add_field(idx_writer* writer, const char* name, idx_type type, int components, const char* units);

/// NULL stands for an origin of 0 or a spacing of 1.
idx_status idx_writer_set_geometry(idx_writer* writer, const double origin[3], const double spacing[3], int centring);

/// Stretches axis 0, 1 or 2. `lines` rise, with one for each node of the whole grid, or one more than it has cells.
idx_status idx_writer_set_coordinates(idx_writer* writer, int axis, const double* lines, int64_t count);

/// For a rotated, mirrored or sheared grid: the map from its frame to the world, as three rows of four numbers.
idx_status idx_writer_set_to_world(idx_writer* writer, const double matrix[12]);

/// For AMR: adds a refinement level, which is finer than the one before by `ratio`, in powers of two. The dataset's
/// size and geometry are those of the finest level.
idx_status idx_writer_add_refinement(idx_writer* writer, const int64_t ratio[3]);

/// Takes any key of `--set KEY=VALUE`.
idx_status idx_writer_set_option(idx_writer* writer, const char* key, const char* value);

/// Names a TOML file, whose options take precedence over those above. IDX_CONFIG names one in its place.
idx_status idx_writer_set_config(idx_writer* writer, const char* path);

/// Takes a text "KEY=VALUE", such as one from a command line. It takes precedence over the file.
idx_status idx_writer_add_override(idx_writer* writer, const char* assignment);

/// Rank 0 calls it for each published step, inside one of the writer's collective calls. It cannot use the writer.
/// `path` and `report` last until it returns. Any result but 0 becomes one of the step's warnings. `context`
/// must last until the writer is closed.
typedef int (*idx_commit_callback)(const char* path, const idx_report* report, void* context);
idx_status idx_writer_on_commit(idx_writer* writer, idx_commit_callback callback, void* context);

/// Opens the writer for one process, which needs no MPI. The dataset appears with its first step. Gives IDX_ERROR_BUSY
/// while another writer has it. Close the writer also after a failure.
idx_status idx_writer_open(idx_writer* writer);

/// Collective. idx_writer_open_mpi for a communicator of Fortran's. It is unsupported in a build without MPI.
idx_status idx_writer_open_mpi_fortran(idx_writer* writer, int communicator);

// ---- Describing a step. idx_writer_commit reports any mistake.

/// Step numbers run from 0 to 2^31 - 1. All ranks give the same number and flags. One step is begun at a time.
idx_status idx_writer_begin_step(idx_writer* writer, int64_t number, int flags);

/// The physical time and the attributes that are stored are rank 0's.
idx_status idx_writer_set_time(idx_writer* writer, double time);
idx_status idx_writer_set_attribute(idx_writer* writer, const char* name, const char* value);

/// Gives the step, or one `field` in it unless that is NULL, a resolution of its own in place of the options'. The keys
/// are drop_levels, keep_box, keep_above, keep_below and quota. All ranks give the same.
idx_status idx_writer_set_resolution(idx_writer* writer, const char* field, const char* key, const char* value);

/// Hands over the samples of `box`, any number of times. `values` is borrowed, and must not change, until the commit
/// returns or the step is discarded, unless `flags` has IDX_COPY. `length` is the number of values in it, with all
/// components and ghost cells. `ghosts` is NULL, or the layers around the box that are not written: below x, y and z,
/// and then above them.
idx_status idx_writer_put(idx_writer* writer, const char* field, const int64_t box[6], idx_type type,
                          const void* values, int64_t length, const int64_t ghosts[6], int flags);

/// The same for AMR data. `box` counts the cells of its own level, and level 0 is the coarsest.
idx_status idx_writer_put_refined(idx_writer* writer, const char* field, int refinement, const int64_t box[6],
                                  idx_type type, const void* values, int64_t length, const int64_t ghosts[6],
                                  int flags);

/// The same for an array that knows its shape. Its dimensions are those of the components and then x, y, z, or with
/// IDX_SEPARATE_COMPONENTS the other way round. Any of extent 1 may be left out, and x, y, z may be joined into one,
/// or all of them. `strides` are in bytes and may be negative; NULL stands for no gaps, the first dimension fastest.
idx_status idx_writer_put_array(idx_writer* writer, const char* field, int refinement, const int64_t box[6],
                                idx_type type, const void* first, int dimensions, const int64_t* extents,
                                const int64_t* strides, const int64_t ghosts[6], int flags);

/// Makes the next open, commit or close fail on all ranks with `message`, as after a mistake.
idx_status idx_writer_fail(idx_writer* writer, const char* message);

/// Forgets the step that was begun, and any mistake in it.
idx_status idx_writer_discard_step(idx_writer* writer);

// ---- Writing. `report` gets a new report for idx_report_free, or NULL after a failure.

/// Collective. Writes and publishes the step, which is whole or absent whatever fails, and ends it either way. Each
/// field that any rank put must cover the grid exactly once, unless the step is IDX_PARTIAL; for AMR, that holds of
/// level 0. Under the option `async` it returns once the arrays may be changed, and may give the error of an earlier
/// step. After an error the writer can go on with another step.
idx_status idx_writer_commit(idx_writer* writer, idx_report** report);

/// Collective. Returns once every committed step is published, or gives the error of one that will not be. The report
/// has an entry for each asynchronous commit that has ended since the last wait.
idx_status idx_writer_wait(idx_writer* writer, idx_report** report);

/// Collective. Removes those of the steps first, first + stride, ... up to and including `last` that exist. Under
/// `async` it waits first. If a pending step fails, it gives that error and removes nothing.
idx_status idx_writer_remove_steps(idx_writer* writer, int64_t first, int64_t last, int64_t stride, int64_t* removed);

/// Collective if the writer is open. Waits, and frees the writer, also if it fails. A step that was neither committed
/// nor discarded is an error, as is any mistake not yet reported. Call it before MPI_Finalize.
idx_status idx_writer_close(idx_writer* writer, idx_report** report);

/// Queries of an open writer. The published steps are in rising order, and `time` is NaN for one that has none.
idx_status idx_writer_step_count(const idx_writer* writer, int64_t* count);
idx_status idx_writer_step(const idx_writer* writer, int64_t index, int64_t* number, double* time);

/// The value in force, with the file and the overrides. It lasts until this is called again, or the writer is closed.
idx_status idx_writer_option(const idx_writer* writer, const char* key, const char** value);

// ---- Reading. A reader sees the steps as they were when it was opened.

/// Opens a dataset for one process, which needs no MPI. `reader` gets NULL after a failure.
idx_status idx_reader_open(const char* path, idx_reader** reader);

/// Collective. idx_reader_open_mpi for a communicator of Fortran's. It is unsupported in a build without MPI.
idx_status idx_reader_open_mpi_fortran(const char* path, int communicator, idx_reader** reader);

/// The keys are missing (auto, error, fill, coarser), damaged (error, fill), allow_lossy (on, off) and memory_limit
/// (a size). All ranks give the same. idx_reader_perform reports any mistake in this call and the next four.
idx_status idx_reader_set_option(idx_reader* reader, const char* key, const char* value);

/// Asks for the samples of `box`, any number of times. `values` is borrowed until perform returns, which fills all but
/// its ghost cells. With a `stride` that is not NULL, these are the samples X0, X0 + stride[0], ... below X1, and so on
/// for y and z. The other arguments are those of idx_writer_put.
idx_status idx_reader_get(idx_reader* reader, const char* field, const int64_t box[6], const int64_t stride[3],
                          idx_type type, void* values, int64_t length, const int64_t ghosts[6], int flags);

/// The same for an array that knows its shape, as idx_writer_put_array takes it.
idx_status idx_reader_get_array(idx_reader* reader, const char* field, const int64_t box[6], const int64_t stride[3],
                                idx_type type, void* first, int dimensions, const int64_t* extents,
                                const int64_t* strides, const int64_t ghosts[6], int flags);

/// Makes the next perform fail on all ranks with `message`, as after a mistake.
idx_status idx_reader_fail(idx_reader* reader, const char* message);

/// Forgets the gets, and any mistake, since the last perform.
idx_status idx_reader_discard(idx_reader* reader);

/// Collective, also for ranks that want nothing. Fills the gets' arrays from `step`, and forgets them either way.
/// After an error they may be partly filled. `report` gets a new report for idx_report_free, or NULL after a failure.
idx_status idx_reader_perform(idx_reader* reader, int64_t step, idx_report** report);

/// Collective. Frees the reader, also if it fails. A get that was neither performed nor discarded is an error, as is
/// any mistake not yet reported.
idx_status idx_reader_close(idx_reader* reader);

// ---- Queries of a reader. Their errors reach this rank alone. Texts and lists last until the reader is closed.

idx_status idx_reader_box(const idx_reader* reader, int64_t box[6]);
idx_status idx_reader_geometry(const idx_reader* reader, double origin[3], double spacing[3], int* centring);
/// `count` gets 0 for an axis that is evenly spaced.
idx_status idx_reader_coordinates(const idx_reader* reader, int axis, const double** lines, int64_t* count);
/// The identity for a grid that has no such map.
idx_status idx_reader_to_world(const idx_reader* reader, double matrix[12]);

/// The ratio at `index` leads from that refinement level to the next. Data that is not AMR has none.
idx_status idx_reader_refinement_count(const idx_reader* reader, int64_t* count);
idx_status idx_reader_refinement(const idx_reader* reader, int64_t index, int64_t ratio[3]);

/// The levels up to `level` hold the samples at multiples of `stride`, so a read of those touches no finer level.
idx_status idx_reader_finest_level(const idx_reader* reader, int* level);
idx_status idx_reader_level_stride(const idx_reader* reader, int level, int64_t stride[3]);

idx_status idx_reader_field_count(const idx_reader* reader, int64_t* count);
idx_status idx_reader_field(const idx_reader* reader, int64_t index, const char** name, idx_type* type, int* components,
                            const char** units);

/// The steps are in rising order, and `time` is NaN for one that has none.
idx_status idx_reader_step_count(const idx_reader* reader, int64_t* count);
idx_status idx_reader_step(const idx_reader* reader, int64_t index, int64_t* number, double* time);

/// These take a step's number, and read its record. `holds` gets 1 or 0, also for a field that the dataset lacks.
idx_status idx_reader_holds(const idx_reader* reader, int64_t step, const char* field, int* holds);
idx_status idx_reader_attribute_count(const idx_reader* reader, int64_t step, int64_t* count);
idx_status idx_reader_attribute(const idx_reader* reader, int64_t step, int64_t index, const char** name,
                                const char** value);
idx_status idx_reader_find_attribute(const idx_reader* reader, int64_t step, const char* name, const char** value);

// ---- Reports. They are the same on all ranks, and have an entry for each step.

idx_status idx_report_count(const idx_report* report, int64_t* count);

/// One figure of an entry, such as "step", "stored_bytes" or "seconds.total". An unknown key's error lists the others.
idx_status idx_report_value(const idx_report* report, int64_t index, const char* key, double* value);

/// What went wrong without harm to a step, or what a read made up: a line for each, each with its line end. Show it
/// to the user. It lasts as long as the report.
idx_status idx_report_warnings(const idx_report* report, const char** text);

/// NULL does nothing.
idx_status idx_report_free(idx_report* report);

#ifdef __cplusplus
}
#endif

#endif
