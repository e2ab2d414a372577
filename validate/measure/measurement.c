#include "validate/measure/measurement.h"

#include <math.h>

const char *const run_status_names[RUN_STATUS_COUNT] = { "ok", "wrong", "fault", "hang", "refused" };

const CounterInfo counter_info[COUNTER_COUNT] = {
#define COUNTER(column, metric, factor) { #column, metric, factor },
#include "validate/measure/counters.def"
};

void measurement_init(Measurement *measurement, const char *path)
{
    *measurement = (Measurement){
        .path = path,
        .event_time_us = NAN,
        .cycles = NAN,
        .time_us = NAN,
        .spread = NAN,
        .sm_active_cycles = NAN,
        .l2_mhz = NAN,
        .read_backs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
    };
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        measurement->counters[i] = NAN;
}

void measurement_clear(Measurement *measurement)
{
    g_free(measurement->message);
    g_ptr_array_unref(measurement->read_backs);
}
