/* The parts that an attention schedule is composed of. Each function writes its part's PTX.
 * A warpgroup keeps its scores in $score0 and up, their exponentials as $weight0..., and O in $acc0.... */
#pragma once

#include "workloads/attention/plan.h"

/* ---- streams.c ---- */

/* Sets $layer to the block's head, $first_query, and $last_key to the first key of the last tile it needs.
 * Keys are taken from there down, so that the tiles with a mask come first. */
void streams_start(Ptx *p, const Attention *a);

void load_queries(Ptx *p, const Attention *a);

/* Starts the next tile of K or V on its way, if there is one. A single warp runs this. */
void load_next(Ptx *p, const Stream *stream);

/* All that a producer does. */
void produce(Ptx *p, const Attention *a);

/* ---- softmax.c ---- */

void softmax_start(Ptx *p, const Attention *a);
void softmax_mask(Ptx *p, const Attention *a); /* hides the keys that a query must not see */
void softmax_exponentiate(Ptx *p, const Attention *a);
void softmax_pack_weights(Ptx *p, const Attention *a);
void softmax_rescale_output(Ptx *p, const Attention *a); /* to the maximum that the weights were made with */
void softmax_normalize_output(Ptx *p, const Attention *a);

/* ---- attend.c ---- */

typedef void Part(Ptx *p, const Attention *a);

/* What a schedule adds to the algorithm. */
typedef struct {
    void (*release)(Ptx *p, const Attention *a, const Stream *stream); /* its oldest tile has been read */
    Part *before_gemms, *after_gemms; /* around the issue of those between two softmaxes; may be null */
} Hooks;

/* All that a multiplying warpgroup does. */
void attend(Ptx *p, const Attention *a, const Hooks *hooks);

/* ---- schedules.c ---- */

Part attention_multistage, attention_specialized, attention_pingpong;
