#!/bin/bash
# LAPACK's linear-equation tests, with every product taken.
# shellcheck source=tests/blas/common.sh
source "$(dirname "$0")/blas/common.sh"
[[ -x $netlib/lapack/xlintsts ]] || skip "liblapack-test is not installed"
[[ ! $sanitizer ]] || skip "six million products take too long under a sanitizer"
export MATKILN_TAKE=all LD_LIBRARY_PATH=$netlib/blas:$netlib/lapack:${LD_LIBRARY_PATH:-}

for type in s d c z; do
    printed=$("$matkiln" run --report "$netlib/lapack/xlintst$type" <"$netlib/lapack/${type}test.in" 2>&1 >"$type.out")
    if grep -iE 'fail|\*\*\*' "$type.out"; then fail "xlintst$type"; fi
    grep -q 'End of tests' "$type.out" || fail "xlintst$type stopped early: $(tail "$type.out")"
    [[ $printed == *": "[1-9]*" taken, 0 forwarded"*$taken* ]] || fail "xlintst$type forwarded calls"
    echo "$(grep -c 'passed the threshold' "$type.out") groups passed. $printed"
done

((failures == 0))
