/* Compiled once for each instruction set; the build names the table. */
#include "cpu/kernels/moves/convert.h"
#include "cpu/kernels/moves/rows.h"
#include "cpu/kernels/moves/strips.h"
#include "cpu/kernels/moves/transpose.h"

SPECIALIZED void copy_sized(const mki_move *block, int64_t size) {
    if (block->axes[0].to_step == size && block->axes[1].from_step == size && block->axes[1].length > 1)
        transpose_block(block, size);
    else
        copy_elements(block, size);
}

static void copy_block(const mki_move *block) {
    mki_move_axis row = block->axes[0];
    if (row.length == 1 || (row.from_step == block->size && row.to_step == block->size)) {
        copy_rows(block);
        return;
    }
    switch (block->size) {
    case 1: copy_sized(block, 1); break;
    case 2: copy_sized(block, 2); break;
    case 4: copy_sized(block, 4); break;
    case 8: copy_sized(block, 8); break;
    default: copy_sized(block, 16); break;
    }
}

const mki_move_kernels MKI_KERNELS_NAME = {
    .copy = copy_block,
    .stream = stream_rows,
    .stream_strip = stream_strip,
    .fence = fence,
    .convert = convert,
};
