/* The SM clock under tensor load, over a launch of 100 to 200 us on every SM. */
#include "validate/probes/probe.h"
#include "validate/probes/wgmma.h"

/* Power depends on how many bits change, so the tiles hold random numbers. */
#define RANDOM_TILES                                                                                         \
    "mul.lo.u32 %x4, %thread, 16;\nFILL:\ncvt.u64.u32 %a0, %x4;\nadd.u64 %a0, %a0, %data;\n"                 \
    "ld.global.v4.b32 {%x0, %x1, %x2, %x3}, [%a0];\nadd.u32 %x5, %shared, %x4;\n"                            \
    "st.shared.v4.b32 [%x5], {%x0, %x1, %x2, %x3};\nadd.u32 %x4, %x4, 2048;\n"                               \
    "setp.lt.u32 %p0, %x4, 49152;\n@%p0 bra FILL;\nfence.proxy.async.shared::cta;\n"

#define EVERY_SM                                                                                             \
    .kind = READ_SM_FREQUENCY, .blocks_per_sm = 1, .threads = 128, .fills_shared = true, .passes = 1
#define UNDER_LOAD(n)                                                                                        \
    EVERY_SM, .generations = HOPPER_ONLY, .has_random_data = true, .results = (n) / 2,                       \
              .setup = RANDOM_TILES DESCRIBE_TILES, .step = WGMMA_F16(n)

/* About 4,000 cycles of dependent loads. */
#define REST                                                                                                 \
    "mov.u32 %x0, 0;\nREST:\n.pragma \"nounroll\";\nld.volatile.shared.u32 %x1, [%barriers];\n"              \
    "add.u32 %x0, %x0, %x1;\nsetp.lt.u32 %p0, %x0, 64;\n@%p0 bra REST;\n"

const Probe clock_probes[] = {
    { "clock-at-rest", "clock.sm_mhz", EVERY_SM, .results = 1, .step = "ex2.approx.ftz.f32 %r0, %r0;\n",
      .steps = 64, .rounds = 160 },
    { "clock-half-load", "clock.tensor_mhz", UNDER_LOAD(128), BLOCKING, .rounds = 2048 },
    { "clock-full-load", "clock.full_load_mhz", UNDER_LOAD(256), OVERLAPPING, .steps = 4, .rounds = 512 },
    { "clock-heavy-load", "clock.droop_onset", UNDER_LOAD(256), BLOCKING, .steps = 3, .rounds = 600 },
    { "clock-bursts", EVERY_SM, .generations = HOPPER_ONLY, .results = 128,
      .setup = "st.shared.u32 [%barriers], 1;\n" DESCRIBE_TILES, .open = WGMMA_FENCE, .step = WGMMA_F16(256),
      .close = WGMMA_COMMIT WGMMA_WAIT(0) REST, .steps = 4, .rounds = 48 },
    { 0 },
};
