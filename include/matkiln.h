/* matkiln: dense matrices on NVIDIA GPUs and on the CPU.
 *
 * Inputs come first and the output last, as in BLAS. No call prints, exits or aborts. A failure returns a status,
 * mk_last_error() names the cause, and the output is untouched when the arguments are at fault. */
#ifndef MATKILN_H
#define MATKILN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MK_VERSION "0.1.0"

#ifdef __cplusplus
extern "C" {
#endif
#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

/* ---- Statuses, types and devices ---- */

typedef enum {
    MK_OK = 0,
    MK_INVALID = 1,      /* the arguments are at fault */
    MK_UNSUPPORTED = 2,  /* a meaningful request that the library does not serve */
    MK_NO_MEMORY = 3,    /* an allocation failed */
    MK_NO_DEVICE = 4,    /* no such GPU, no driver, or a build without CUDA */
    MK_DEVICE_ERROR = 5, /* CUDA reported a failure */
    MK_FILE_ERROR = 6    /* a file is missing, malformed or cannot be written */
} mk_status;

typedef int32_t mk_dtype;
enum {
    MK_F32 = 1,
    MK_F64 = 2,
    MK_C64 = 3,  /* two floats, the real part first */
    MK_C128 = 4, /* two doubles */
    MK_F16 = 5,
    MK_BF16 = 6,
    MK_I8 = 7,
    MK_I16 = 8,
    MK_I32 = 9,
    MK_I64 = 10,
    MK_U8 = 11,
    MK_U16 = 12,
    MK_U32 = 13,
    MK_U64 = 14,
    MK_BOOL = 15 /* one byte, 0 or 1 */
};

/* A device is MK_CPU or a CUDA ordinal. For mk_create, MK_AUTO takes the current GPU, else the CPU. */
enum { MK_AUTO = -2, MK_CPU = -1 };

typedef struct {
    char name[256];
    char kernels[32];     /* the kernels in use: "hopper", "portable", "avx512", "avx2" or "generic" */
    int32_t processors;   /* multiprocessors of a GPU, or the CPU's default number of threads */
    int32_t capability;   /* 90 for compute capability 9.0; 0 for the CPU */
    int64_t memory_bytes; /* installed, not free */
} mk_device_info;

/* This thread's last failure, in words. The text lasts until the thread's next failure. */
const char *mk_last_error(void);
/* The version of the loaded library; MK_VERSION is the header's. */
const char *mk_version(void);
/* "MK_OK", "MK_INVALID" and so on. */
const char *mk_status_name(mk_status status);
/* "f32", "c128", "bool" and so on; "unknown" for a value that is no type. */
const char *mk_dtype_name(mk_dtype dtype);
/* Bytes in one element; 0 for a value that is no type. */
size_t mk_dtype_size(mk_dtype dtype);
/* The number of GPUs: 0 without a driver, or in a build without CUDA. */
int mk_device_count(void);
mk_status mk_describe_device(int device, mk_device_info *info);

/* ---- Views ---- */

/* A view that owns nothing. Element (i, j) of matrix p is data[p * batch_stride + i * row_stride + j * col_stride].
 * Strides count elements and may be negative, or zero in an input. An input with batch 1 is broadcast. */
typedef struct {
    void *data;
    int64_t rows, cols, batch;
    int64_t row_stride, col_stride, batch_stride;
    mk_dtype dtype;
    int32_t device;
} mk_matrix;

/* Views cost nothing and nest. A range out of bounds gives a view that every operation refuses by name. */
mk_matrix mk_row_major(const void *data, mk_dtype dtype, int device, int64_t rows, int64_t cols);
mk_matrix mk_col_major(const void *data, mk_dtype dtype, int device, int64_t rows, int64_t cols);
mk_matrix mk_strided(const void *data, mk_dtype dtype, int device, int64_t rows, int64_t cols, int64_t row_stride,
                     int64_t col_stride);
/* `batch` matrices shaped like `first`, each `batch_stride` elements after the last. */
mk_matrix mk_batched(mk_matrix first, int64_t batch, int64_t batch_stride);
mk_matrix mk_transposed(mk_matrix matrix);
mk_matrix mk_slice_rows(mk_matrix matrix, int64_t offset, int64_t count);
mk_matrix mk_slice_cols(mk_matrix matrix, int64_t offset, int64_t count);
/* `count` matrices of a batch, from number `offset` on. */
mk_matrix mk_slice_batch(mk_matrix matrix, int64_t offset, int64_t count);
/* MK_OK for a view that operations accept as an input. Otherwise the error calls it `name`. */
mk_status mk_validate(mk_matrix matrix, const char *name);

/* ---- Arrays: matrices that own their memory ---- */

typedef struct mk_array mk_array;

/* A packed row-major matrix, or a packed batch of them, with undefined contents. */
mk_status mk_alloc(int device, mk_dtype dtype, int64_t rows, int64_t cols, mk_array **array);
mk_status mk_alloc_batch(int device, mk_dtype dtype, int64_t rows, int64_t cols, int64_t batch, mk_array **array);
/* The whole array. The view is valid until mk_free. */
mk_matrix mk_view(const mk_array *array);
/* Dimensions as NumPy counts them: 2 from mk_alloc, 3 from mk_alloc_batch, and the file's from mk_load. */
int mk_rank(const mk_array *array);
/* Accepts null. For a GPU array it waits for the device's queued work. */
void mk_free(mk_array *array);

/* ---- Contexts ---- */

/* A device with its settings. One thread uses a context at a time; separate contexts are independent. */
typedef struct mk_context mk_context;
struct CUstream_st; /* cudaStream_t, without CUDA's headers */

mk_status mk_create(int device, mk_context **context);
/* Accepts null. Queued work still completes, and captured graphs stay valid. */
void mk_destroy(mk_context *context);
int mk_context_device(const mk_context *context);
/* Calls on GPU operands are queued on this stream, at first the default one, and can be captured in a graph.
 * A call that touches host memory returns only when it is complete, and is refused under capture. */
mk_status mk_set_stream(mk_context *context, struct CUstream_st *stream);
/* Waits for the stream and reports any failure of the queued work. On the CPU it has nothing to wait for. */
mk_status mk_sync(mk_context *context);
/* With `plain`, products use ordinary multiply-adds and no tensor-core splitting. Off at first. */
mk_status mk_set_plain(mk_context *context, bool plain);
/* The most CPU threads that a call uses; 0, the default, takes OpenMP's. Results do not depend on it. */
mk_status mk_set_threads(mk_context *context, int threads);

/* Caps the GPU workspace of a call, by default at an eighth of the device's memory. Larger jobs run in blocks,
 * and a product that gets no workspace takes a route that needs none. */
mk_status mk_set_workspace_limit(mk_context *context, size_t bytes);
/* Lends the context GPU memory to use as its only workspace: nothing is allocated, and a captured graph gets no
 * allocation nodes. It must outlive the queued calls and graphs that use it, and no two of those may run at once.
 * Null takes the loan back, and so does a change of stream. */
mk_status mk_set_workspace(mk_context *context, void *memory, size_t bytes);
/* Gives the context's cached workspace and pinned buffers back to the system. On a GPU it first waits for the stream.
 */
mk_status mk_release_workspace(mk_context *context);

/* ---- Products ---- */

/* c = alpha * a * b + beta * c, within the contract of docs/accuracy.md, for operands of one type (MK_F32, MK_F64,
 * MK_C64 or MK_C128) on the context's device. beta = 0 never reads c; alpha = 0 never reads a or b. c must not overlap
 * a, b or itself. With a GPU context any operand may be in host memory, and larger than the device's. A failure other
 * than MK_DEVICE_ERROR leaves c untouched. */
mk_status mk_gemm(mk_context *context, double alpha, mk_matrix a, mk_matrix b, double beta, mk_matrix c);

/* Start from MK_GEMM_DEFAULTS. `size` lets later versions add fields. */
typedef struct {
    size_t size;
    double alpha_imag, beta_imag;  /* the imaginary parts of alpha and beta; 0 for real operands */
    bool conjugate_a, conjugate_b; /* use the operand's complex conjugate; no effect on a real one */
    /* 1 x n for one value a column of c, m x 1 for one a row, or 1 x 1; batch 1 or c's; of c's type, and not
     * overlapping it. A zeroed view means none. */
    mk_matrix bias;
} mk_gemm_options;
#define MK_GEMM_DEFAULTS                                                                                               \
    {                                                                                                                  \
        sizeof(mk_gemm_options), 0, 0, false, false, {                                                                 \
            NULL, 0, 0, 0, 0, 0, 0, 0, 0                                                                               \
        }                                                                                                              \
    }

/* c = alpha * a * b + beta * c + bias: mk_gemm with options. */
mk_status mk_gemm_with(mk_context *context, double alpha, mk_matrix a, mk_matrix b, double beta, mk_matrix c,
                       const mk_gemm_options *options);

typedef struct {
    char route[32];         /* such as "split", "residue" or "cpu"; "none" when there is nothing to do */
    char description[256];  /* tiles, blocks and launches, for people to read */
    size_t workspace_bytes; /* what mk_set_workspace must lend for this plan */
    double seconds;         /* a rough estimate of a GPU's time on ordinary data; 0 where there is none */
} mk_plan_info;

/* The plan that mk_gemm would follow with these arguments and the context's settings. Nothing is read or run. */
mk_status mk_plan_gemm(mk_context *context, double alpha, mk_matrix a, mk_matrix b, double beta, mk_matrix c,
                       mk_plan_info *plan);
mk_status mk_plan_gemm_with(mk_context *context, double alpha, mk_matrix a, mk_matrix b, double beta, mk_matrix c,
                            const mk_gemm_options *options, mk_plan_info *plan);

/* Errors are in units of u * (|alpha||a||b| + |beta||c| + |bias|), element by element; u is 2^-24 or 2^-53. */
typedef struct {
    bool passed;
    int64_t checked, failed; /* elements; of a large c a sample is checked, and the rest screened for a stray one */
    double bound;            /* the contract's: k + 2, or k + 4 with alpha, beta or a bias; 2k for k if complex */
    double worst_error;      /* infinite for a misplaced Inf or NaN */
    double rms_error;        /* root-mean-square error over root-mean-square value, in units of u */
    int64_t worst_batch, worst_row, worst_col;
} mk_check_report;

/* Judges `c` as the result of mk_gemm against a higher-precision reference. `c_before` holds c as it was before the
 * product, and is ignored when beta = 0. Each operand may be on the CPU or on the context's device. A wrong product
 * is no failure of this call: it returns MK_OK and clears report->passed. */
mk_status mk_check_gemm(mk_context *context, double alpha, mk_matrix a, mk_matrix b, double beta, mk_matrix c_before,
                        mk_matrix c, mk_check_report *report);
mk_status mk_check_gemm_with(mk_context *context, double alpha, mk_matrix a, mk_matrix b, double beta,
                             mk_matrix c_before, mk_matrix c, const mk_gemm_options *options, mk_check_report *report);

/* ---- Moving data ---- */

/* With a GPU context, any operand of these calls may be in host memory, which makes an upload or a download. `to` must
 * not overlap an input or itself. */

/* Copies between views of one shape. With mk_slice_rows or mk_slice_cols on `from` it slices, and on `to` it pastes,
 * leaving every other element untouched. One type is copied bit for bit. Two types convert, rounding once to nearest,
 * ties to even, so that too large a value becomes infinite; a NaN stays a NaN.
 *   Within a GPU: among MK_F16, MK_BF16, MK_F32 and MK_F64.
 *   On the CPU, and between host and device: also from integers and MK_BOOL to those four, and from any type to MK_C64
 *   or MK_C128.
 * Any other pair is MK_UNSUPPORTED. */
mk_status mk_copy(mk_context *context, mk_matrix from, mk_matrix to);

/* mk_copy from mk_transposed(from). Complex elements are not conjugated. */
mk_status mk_transpose(mk_context *context, mk_matrix from, mk_matrix to);

/* Transposes a packed matrix, or each of a packed batch, in its own memory, and updates the view, which keeps its row-
 * or column-major order. The scratch memory is at most a sixteenth of a large matrix. */
mk_status mk_transpose_in_place(mk_context *context, mk_matrix *matrix);

/* Fills `to` with the parts, one below another. They have its type and its columns, and their rows, which may be none,
 * add up to its rows. */
mk_status mk_join_rows(mk_context *context, const mk_matrix *parts, size_t count, mk_matrix to);
/* The same, side by side. */
mk_status mk_join_cols(mk_context *context, const mk_matrix *parts, size_t count, mk_matrix to);

/* ---- Random and printed matrices ---- */

typedef enum {
    MK_UNIFORM = 0, /* on [0, 1) */
    MK_NORMAL = 1   /* mean 0, variance 1 */
} mk_distribution;

/* Fills an MK_F32, MK_F64, MK_C64 or MK_C128 view; each part of a complex element is drawn by itself. An element
 * depends on the seed and on its place in row-major order, not on strides or threads. The CPU and a GPU agree exactly
 * on uniform values, and to rounding on normal ones. */
mk_status mk_fill_random(mk_context *context, mk_distribution distribution, uint64_t seed, mk_matrix to);

/* Writes the matrix as aligned text, a row a line, with six significant digits whatever the locale. Beyond ten rows or
 * columns, or four matrices, it shows the corners, and only those leave a GPU. As with snprintf, at most `capacity`
 * bytes are written, the terminator included, and `length`, unless null, receives the whole text's length. */
mk_status mk_format(mk_context *context, mk_matrix matrix, char *text, size_t capacity, size_t *length);

/* ---- Files ---- */

/* The path "-" is standard input or output. docs/files.md has the formats and their rules. */

/* Reads a .npy, Matrix Market or delimited text file, whichever its first bytes show, into an array on the CPU. A .npy
 * file keeps its type, order and rank: a scalar is 1x1, a vector one row, and three dimensions a batch. Writing to the
 * array never changes the file. A .npy file of 1 MiB or more is mapped, so until mk_free it may be replaced, as mk_save
 * does, or deleted, but not rewritten in place. */
mk_status mk_load(const char *path, mk_array **array);

/* For delimited text. Start from MK_LOAD_DEFAULTS, which works each out from the file. */
typedef struct {
    size_t size;
    int32_t skip_rows;   /* titles and headers, not counting blank lines and comments; or MK_AUTO */
    int32_t skip_cols;   /* labels at the start of each row, or MK_AUTO */
    mk_dtype text_dtype; /* MK_I64 or MK_U64 to read integers exactly, MK_C128, or 0: MK_F64 unless they are complex */
    char delimiter;      /* ',', ';', '|', '\t', ' ' for any run of spaces and tabs, or 0 */
    char decimal;        /* '.', ',' or 0 */
} mk_load_options;
#define MK_LOAD_DEFAULTS                                                                                               \
    { sizeof(mk_load_options), MK_AUTO, MK_AUTO, 0, 0, 0 }

mk_status mk_load_with(const char *path, const mk_load_options *options, mk_array **array);
/* What loading chose that the user should hear of, such as "skipped 1 column of labels", or "". */
const char *mk_load_note(const mk_array *array);

/* Writes a view on the CPU in the format that the name's ending says, and as .npy if it says none. The new file
 * replaces the old only when it is whole, so after a failure a file already at `path` is as it was. Symbolic links are
 * followed and permissions kept. A device or a pipe is written directly, and standard output as CSV. */
mk_status mk_save(const char *path, mk_matrix matrix);

typedef int32_t mk_file_format;
enum { MK_NPY = 1, MK_MTX = 2, MK_CSV = 3, MK_TSV = 4, MK_TXT = 5 /* parted by spaces */ };

/* Start from MK_SAVE_DEFAULTS. `size` lets later versions add fields. */
typedef struct {
    size_t size;
    int32_t rank;          /* 0 for a 1x1 matrix, 1 for a row or a column, 2, 3, or MK_AUTO: 2 if batch is 1, else 3 */
    mk_file_format format; /* or MK_AUTO, for the name's */
} mk_save_options;
#define MK_SAVE_DEFAULTS                                                                                               \
    { sizeof(mk_save_options), MK_AUTO, MK_AUTO }

/* mk_save with options. The rank that mk_rank gives saves a loaded array in the shape that it came in. */
mk_status mk_save_with(const char *path, mk_matrix matrix, const mk_save_options *options);

/* A packed row-major array on the CPU, with the type and sizes of `shape` and undefined contents, that mk_commit saves
 * at `path`. A large .npy file is itself the array's memory, so it can exceed the machine's, and its room on the disk
 * is reserved here. `options` may be null. mk_free without mk_commit leaves `path` as it was. */
mk_status mk_alloc_file(const char *path, mk_matrix shape, const mk_save_options *options, mk_array **array);
/* Saves an array from mk_alloc_file, once. Afterwards the array must not be written. */
mk_status mk_commit(mk_array *array);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif
#endif
