#include "isa/launch/ptxas_log.h"

/* Reads N from "... N<suffix>", if the line has it. */
static void read_number_before(const char *line, const char *suffix, uint32_t *number)
{
    const char *end = strstr(line, suffix), *start = end;
    while (start && start > line && g_ascii_isdigit(start[-1]))
        start--;
    if (start != end) {
        const uint64_t value = g_ascii_strtoull(start, NULL, 10);
        *number = (uint32_t)MIN(value, MIB);
    }
}

bool ptxas_log_parse(const char *log, const char *entry, Location at, PtxasReport *report, GError **error)
{
    g_autofree char *quoted = g_strdup_printf("'%s'", entry);
    g_autofree char *properties = g_strdup_printf("Function properties for %s", entry);
    g_auto(GStrv) lines = g_strsplit(log, "\n", -1);
    bool in_entry = false, in_properties = false;
    *report = (PtxasReport){ 0 };
    for (char **line = lines; *line; line++) {
        g_strchomp(*line);
        if (strstr(*line, "Compiling entry function"))
            in_entry = strstr(*line, quoted) != NULL;
        if (strstr(*line, "Function properties for"))
            in_properties = g_str_has_suffix(*line, properties);
        if (strstr(*line, "instructions are serialized") && strstr(*line, quoted))
            report->serializes_wgmma = true;
        if (in_properties) {
            read_number_before(*line, " bytes stack frame", &report->frame_bytes);
            read_number_before(*line, " bytes spill stores", &report->spill_store_bytes);
            read_number_before(*line, " bytes spill loads", &report->spill_load_bytes);
        }
        if (in_entry && strstr(*line, "Used ")) {
            read_number_before(*line, " registers", &report->registers);
            read_number_before(*line, " barriers", &report->barriers);
        }
    }
    return report->registers ||
           fail_at(error, at,
                   "the log gives no register count for %s; save what `ptxas -v` prints for this PTX",
                   quoted);
}
