/* The arithmetic pipes, branches and instruction fetch, seen by one warp; and the choice among warps. */
#include "validate/probes/probe.h"

/* One chain of dependent instructions shows the latency; eight side by side show the interval. */
#define CHAINS(field, count, instruction) .field = count, .step = instruction "\n", .steps = 256, .rounds = 8

#define SHIFT "shf.l.wrap.b32 %r<own>, %r<own>, %r<own>, %zero;"
#define FMA "fma.rn.f32 %r<own>, %r<own>, %r<own>, 0f3E000000;"
#define HALF_FMA "fma.rn.f16x2 %r<own>, %r<own>, %r<own>, %r<own>;"
#define DOUBLE_FMA "fma.rn.f64 %w<own>, %w<own>, %w<own>, 0d3FC0000000000000;"
#define EXPONENTIAL "ex2.approx.ftz.f32 %r<own>, %r<own>;"

#define FOUR_TIMES(text) text text text text
#define JUMP_OVER_64                                                                                         \
    "{\nsetp.ne.u32 %p0, %zero, 1<i>;\n@%p0 bra.uni PAST;\n" FOUR_TIMES(                                     \
        FOUR_TIMES(FOUR_TIMES(FMA "\n"))) "PAST:\n}\n"

const Probe pipe_probes[] = {
    { "alu-latency", "pipes.alu_latency", CHAINS(results, 1, SHIFT) },
    { "alu-rate", "pipes.alu_interval", CHAINS(results, 8, SHIFT) },
    { "fma-latency", "pipes.fma_latency", CHAINS(results, 1, FMA) },
    { "fma-rate", "pipes.fma_interval", CHAINS(results, 8, FMA) },
    { "imad-rate", "pipes.imad_interval", CHAINS(results, 8, "mad.lo.u32 %r<own>, %r<own>, %r<own>, 3;") },
    { "half-latency", "pipes.half_latency", CHAINS(results, 1, HALF_FMA) },
    { "half-rate", "pipes.half_interval", CHAINS(results, 8, HALF_FMA) },
    { "double-latency", "pipes.double_latency", CHAINS(wide_results, 1, DOUBLE_FMA) },
    { "double-rate", "pipes.double_interval", CHAINS(wide_results, 8, DOUBLE_FMA) },
    { "special-latency", "pipes.special_latency", CHAINS(results, 1, EXPONENTIAL) },
    { "special-rate", "pipes.special_interval", CHAINS(results, 8, EXPONENTIAL) },
    /* Any of three blocks could fill the pipe. In order of age they take two thirds as long, on average, as
       by turns. */
    { "oldest-block-first", .threads = 128, .blocks_per_sm = 3, .passes = 1,
      CHAINS(results, 8, EXPONENTIAL) },
    { "pack-rate", CHAINS(results, 8, "cvt.rn.f16x2.f32 %r<own>, %r<own>, %r<own>;") },
    { "predicate-latency", "pipes.predicate_latency",
      CHAINS(results, 1, "setp.lt.f32 %p0, %r0, 0f3F800000;\n@%p0 fma.rn.f32 %r0, %r0, %r0, 0f3E000000;") },
    { "loop", "pipes.taken_latency", .results = 1, .step = FMA "\n", .rounds = 512 },
    { "constant-latency", "fetch.constant_latency", .setup = "mov.u32 %x1, constants;\n",
      CHAINS(results, 1, "add.u32 %x0, %x1, %r0;\nld.const.u32 %r0, [%x0];") },
    { "cold-constants", "fetch.constant_miss_latency", .constant_words = 512,
      .setup = "mov.u32 %x1, constants;\n", .results = 1, .passes = 1, .rounds = 32,
      .step = "mad.lo.u32 %x0, %round, 64, %x1;\nadd.u32 %x0, %x0, %r0;\nld.const.u32 %r0, [%x0];\n" },
    { "cold-code", "fetch.code_miss_latency", .results = 8, .step = FMA "\n", .steps = 2048, .passes = 1 },
    { "jumps", "fetch.far_jump_latency", .results = 1, .step = JUMP_OVER_64, .steps = 16 },
    { "cold-jumps", "fetch.jump_miss_latency", .results = 1, .step = JUMP_OVER_64, .steps = 16, .passes = 1 },
    { 0 },
};
