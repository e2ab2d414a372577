/* L2 and DRAM, through ordinary loads, stores and atomics. */
#include "validate/probes/probe.h"

#define EVERY_SM .blocks_per_sm = 1, .fills_shared = true

/* The next address waits for the zero that the last load found. 33 lines apart, loads visit every slice. */
#define CHASE                                                                                                \
    .threads = 1, .wide_results = 1, .step_bytes = 4224, .steps = 16, .laps = 32, .rounds = 32,              \
    .step = "add.u64 %a0, %at, %w0;\nld.global.cg.u64 %w0, [%a0 + <i*4224>];\n"

/* The same with 16 KiB in flight on every SM. */
#define CROWDED_CHASE                                                                                        \
    EVERY_SM, .threads = 1024, .wide_results = 2, .step_bytes = 16384, .steps = 4,                           \
              .step = "add.u64 %a0, %at, %w0;\nadd.u64 %a0, %a0, %w1;\n"                                     \
                      "ld.global.cg.v2.u64 {%w0, %w1}, [%a0 + <i*16384>];\n"

/* In its second pass a block chases lines that other blocks read in the first. A quarter are far: those read
 * from the other partition, whose home is there too. All lie within a page or two, to keep the TLB out. */
#define CHASE_OTHERS                                                                                         \
    "mov.u32 %x1, %nctaid.x;\nmad.lo.u32 %x0, %round, 2, 1;\nmad.lo.u32 %x0, %x0, %pass, %block;\n"          \
    "rem.u32 %x0, %x0, %x1;\nmad.lo.u32 %x0, %x0, 48, %round;\n"                                             \
    "mad.wide.u32 %a0, %x0, 384, %data;\nadd.u64 %a0, %a0, %w0;\nld.global.cg.u64 %w0, [%a0];\n"

#define STREAM(instruction)                                                                                  \
    .kind = READ_BANDWIDTH, .threads = 1024, .step_bytes = 16384, .steps = 4, .step = instruction
#define LOAD "ld.global.cg.v4.b32 {%x0, %x1, %x2, %x3}, [%at + <i*16384>];\n" USE_FOUR
#define STORE "st.global.v4.b32 [%at + <i*16384>], {%thread, %block, %turn, %zero};\n"
/* Each warp copies halves of eight lines. */
#define HALF_LINES                                                                                           \
    "mad.lo.u32 %x4, %thread, 16, %shared;\nshr.u32 %x0, %thread, 2;\n"                                      \
    "mad.wide.u32 %a1, %x0, 1152, %data;\nbfe.u32 %x0, %thread, 0, 2;\nmad.wide.u32 %a1, %x0, 16, %a1;\n"
#define LOAD_SHARED(offset) "ld.volatile.shared.v4.b32 {%x0, %x1, %x2, %x3}, [%x4 + " #offset "];\n" USE_FOUR
#define IN_L2 .laps = 2, .rounds = 8
#define FROM_DRAM .passes = 1, .laps = 16, .rounds = 16

const Probe memory_probes[] = {
    { "l2-latency", "l2.latency", CHASE },
    { "l2-far-latency", "l2.far_latency", EVERY_SM, .threads = 1, .wide_results = 1, .step_bytes = 384,
      .laps = 48, .rounds = 48, .step = CHASE_OTHERS },
    { "dram-latency", "dram.latency_ns", CHASE, .passes = 1 },
    { "cp-async-latency", "l1.async_latency", .step_bytes = 4224, .steps = 16, .laps = 8, .rounds = 8,
      .setup = "mad.lo.u32 %x4, %thread, 16, %shared;\n",
      .step = "cp.async.cg.shared.global [%x4], [%at + <i*4224>], 16;\ncp.async.wait_all;\n" },
    { "gpu-fence", "lsu.device_fence_latency", NEAR_AND_FAR, .steps = 8, .rounds = 4,
      .step = "fence.acq_rel.gpu;\n" },
    { "atomic-rate", "l2.atomic_interval", EVERY_SM, .threads = 1, .results = 8, .steps = 8, .rounds = 16,
      .step = "atom.global.exch.b32 %r<own>, [%data], %r<own>;\n" },

    { "sm-load-rate", STREAM(LOAD), .results = 1, .laps = 2, .rounds = 32 },
    { "sm-cp-async-rate", "crossbar.read_bytes_per_cycle", .laps = 2, .rounds = 32, .fills_shared = true,
      .setup = "mad.lo.u32 %x4, %thread, 16, %shared;\n",
      STREAM("cp.async.cg.shared.global [%x4 + <i*16384>], [%at + <i*16384>], 16;\ncp.async.commit_group;\n"
             "cp.async.wait_group 3;\n"),
      .finish = "cp.async.wait_all;\n" },
    { "cp-async-beside-loads", .threads = 512, .fills_shared = true, .results = 1, .step_bytes = 32768,
      .steps = 8, .laps = 1, .rounds = 16, .setup = HALF_LINES,
      .step = "cp.async.cg.shared.global [%x4 + <i*8192>], [%a1 + <i*128>], 16;\n" LOAD_SHARED(65536)
          LOAD_SHARED(73728),
      .close = "cp.async.commit_group;\ncp.async.wait_group 1;\n", .drain = "cp.async.wait_all;\n" },
    { "sm-store-rate", "crossbar.write_bytes_per_cycle", STREAM(STORE), IN_L2 },
    /* Four bytes in each sector. */
    { "sm-partial-store-rate", .threads = 512, .step_bytes = 16384, .steps = 4, IN_L2,
      .open = "mad.wide.u32 %at, %thread, 16, %at;\n", .step = "st.global.b32 [%at + <i*16384>], %turn;\n" },
    { "l2-load-rate", "l2.read_bytes_per_tick", EVERY_SM, STREAM(LOAD), .results = 1, IN_L2 },
    { "l2-store-rate", EVERY_SM, STREAM(STORE), .passes = 1, .laps = 1, .rounds = 32 },
    { "l2-latency-under-load", CROWDED_CHASE, IN_L2 },
    /* The stores stay in L2. Half of them cross between its partitions, as do half of the loads. */
    { "dram-to-l2-copy-rate", "l2.link_bytes_per_tick", EVERY_SM, FROM_DRAM, .results = 1,
      .setup = "mad.wide.u32 %a1, %block, 65536, %data;\nmad.wide.u32 %a1, %thread, 16, %a1;\n",
      STREAM(LOAD "st.global.v4.b32 [%a1 + <i*16384>], {%x0, %x1, %x2, %x3};\n") },
    { "dram-load-rate", "dram.gigabytes_per_second", EVERY_SM, STREAM(LOAD), .results = 1, FROM_DRAM },
    { "dram-store-rate", "dram.write_gigabytes_per_second", EVERY_SM, STREAM(STORE), .passes = 1, .laps = 24,
      .rounds = 24 },
    { "dram-latency-under-load", CROWDED_CHASE, .passes = 1, .laps = 8, .rounds = 8 },
    { 0 },
};
