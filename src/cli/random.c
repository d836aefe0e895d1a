#include "cli/progress.h"
#include "cli/result.h"
#include "cli/types.h"

enum { DISTRIBUTION, SEED };

static cli_exit run(const cli_arguments *arguments) {
    static const char *const distributions[] = {[MK_UNIFORM] = "uniform", [MK_NORMAL] = "normal", NULL};
    int64_t shape[2] = {0};
    mk_dtype dtype = arguments->dtype ? arguments->dtype : MK_F32;
    int distribution = 0;
    uint64_t seed = 0;
    CLI_TRY(cli_parse_shape(arguments->operands[0], 2, 2, shape, NULL));
    CLI_TRY(cli_parse_choice(arguments->values[DISTRIBUTION], "--dist", distributions, &distribution));
    CLI_TRY(cli_parse_number(arguments->values[SEED], "--seed", 0, UINT64_MAX, &seed));
    if (!cli_is_product_type(dtype))
        return CLI_FAIL(CLI_USAGE, "--dtype is '%s': give f32, f64, c64 or c128", mk_dtype_name(dtype));

    cli_result result;
    CLI_TRY(cli_open_result(arguments, mk_row_major(NULL, dtype, MK_CPU, shape[0], shape[1]), 2, &result));
    cli_start_progress("drawing", 0);
    mk_status status = mk_fill_random(result.context, (mk_distribution)distribution, seed, result.view);
    return cli_close_result(&result, cli_report(status));
}

const cli_command cli_random = {
    .name = "random",
    .summary = "Write a seeded random matrix, of f32 by default",
    .synopsis = "ROWSxCOLS [OPTIONS]",
    .example = "matkiln random 1000x500 -o A.npy --dist normal --seed 7",
    .least_operands = 1,
    .most_operands = 1,
    .writes = true,
    .options =
        {
            [DISTRIBUTION] =
                {.name = "dist", .value_name = "NAME", .help = "uniform on [0, 1), or normal", .fallback = "uniform"},
            [SEED] =
                {.name = "seed", .value_name = "N", .help = "the same seed gives the same matrix", .fallback = "0"},
        },
    .run = run,
};
