/* Uploads, products and downloads each have a stream, and events keep a slot from being refilled too soon. */
#include "cuda/host_steps.h"

#include "core/error.h"

typedef struct {
    mk_matrix holds; /* a block in host memory, without its repeats */
    int64_t last_step;
} slot;

/* The slots of one operand, which are filled in turn. */
typedef struct {
    char *memory;
    size_t slot_bytes;
    int count;
    int64_t fills;
    slot slots[MKI_MOST_SLOTS];
} shelf;

typedef struct {
    mki_link *link;
    bool overlapped;
    int64_t step;
    shelf shelves[MKI_OPERANDS];
    mk_matrix c_on_host, c_on_device; /* the tile in hand; no data before the first */
} pipeline;

static bool is_same_block(mk_matrix one, mk_matrix other) {
    return one.data == other.data && one.rows == other.rows && one.cols == other.cols && one.batch == other.batch;
}

/* Once the ring has wrapped this is a later step's event, which serves as well. */
static cudaEvent_t end_of_step(const pipeline *line, int64_t step) {
    return line->link->staging->computed[step % MKI_STEP_EVENTS];
}

static mk_matrix in_slot(const pipeline *line, const shelf *of_operand, int index, mk_matrix block) {
    return mki_packed_twin(block, of_operand->memory + (size_t)index * of_operand->slot_bytes,
                           line->link->context->device);
}

/* Replaces a block of an input by its copy on the device, which is uploaded unless a slot still holds it. */
static mk_status place_input(pipeline *line, shelf *of_operand, mk_matrix *block) {
    mk_matrix wanted = mki_without_repeats(*block);
    int index = 0;
    while (index < of_operand->count && !is_same_block(of_operand->slots[index].holds, wanted)) index++;
    if (index == of_operand->count) {
        index = (int)(of_operand->fills++ % of_operand->count);
        slot *taken = &of_operand->slots[index];
        if (taken->holds.data)
            MKI_TRY(mki_cuda_status(cudaStreamWaitEvent(line->link->up, end_of_step(line, taken->last_step), 0),
                                    "ordering an upload"));
        taken->holds = wanted;
        MKI_TRY(mki_upload(line->link, wanted, in_slot(line, of_operand, index, wanted)));
    }
    of_operand->slots[index].last_step = line->step;
    *block = in_slot(line, of_operand, index, *block);
    return MK_OK;
}

static mk_status send_tile_home(pipeline *line) {
    if (!line->c_on_host.data) return MK_OK;
    return mki_queue_download(line->link, line->c_on_device, line->c_on_host,
                              line->overlapped ? end_of_step(line, line->step - 1) : NULL);
}

static mk_status place_output(pipeline *line, mki_host_step *step) {
    shelf *of_c = &line->shelves[MKI_C];
    mki_gemm *block = &step->block;
    if (!is_same_block(line->c_on_host, block->c)) {
        /* A later slab uploads what the one before it sent home. Otherwise one free slot is enough. */
        MKI_TRY(mki_finish_downloads(line->link, step->adds_to_earlier && step->starts_slab ? 0 : of_c->count - 1));
        line->c_on_host = block->c;
        line->c_on_device = in_slot(line, of_c, (int)(of_c->fills++ % of_c->count), block->c);
        if (block->beta != 0 || block->beta_imag != 0) MKI_TRY(mki_upload(line->link, block->c, line->c_on_device));
    }
    block->c = line->c_on_device;
    return MK_OK;
}

static mk_status run_step(pipeline *line, mk_context *inner, mki_host_step step) {
    const mki_link *link = line->link;
    bool c_crosses = line->shelves[MKI_C].count > 0;
    if (c_crosses && !is_same_block(line->c_on_host, step.block.c)) MKI_TRY(send_tile_home(line));
    for (mki_operand which = 0; which < MKI_C; which++) {
        mk_matrix *block = mki_operand_of(&step.block, which);
        if (line->shelves[which].count > 0 && block->data) MKI_TRY(place_input(line, &line->shelves[which], block));
    }
    if (c_crosses) MKI_TRY(place_output(line, &step));
    if (!line->overlapped) return inner->backend->gemm(inner, &step.block);

    MKI_TRY(mki_cuda_status(cudaEventRecord(link->staging->uploaded, link->up), "ordering a product"));
    MKI_TRY(mki_cuda_status(cudaStreamWaitEvent(inner->stream, link->staging->uploaded, 0), "ordering a product"));
    MKI_TRY(inner->backend->gemm(inner, &step.block));
    cudaError_t error = cudaEventRecord(end_of_step(line, line->step), inner->stream);
    return mki_after_writing(mki_cuda_status(error, "ordering a product"));
}

mk_status mki_queue_host_steps(mki_link *link, mk_context *inner, const mki_gemm *product, const mki_host_plan *plan,
                               void *slots, bool *wrote_to_device) {
    pipeline line = {.link = link, .overlapped = plan->steps > 1};
    if (line.overlapped) MKI_TRY(mki_overlap_transfers(link));
    char *next = (char *)slots + -(uintptr_t)slots % MKI_SLOT_ALIGNMENT;
    for (mki_operand which = 0; which < MKI_OPERANDS; which++) {
        line.shelves[which] = (shelf){next, plan->slot_bytes[which], .count = plan->slots[which]};
        next += (size_t)plan->slots[which] * plan->slot_bytes[which];
    }
    for (; line.step < plan->steps; line.step++) {
        MKI_TRY(run_step(&line, inner, mki_host_step_at(product, plan, line.step)));
        *wrote_to_device = plan->slots[MKI_C] == 0;
    }
    return send_tile_home(&line);
}
