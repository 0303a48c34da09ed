#!/usr/bin/env bash
# gpu-bundle.sh FOLDER CARGO_ARGUMENT... builds the GPU tests into a folder that runs on a machine without Rust.
set -euo pipefail
scripts=$(dirname "$0")
out=$1
shift

messages=$("$scripts/with-cuda" cargo test --no-run --message-format=json-render-diagnostics "$@")
mkdir -p "$out/tests"
rm -f "$out"/tests/gpu*
# The binaries keep cargo's hash in their names, since several packages may each have a test named `gpu`.
sed -n 's/.*"kind":\["test"\].*"executable":"\([^"]*\)".*/\1/p' <<<"$messages" | while IFS= read -r binary; do
    strip -o "$out/tests/${binary##*/}" "$binary"
done
cp "$scripts/run-bundle.sh" "$out/run.sh"
echo "Copy $out to a machine with a GPU, and run its run.sh. It holds:" >&2
ls "$out/tests" >&2
