/* What `ptxas -v` said of a kernel. */
#pragma once

#include "config/error.h"

typedef struct {
    uint32_t registers; /* per thread; 0 when not known */
    uint32_t barriers;
    uint32_t frame_bytes; /* of local memory for each thread: its own arrays, and the spills */
    uint32_t spill_store_bytes, spill_load_bytes; /* summed over the spill instructions in the code */
    bool serializes_wgmma;
} PtxasReport;

/* Lines that say nothing of these figures are passed over, so that a newer ptxas's log still reads. */
bool ptxas_log_parse(const char *log, const char *entry, Location at, PtxasReport *report, GError **error);
