/* The description of one GPU: the value of every parameter in parameters.def, and where each came from. */
#pragma once

#include "config/fields.h"
#include "config/host.h"

typedef uint64_t Cycle;

/* Later than anything that happens, yet safe to add to and to shift. */
#define NEVER (UINT64_C(1) << 50)

/* Units that are shared by fractions of a cycle keep their times as reals. The host converts to and from a
 * signed number in one instruction, and an unsigned one in many. */
static inline double cycle_as_real(Cycle cycle)
{
    return (double)(int64_t)cycle;
}

static inline Cycle cycle_below(double time)
{
    return (Cycle)(int64_t)time;
}

static inline Cycle cycle_nearest(double time)
{
    return cycle_below(time + 0.5);
}

enum { WARP_SIZE = 32, WARPGROUP_WARPS = 4, LINE_BYTES = 128, SECTOR_BYTES = 32, LINE_SECTORS = 4 };

/* As compute capabilities. wgmma is Hopper's alone, and GeForce parts from sm_120 on have no tcgen05. */
enum { WGMMA_ARCHITECTURE = 90, FIRST_TCGEN05_ARCHITECTURE = 100, LAST_TCGEN05_ARCHITECTURE = 119 };

typedef enum {
    POLICY_GREEDY_YOUNGEST,
    POLICY_GREEDY_OLDEST,
    POLICY_ROUND_ROBIN,
    POLICY_OLDEST_BLOCK
} SchedulingPolicy;

#define SECTION(section, Spec) typedef struct {
#define WHOLE(section, key, ...) uint32_t key;
#define REAL(section, key, ...) double key;
#define CHOICE(section, key, Type, ...) Type key;
#define END(section, Spec)                                                                                   \
    }                                                                                                        \
    Spec;
#include "models/parameters.def"

enum {
#define SECTION(...)
#define WHOLE(section, key, ...) PARAMETER_##section##_##key,
#define REAL WHOLE
#define CHOICE WHOLE
#define END(...)
#include "models/parameters.def"
    PARAMETER_COUNT
};

/* Plain data whose strings are interned: copy it by assignment. */
typedef struct {
    const char *name;    /* "h100" */
    const char *title;   /* "NVIDIA H100 SXM 80 GB" */
    const char *warning; /* of a part of its description that was left out, or null */
#define SECTION(section, Spec) Spec section;
#define WHOLE(...)
#define REAL(...)
#define CHOICE(...)
#define END(...)
#include "models/parameters.def"
    /* "measured: PROBE", "published: WHERE", "assumed: WHY" or "set: WHERE", by parameter */
    const char *sources[PARAMETER_COUNT];
} Gpu;

typedef struct {
    const char *section;
    Field field; /* its offset is within Gpu */
} Parameter;

extern const Parameter gpu_parameters[PARAMETER_COUNT];

static inline bool gpu_has_wgmma(const Gpu *gpu)
{
    return gpu->chip.compute_capability == WGMMA_ARCHITECTURE;
}

static inline bool gpu_has_tcgen05(const Gpu *gpu)
{
    return gpu->chip.compute_capability >= FIRST_TCGEN05_ARCHITECTURE &&
           gpu->chip.compute_capability <= LAST_TCGEN05_ARCHITECTURE;
}

#define DEFAULT_GPU "h100"

/* Loads a built-in GPU by name, or a GPU file by path. */
bool gpu_load(Gpu *gpu, const char *name_or_path, Location named_at, GError **error);

/* Loads the GPU that a config asks for, `chosen` taking the place of its `[gpu] base` unless null,
 * and applies the config's hardware sections on top. Other sections are left to the caller. */
bool gpu_from_config(Gpu *gpu, const Ini *config, const char *chosen, GError **error);

/* The kinds of section that gpu_from_config reads, and the built-in GPUs' names. Free with g_strfreev. */
char **gpu_section_kinds(void);
char **gpu_builtin_names(void);

/* The built-in GPUs whose compute capability is in this range, as "h100, h200". */
char *gpu_builtins_between(uint32_t first, uint32_t last);

/* Makes the description that of another product. What was measured on the old one, or published of it, is
 * only assumed of the new. */
void gpu_retitle(Gpu *gpu, const char *title);

/* Whether any of its values was measured. */
bool gpu_is_calibrated(const Gpu *gpu);

/* How every report names the GPU: its title, and a notice unless it is calibrated. Interned. */
const char *gpu_caption(const Gpu *gpu);

/* The whole description as a GPU file. */
char *gpu_format(const Gpu *gpu);
