#!/usr/bin/env bash
# Holds --fast against the exact run on generated kernels drawn at random: tests/drift.sh PROGRAM SET [COUNT [SEED]].
# It prints a row for each, with its GPU and keys, and then the figures of docs/fast.md.
set -euo pipefail
export LC_ALL=C
warpsim=$1 set=${2:-} count=${3:-100} seed=${4:-1}
if [[ ! $set =~ ^(mixed|persistent|small-tiles|attention)$ || ! $count$seed =~ ^[0-9]+$ ]] || ((count == 0)); then
    echo "usage: ./dev drift mixed|persistent|small-tiles|attention [COUNT [SEED]]" >&2
    exit 2
fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Leaves one of its arguments in `picked`. Bash's own generator differs between versions.
pick() {
    seed=$(((seed * 1103515245 + 12345) % 2147483648))
    local place=$(((seed >> 12) % $# + 1))
    picked=${!place}
}

# draw KEY VALUE...
draw() {
    pick "${@:2}"
    keys+=("$1=$picked")
}

# This and the next take the sizes to draw from.
draw_gemm() {
    section=gemm
    draw m "$@"
    draw n "$@"
    draw k 512 1024 2048 3072 4096
    draw dtype f16 f16 bf16 e4m3
    draw stages 2 3 4 4 5 6
    draw tile_order rows columns grouped grouped
}

draw_attention() {
    section=attention
    draw length "$@"
    draw head_dim 64 128
    draw causal false true
    draw tile 128x128 128x64 64x64 192x64
    draw schedule multistage specialized pingpong
}

draw_mixed() {
    pick h100 h100 h200 a100 rtx4090 b200
    gpu=$picked
    pick gemm gemm gemm attention
    if [[ $picked == gemm ]]; then
        draw_gemm 1024 2048 3000 4096 6144
        draw tile 128x256x64 256x128x64 128x128x64 128x128x32 128x192x64 64x128x64
        draw schedule multistage multistage specialized specialized pingpong
        draw epilogue plain plain bias_gelu
    else
        draw heads 8 16 32 48
        draw_attention 1024 2048 3072 4096
    fi
}

draw_large_attention() {
    pick h100 h200
    gpu=$picked
    draw heads 24 32 40 64
    draw_attention 2048 3072 4096 6144
}

# draw_large_gemm PERSISTENT TILE...
draw_large_gemm() {
    pick h100 h200
    gpu=$picked
    draw_gemm 3072 4096 5120 6144 8192
    draw schedule multistage specialized specialized
    draw persistent "$1"
    draw tile "${@:2}"
}

# Kernels that the generator refuses are drawn again.
draw_kernel() {
    local status=2
    while ((status == 2)); do
        keys=() status=0
        case $set in
        mixed) draw_mixed ;;
        persistent) draw_large_gemm true 128x256x64 256x128x64 128x192x64 128x128x64 ;;
        small-tiles) draw_large_gemm false 128x128x64 128x128x32 64x256x64 64x256x32 ;;
        attention) draw_large_attention ;;
        esac
        printf '%s\n' "[$section]" "${keys[@]}" >"$1.ini"
        "$warpsim" emit "$1.ini" --gpu "$gpu" -o "$scratch/emitted" >/dev/null 2>&1 || status=$?
    done
    echo "$1 $gpu [$section] ${keys[*]}"
}

# compare FILE GPU DESCRIPTION...
compare() {
    local run=("$warpsim" run "$1.ini" --gpu "$2" --json)
    "${run[@]}" >"$1.exact" 2>/dev/null &&
        command time -f '"user": %U\n"system": %S' -o "$1.time" "${run[@]}" --fast >"$1.fast" 2>/dev/null ||
        { echo "drift: this kernel failed: ${*:2}" >&2 && return 255; }
    awk -F'[":, ]+' -v kernel="${*:2}" '
        FNR == 1 { file++ }
        !((file, $2) in value) { value[file, $2] = $3 }
        END { printf "%+7.2f %8.2f %9.4f  %s\n", 100 * (value[2, "cycles"] / value[1, "cycles"] - 1),
                  value[3, "user"] + value[3, "system"], value[2, "simulated_share"], kernel }' "$1".{exact,fast,time}
}
export -f compare
export warpsim

for ((kernel = 0; kernel < count; kernel++)); do
    draw_kernel "$scratch/$kernel"
done >"$scratch/kernels"
printf '%7s %8s %9s\n' "off, %" seconds simulated
xargs -P "$(getconf _NPROCESSORS_ONLN)" -L 1 bash -c 'compare "$@"' - <"$scratch/kernels" | tee "$scratch/rows"
awk '{ off = $1 < 0 ? -$1 : $1; sum += off; worst = off > worst ? off : worst; far += off > 6; quick += $2 < 1; exact += $3 == 1 }
    END { printf "%d kernels, %d run exactly. Off by %.2f%% on average, %.1f%% over those sampled, and %.1f%% at worst.\n",
              NR, exact, sum / NR, (NR > exact ? sum / (NR - exact) : 0), worst
          printf "%d over 6%% off. %.0f%% under one CPU second.\n", far, 100 * quick / NR }' "$scratch/rows"
