#include "cli/common_options.h"

#include "io/element.h"

enum { OUTPUT, FORMAT, DTYPE, SKIP_ROWS, SKIP_COLS, DELIMITER, DECIMAL, COUNT };
enum { READS = 1, WRITES = 2 };

static const struct {
    int users;
    cli_option option;
} common[COUNT] = {
    [OUTPUT] = {WRITES,
                {.name = "output",
                 .letter = 'o',
                 .value_name = "FILE",
                 .help = "the .npy, .mtx, .csv, .tsv or .txt file to write (default: CSV on standard output)"}},
    [FORMAT] = {WRITES,
                {.name = "format",
                 .value_name = "NAME",
                 .help = "npy, mtx, csv, tsv or txt, whatever the output's name"}},
    [DTYPE] = {READS | WRITES,
               {.name = "dtype",
                .value_name = "TYPE",
                .help = "the type to work in: f16, bf16, f32, f64, c64, c128, i8 to i64, u8 to u64 or bool"}},
    [SKIP_ROWS] = {READS,
                   {.name = "skip-rows", .value_name = "N", .help = "text input has N rows of titles and headers"}},
    [SKIP_COLS] = {READS, {.name = "skip-cols", .value_name = "N", .help = "text input has N columns of labels"}},
    [DELIMITER] = {READS,
                   {.name = "delimiter",
                    .value_name = "NAME",
                    .help = "of text input: comma, semicolon, bar, tab or space"}},
    [DECIMAL] = {READS,
                 {.name = "decimal", .value_name = "NAME", .help = "the decimal mark of text input: point or comma"}},
};

static bool takes(const cli_command *command, int option) {
    return common[option].users & ((command->reads ? READS : 0) | (command->writes ? WRITES : 0));
}

void cli_add_common_options(cli_command *command, int first) {
    for (int option = 0; option < COUNT; option++)
        if (takes(command, option)) command->options[first++] = common[option].option;
}

/* By name, or as the character itself. */
static cli_exit parse_mark(const char *text, const char *option, const char *const *names, const char *marks,
                           char *mark) {
    if (!text) return CLI_OK;
    const char *found = strlen(text) == 1 ? strchr(marks, *text) : NULL;
    int index = found ? (int)(found - marks) : 0;
    if (!found) CLI_TRY(cli_parse_choice(text, option, names, &index));
    *mark = marks[index];
    return CLI_OK;
}

static cli_exit parse_count(const char *text, const char *option, int32_t *count) {
    if (!text) return CLI_OK;
    uint64_t number = 0;
    CLI_TRY(cli_parse_number(text, option, 0, INT32_MAX, &number));
    *count = (int32_t)number;
    return CLI_OK;
}

static cli_exit parse_loading(const char *const *values, mk_dtype dtype, mk_load_options *options) {
    static const char *const delimiters[] = {"comma", "semicolon", "bar", "tab", "space", NULL};
    static const char *const decimals[] = {"point", "comma", NULL};
    *options = (mk_load_options)MK_LOAD_DEFAULTS;
    if (dtype == MK_I64 || dtype == MK_U64) options->text_dtype = dtype; /* a double would round the largest */
    if (mki_is_complex(dtype)) options->text_dtype = MK_C128;
    CLI_TRY(parse_count(values[SKIP_ROWS], "--skip-rows", &options->skip_rows));
    CLI_TRY(parse_count(values[SKIP_COLS], "--skip-cols", &options->skip_cols));
    CLI_TRY(parse_mark(values[DELIMITER], "--delimiter", delimiters, ",;|\t ", &options->delimiter));
    return parse_mark(values[DECIMAL], "--decimal", decimals, ".,", &options->decimal);
}

static cli_exit parse_saving(const char *format, mk_save_options *options) {
    static const char *const formats[] = {"npy", "mtx", "csv", "tsv", "txt", NULL};
    *options = (mk_save_options)MK_SAVE_DEFAULTS;
    if (!format) return CLI_OK;
    int index = 0;
    CLI_TRY(cli_parse_choice(format, "--format", formats, &index));
    options->format = MK_NPY + index;
    return CLI_OK;
}

cli_exit cli_parse_common_options(const cli_command *command, int first, cli_arguments *arguments) {
    const char *values[COUNT] = {0};
    for (int option = 0; option < COUNT; option++)
        if (takes(command, option)) values[option] = arguments->values[first++];
    CLI_TRY(parse_saving(values[FORMAT], &arguments->saving));
    arguments->output = values[OUTPUT] ? values[OUTPUT] : "-";
    if (!*arguments->output) return CLI_FAIL(CLI_USAGE, "-o is empty: name the file to write");
    if (values[DTYPE]) CLI_TRY(cli_parse_any_dtype(values[DTYPE], &arguments->dtype));
    return parse_loading(values, arguments->dtype, &arguments->loading);
}
