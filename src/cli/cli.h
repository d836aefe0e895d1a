/* What the subcommands share. A function that returns a cli_exit has already printed the cause of any failure. */
#pragma once
#include "matkiln.h"

typedef enum { CLI_OK = 0, CLI_FAILURE = 1, CLI_USAGE = 2 } cli_exit;

/* ---- Subcommands ---- */

enum { CLI_MOST_OPTIONS = 24 };

typedef struct {
    const char *name;       /* without dashes */
    const char *value_name; /* null for a flag */
    const char *help;
    const char *fallback; /* the value when the option is not given, or null */
    char letter;          /* the short form, or 0 */
} cli_option;

typedef struct {
    const char *values[CLI_MOST_OPTIONS]; /* in the order of the options: null if absent, "" for a flag that is set */
    char **operands;
    int operand_count;
    const char *output; /* of a command that writes: -o, or "-" for standard output */
    mk_dtype dtype;     /* of a command that reads or writes: --dtype, or 0 */
    mk_load_options loading;
    mk_save_options saving;
} cli_arguments;

typedef struct {
    const char *name;
    const char *summary;
    const char *synopsis; /* what follows the name in the usage line */
    const char *example;
    int least_operands, most_operands;
    bool operands_end_options; /* what follows the first operand is not ours to parse */
    bool reads, writes;        /* matrices: each brings its common options, which follow the command's own */
    cli_option options[CLI_MOST_OPTIONS];
    cli_exit (*run)(const cli_arguments *arguments);
} cli_command;

extern const cli_command cli_matmul, cli_random, cli_info, cli_bench;
extern const cli_command cli_transpose, cli_slice, cli_paste, cli_join;
extern const cli_command cli_run_program;
extern const cli_command cli_check, cli_convert, cli_show;

/* Parses the arguments, of which the first is the subcommand's name, and runs it or prints its help. */
cli_exit cli_run(const cli_command *command, int argc, char **argv);

/* ---- Failures ---- */

/* Prints "matkiln: " and a line on standard error. */
void cli_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define CLI_FAIL(code, ...) (cli_note(__VA_ARGS__), (code))

#define CLI_TRY(call)                                                                                                  \
    do {                                                                                                               \
        cli_exit tried = (call);                                                                                       \
        if (tried != CLI_OK) return tried;                                                                             \
    } while (0)

/* Turns a library call's status into an exit code. */
static inline cli_exit cli_report(mk_status status) {
    return status == MK_OK ? CLI_OK : CLI_FAIL(CLI_FAILURE, "%s", mk_last_error());
}

/* ---- Values of options and operands. A bad one is wrong usage. ---- */

/* A whole number from `least` to `most`. The message calls it `name`. */
cli_exit cli_parse_number(const char *text, const char *name, uint64_t least, uint64_t most, uint64_t *number);
/* From `least` to `most` sizes joined by x, such as 3x4. `count` may be null. */
cli_exit cli_parse_shape(const char *text, int least, int most, int64_t *sizes, int *count);

enum { CLI_OPEN_END = -1 };
typedef struct {
    int64_t begin, end;
} cli_range;

/* FROM:TO, where a missing FROM is 0 and a missing TO is CLI_OPEN_END. */
cli_exit cli_parse_range(const char *text, const char *name, cli_range *range);
/* "auto" gives MK_AUTO, "cpu" MK_CPU, "cuda" 0 and "cuda:N" N. */
cli_exit cli_parse_device(const char *text, int *device);
/* One of `choices`, which end with null. */
cli_exit cli_parse_choice(const char *text, const char *name, const char *const *choices, int *index);
/* "f32", "f64", "c64" or "c128", the types that products take. */
cli_exit cli_parse_dtype(const char *text, mk_dtype *dtype);
/* The name of any element type, as --dtype takes it. */
cli_exit cli_parse_any_dtype(const char *text, mk_dtype *dtype);

typedef struct {
    char text[72];
} cli_label;

/* "cpu" or "cuda:0", as --device takes it. The text lasts to the end of the calling expression. */
cli_label cli_device_label(int device);
