#include "validate/measure/protocol.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

static char *line_of(json_t *value)
{
    char *dumped = json_dumps(value, JSON_COMPACT);
    char *line = g_strdup(dumped);
    free(dumped);
    json_decref(value);
    return line;
}

/* Paths and messages may hold any bytes, and JSON only UTF-8. */
static json_t *text_json(const char *text)
{
    g_autofree char *escaped = text ? g_strescape(text, NULL) : NULL;
    return escaped ? json_string(escaped) : json_null();
}

static char *text_of(const json_t *value)
{
    return json_is_string(value) ? g_strcompress(json_string_value(value)) : NULL;
}

static json_t *texts_json(char *const *texts)
{
    json_t *list = json_array();
    for (; texts && *texts; texts++)
        json_array_append_new(list, text_json(*texts));
    return list;
}

static char **texts_of(const json_t *list)
{
    char **texts = g_new0(char *, json_array_size(list) + 1);
    for (size_t i = 0; i < json_array_size(list); i++)
        texts[i] = text_of(json_array_get(list, i));
    return texts;
}

static uint32_t whole_at(const json_t *object, const char *key)
{
    return (uint32_t)json_integer_value(json_object_get(object, key));
}

static double real_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

char *job_format(const Job *job)
{
    return line_of(json_pack("{so so so so si si sb}", "paths", texts_json(job->paths), "gpu",
                             text_json(job->gpu), "settings", texts_json(job->settings), "read_back",
                             text_json(job->read_back), "repeats", job->repeats, "limit_seconds",
                             job->limit_seconds, "is_profiled", job->is_profiled));
}

bool job_parse(Job *job, const char *text)
{
    json_auto_t *object = json_loads(text, 0, NULL);
    *job = (Job){
        .paths = texts_of(json_object_get(object, "paths")),
        .gpu = text_of(json_object_get(object, "gpu")),
        .settings = texts_of(json_object_get(object, "settings")),
        .read_back = text_of(json_object_get(object, "read_back")),
        .repeats = whole_at(object, "repeats"),
        .limit_seconds = whole_at(object, "limit_seconds"),
        .is_profiled = json_is_true(json_object_get(object, "is_profiled")),
    };
    return job->repeats > 0;
}

void job_clear(Job *job)
{
    g_strfreev(job->paths);
    g_free(job->gpu);
    g_strfreev(job->settings);
    g_free(job->read_back);
}

char *greeting_format(const DeviceInfo *device)
{
    return line_of(json_pack("{ss ss si si si si}", "device", device->name, "driver", device->driver,
                             "compute_capability", device->compute_capability, "sms", device->sms, "l2_bytes",
                             device->l2_bytes, "rated_mhz", device->rated_mhz));
}

char *refusal_format(const GError *error)
{
    return line_of(json_pack("{so si}", "refusal", text_json(error->message), "code", error->code));
}

bool greeting_parse(DeviceInfo *device, const char *line, GError **error)
{
    json_auto_t *object = json_loads(line, 0, NULL);
    g_autofree char *refusal = text_of(json_object_get(object, "refusal"));
    if (refusal)
        return fail_with(error, (int)whole_at(object, "code"), "%s", refusal);
    const char *name = NULL, *driver = NULL;
    if (json_unpack(object, "{ss ss}", "device", &name, "driver", &driver) != 0)
        return false;
    g_strlcpy(device->name, name, sizeof device->name);
    g_strlcpy(device->driver, driver, sizeof device->driver);
    device->compute_capability = whole_at(object, "compute_capability");
    device->sms = whole_at(object, "sms");
    device->l2_bytes = whole_at(object, "l2_bytes");
    device->rated_mhz = whole_at(object, "rated_mhz");
    return true;
}

char *measurement_format(const Measurement *measurement)
{
    json_t *read_backs = json_array();
    FOR_EACH_POINTER (GBytes, bytes, measurement->read_backs) {
        g_autofree char *text = g_base64_encode(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
        json_array_append_new(read_backs, json_string(text));
    }
    return line_of(json_pack("{si so sb si si si sI so? so? so}", "run_status", measurement->status,
                             "message", text_json(measurement->message), "is_verified",
                             measurement->is_verified, "launches", measurement->launches, "registers",
                             measurement->registers, "blocks_per_sm", measurement->blocks_per_sm, "flops",
                             (json_int_t)measurement->flops, "time_us", json_real(measurement->time_us),
                             "spread", json_real(measurement->spread), "read_backs", read_backs));
}

bool measurement_parse(Measurement *measurement, const char *line)
{
    json_auto_t *object = json_loads(line, 0, NULL);
    if (!json_object_get(object, "run_status") || whole_at(object, "run_status") >= RUN_STATUS_COUNT)
        return false;
    measurement->status = (RunStatus)whole_at(object, "run_status");
    measurement->message = text_of(json_object_get(object, "message"));
    measurement->is_verified = json_is_true(json_object_get(object, "is_verified"));
    measurement->launches = whole_at(object, "launches");
    measurement->registers = whole_at(object, "registers");
    measurement->blocks_per_sm = whole_at(object, "blocks_per_sm");
    measurement->flops = (uint64_t)json_integer_value(json_object_get(object, "flops"));
    measurement->time_us = measurement->event_time_us = real_at(object, "time_us");
    measurement->spread = real_at(object, "spread");
    g_auto(GStrv) read_backs = texts_of(json_object_get(object, "read_backs"));
    for (char **text = read_backs; *text; text++) {
        gsize size = 0;
        uint8_t *bytes = g_base64_decode(*text, &size);
        g_ptr_array_add(measurement->read_backs, g_bytes_new_take(bytes, size));
    }
    return true;
}
