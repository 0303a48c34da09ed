#!/usr/bin/env bash
# Runs the bundled GPU tests, or those whose names contain the first argument.
# A fault spoils a process's CUDA context and a bad barrier hangs it, so each test has a process and TIMEOUT seconds.
set -uo pipefail
cd "$(dirname "$0")/tests" || exit

passed=0 failed=0
for binary in gpu*; do
    if ! listing=$("./$binary" --list --format=terse "${1:-}"); then
        echo "FAILED $binary doesn't start"
        failed=$((failed + 1))
        continue
    fi
    while IFS= read -r name; do
        if output=$(timeout "${TIMEOUT:-120}" "./$binary" --exact "$name" --nocapture --format=terse 2>&1 </dev/null); then
            if [[ $output == *" 1 ignored;"* ]]; then echo "ignored $binary $name" && continue; fi
            echo "ok $binary $name"
            passed=$((passed + 1))
        else
            echo "FAILED $binary $name (exit status $?)"
            failed=$((failed + 1))
        fi
        grep -v -E '^(running 1 test|test result: .*|\.|)$' <<<"$output"
    done < <(sed -n 's/: test$//p' <<<"$listing")
done
echo "$passed passed, $failed failed"
((passed > 0 && failed == 0))
