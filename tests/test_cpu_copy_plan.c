/* The CPU's blocks, for sizes that no test could afford to copy. */
#include "plan/cpu_copy.h"
#include "support/dice.h"
#include "support/harness.h"

#include <inttypes.h>

static mk_matrix draw_view(dice *choices, mk_dtype dtype, mk_matrix shape) {
    int64_t padding = roll(choices, 0, 1) * roll(choices, 0, 70), spacing = roll(choices, 0, 5) ? 1 : 2;
    const void *data = (const void *)((uintptr_t)roll(choices, 1 << 20, 1 << 21) * mk_dtype_size(dtype));
    bool by_rows = roll(choices, 0, 1);
    int64_t stride = (by_rows ? shape.cols : shape.rows) * spacing + padding;
    mk_matrix first =
        mk_strided(data, dtype, MK_CPU, shape.rows, shape.cols, by_rows ? stride : spacing, by_rows ? spacing : stride);
    return mk_batched(first, shape.batch, stride * (by_rows ? shape.rows : shape.cols));
}

static mki_cpu_copy_plan draw_plan(dice *choices) {
    mk_matrix shape = {.rows = roll(choices, 1, INT64_C(1) << roll(choices, 1, 16))};
    shape.cols = roll(choices, 1, INT64_C(1) << roll(choices, 1, 16));
    shape.batch = roll(choices, 1, INT64_C(1) << 4 * roll(choices, 0, 2));
    mk_dtype from_type = (mk_dtype)roll(choices, MK_F32, MK_BOOL);
    mk_dtype to_type = roll(choices, 0, 1) ? from_type : (mk_dtype)roll(choices, MK_F32, MK_BF16);
    mk_matrix from = draw_view(choices, from_type, shape), to = draw_view(choices, to_type, shape);
    return mki_plan_cpu_copy(mki_plan_copy(from, to), roll(choices, 0, 1));
}

TEST(blocks_cover_each_axis_and_fit_the_buffer) {
    dice choices = {.seed = 1};
    for (int turn = 0; turn < 200000; turn++) {
        mki_cpu_copy_plan plan = draw_plan(&choices);
        const mki_copy_plan *copy = &plan.copy;
        int64_t elements = plan.tile[0] + plan.overlap;
        elements *= (plan.strips ? MKI_STRIP_PIECE : plan.tile[1]) * plan.tile[2];
        int64_t bytes = mki_round_up(plan.gathers * elements * copy->from_size, 64) +
                        mki_round_up((copy->from_dtype != copy->to_dtype) * elements * copy->to_size, 64);
        bool right = bytes <= MKI_CPU_STAGE_BYTES;
        for (int axis = 0; axis < MKI_COPY_AXES; axis++) {
            int64_t last = plan.counts[axis] - 1, length = copy->axes[axis].length;
            right = right && mki_block_end(&plan, axis, 0) > 0 && mki_block_begin(&plan, axis, last) < length &&
                    mki_block_end(&plan, axis, last) == length;
        }
        /* Rows are trimmed at lines, so every cut must fall at the same place within one. */
        if (plan.streams && plan.counts[0] > 1) right = right && plan.tile[0] * copy->to_size % 64 == 0;
        if (!CHECK_THAT(right, "turn %d: %" PRId64 " bytes a block", turn, bytes)) return;
    }
}

TEST(stepping_and_seeking_meet_the_same_blocks) {
    dice choices = {.seed = 2};
    for (int turn = 0; turn < 2000; turn++) {
        mki_cpu_copy_plan plan = draw_plan(&choices);
        int64_t index = roll(&choices, 0, plan.counts[0] * plan.counts[1] * plan.counts[2] - 1);
        mki_block_cursor stepped = mki_find_block(&plan, index);
        for (int step = 1; step < 300; step++) {
            mki_next_block(&plan, &stepped);
            mki_block_cursor sought = mki_find_block(&plan, index + step);
            for (int axis = 0; axis < MKI_COPY_AXES; axis++) REQUIRE(stepped.place[axis] == sought.place[axis]);
        }
    }
}
