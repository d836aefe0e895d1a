#include "io/decimal.h"

#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <cstring>

namespace {

template <typename Integer> const char *scan_integer(const char *text, const char *end, Integer *value) {
    std::from_chars_result result = std::from_chars(text, end, *value);
    return result.ec == std::errc() ? result.ptr : nullptr;
}

template <typename Number> char *print(char *text, Number value) {
    return std::to_chars(text, text + MKI_MOST_NUMBER_CHARS, value).ptr;
}

/* from_chars tells that a number is out of range, but not at which end. */
[[gnu::cold, gnu::noinline]] bool underflows(const char *text, const char *end, double *value) {
    static locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
    size_t length = static_cast<size_t>(end - text);
    char room[2048] = ""; /* a failed allocation would pass for an overflow, so no sensible number needs one */
    char *copy = length < sizeof room ? static_cast<char *>(memcpy(room, text, length)) : strndup(text, length);
    *value = copy && plain ? strtod_l(copy, nullptr, plain) : INFINITY;
    if (copy != room) free(copy);
    return std::isfinite(*value);
}

} // namespace

const char *mki_scan_double(const char *text, const char *end, double *value) {
    std::from_chars_result result = std::from_chars(text, end, *value);
    if (result.ec == std::errc()) return result.ptr;
    return result.ec == std::errc::result_out_of_range && underflows(text, result.ptr, value) ? result.ptr : nullptr;
}

const char *mki_scan_signed(const char *text, const char *end, int64_t *value) {
    return scan_integer(text, end, value);
}

const char *mki_scan_unsigned(const char *text, const char *end, uint64_t *value) {
    return scan_integer(text, end, value);
}

char *mki_print_double(char *text, double value) {
    return print(text, value);
}

/* Readers take text as a double and then narrow it, and on rare floats those two roundings miss. */
char *mki_print_float(char *text, float value) {
    char *end = print(text, value);
    double read = 0;
    std::from_chars(text, end, read);
    return static_cast<float>(read) == value ? end : print(text, static_cast<double>(value));
}

char *mki_print_signed(char *text, int64_t value) {
    return print(text, value);
}

char *mki_print_unsigned(char *text, uint64_t value) {
    return print(text, value);
}
