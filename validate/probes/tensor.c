/* The tensor cores, by instruction, shape, type and operand source. */
#include "validate/probes/probe.h"
#include "validate/probes/wgmma.h"

#define FRAGMENTS                                                                                            \
    "add.u32 %x1, %thread, 1;\nadd.u32 %x2, %thread, 2;\nadd.u32 %x3, %thread, 3;\nadd.u32 %x4, %thread, "   \
    "4;\n"                                                                                                   \
    "or.b32 %x5, %zero, 0x44444444;\n"
#define FOUR "{%x1, %x2, %x3, %x4}"
#define MMA(form) "mma.sync.aligned." form " {<quad>}, " FOUR ", {%x1, %x2}, {<quad>};\n"
#define SPARSE_MMA(form)                                                                                     \
    "mma.sp::ordered_metadata.sync.aligned." form " {<quad>}, " FOUR ", " FOUR ", {<quad>}, %x5, 0;\n"

/* Two warps on each scheduler, with eight accumulators each, leave the pipe no rest. One can be a round ahead
 * before the other has read the clock, so there are many. */
#define MMA_RATE(instruction)                                                                                \
    .threads = 256, .results = 32, .setup = FRAGMENTS, .step = instruction, .steps = 32, .rounds = 128

/* Four more chains, of arithmetic. */
#define START_FOUR "mov.b32 %x0, %x1;\nmov.b32 %x5, %x2;\nmov.b32 %x6, %x3;\nmov.b32 %x7, %x4;\n"
#define ADD(sum) "add.f32 " sum ", " sum ", 0f3E000000;\n"
#define FOUR_ADDS ADD("%x0") ADD("%x5") ADD("%x6") ADD("%x7")
#define SHIFT(word) "shf.l.wrap.b32 " word ", " word ", " word ", %zero;\n"
#define FOUR_SHIFTS SHIFT("%x0") SHIFT("%x5") SHIFT("%x6") SHIFT("%x7")
#define KEEP_FOUR "lop3.b32 %r0, %r0, %x0, %x5, 0x96;\nlop3.b32 %r0, %r0, %x6, %x7, 0x96;\n"

#define WARPGROUPS(count, n)                                                                                 \
    .generations = HOPPER_ONLY, .threads = 128 * (count), .fills_shared = true, .results = (n) / 2,          \
    .setup = DESCRIBE_TILES FRAGMENTS
#define WGMMA_RATE(n, instruction)                                                                           \
    WARPGROUPS(2, n), OVERLAPPING, .step = instruction, .steps = 4, .rounds = 64
#define FROM_REGISTERS(n) NEXT_SLICE WGMMA("m64n" #n "k16.f32.f16.f16", FOUR, ", 1, 1, 0")

#define LARGEST_WGMMA WGMMA("m64n256k16.f32.f16.f16", "%a0", ", 1, 1, 0, 0")

#define MMA_F16_SUMS                                                                                         \
    "mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {<duo>}, " FOUR ", {%x1, %x2}, {<duo>};\n"

const Probe tensor_probes[] = {
    { "mma-rate-f16", "tensor.mma_efficiency", MMA_RATE(MMA("m16n8k16.row.col.f32.f16.f16.f32")) },
    /* On a GeForce part the one above reads the product of the two parameters. This parts them. */
    { "mma-rate-f16-sums", "tensor.mma_efficiency", .generations = BEFORE_HOPPER, MMA_RATE(MMA_F16_SUMS) },
    { "mma-rate-f32-sums", "tensor.f32_sum_share", .generations = BEFORE_HOPPER,
      MMA_RATE(MMA("m16n8k16.row.col.f32.f16.f16.f32")) },
    { "mma-rate-tf32", MMA_RATE(MMA("m16n8k8.row.col.f32.tf32.tf32.f32")) },
    { "mma-rate-s8", MMA_RATE(MMA("m16n8k32.row.col.s32.s8.s8.s32")) },
    /* The two take turns at the register file. */
    { "mma-beside-adds", .threads = 256, .results = 32, .setup = FRAGMENTS START_FOUR, .steps = 32,
      .rounds = 128, .step = MMA("m16n8k16.row.col.f32.f16.f16.f32") FOUR_ADDS, .finish = KEEP_FOUR },
    { "mma-latency", "tensor.mma_latency", .results = 4, .setup = FRAGMENTS,
      .step = MMA("m16n8k16.row.col.f32.f16.f16.f32"), .steps = 64, .rounds = 8 },
    { "sparse-mma-rate-f16", "tensor.sparse_mma_efficiency",
      MMA_RATE(SPARSE_MMA("m16n8k32.row.col.f32.f16.f16.f32")) },
    { "sparse-mma-rate-s8", MMA_RATE(SPARSE_MMA("m16n8k64.row.col.s32.s8.s8.s32")) },

    { "wgmma-rate-n256", WGMMA_RATE(256, WGMMA_F16(256)) },
    { "wgmma-rate-n64", WGMMA_RATE(64, WGMMA_F16(64)) },
    { "wgmma-rate-n32", WGMMA_RATE(32, WGMMA_F16(32)) },
    { "wgmma-rate-n8-registers", "tensor.wgmma_interval", WGMMA_RATE(8, FROM_REGISTERS(8)) },
    { "wgmma-rate-n128-registers", WGMMA_RATE(128, FROM_REGISTERS(128)) },
    { "wgmma-rate-n256-e4m3",
      WGMMA_RATE(256, NEXT_SLICE WGMMA("m64n256k32.f32.e4m3.e4m3", "%a2", ", 1, 1")) },
    { "wgmma-rate-n256-tf32", WGMMA_RATE(256, NEXT_SLICE WGMMA("m64n256k8.f32.tf32.tf32", "%a2", ", 1, 1")) },
    { "wgmma-rate-n256-sparse",
      WGMMA_RATE(256, "wgmma.mma_async.sp.sync.aligned.m64n256k32.f32.f16.f16 {<all>}, %a0, %a1, %x5, 0, 1, "
                      "1, 1, 0, 0;\n") },
    { "wgmma-latency-n128-registers", "tensor.wgmma_latency", WARPGROUPS(1, 128), BLOCKING,
      .step = FROM_REGISTERS(128), .rounds = 64 },
    { "wgmma-latency-n128", "tensor.wgmma_shared_a_latency", WARPGROUPS(1, 128), BLOCKING,
      .step = WGMMA_F16(128), .rounds = 64 },
    { "wgmma-latency-n256", WARPGROUPS(1, 256), BLOCKING, .step = WGMMA_F16(256), .rounds = 64 },
    /* The shifts run at half their rate for as long as the wgmmas last. */
    { "wgmma-beside-shifts", .generations = HOPPER_ONLY, .threads = 128, .fills_shared = true, .results = 128,
      .setup = DESCRIBE_TILES FRAGMENTS START_FOUR, .rounds = 64, .steps = 24,
      .open = WGMMA_FENCE "mov.u64 %a3, %a1;\n" LARGEST_WGMMA WGMMA_COMMIT, .step = FOUR_SHIFTS,
      .close = WGMMA_WAIT(0), .finish = KEEP_FOUR },
    /* The clock stops when the last of twenty is issued, which is the sooner the more of them can queue. */
    { "wgmma-queue", "tensor.wgmma_queue", WARPGROUPS(1, 256), .open = WGMMA_FENCE, .step = WGMMA_F16(256),
      .steps = 4, .rounds = 5, .close = WGMMA_COMMIT, .drain = WGMMA_WAIT(0) },
    { 0 },
};
