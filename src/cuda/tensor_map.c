#include "cuda/tensor_map.h"

#include "cuda/device.h"

enum { ALIGNMENT = 16, SWIZZLED_COLS = 32 };

/* The engine fetches boxes of `box_rows` by `box_cols`, with zeros past the edges. Rows of 128 bytes are swizzled. */
static bool map_rows(mk_matrix view, int box_rows, int box_cols, CUtensorMap *map) {
    static _Thread_local __typeof__(cuTensorMapEncodeTiled) *encode;
    if (view.batch_stride == 0) view.batch = 1;
    if (view.rows == 1) view.row_stride = mki_round_up(view.cols, ALIGNMENT);
    if (view.batch == 1) view.batch_stride = view.rows * view.row_stride;
    bool nested =
        view.col_stride == 1 && view.row_stride >= view.cols && view.batch_stride >= view.rows * view.row_stride;
    const cuuint64_t lengths[] = {(cuuint64_t)view.cols, (cuuint64_t)view.rows, (cuuint64_t)view.batch};
    const cuuint64_t strides[] = {(cuuint64_t)view.row_stride * sizeof(float),
                                  (cuuint64_t)view.batch_stride * sizeof(float)};
    if (!nested || ((uintptr_t)view.data | strides[0] | strides[1]) % ALIGNMENT != 0 ||
        (lengths[0] | lengths[1] | lengths[2]) > INT32_MAX / 2 ||
        !mki_find_in_driver("cuTensorMapEncodeTiled", (void **)&encode))
        return false;
    const cuuint32_t box[] = {(cuuint32_t)box_cols, (cuuint32_t)box_rows, 1}, steps[] = {1, 1, 1};
    return encode(map, CU_TENSOR_MAP_DATA_TYPE_UINT32, 3, view.data, lengths, strides, box, steps,
                  CU_TENSOR_MAP_INTERLEAVE_NONE,
                  box_cols == SWIZZLED_COLS ? CU_TENSOR_MAP_SWIZZLE_128B : CU_TENSOR_MAP_SWIZZLE_NONE,
                  CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) == CUDA_SUCCESS;
}

/* Across the lines, a box takes in the padding too. */
static bool map_operand(mk_matrix lines, const mki_staging *tile, CUtensorMap *map) {
    if (!tile->in_vectors || tile->shifted) return false;
    return tile->along_k ? map_rows(lines, tile->lines, tile->depth, map)
                         : map_rows(mk_transposed(lines), tile->depth, tile->pitch, map);
}

void mki_map_fused_work(mki_fused_work *work) {
    const mki_staged_work *staged = &work->staged;
    work->maps_operands =
        map_operand(staged->a, &staged->staged_a, &work->a) && map_operand(staged->b, &staged->staged_b, &work->b);
    const mk_matrix *c = &staged->c;
    work->c_in_quads = c->col_stride == 1 && (c->cols | c->row_stride | c->batch_stride) % 4 == 0 &&
                       (uintptr_t)c->data % ALIGNMENT == 0;
}
