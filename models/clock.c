#include "models/clock.h"

/* However large the load, the model does not let the clock fall by more than this share of tensor_mhz. */
static const double deepest_droop = 0.5;

static void set_frequency(Clock *clock, double mhz)
{
    clock->ticks_per_cycle = clock->gpu->clock.l2_mhz / mhz;
    clock->cycles_per_tick = mhz / clock->gpu->clock.l2_mhz;
}

Clock clock_at_rest(const Gpu *gpu)
{
    Clock clock = { .gpu = gpu, .fastest_gain = 1 };
    set_frequency(&clock, gpu->clock.sm_mhz);
    return clock;
}

void clock_advance(Clock *clock, Cycle cycle, Activity activity)
{
    const Gpu *gpu = clock->gpu;
    const ClockSpec *spec = &gpu->clock;
    if (cycle <= clock->cycle)
        return;
    const double cycles = (double)(cycle - clock->cycle),
                 microseconds = cycles * clock->ticks_per_cycle / spec->l2_mhz;
    const double traffic = spec->l2_load * (double)activity.l2_bytes +
                           spec->copy_load * (double)activity.copied_bytes +
                           spec->dram_load * (double)activity.dram_bytes;
    const double per_sm = activity.tensor_load / gpu->sm.schedulers + traffic / SECTOR_BYTES;
    clock->load +=
        (per_sm / gpu->chip.sms / cycles - clock->load) * microseconds / (microseconds + spec->response_us);
    clock->ticks += cycles * clock->ticks_per_cycle;
    clock->fastest_cycles += cycles * clock->fastest_gain;
    clock->cycle = cycle;
    clock->cycles = cycle_as_real(cycle);
    if (activity.tensor_load > 0 && cycle >= clock->tensor_mode_until)
        clock->ticks += spec->tensor_entry_us * spec->l2_mhz;
    if (activity.tensor_load > 0)
        clock->tensor_mode_until = cycle + spec->tensor_hold;
    const bool in_tensor_mode = cycle < clock->tensor_mode_until;
    const double droop = in_tensor_mode ? CLAMP(spec->droop_mhz * (clock->load - spec->droop_onset), 0,
                                                deepest_droop * spec->tensor_mhz)
                                        : 0;
    const double mhz = in_tensor_mode ? spec->tensor_mhz - droop : spec->sm_mhz;
    set_frequency(clock, mhz);
    clock->fastest_gain = 1 + spec->droop_spread * droop / mhz;
}
