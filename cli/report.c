#include "cli/report.h"

#include "sim/naming.h"

enum { BAR_WIDTH = 20 };

/* Stalls below this share of a role's time are added up under one line, as is a role below it. */
static const double least_shown = 0.02;

double stalls_total(const uint64_t *cycles)
{
    double total = 0;
    for (Stall stall = 0; stall < STALL_COUNT; stall++)
        total += (double)cycles[stall];
    return MAX(total, 1);
}

double teraflops(const Result *result)
{
    return result->time_us > 0 ? result->flops / result->time_us / 1e6 : 0;
}

static double simulated_share(const Result *result)
{
    return 1 - (double)result->skipped_instructions / (double)MAX(result->warp_instructions, 1);
}

char *with_commas(int64_t number)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" PRId64, number);
    for (gssize place = (gssize)text->len - 3; place > (number < 0); place -= 3)
        g_string_insert_c(text, place, ',');
    return g_string_free(text, false);
}

static void print_share(double share, const char *words)
{
    const int filled = (int)(share * BAR_WIDTH + 0.5);
    printf("  %5.1f%%  %-*.*s  %s\n", 100 * share, BAR_WIDTH, filled, "####################", words);
}

/* Warps that exit at once would fill the screen with shares of next to nothing. */
static void print_brief_role(const Role *role, double share)
{
    printf("\n%s, %u warp%s in each block: only %.2f%% of all warp-cycles\n", role->name, role->warps,
           plural(role->warps), 100 * share);
}

static void print_role(const Role *role)
{
    const double total = stalls_total(role->warp_cycles);
    bool shown[STALL_COUNT] = { 0 };
    double rest = 1;
    printf("\n%s, %u warp%s in each block: share of its warp-cycles\n", role->name, role->warps,
           plural(role->warps));
    for (uint32_t line = 0; line < STALL_COUNT; line++) {
        Stall largest = STALL_COUNT;
        for (Stall stall = 0; stall < STALL_COUNT; stall++)
            if (!shown[stall] &&
                (largest == STALL_COUNT || role->warp_cycles[stall] > role->warp_cycles[largest]))
                largest = stall;
        const double share = (double)role->warp_cycles[largest] / total;
        if (share < least_shown)
            break;
        print_share(share, stall_info[largest].words);
        shown[largest] = true;
        rest -= share;
    }
    if (rest >= 0.0005)
        print_share(rest, "everything else");
}

void print_report(const Scenario *scenario, const Result *result)
{
    g_autofree char *cycles = with_commas((int64_t)result->cycles);
    printf("%s\non %s\n\n", scenario->title, gpu_caption(&scenario->gpu));
    printf("  Time          %.2f us (%s cycles)\n", result->time_us, cycles);
    if (result->flops > 0)
        printf("  Throughput    %.*f TFLOP/s\n", teraflops(result) < 10 ? 3 : 1, teraflops(result));
    printf("  Tensor cores  busy for %.1f%% of the time\n", 100 * result->tensor_utilization);
    printf("  Occupancy     %u block%s per SM, limited by %s; %.1f%% of warp slots in use\n",
           result->blocks_per_sm, plural(result->blocks_per_sm), result->occupancy_limit,
           100 * result->achieved_occupancy);
    printf("  A block has   %u registers per thread%s and %.1f KiB of shared memory\n", result->registers,
           result->registers_estimated ? " (estimated: give ptxas_log for the real count)" : "",
           (double)result->shared_bytes / KIB);
    printf("  Traffic       %.1f MiB read from L2; DRAM: %.1f MiB read, %.1f MiB written\n",
           (double)result->l2_read_bytes / MIB, (double)result->dram_read_bytes / MIB,
           (double)result->dram_write_bytes / MIB);
    if (result->skipped_instructions)
        printf("  Simulated     %.2g%% of the instructions; the figures are extrapolated from those\n",
               MIN(100 * simulated_share(result), 99));
    else if (result->why_exact)
        printf("  Simulated     the whole launch, because %s\n", result->why_exact);
    FOR_EACH_ITEM (const Role, role, result->roles) {
        const double share = stalls_total(role->warp_cycles) / stalls_total(result->warp_cycles);
        if (share < least_shown)
            print_brief_role(role, share);
        else
            print_role(role);
    }
}

static json_t *shares_json(const uint64_t *cycles, bool as_ncu)
{
    json_t *shares = json_object();
    for (Stall stall = 0; stall < STALL_COUNT; stall++) {
        const char *key = as_ncu ? stall_info[stall].ncu_name : stall_info[stall].key;
        json_object_set_new(shares, key,
                            json_real(json_real_value(json_object_get(shares, key)) +
                                      (double)cycles[stall] / stalls_total(cycles)));
    }
    return shares;
}

json_t *stalls_json(const uint64_t *cycles)
{
    return shares_json(cycles, false);
}

json_t *result_json(const Scenario *scenario, const Result *result)
{
    json_t *roles = json_array(), *object = json_object();
    FOR_EACH_ITEM (const Role, role, result->roles)
        json_array_append_new(roles,
                              json_pack("{so so so}", "name", text_json(role->name), "warps",
                                        count_json(role->warps), "stalls", stalls_json(role->warp_cycles)));
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        { "format", json_integer(JSON_FORMAT) },
        { "title", text_json(scenario->title) },
        { "gpu", text_json(scenario->gpu.name) },
        { "gpu_title", text_json(gpu_caption(&scenario->gpu)) },
        { "calibrated", json_boolean(gpu_is_calibrated(&scenario->gpu)) },
        { "cycles", count_json(result->cycles) },
        { "time_us", json_real(result->time_us) },
        { "sm_active_cycles", json_real(result->sm_active_cycles) },
        { "warp_instructions", count_json(result->warp_instructions) },
        { "flops", json_real(result->flops) },
        { "tflops", json_real(teraflops(result)) },
        { "tensor_utilization", json_real(result->tensor_utilization) },
        { "blocks_per_sm", count_json(result->blocks_per_sm) },
        { "occupancy_limit", json_string(result->occupancy_limit) },
        { "achieved_occupancy", json_real(result->achieved_occupancy) },
        { "registers", count_json(result->registers) },
        { "registers_estimated", json_boolean(result->registers_estimated) },
        { "shared_bytes", count_json(result->shared_bytes) },
        { "shared_wavefronts", count_json(result->shared_wavefronts) },
        { "l2_read_bytes", count_json(result->l2_read_bytes) },
        { "dram_read_bytes", count_json(result->dram_read_bytes) },
        { "dram_write_bytes", count_json(result->dram_write_bytes) },
        { "simulated_share", json_real(simulated_share(result)) },
        { "stalls", stalls_json(result->warp_cycles) },
        { "ncu_stalls", shares_json(result->warp_cycles, true) },
        { "roles", roles },
        { "warnings", texts_json(result->warnings) },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        json_object_set_new(object, members[i].key, members[i].value);
    return object;
}

json_t *faults_json(const Result *result)
{
    json_t *faults = json_array();
    FOR_EACH_ITEM (const Fault, fault, result->faults) {
        json_t *lines = json_array();
        FOR_EACH_ITEM (const uint32_t, line, fault->lines)
            json_array_append_new(lines, count_json(*line));
        json_array_append_new(faults, json_pack("{ss so so}", "kind", fault_kind_name(fault->kind), "message",
                                                text_json(fault->message), "lines", lines));
    }
    return json_pack("{so}", "faults", faults);
}
