/* Shared memory, the block's own and a neighbour's, and the L1 beside it. */
#include "validate/probes/probe.h"

#define LONG_RUN .steps = 64, .rounds = 8

/* Each thread's cell holds its own address. */
#define SELF_POINTERS "mad.lo.u32 %r0, %thread, 4, %shared;\nst.shared.u32 [%r0], %r0;\n"
#define FIND_NEIGHBOUR(address)                                                                              \
    "mov.u32 %x0, %cluster_ctarank;\nxor.b32 %x0, %x0, 1;\n"                                                 \
    "mapa.shared::cluster.u32 " address ", " address ", %x0;\n"

#define PLACE(thread_bytes) .setup = "mad.lo.u32 %x4, %thread, " #thread_bytes ", %shared;\n"

const Probe shared_probes[] = {
    { "shuffle-latency", "lsu.shuffle_latency", .results = 1, LONG_RUN,
      .step = "shfl.sync.bfly.b32 %r0, %r0, 1, 31, -1;\n" },
    { "shared-latency", "shared.latency", .results = 1, LONG_RUN, .setup = SELF_POINTERS,
      .step = "ld.shared.u32 %r0, [%r0];\n" },
    { "shared-issue", "lsu.interval", LONG_RUN, PLACE(4),
      .step = "st.volatile.shared.u32 [%x4 + <i*128>], %thread;\n" },
    { "warp-store-rate", "lsu.store_bytes_per_cycle", READ_BANDWIDTH, .step_bytes = 512, LONG_RUN, PLACE(16),
      .step = "st.volatile.shared.v4.b32 [%x4], {%thread, %block, %zero, %x4};\n" },
    { "warp-load-rate", "lsu.load_bytes_per_cycle", READ_BANDWIDTH, .step_bytes = 512, .results = 4, LONG_RUN,
      PLACE(16),
      .step = "ld.volatile.shared.v4.b32 {%x0, %x1, %x2, %x3}, [%x4 + <i*128>];\n"
              "lop3.b32 %r<own>, %r<own>, %x0, %x3, 0x96;\n" },
    { "shared-load-rate", .kind = READ_BANDWIDTH, .threads = 1024, .step_bytes = 16384, LONG_RUN,
      .results = 1, PLACE(16),
      .step = "ld.volatile.shared.v4.b32 {%x0, %x1, %x2, %x3}, [%x4 + <i*128>];\n" USE_FOUR },
    { "shared-store-rate", .kind = READ_BANDWIDTH, .threads = 1024, .step_bytes = 16384, LONG_RUN, PLACE(16),
      .step = "st.volatile.shared.v4.b32 [%x4], {%thread, %block, %zero, %x4};\n" },
    { "shared-conflict-8-way", "shared.bytes_per_cycle", READ_BANDWIDTH, .threads = 512, .step_bytes = 2048,
      LONG_RUN, PLACE(32), .results = 1,
      .step = "ld.volatile.shared.b32 %x0, [%x4 + <i*128>];\nxor.b32 %r0, %r0, %x0;\n" },
    { "l1-latency", "l1.latency", .threads = 1, .wide_results = 1, LONG_RUN,
      .setup = "add.u64 %w0, %w0, %data;\nst.global.u64 [%data], %w0;\n",
      .step = "ld.global.ca.u64 %w0, [%w0];\n" },
    { "cluster-load-latency", "cluster.latency", .generations = HOPPER_ON, .cluster = 2, .fills_shared = true,
      .results = 1, LONG_RUN,
      .setup = "mad.lo.u32 %r0, %thread, 4, %shared;\nst.shared.u32 [%r0], %r0;\n" FIND_NEIGHBOUR("%r0")
          CLUSTER_SYNC,
      .step = "ld.shared::cluster.u32 %r0, [%r0];\n", .drain = CLUSTER_SYNC },
    { "cluster-store-rate", "cluster.bytes_per_cycle", READ_BANDWIDTH, HOPPER_ON, .threads = 512,
      .cluster = 2, .fills_shared = true, .step_bytes = 8192, .steps = 8, .rounds = 32,
      .setup = "mad.lo.u32 %x4, %thread, 16, %shared;\n" FIND_NEIGHBOUR("%x4") CLUSTER_SYNC,
      .step = "st.shared::cluster.v4.b32 [%x4 + <i*8192>], {%thread, %block, %turn, %x4};\n",
      .finish = CLUSTER_SYNC },
    { 0 },
};
