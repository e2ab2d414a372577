/* Bulk tensor copies: the engine itself, and the paths to L2 and DRAM that it alone can fill. */
#include "validate/probes/probe.h"

#define PITCHED_BOX(row_bytes, rows, pitch)                                                                  \
    .generations = HOPPER_ON, .fills_shared = true, .box_row_bytes = (row_bytes), .box_rows = (rows),        \
    .row_pitch = (pitch), .step_bytes = (pitch) * (rows)
#define BOX(row_bytes, rows) PITCHED_BOX(row_bytes, rows, 128)
/* Seven rows in eight straddle two lines, and every other one starts within a sector. */
#define UNALIGNED_BOX(rows) PITCHED_BOX(128, rows, 400)
#define EXPECT(barrier, bytes) "@%leader mbarrier.arrive.expect_tx.shared.b64 _, [" barrier "], " #bytes ";\n"
#define AT_ROW(rows) "add.u32 %x1, %row, <i*" #rows ">;\n"
#define LOAD(tile, barrier) LOAD_TILE " [" tile "], [%map, {%zero, %x1}], [" barrier "];\n"

#define ONE_AT_A_TIME(rows, bytes)                                                                           \
    .setup = INIT_BARRIERS, .steps = 8, .laps = 8, .rounds = 8,                                              \
    .step =                                                                                                  \
        EXPECT("%barriers", bytes) AT_ROW(rows) LOAD("%shared", "%barriers") WAIT_FOR("%barriers", "<odd>")
#define ROUND_TRIP(rows, bytes) BOX(128, rows), ONE_AT_A_TIME(rows, bytes)

/* Eight in flight, each with a tile and a barrier of its own. %x2 is the parity of the round before. */
#define OWN_BARRIER "%barriers + <i*8>"
#define AWAIT_SLOT(offset) WAIT_FOR("%barriers + " #offset, "%x2")
#define LAST_PARITY "not.b32 %x2, %turn;\nand.b32 %x2, %x2, 1;\n"
#define RING(rows, bytes)                                                                                    \
    .setup = INIT_BARRIERS, .steps = 8, .open = LAST_PARITY,                                                 \
    .step = WAIT_FOR(OWN_BARRIER, "%x2") EXPECT(OWN_BARRIER, bytes) AT_ROW(rows)                             \
        LOAD("%shared + <i*16384>", OWN_BARRIER),                                                            \
    .finish = LAST_PARITY AWAIT_SLOT(0) AWAIT_SLOT(8) AWAIT_SLOT(16) AWAIT_SLOT(24) AWAIT_SLOT(32)           \
        AWAIT_SLOT(40) AWAIT_SLOT(48) AWAIT_SLOT(56)
#define STREAM .kind = READ_BANDWIDTH, BOX(128, 128), RING(128, 16384)
#define FOOTPRINT(percent)                                                                                   \
    .kind = READ_BANDWIDTH, BOX(128, 32), RING(32, 4096), .blocks_per_sm = 1, .l2_percent = (percent),       \
    .passes = 1, .rounds = 5

#define THIS_PARITY "and.b32 %x2, %turn, 1;\n"

#define STORE_TILE                                                                                           \
    "@%leader cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%map, {%zero, %x1}], [%shared];\n"
#define STORES(rows, pending)                                                                                \
    .setup = ELECT_LEADER, .steps = 8, .laps = 1, .rounds = 4,                                               \
    .step = AT_ROW(rows) STORE_TILE "cp.async.bulk.commit_group;\ncp.async.bulk.wait_group.read " #pending   \
                                    ";\n",                                                                   \
    .finish = "cp.async.bulk.wait_group 0;\n"

/* A kernel that makes its own tensor map builds it in shared memory, and publishes it in global memory. */
#define COPY_MAP                                                                                             \
    "mad.wide.u32 %a0, %thread, 4, %map;\nld.u32 %x0, [%a0];\nmad.lo.u32 %x1, %thread, 4, %shared;\n"        \
    "st.shared.u32 [%x1 + 1024], %x0;\ncvt.u64.u32 %a0, %part;\nadd.u64 %map, %data, %a0;\n"
#define PUBLISH_MAP                                                                                          \
    "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%map], "        \
    "[%shared + 1024], 128;\n"                                                                               \
    "fence.proxy.tensormap::generic.acquire.gpu [%map], 128;\n"

const Probe tma_probes[] = {
    { "tma-rate-32-byte-rows", "tma.request_interval", BOX(32, 256), RING(256, 8192), .laps = 1,
      .rounds = 16 },
    { "tma-rate-64-byte-rows", BOX(64, 256), RING(256, 16384), .laps = 1, .rounds = 16 },
    { "tma-rate-128-byte-rows", "tma.bytes_per_cycle", STREAM, .laps = 1, .rounds = 32 },
    { "tma-rate-out-of-bounds", BOX(128, 128), .setup = INIT_BARRIERS "mov.u32 %x1, -1000;\n", .steps = 8,
      .rounds = 4,
      .step = EXPECT("%barriers", 16384) LOAD("%shared", "%barriers") WAIT_FOR("%barriers", "<odd>") },
    { "tma-rate-16-byte-rows", BOX(16, 256), RING(256, 4096), .laps = 1, .rounds = 16 },
    { "tma-latency-1-row", "tma.latency", ROUND_TRIP(1, 128) },
    { "tma-latency-32-rows", ROUND_TRIP(32, 4096) },
    { "tma-latency-256-rows", ROUND_TRIP(256, 32768) },
    { "tma-latency-32-rows-sleeping", BOX(128, 32), .setup = INIT_BARRIERS, .steps = 8, .laps = 8,
      .rounds = 8,
      .step =
          EXPECT("%barriers", 4096) AT_ROW(32) LOAD("%shared", "%barriers") SLEEP_FOR("%barriers", "<odd>") },
    { "tma-latency-new-map", "tma.map_reread_latency", BOX(128, 1), NEAR_AND_FAR,
      .setup = INIT_BARRIERS COPY_MAP, .steps = 8, .laps = 5, .rounds = 2,
      .step = PUBLISH_MAP EXPECT("%barriers", 128) AT_ROW(1) LOAD("%shared", "%barriers")
          WAIT_FOR("%barriers", "<odd>") },
    /* Each row lies in another bank, so nearly always one of them is being refreshed. */
    { "tma-dram-latency-scattered", "dram.refresh_ns", PITCHED_BOX(128, 64, 4224), ONE_AT_A_TIME(64, 8192),
      .passes = 1 },
    { "tma-dram-latency-128-rows", ROUND_TRIP(128, 16384), .passes = 1 },
    { "tma-issue", "tma.issue_latency", BOX(128, 1), .setup = INIT_BARRIERS, .steps = 8, .laps = 1,
      .open = THIS_PARITY EXPECT("%barriers", 1024),
      .step = AT_ROW(1) LOAD("%shared + <i*1024>", "%barriers"), .drain = WAIT_FOR("%barriers", "%x2") },
    /* The clock stops when the last of sixteen is issued, which is the sooner the more of them can queue. */
    { "tma-queue", "tma.queue", BOX(32, 256), .setup = INIT_BARRIERS, .steps = 16, .laps = 1,
      .open = THIS_PARITY EXPECT("%barriers", 131072),
      .step = AT_ROW(256) LOAD("%shared + <i*8192>", "%barriers"), .drain = WAIT_FOR("%barriers", "%x2") },
    { "tma-store-latency-1-row", "tma.store_latency", BOX(128, 1), STORES(1, 0) },
    { "tma-store-latency-128-rows", BOX(128, 128), STORES(128, 0) },

    /* A cluster lies within one GPC. */
    { "gpc-read-rate", "crossbar.gpc_read_bytes_per_tick", STREAM, .cluster = 8, .laps = 1, .rounds = 16 },
    { "l2-read-rate", STREAM, .blocks_per_sm = 1, .laps = 1, .rounds = 4 },
    { "l2-read-rate-same-lines", "crossbar.gpc_copy_bytes_per_tick", STREAM, .blocks_per_sm = 1,
      .shares_data = true, .laps = 8, .rounds = 8 },
    { "gpc-write-rate", "crossbar.gpc_write_bytes_per_tick", READ_BANDWIDTH, BOX(128, 128), STORES(128, 7),
      .cluster = 16 },
    { "l2-write-rate", .kind = READ_BANDWIDTH, BOX(128, 128), STORES(128, 7), .blocks_per_sm = 1,
      .passes = 1 },
    { "dram-read-rate", STREAM, .blocks_per_sm = 1, .passes = 1, .laps = 8, .rounds = 8 },
    /* One line from each page of DRAM. */
    { "dram-scattered-read", "dram.activate_share", PITCHED_BOX(128, 128, 2176), RING(128, 16384),
      .blocks_per_sm = 1, .passes = 1, .laps = 3, .rounds = 3 },
    { "tma-dram-latency-scattered-every-sm", "dram.bank_busy_ns", PITCHED_BOX(128, 128, 640),
      ONE_AT_A_TIME(128, 16384), .blocks_per_sm = 1, .passes = 1 },
    { "tma-dram-latency-every-sm", ROUND_TRIP(128, 16384), .blocks_per_sm = 1, .passes = 1 },
    /* Each tile is stored again, so that DRAM writes as much as it reads. */
    { "tma-dram-latency-beside-stores", "dram.turnaround_ns", BOX(128, 48), .setup = INIT_BARRIERS,
      .steps = 8, .laps = 32, .rounds = 32, .blocks_per_sm = 1, .passes = 1,
      .step = EXPECT("%barriers", 6144) AT_ROW(48) LOAD("%shared", "%barriers") WAIT_FOR("%barriers", "<odd>")
          STORE_TILE "cp.async.bulk.commit_group;\n",
      .drain = "cp.async.bulk.wait_group 0;\n" },
    { "l2-footprint-60-percent", FOOTPRINT(60) },
    { "l2-footprint-75-percent", "l2.bytes", FOOTPRINT(75) },
    { "l2-footprint-90-percent", FOOTPRINT(90) },

    { "tma-unaligned-load", UNALIGNED_BOX(64), RING(64, 8192), .laps = 1, .rounds = 16 },
    { "tma-unaligned-load-every-sm", UNALIGNED_BOX(64), RING(64, 8192), .blocks_per_sm = 1, .laps = 1,
      .rounds = 4 },
    { "tma-unaligned-store", UNALIGNED_BOX(64), STORES(64, 7) },
    { "tma-unaligned-store-every-sm", UNALIGNED_BOX(64), STORES(64, 7), .blocks_per_sm = 1 },

    /* Each block of a pair fetches four of the eight tiles, for both. */
    { "tma-multicast", BOX(128, 128), .cluster = 2, .blocks_per_sm = 1, .steps = 4, .laps = 1, .rounds = 8,
      .setup =
          INIT_BARRIERS "mov.u32 %x0, %cluster_ctarank;\nmad.lo.u32 %x4, %x0, 65536, %shared;\n" CLUSTER_SYNC,
      .open = THIS_PARITY EXPECT("%barriers", 131072),
      .step = AT_ROW(128) LOAD_TILE
      ".multicast::cluster [%x4 + <i*16384>], [%map, {%zero, %x1}], [%barriers], 3;\n",
      .close = WAIT_FOR("%barriers", "%x2") CLUSTER_MEET },
    { 0 },
};
