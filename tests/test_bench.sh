#!/bin/bash
# What `matkiln bench` prints and how it exits, never how fast anything is. The one argument is the command's path.
set -u
command=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# The peers are not ours to free, and the mock is preloaded ahead of the sanitizer.
printf 'leak:%s\n' libblis libopenblas > "$work/leaks"
# Tracking the thread-local storage of a library loaded at run time crashes the leak checker.
export ASAN_OPTIONS=verify_asan_link_order=0:intercept_tls_get_addr=0:exitcode=99
export LSAN_OPTIONS=suppressions=$work/leaks:print_suppressions=0
status=0

# bench CODE PATTERN ARGUMENT...: exits with CODE and prints *PATTERN* in 120 columns. Only a failure may be WRONG.
bench() {
    local text code
    text=$(LD_PRELOAD=${preload-} "$command" bench --seconds 0.001 "${@:3}" 2>&1)
    code=$?
    if [[ $code != "$1" || $text != *$2* || ($1 == 0 && $text == *WRONG*) ]] ||
        grep -v '^matkiln:' <<< "$text" | grep -q '.\{121\}'; then
        echo "FAILED: bench ${*:3} gave $code and: $text"
        status=1
    fi
}

"$command" random 40x24 -o "$work/e.npy" --dtype f64 || status=1
devices=(cpu)
if "$command" info | grep -q '^cuda:0'; then devices+=(cuda:0); else echo 'SKIPPED: the contenders on a GPU'; fi
for device in "${devices[@]}"; do
    for layout in NN NT TN TT; do
        bench 0 "gemm,$device,f32,33x35x19x3,$layout,normal,matkiln,*,21,3465,ok" \
            33x35x19x3 --device "$device" --layout $layout --csv
    done
    bench 0 'f64 gemm*uniform*17x17x17*ok' 17 --device "$device" --dtype f64 --dist uniform --threads 1 --plain
    bench 0 'layout varied* [NT][NT] *ok' --sweep 12 --longest 300 --megabytes 1 --device "$device"
    bench 0 'f64 gemm*file*40x40x24*ok' "$work/e.npy" "$work/e.npy" --device "$device" --layout NT
done

alone=(--device cpu --against none)
preload=${command%/*}/tests/libmock_devices.so MOCK=wrong-product bench 1 '8x8x8*WRONG*is wrong*9x9x9*WRONG' 8 9 "${alone[@]}"
preload=${command%/*}/tests/libmock_devices.so MOCK=wrong-product bench 1 'WRONG*is wrong' --sweep 3 --longest 40 "${alone[@]}"
text=$("$command" bench --sweep 5 --longest 40 --seconds 0.001 --device cpu --layout TN --csv 2>&1)
if [[ $text == *'skipping OpenBLAS'* ]]; then
    echo "SKIPPED: the sweep's summary"
elif [[ $(grep -c ',TN,.*,ok$' <<< "$text") != 10 || $text != *'geometric mean of 5 shapes'* ]]; then
    echo "FAILED: the sweep printed: $text"
    status=1
fi
bench 2 'draws its own shapes' 8 --sweep 3 "${alone[@]}"
bench 2 'go with --sweep' 8 --longest 3 "${alone[@]}"
bench 1 'overflows*5x5x5*ok' 4000000000 5 "${alone[@]}"
bench 1 'a is 40x24 but b is 40x24' "$work/e.npy" "$work/e.npy" "${alone[@]}"
bench 1 'absent.npy' "$work/e.npy" "$work/absent.npy" "${alone[@]}"
bench 2 'either shapes or two files' 8 "$work/e.npy" "${alone[@]}"
bench 2 'for random operands' "$work/e.npy" "$work/e.npy" --dtype f32 "${alone[@]}"
bench 2 'give N, MxNxK or MxNxKxBATCH' 8 3x4 "${alone[@]}"
bench 2 'nothing to time' 3x0x4 "${alone[@]}"
bench 2 "'cublas': give openblas, blis" 8 --device cpu --against blis,cublas
bench 2 "seconds is 'nan'" 8 --seconds nan

for device in "${devices[@]}"; do
    for dtype in u8 f32 c128; do
        bench 0 "transpose $dtype*ok*5x7x3*ok*slice*ok*paste*ok*join*ok" --device "$device" --dtype $dtype \
            transpose 300x211 5x7x3 slice 40x9x3x20 paste 40x9x3x20 join 30x2x11
    done
    bench 0 "in-place,$device,f32,30x7,matkiln,*,ok*in-place,*,copy," in-place 30x7 --device "$device" --csv
done
bench 0 'transpose u8*ok*1 shapes: median' random-transposes 1 --device cpu
preload=${command%/*}/tests/libmock_devices.so MOCK=lazy-join bench 1 'WRONG*join 9x2x3 is wrong' join 9x2x3 "${alone[@]}"
bench 2 "shapes after 'slice'" transpose 3x4 slice "${alone[@]}"
bench 2 '8 rows from row 3 do not fit in 10' slice 10x4x3x8 "${alone[@]}"
bench 2 'give 3 sizes' join 3x4 "${alone[@]}"
bench 2 'no memory holds' transpose 4000000000x4000000000 "${alone[@]}"
bench 2 'go with --sweep' random-transposes 1 --megabytes 1 "${alone[@]}"
bench 2 'are for products' moves --layout NT "${alone[@]}"
exit $status
