#include "sim/what_if.h"

#include "config/parallel.h"
#include "sim/sound.h"

#include <math.h>

enum { MOST_PARAMETERS = 9 };

typedef struct {
    const char *key, *words;
    size_t doubled[MOST_PARAMETERS], halved[MOST_PARAMETERS]; /* offsets within Gpu, ended by 0 */
} Improvement;

#define AT(parameter) offsetof(Gpu, parameter)

/* Nearly all of a TMA load's latency is the trip to L2 or DRAM, which other loads make too. */
static const Improvement improvements[] = {
    { "tma_latency", "TMA and load latency halved",
      .halved = { AT(tma.latency), AT(tma.store_latency), AT(crossbar.latency), AT(l2.latency),
                  AT(l2.far_latency), AT(dram.latency_ns) } },
    { "tma_bandwidth", "TMA engine's rate doubled",
      .doubled = { AT(tma.bytes_per_cycle), AT(crossbar.read_bytes_per_cycle) },
      .halved = { AT(tma.request_interval), AT(crossbar.request_interval) } },
    { "l2_bandwidth", "L2 bandwidth doubled",
      .doubled = { AT(l2.read_bytes_per_tick), AT(l2.write_bytes_per_tick), AT(l2.link_bytes_per_tick),
                   AT(l2.zero_bytes_per_tick), AT(crossbar.gpc_read_bytes_per_tick),
                   AT(crossbar.gpc_write_bytes_per_tick), AT(crossbar.read_bytes_per_cycle),
                   AT(crossbar.write_bytes_per_cycle) } },
    { "dram_bandwidth", "DRAM bandwidth doubled",
      .doubled = { AT(dram.gigabytes_per_second), AT(dram.write_gigabytes_per_second) } },
    { "shared_bandwidth", "shared-memory bandwidth doubled",
      .doubled = { AT(shared.bytes_per_cycle), AT(shared.fill_bytes_per_cycle), AT(lsu.load_bytes_per_cycle),
                   AT(lsu.store_bytes_per_cycle) } },
    { "special_rate", "special-function rate doubled", .halved = { AT(pipes.special_interval) } },
    { "tensor_rate", "tensor rate doubled",
      .doubled = { AT(tensor.flops_per_cycle), AT(tensor.f64_flops_per_cycle) } },
};

typedef struct {
    Gpu gpu;
    const LaunchFile *file;
    const SimOptions *options;
    WhatIf outcome;
    GError *error;
} Trial;

/* Each parameter stays within its range. */
static void scale(Gpu *gpu, const size_t *offsets, double factor, GStrvBuilder *settings)
{
    for (const size_t *offset = offsets; *offset; offset++) {
        const Parameter *parameter = gpu_parameters;
        while (parameter->field.offset != *offset)
            parameter++;
        const Field *field = &parameter->field;
        void *value = (char *)gpu + *offset;
        if (field->kind == FIELD_REAL)
            *(double *)value = CLAMP(*(double *)value * factor, field->min, field->max);
        else
            *(uint32_t *)value = (uint32_t)CLAMP(ceil(*(uint32_t *)value * factor), field->min, field->max);
        g_autofree char *text = field_format(field, gpu);
        g_autofree char *setting = g_strdup_printf("%s.%s=%s", parameter->section, field->name, text);
        g_strv_builder_add(settings, setting);
    }
}

static void run_trial(void *trials, size_t index)
{
    Trial *trial = (Trial *)trials + index;
    g_autoptr(Result) result = simulate_sound(&trial->gpu, trial->file, trial->options, &trial->error);
    if (!result)
        return;
    trial->outcome.cycles = result->cycles;
    trial->outcome.time_us = result->time_us;
}

static void outcome_clear(void *outcome)
{
    g_strfreev(((WhatIf *)outcome)->settings);
}

static int by_time(const void *a, const void *b)
{
    const double first = ((const WhatIf *)a)->time_us, second = ((const WhatIf *)b)->time_us;
    return (first > second) - (first < second);
}

GArray *what_if(const Gpu *gpu, const LaunchFile *file, const SimOptions *options, GError **error)
{
    enum { COUNT = G_N_ELEMENTS(improvements) };
    g_autofree Trial *trials = g_new(Trial, COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        const Improvement *improvement = &improvements[i];
        g_autoptr(GStrvBuilder) settings = g_strv_builder_new();
        trials[i] =
            (Trial){ *gpu, file, options, .outcome = { .key = improvement->key, improvement->words } };
        scale(&trials[i].gpu, improvement->doubled, 2, settings);
        scale(&trials[i].gpu, improvement->halved, 0.5, settings);
        trials[i].outcome.settings = g_strv_builder_end(settings);
    }
    parallel_for(COUNT, 0, run_trial, trials);

    g_autoptr(GArray) outcomes = g_array_new(false, false, sizeof(WhatIf));
    g_array_set_clear_func(outcomes, outcome_clear);
    bool ran = true;
    for (Trial *trial = trials; trial < trials + COUNT; trial++) {
        g_array_append_val(outcomes, trial->outcome);
        if (trial->error && ran)
            ran = fail_with(error, trial->error->code, "with %s: %s", trial->outcome.words,
                            trial->error->message);
        g_clear_error(&trial->error);
    }
    g_array_sort(outcomes, by_time);
    return ran ? g_steal_pointer(&outcomes) : NULL;
}
