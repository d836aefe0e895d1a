/* Numbers, shapes, devices and types as the command line spells them. */
#include "cli/cli.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Returns what follows the digits, or null if there are none or they exceed `most`. */
static const char *scan_number(const char *text, uint64_t most, uint64_t *number) {
    if (*text < '0' || *text > '9') return NULL;
    char *end = NULL;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return errno == 0 && *number <= most ? end : NULL;
}

cli_exit cli_parse_number(const char *text, const char *name, uint64_t least, uint64_t most, uint64_t *number) {
    const char *end = scan_number(text, most, number);
    if (end && !*end && *number >= least) return CLI_OK;
    return CLI_FAIL(CLI_USAGE, "%s is '%s': give a whole number from %" PRIu64 " to %" PRIu64, name, text, least, most);
}

cli_exit cli_parse_shape(const char *text, int least, int most, int64_t *sizes, int *count) {
    const char *next = text;
    for (int found = 1; found <= most; found++) {
        uint64_t size = 0;
        const char *end = scan_number(next, INT64_MAX, &size);
        if (!end && size > 0) return CLI_FAIL(CLI_USAGE, "the shape is '%s': a size overflows", text);
        if (!end) break;
        sizes[found - 1] = (int64_t)size;
        if (count) *count = found;
        if (!*end && found >= least) return CLI_OK;
        if (*end != 'x' && *end != 'X') break;
        next = end + 1;
    }
    if (least == most) return CLI_FAIL(CLI_USAGE, "the shape is '%s': give %d sizes joined by x", text, most);
    return CLI_FAIL(CLI_USAGE, "the shape is '%s': give %d to %d sizes joined by x", text, least, most);
}

cli_exit cli_parse_range(const char *text, const char *name, cli_range *range) {
    uint64_t begin = 0, end = 0;
    const char *colon = *text == ':' ? text : scan_number(text, INT64_MAX, &begin);
    bool open = colon && strcmp(colon, ":") == 0;
    const char *rest = open ? "" : colon && *colon == ':' ? scan_number(colon + 1, INT64_MAX, &end) : NULL;
    if (!rest || *rest)
        return CLI_FAIL(CLI_USAGE, "%s is '%s': give FROM:TO in whole numbers from 0, such as 10:20, 10: or :20", name,
                        text);
    if (!open && end < begin) return CLI_FAIL(CLI_USAGE, "%s is '%s': the range ends before it begins", name, text);
    *range = (cli_range){(int64_t)begin, open ? CLI_OPEN_END : (int64_t)end};
    return CLI_OK;
}

cli_exit cli_parse_device(const char *text, int *device) {
    static const char prefix[] = "cuda:";
    uint64_t ordinal = 0;
    bool numbered = strncmp(text, prefix, strlen(prefix)) == 0;
    const char *end = numbered ? scan_number(text + strlen(prefix), INT_MAX, &ordinal) : NULL;
    if (strcmp(text, "auto") == 0)
        *device = MK_AUTO;
    else if (strcmp(text, "cpu") == 0)
        *device = MK_CPU;
    else if (strcmp(text, "cuda") == 0 || (end && !*end))
        *device = (int)ordinal;
    else
        return CLI_FAIL(CLI_USAGE, "--device is '%s': give auto, cpu or cuda:N", text);
    return CLI_OK;
}

cli_exit cli_parse_choice(const char *text, const char *name, const char *const *choices, int *index) {
    char list[256] = "";
    for (*index = 0; choices[*index]; ++*index) {
        if (strcmp(text, choices[*index]) == 0) return CLI_OK;
        const char *joint = choices[*index + 1] ? ", " : " or ";
        size_t used = strlen(list);
        (void)snprintf(list + used, sizeof list - used, "%s%s", used ? joint : "", choices[*index]);
    }
    return CLI_FAIL(CLI_USAGE, "%s is '%s': give %s", name, text, list);
}

cli_exit cli_parse_dtype(const char *text, mk_dtype *dtype) {
    static const mk_dtype types[] = {MK_F32, MK_F64, MK_C64, MK_C128};
    int index = 0;
    CLI_TRY(cli_parse_choice(text, "--dtype", (const char *[]){"f32", "f64", "c64", "c128", NULL}, &index));
    *dtype = types[index];
    return CLI_OK;
}

cli_exit cli_parse_any_dtype(const char *text, mk_dtype *dtype) {
    const char *names[MK_BOOL + 1] = {0};
    for (int i = 0; i < MK_BOOL; i++) names[i] = mk_dtype_name(MK_F32 + i);
    int index = 0;
    CLI_TRY(cli_parse_choice(text, "--dtype", names, &index));
    *dtype = MK_F32 + index;
    return CLI_OK;
}

cli_label cli_device_label(int device) {
    cli_label label = {"cpu"};
    if (device != MK_CPU) (void)snprintf(label.text, sizeof label.text, "cuda:%d", device);
    return label;
}
