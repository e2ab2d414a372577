#!/usr/bin/env bash
# A full disk or a kill never leaves a half-written result in place of a good one. A limit on the size of files stands for
# both: a write past it fails if SIGXFSZ is ignored, and kills the writer if not.
# shellcheck source=tests/support/script.sh
. "$(dirname "$0")/../support/script.sh"

warpsim=$BUILD/warpsim
printf '[chip]\nsms = 4\ngpcs = 1\n[gemm]\nm = 128\nn = 256\nk = 256\n' >gemm.ini
printf 'case,time_us,config\nsmall,5,gemm.ini\n' >measured.csv

# Makes results in a new folder, out/, and notes what they hold.
write_results() {
    rm -rf out
    "$warpsim" "$@" >/dev/null 2>&1 || fail "warpsim $* failed"
    find out -type f -size +0 -exec cksum {} + >before.txt || fail "warpsim $* wrote nothing"
}

assert_results_kept() {
    cut -d' ' -f3 before.txt | xargs cksum | diff before.txt - || fail "$1 spoiled a result"
}

# survives_limit KIB ARGUMENT...: the same command again, when files can grow only so far.
survives_limit() {
    local limit=$1 status=0 message
    shift
    write_results "$@"
    message=$(trap '' XFSZ && ulimit -f "$limit" && "$warpsim" "$@" 2>&1 >/dev/null) || status=$?
    [[ $status == 2 && $message == *out/* ]] || fail "on a full disk, warpsim $* gave status $status: $message"
    assert_results_kept "a full disk under warpsim $*"
    [[ $(find out -type f -size +0 | wc -l) == $(wc -l <before.txt) ]] || fail "warpsim $* left a temporary file"

    { message=$(ulimit -c 0 -f "$limit" && "$warpsim" "$@" 2>&1 >/dev/null); } 2>/dev/null || status=$?
    [[ $(kill -l "$status") == XFSZ ]] || fail "warpsim $* was not killed, but gave status $status"
    assert_results_kept "killing warpsim $*"
}

echo "Texts."
survives_limit 1 emit gemm.ini -o out
survives_limit 1 trace gemm.ini -o out
survives_limit 0 sweep gemm.ini --vary gemm.stages=2,3 -o out/table.csv

echo "A pipe or a device is not replaced by a file."
mkfifo pipe
"$warpsim" draft "$SOURCE/workloads/examples/lessons/banks.ptx" -o pipe 2>refusal.txt && fail "wrote over a pipe"
assert_contains refusal.txt "pipe: this is not a plain file"
[[ -p pipe ]] || fail "the pipe is gone"

echo "Nor is an input."
cp gemm.ini before.ini
for command in "sweep gemm.ini --vary gemm.stages=2,3" "measure gemm.ini" "calibrate --readings gemm.ini"; do
    read -ra words <<<"$command"
    "$warpsim" "${words[@]}" -o ./gemm.ini 2>refusal.txt && fail "$command wrote over its input"
    assert_contains refusal.txt "gemm.ini: this is an input"
    cmp gemm.ini before.ini
done

echo "Pictures."
gnuplot=$(command -v gnuplot) || skip "the rest needs gnuplot"
survives_limit 1 plot gemm.ini -o out
survives_limit 6 validate measured.csv -o out/parity.png

echo "gnuplot dies half-way."
mkdir dying
printf '#!/bin/sh\n"%s" "$@" | head -c 100\nkill -KILL $$\n' "$gnuplot" >dying/gnuplot
chmod +x dying/gnuplot
for command in "sweep gemm.ini --vary gemm.stages=2,3 --plot out/lines.pdf" "plot gemm.ini -o out"; do
    read -ra words <<<"$command"
    write_results "${words[@]}"
    PATH=$SCRATCH/dying:$PATH "$warpsim" "${words[@]}" >/dev/null 2>death.txt && fail "warpsim $command did not notice"
    assert_contains death.txt "gnuplot was stopped"
    assert_results_kept "gnuplot's death under warpsim $command"
done

echo "The scripts beside the pictures draw the same by hand."
rm out/*.svg
(cd out && for script in *.gp; do "$gnuplot" --default-settings "$script"; done)
assert_results_kept "drawing by hand"
