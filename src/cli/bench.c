/* matkiln bench: the options, and the loop over cases. The harness is in bench/. */
#include "bench/moves.h"
#include "bench/sweep.h"
#include "cli/cli.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { DEVICE, DTYPE, LAYOUT, DIST, SEED, AGAINST, PLAIN, THREADS, SECONDS, CSV, SWEEP, LONGEST, MEGABYTES };

typedef struct {
    bench_settings settings;
    bench_layout layout;
    bench_random random;
    double seconds;
} request;

static cli_exit parse_seconds(const char *text, double *seconds) {
    char *end = NULL;
    *seconds = strtod(text, &end);
    if (!*end && *seconds >= 1e-4 && *seconds <= 3600) return CLI_OK;
    return CLI_FAIL(CLI_USAGE, "--seconds is '%s': give a number from 0.0001 to 3600", text);
}

static cli_exit parse_options(const char *const *values, request *asked) {
    static const char *const layouts[] = {"NN", "NT", "TN", "TT", NULL};
    int layout = 0, distribution = MK_NORMAL;
    uint64_t threads = 0;
    *asked = (request){.settings = {.plain = values[PLAIN] != NULL, .against = values[AGAINST]},
                       .random = {.dtype = MK_F32}};
    if ((values[LONGEST] || values[MEGABYTES]) && !values[SWEEP])
        return CLI_FAIL(CLI_USAGE, "--longest and --megabytes go with --sweep");
    CLI_TRY(cli_parse_device(values[DEVICE], &asked->settings.device));
    if (!values[AGAINST] && !values[SWEEP]) asked->settings.against = "all";
    if (values[LAYOUT]) CLI_TRY(cli_parse_choice(values[LAYOUT], "--layout", layouts, &layout));
    if (values[DIST]) CLI_TRY(cli_parse_choice(values[DIST], "--dist", bench_distributions, &distribution));
    if (values[SEED]) CLI_TRY(cli_parse_number(values[SEED], "--seed", 0, UINT64_MAX, &asked->random.seed));
    if (values[THREADS]) CLI_TRY(cli_parse_number(values[THREADS], "--threads", 1, 1024, &threads));
    if (values[SECONDS]) CLI_TRY(parse_seconds(values[SECONDS], &asked->seconds));
    asked->layout = (bench_layout){layouts[layout][0] == 'T', layouts[layout][1] == 'T'};
    asked->random.distribution = (mk_distribution)distribution;
    asked->settings.threads = (int)threads;
    return CLI_OK;
}

static cli_exit race_and_print(const request *asked, const bench_gemm *product, bench_report *report) {
    bench_race race;
    CLI_TRY(bench_race_gemm(report->roster, product, asked->seconds, &race));
    bench_print_race(report, &race);
    return bench_require_right_gemm(&race);
}

/* A shape that fails does not stop the others. */
static cli_exit run_shapes(const request *asked, const char *const *texts, int count, bench_report *report) {
    bench_gemm_shape shape;
    for (int i = 0; i < count; i++) {
        CLI_TRY(bench_parse_gemm_shape(texts[i], &shape));
        int width = (int)strlen(bench_gemm_shape_label(shape).text);
        if (width > report->shape_width) report->shape_width = width;
    }
    cli_exit outcome = CLI_OK;
    for (int i = 0; i < count; i++) {
        CLI_TRY(bench_parse_gemm_shape(texts[i], &shape));
        bench_gemm product = {.layout = asked->layout};
        cli_exit code = bench_random_gemm(report->roster->context, shape, asked->random, &product);
        if (code == CLI_OK) code = race_and_print(asked, &product, report);
        if (code != CLI_OK) outcome = code;
        bench_free_gemm(&product);
    }
    return outcome;
}

static cli_exit run_demo(const request *asked, bench_report *report) {
    const char *large = mk_context_device(report->roster->context) == MK_CPU ? "3000" : "8192";
    const char *const sizes[] = {"100", "250", "500", "1000", "1500", large};
    return run_shapes(asked, sizes, sizeof sizes / sizeof *sizes, report);
}

static bool is_path(const char *operand) {
    return strpbrk(operand, "./") != NULL;
}

static cli_exit run_files(const request *asked, const cli_arguments *arguments, bench_report *report) {
    char **paths = arguments->operands;
    if (arguments->operand_count != 2 || !is_path(paths[0]) || !is_path(paths[1]))
        return CLI_FAIL(CLI_USAGE, "give either shapes or two files, A.npy and B.npy");
    if (arguments->values[DTYPE] || arguments->values[DIST] || arguments->values[SEED])
        return CLI_FAIL(CLI_USAGE, "--dtype, --dist and --seed are for random operands: files are timed as they are");
    bench_gemm product = {.layout = asked->layout};
    cli_exit code = bench_load_gemm(report->roster->context, paths[0], paths[1], &product);
    if (code == CLI_OK) code = race_and_print(asked, &product, report);
    bench_free_gemm(&product);
    return code;
}

static cli_exit run_sweep(const request *asked, const cli_arguments *arguments, bench_report *report) {
    const char *const *values = arguments->values;
    if (arguments->operand_count > 0) return CLI_FAIL(CLI_USAGE, "--sweep draws its own shapes: give no others");
    uint64_t count = 0, longest = 32768, megabytes = 2000;
    CLI_TRY(cli_parse_number(values[SWEEP], "--sweep", 1, 100000, &count));
    if (values[LONGEST]) CLI_TRY(cli_parse_number(values[LONGEST], "--longest", 1, 1 << 30, &longest));
    if (values[MEGABYTES]) CLI_TRY(cli_parse_number(values[MEGABYTES], "--megabytes", 1, 1 << 30, &megabytes));
    bench_sweep sweep = {.count = (int)count,
                         .longest = (int64_t)longest,
                         .most_bytes = (int64_t)megabytes * 1000000,
                         .layout = values[LAYOUT] ? &asked->layout : NULL,
                         .random = asked->random,
                         .budget = asked->seconds};
    return bench_run_sweep(&sweep, report);
}

static cli_exit run_cases(const request *asked, const cli_arguments *arguments, bench_report *report) {
    if (arguments->values[SWEEP]) return run_sweep(asked, arguments, report);
    if (arguments->operand_count == 0) return run_demo(asked, report);
    for (int i = 0; i < arguments->operand_count; i++)
        if (is_path(arguments->operands[i])) return run_files(asked, arguments, report);
    return run_shapes(asked, (const char *const *)arguments->operands, arguments->operand_count, report);
}

static cli_exit run_moves(const request *asked, const cli_arguments *arguments) {
    const char *const *values = arguments->values;
    if (values[DIST] || values[PLAIN] || values[LAYOUT] || values[SWEEP])
        return CLI_FAIL(CLI_USAGE, "--layout, --dist, --plain and --sweep are for products");
    bench_move_request moves = {asked->settings, 0, asked->random.seed, asked->seconds, values[CSV] != NULL};
    if (values[DTYPE]) CLI_TRY(cli_parse_any_dtype(values[DTYPE], &moves.dtype));
    return bench_run_moves(&moves, (const char *const *)arguments->operands, arguments->operand_count);
}

static cli_exit run(const cli_arguments *arguments) {
    request asked;
    CLI_TRY(parse_options(arguments->values, &asked));
    if (arguments->operand_count > 0 && bench_names_moves(arguments->operands[0])) return run_moves(&asked, arguments);
    if (arguments->values[DTYPE]) CLI_TRY(cli_parse_dtype(arguments->values[DTYPE], &asked.random.dtype));
    bench_roster roster = {0};
    bench_report report = {.roster = &roster, .csv = arguments->values[CSV] != NULL};
    cli_exit code = bench_open_roster(&asked.settings, &roster);
    if (code == CLI_OK) code = run_cases(&asked, arguments, &report);
    bench_print_legend(&report);
    bench_close_roster(&roster);
    return code;
}

const cli_command cli_bench = {
    .name = "bench",
    .summary = "Time and check products and data movement beside other libraries",
    .synopsis = "[N | MxNxK | MxNxKxBATCH]... | A.npy B.npy\n"
                "       matkiln bench transpose|in-place ROWSxCOLS[xBATCH]...\n"
                "       matkiln bench slice|paste ROWSxCOLSxOFFSETxCOUNT...\n"
                "       matkiln bench join ROWSxCOLSxPARTS...\n"
                "       matkiln bench moves | random-transposes [COUNT]",
    .example = "matkiln bench 4096 8192x3072x768 --layout NT",
    .most_operands = INT_MAX,
    .options =
        {
            [DEVICE] = {"device", "DEVICE", "cpu, cuda:N, or auto for a GPU where there is one", .fallback = "auto"},
            [DTYPE] = {"dtype", "TYPE", .help = "f32, f64, c64 or c128, or any type for data movement (default: f32)"},
            [LAYOUT] = {"layout", "LAYOUT", .help = "NN, NT, TN or TT: T transposes A or B as stored (default: NN)"},
            [DIST] = {"dist", "NAME", .help = "normal or uniform (default: normal)"},
            [SEED] = {"seed", "N", .help = "seed of the random operands (default: 0)"},
            [AGAINST] = {"against", "LIST",
                         .help =
                             "none, or some of cublas,tiled1,tiled4,memcpy2d,naive or of openblas,blis (default: all)"},
            [PLAIN] = {"plain", .help = "turn the tensor-core splitting off"},
            [THREADS] = {"threads", "N", .help = "CPU threads for every contender (default: OpenMP's)"},
            [SECONDS] = {"seconds", "S", .help = "time for each contender (default: 0.1, or 0.5 on a large product)"},
            [CSV] = {"csv", .help = "print CSV, one row a contender"},
            [SWEEP] = {"sweep", "N", .help = "time N random shapes and layouts beside cuBLAS or OpenBLAS, and sum up"},
            [LONGEST] = {"longest", "N", .help = "the sweep's largest m, n or k (default: 32768)"},
            [MEGABYTES] = {"megabytes", "N", .help = "the sweep's limit on a product's three matrices (default: 2000)"},
        },
    .run = run,
};
