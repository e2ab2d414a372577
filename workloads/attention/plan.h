/* O = softmax(Q K' / sqrt(head_dim)) V for each head: the [attention] section, and what follows from it. */
#pragma once

#include "workloads/parts/keys.h"
#include "workloads/parts/store.h"

typedef struct {
    uint32_t batch, heads, length, head_dim;
    Type type;
    bool causal;
    Schedule schedule;
    bool overlap;
    uint32_t tile_m, tile_n; /* a block's queries; the keys of a stage */
    uint32_t stages;
    uint32_t producer_registers, consumer_registers;
} AttentionKeys;

/* A matrix on its way through a ring of its own. */
typedef struct {
    Matrix matrix;
    Tile tile;
    Ring ring;
} Stream;

typedef struct {
    AttentionKeys keys;
    uint32_t groups;  /* warpgroups that multiply, with 64 queries each */
    uint32_t q_tiles; /* of one head */
    Stream q, k, v;
    Store store;
    Block block;
} Attention;

bool attention_plan(Attention *a, const IniSection *section, const Gpu *gpu, GError **error);
