/* warpsim validate FILE.csv */
#include "cli/command.h"

#include "cli/progress.h"
#include "config/files.h"
#include "plots/gnuplot.h"
#include "validate/accuracy/summary.h"

#include <math.h>

typedef struct {
    char *launches, *plot;
    gboolean no_plot;
    int jobs;
} Flags;

static void show_progress(void *progress, uint32_t done_count, uint32_t count)
{
    progress_show(progress, (double)done_count / count, "of %u kernels", count);
}

/* A figure in a column of ten, or a dash for one that is missing. */
static void print_number(int decimals, double value)
{
    isnan(value) ? printf(" %10s", "-") : printf(" %10.*f", decimals, value);
}

static void print_percent(bool with_sign, double share)
{
    isnan(share) ? printf(" %8s", "-") : printf(with_sign ? " %+7.1f%%" : " %7.1f%%", 100 * share);
}

static void print_case(const Case *one)
{
    print_number(0, one->measured.cycles);
    print_number(0, one->simulated.cycles);
    print_percent(true, case_error(one).cycles);
    print_number(2, one->measured.time_us);
    print_number(2, one->simulated.time_us);
    print_percent(true, case_error(one).time_us);
    printf("  %s\n", one->name);
}

static void print_summary(const char *name, Summary summary)
{
    const ErrorSummary *both[] = { &summary.cycles, &summary.time };
    printf(" %7u", summary.simulated);
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++) {
        print_percent(false, both[i]->mean);
        print_percent(false, both[i]->ninetieth);
        print_percent(false, both[i]->worst);
        print_percent(true, both[i]->bias);
    }
    printf("  %s\n", name);
}

static void print_report(const GArray *cases, const GPtrArray *families)
{
    printf(" %10s %10s %8s %10s %10s %8s  case\n", "cycles", "simulated", "error", "time_us", "simulated",
           "error");
    FOR_EACH_ITEM (const Case, one, cases)
        print_case(one);
    printf("\n %7s %35s %35s\n", "", "------- error in cycles -------", "-------- error in time --------");
    printf(" %7s %s %s\n", "kernels", "    mean     90th    worst     bias",
           "    mean     90th    worst     bias");
    FOR_EACH_POINTER (const char, family, families)
        print_summary(family, summarize(cases, family));
    print_summary("all", summarize(cases, NULL));
}

static json_t *error_json(ErrorSummary error)
{
    return json_pack("{so? so? so? so?}", "mean", json_real(error.mean), "p90", json_real(error.ninetieth),
                     "worst", json_real(error.worst), "bias", json_real(error.bias));
}

static json_t *summary_json(Summary summary)
{
    return json_pack("{si si so so}", "simulated", summary.simulated, "failed", summary.failed, "cycle_error",
                     error_json(summary.cycles), "time_error", error_json(summary.time));
}

static json_t *timing_json(Timing timing)
{
    return json_pack("{so? so?}", "cycles", json_real(timing.cycles), "time_us", json_real(timing.time_us));
}

static json_t *report_json(const GArray *cases, const GPtrArray *families)
{
    json_t *rows = json_array(), *by_family = json_object();
    FOR_EACH_ITEM (const Case, one, cases)
        json_array_append_new(rows,
                              json_pack("{so so so so so}", "case", text_json(one->name), "measured",
                                        timing_json(one->measured), "simulated", timing_json(one->simulated),
                                        "error", timing_json(case_error(one)), "failure",
                                        text_json(one->failure ? one->failure->message : NULL)));
    FOR_EACH_POINTER (const char, family, families) {
        g_autofree char *key = g_utf8_make_valid(family, -1);
        json_object_set_new(by_family, key, summary_json(summarize(cases, family)));
    }
    return json_pack("{so so so}", "all", summary_json(summarize(cases, NULL)), "families", by_family,
                     "cases", rows);
}

static void warn(const GArray *cases, uint32_t skipped, const Invocation *invocation)
{
    uint32_t by_events = 0, without_gpu = 0;
    FOR_EACH_ITEM (const Case, one, cases) {
        by_events += isnan(one->measured.cycles) != 0;
        without_gpu += !one->gpu && !invocation->gpu;
        if (one->failure)
            fprintf(stderr, "warpsim: %s: %s\n", one->name, one->failure->message);
        if (case_was_assembled_otherwise(one))
            print_warning("%s had %.0f registers and %.0f blocks an SM on the GPU, but %.0f and %.0f in the "
                          "simulation; in a launch file, state the GPU's count as kernel.registers",
                          one->name, one->on_gpu.registers, one->on_gpu.blocks_per_sm,
                          one->in_config.registers, one->in_config.blocks_per_sm);
    }
    if (skipped)
        print_warning("left out %u rows whose kernel failed on the GPU", skipped);
    if (by_events)
        print_warning("%u rows were timed by events, which add a microsecond or so", by_events);
    if (without_gpu)
        print_warning("%u rows name no GPU, so their configs choose; see --gpu", without_gpu);
}

static bool all_simulated(const GArray *cases, GError **error)
{
    FOR_EACH_ITEM (const Case, one, cases)
        if (one->failure)
            return fail_with(error, one->failure->code, "%u of %u kernels could not be simulated",
                             summarize(cases, NULL).failed, cases->len);
    return true;
}

static bool draw(const GArray *cases, const char *csv_path, const char *picture, GError **error)
{
    g_autofree char *title = g_path_get_basename(csv_path);
    if (!plot_cases(cases, title, picture, error))
        return false;
    if (summarize(cases, NULL).simulated)
        fprintf(stderr, "Drew %s\n", picture);
    return true;
}

/* In the current folder, since the measurements may lie in somebody else's. */
static char *default_picture(const char *csv_path)
{
    g_autofree char *name = path_stem(csv_path, ".csv");
    return g_strconcat(name, ".png", NULL);
}

static bool validate(const Invocation *invocation, const Flags *flags, GError **error)
{
    const char *path = invocation->words[0];
    if (flags->jobs < 0)
        return fail_with(error, ERROR_INPUT, "--jobs cannot be %d; give 1 or more", flags->jobs);
    uint32_t skipped = 0;
    g_autoptr(GArray) cases = cases_read(path, flags->launches, &skipped, error);
    g_autofree char *picture = flags->plot ? g_strdup(flags->plot) : default_picture(path);
    if (!cases || (flags->plot && !gnuplot_can_draw(picture, error)))
        return false;
    Progress progress = progress_start();
    cases_simulate(cases, &(CaseOptions){ invocation_overrides(invocation), (uint32_t)flags->jobs,
                                          show_progress, &progress });
    progress_finish(&progress);
    g_autoptr(GPtrArray) families = families_of(cases);
    if (invocation->json)
        print_json(report_json(cases, families));
    else
        print_report(cases, families);
    fflush(stdout);
    warn(cases, skipped, invocation);
    return (flags->no_plot || draw(cases, path, picture, error)) && all_simulated(cases, error);
}

bool command_validate(Invocation *invocation, GError **error)
{
    Flags flags = { 0 };
    const GOptionEntry options[] = {
        { "launches", 0, 0, G_OPTION_ARG_FILENAME, &flags.launches,
          "Find each row's config as CASE.ini in this folder", "DIR" },
        { "output", 'o', 0, G_OPTION_ARG_FILENAME, &flags.plot,
          "The plot: .png, .svg or .pdf (default: FILE.png, in the current folder)", "PICTURE" },
        { "no-plot", 0, 0, G_OPTION_ARG_NONE, &flags.no_plot, "Only print", NULL },
        { "jobs", 'j', 0, G_OPTION_ARG_INT, &flags.jobs, "Simulations at a time (default: one a core)", "N" },
        { 0 },
    };
    const bool done =
        invocation_parse(invocation, options, 1, 1, error) && validate(invocation, &flags, error);
    options_free(options);
    return done;
}
