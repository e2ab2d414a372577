#include "cli/simulation.h"

#include "cli/progress.h"
#include "cli/report.h"
#include "config/files.h"
#include "sim/sound.h"

static void simulation_clear(void *data)
{
    Simulation *simulation = data;
    g_free(simulation->name);
    scenario_free(simulation->scenario);
    result_free(simulation->result);
}

/* The file's stem, or failing that its path, or failing that its path and its place. */
static char *name_for(char **paths, uint32_t which)
{
    g_autofree char *stem = path_stem(paths[which], ".ini");
    bool stem_is_shared = false;
    for (uint32_t i = 0; paths[i]; i++) {
        g_autofree char *other = path_stem(paths[i], ".ini");
        if (i != which && g_str_equal(paths[i], paths[which]))
            return g_strdup_printf("%s (%u)", paths[which], which + 1);
        stem_is_shared |= i != which && g_str_equal(other, stem);
    }
    return g_strdup(stem_is_shared ? paths[which] : stem);
}

GArray *simulations_load(const Invocation *invocation, GError **error)
{
    g_autoptr(GArray) simulations = g_array_new(false, false, sizeof(Simulation));
    g_array_set_clear_func(simulations, simulation_clear);
    for (uint32_t i = 0; invocation->words[i]; i++) {
        Scenario *scenario = invocation_load(invocation, invocation->words[i], error);
        if (!scenario)
            return NULL;
        g_array_append_vals(simulations, &(Simulation){ name_for(invocation->words, i), scenario, NULL }, 1);
    }
    return g_steal_pointer(&simulations);
}

bool simulation_run(Simulation *simulation, const Invocation *invocation, SimOptions options, GError **error)
{
    const Scenario *scenario = simulation->scenario;
    Progress progress = progress_start();
    options.on_progress = progress_update;
    options.context = &progress;
    Result *result = simulation->result = simulate(&scenario->gpu, scenario->launch_file, &options, error);
    progress_finish(&progress);
    if (!result)
        return false;

    scenario_add_warnings(scenario, result->warnings);
    print_warnings(result->warnings);
    if (result_is_sound(result, error))
        return true;
    if (invocation->json)
        print_json(faults_json(result));
    if (invocation->words[1])
        g_prefix_error(error, "%s: ", simulation->name);
    return false;
}
