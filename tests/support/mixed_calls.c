#include "support/mixed_calls.h"

#include "support/memory.h"

#include <stdio.h>

static mk_matrix transposed_twin(int device, mk_matrix of) {
    void *data = memory_allocate(device, (size_t)(of.rows * of.cols) * mk_dtype_size(of.dtype));
    return mk_row_major(data, of.dtype, device, of.cols, of.rows);
}

static void stop(void *argument) {
    mixer *mix = argument;
    mix->wanted_calls = 0;
    if (mix->has_thread) pthread_join(mix->thread, NULL);
}

mixer *mixer_prepare(const target *on, uint64_t seed) {
    static const struct {
        const char *route;
        mk_dtype dtype;
        int64_t m, n, k;
        bool is_complex, from_host;
    } kinds[MIXED_PRODUCTS] = {{"split", MK_F32, 130, 70, 64},   {"fused", MK_F32, 40, 70, 50},
                               {"residue", MK_F64, 50, 40, 64},  {NULL, MK_F64, 30, 3, 2000},
                               {NULL, MK_F32, 30, 40, 20, true}, {NULL, MK_F32, 20, 30, 40, .from_host = true}};
    mixer *mix = test_alloc(sizeof *mix);
    mix->on = target_with_new_context(on);
    mix->choices.seed = seed;
    for (int i = 0; i < MIXED_PRODUCTS; i++) {
        target typed = *mix->on;
        typed.dtype = kinds[i].dtype;
        product wanted = product_of(kinds[i].m + (int64_t)seed, kinds[i].n, kinds[i].k);
        wanted.is_complex = kinds[i].is_complex;
        wanted.host_a = kinds[i].from_host;
        trial run = trial_prepare(&typed, i == 0 ? with_family(wanted, "scattered_distrust") : wanted);
        run.context->forced.route = on->device == MK_CPU ? NULL : kinds[i].route;
        trial_run(&run);
        mix->products[i] = (mixed_product){run, run.context->forced.route, transposed_twin(on->device, run.c.view),
                                           transposed_twin(MK_CPU, run.c.view)};
    }
    return test_defer(stop, mix);
}

static bool succeeds(mixer *mix, const char *call, mk_status status) {
    mix->calls++;
    if (status != MK_OK) (void)snprintf(mix->failure, sizeof mix->failure, "%s: %s", call, mk_last_error());
    return status == MK_OK;
}

#define CALL(call) succeeds(mix, #call, call)

/* Spoils c, computes it again, and sends it home by way of a transpose in place, a join and a copy. */
static bool take_round(mixer *mix, const mixed_product *chosen) {
    mk_context *context = chosen->run.context;
    mk_matrix c = chosen->run.c.view;
    context->forced.route = chosen->route;
    if (!CALL(mk_fill_random(context, MK_UNIFORM, mix->choices.rolls, c)) || !CALL(trial_multiply(&chosen->run)) ||
        !CALL(mk_transpose_in_place(context, &c)))
        return false;
    int64_t cut = roll(&mix->choices, 0, c.cols);
    const mk_matrix parts[] = {mk_slice_cols(c, 0, cut), mk_slice_cols(c, cut, c.cols - cut)};
    if (!CALL(mk_join_cols(context, parts, COUNT(parts), chosen->joined)) ||
        !CALL(mk_copy(context, chosen->joined, chosen->fetched)))
        return false;
    if (count_differences(chosen->fetched, mk_transposed(chosen->run.c.after)) == 0) return true;
    (void)snprintf(mix->failure, sizeof mix->failure, "product %td has other bits", chosen - mix->products);
    return false;
}

/* Takes and returns what lasts longer than a call. */
static bool churn(mixer *mix) {
    mk_array *array = NULL;
    mixed_product borrowed = PICK(&mix->choices, mix->products);
    bool fine = CALL(target_create_context(mix->on, &borrowed.run.context)) &&
                CALL(mk_set_stream(borrowed.run.context, mix->on->context->stream)) &&
                CALL(mk_alloc(mix->on->device, MK_F32, 300, 300, &array)) && take_round(mix, &borrowed);
    mk_free(array);
    mk_destroy(borrowed.run.context);
    return fine && CALL(mk_release_workspace(mix->on->context));
}

static void *make_calls(void *argument) {
    mixer *mix = argument;
    for (int64_t round = 0; mix->calls < mix->wanted_calls; round++)
        if (!(round % 200 == 20 ? churn(mix) : take_round(mix, &PICK(&mix->choices, mix->products)))) break;
    return NULL;
}

void mixer_start(mixer *mix, int64_t calls) {
    mix->calls = 0;
    mix->wanted_calls = calls;
    mix->has_thread = pthread_create(&mix->thread, NULL, make_calls, mix) == 0;
    REQUIRE(mix->has_thread);
}

void mixer_finish(mixer *mix) {
    pthread_join(mix->thread, NULL);
    mix->has_thread = false;
    CHECK_THAT(!mix->failure[0], "after %lld calls, %s", (long long)mix->calls, mix->failure);
}

void mixer_run(mixer *mix, int64_t calls) {
    mixer_start(mix, calls);
    mixer_finish(mix);
}
