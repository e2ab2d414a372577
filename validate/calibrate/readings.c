#include "validate/calibrate/readings.h"

#include "config/fields.h"
#include "config/files.h"

#include <math.h>

enum { FINGERPRINT_DIGITS = 8 };

typedef struct {
    const char *name, *driver;
    uint32_t compute_capability, sms, l2_bytes;
    double l2_mhz;
} DeviceKeys;

#define KEY(Keys, name, kind) #name, kind, offsetof(Keys, name)
static const Field device_fields[] = {
    { KEY(DeviceKeys, name, FIELD_TEXT), .meaning = "the product's name", .required = true },
    { KEY(DeviceKeys, driver, FIELD_TEXT), .meaning = "the driver's CUDA version", .required = true },
    { KEY(DeviceKeys, compute_capability, FIELD_U32), 70, 129, .meaning = "as in sm_90", .required = true },
    { KEY(DeviceKeys, sms, FIELD_U32), 2, 1024, .meaning = "streaming multiprocessors", .required = true },
    { KEY(DeviceKeys, l2_bytes, FIELD_U32), MIB, 1024 * MIB, .meaning = "the L2's size", .required = true },
    { KEY(DeviceKeys, l2_mhz, FIELD_REAL), 0, 10000, .meaning = "the L2's clock, or 0" },
    { 0 },
};

static const Field reading_fields[] = {
    { KEY(Reading, value, FIELD_REAL), 1e-6, 1e9, .meaning = "the median reading", .required = true },
    { KEY(Reading, spread, FIELD_REAL), 0, 1e9, .meaning = "(most - least) / median" },
    { KEY(Reading, fingerprint, FIELD_TEXT), .meaning = "of the probe's text", .required = true },
    { 0 },
};

Readings *readings_new(const DeviceInfo *device)
{
    Readings *readings = g_new(Readings, 1);
    *readings = (Readings){ *device, 0, g_array_new(false, false, sizeof(Reading)) };
    return readings;
}

void readings_free(Readings *readings)
{
    g_array_unref(readings->readings);
    g_free(readings);
}

static const char *fingerprint_of(const Probe *probe, const DeviceInfo *device)
{
    g_autofree char *ptx = probe_ptx(probe, device);
    g_autofree char *launch = probe_launch(probe, device);
    g_autofree char *text = g_strconcat(ptx, launch, probe_unit(probe), NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    digest[FINGERPRINT_DIGITS] = '\0';
    return g_intern_string(digest);
}

void readings_add(Readings *readings, const Probe *probe, double value, double spread)
{
    const Reading reading = { probe->name, value, spread, fingerprint_of(probe, &readings->device) };
    g_array_append_val(readings->readings, reading);
}

double readings_value(const Readings *readings, const Probe *probe)
{
    FOR_EACH_ITEM (const Reading, reading, readings->readings)
        if (g_str_equal(reading->probe, probe->name) &&
            g_str_equal(reading->fingerprint, fingerprint_of(probe, &readings->device)))
            return reading->value;
    return NAN;
}

static Readings *read_device(const Ini *ini, GError **error)
{
    const IniSection *section = ini_section(ini, "device", "");
    DeviceKeys keys = { 0 };
    if (!section)
        error_set_at(error, ini->at,
                     "there is no [device]; give the readings that `warpsim calibrate` saved");
    if (!section || !fields_read(device_fields, section, &keys, error))
        return NULL;
    DeviceInfo device = { .compute_capability = keys.compute_capability,
                          .sms = keys.sms,
                          .l2_bytes = keys.l2_bytes };
    g_strlcpy(device.name, keys.name, sizeof device.name);
    g_strlcpy(device.driver, keys.driver, sizeof device.driver);
    Readings *readings = readings_new(&device);
    readings->l2_mhz = keys.l2_mhz;
    return readings;
}

static bool read_probe(Readings *readings, const IniSection *section, GError **error)
{
    Reading reading = { g_intern_string(section->name), 0, 0, NULL };
    if (!g_str_equal(section->kind, "probe"))
        return fail_at(error, section->at, "readings have no section [%s]; write [probe NAME]",
                       section->kind);
    if (!fields_read(reading_fields, section, &reading, error))
        return false;
    reading.fingerprint = g_intern_string(reading.fingerprint);
    g_array_append_val(readings->readings, reading);
    return true;
}

Readings *readings_read(const char *path, GError **error)
{
    g_autoptr(Ini) ini = ini_read(path, location_in(path, 0), error);
    g_autoptr(Readings) readings = ini ? read_device(ini, error) : NULL;
    if (!readings)
        return NULL;
    FOR_EACH_POINTER (const IniSection, section, ini->sections)
        if (!g_str_equal(section->kind, "device") && !read_probe(readings, section, error))
            return NULL;
    return g_steal_pointer(&readings);
}

bool readings_write(const Readings *readings, const char *path, GError **error)
{
    const DeviceInfo *device = &readings->device;
    g_autoptr(GString) text =
        g_string_new("# Saved by `warpsim calibrate`; its --readings reads this back.\n");
    g_string_append_printf(text,
                           "[device]\nname = %s\ndriver = %s\ncompute_capability = %u\nsms = %u\n"
                           "l2_bytes = %u\nl2_mhz = %.0f\n",
                           device->name, device->driver, device->compute_capability, device->sms,
                           device->l2_bytes, readings->l2_mhz);
    FOR_EACH_ITEM (const Reading, reading, readings->readings)
        g_string_append_printf(text, "\n[probe %s]\nvalue = %.5g\nspread = %.4f\nfingerprint = %s\n",
                               reading->probe, reading->value, reading->spread, reading->fingerprint);
    return file_write_text(path, text->str, error);
}
