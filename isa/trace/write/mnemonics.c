/* A Form as text that the PTX reader takes back. */
#include "isa/trace/build.h"
#include "isa/trace/write/writer.h"

static const char *spelling_of(Modifier modifier)
{
    static const char *const names[MODIFIER_COUNT] = {
#define MODIFIER(name) #name,
#include "isa/modifiers.def"
    };
    switch (modifier) {
    case MOD_cache_hint: /* a line says these with its operands, or they change nothing */
    case MOD_multicast:
    case MOD_parity: return NULL;
    case MOD_prefetch_64: return "L2::64B";
    case MOD_prefetch_128: return "L2::128B";
    case MOD_prefetch_256: return "L2::256B";
    default: return *names[modifier] == '_' ? NULL : names[modifier];
    }
}

const char *mnemonic_of(Writer *writer, Form form)
{
    static const char *const relations[] = { "", ".lt", ".eq", ".le", ".gt", ".ne", ".ge", ".num" };
    static const char *const spaces[] = { "",       ".global", ".shared", ".shared::cluster",
                                          ".local", ".const",  ".param" };
    g_autoptr(GString) text = g_string_new(opcode_info[form.opcode].mnemonic);
    g_string_replace(text, "bar.cluster", "barrier.cluster", 1);
    g_string_append(text, form.relation == IF_UNORDERED ? ".nan" : relations[form.relation % IF_UNORDERED]);
    for (Modifier modifier = 0; modifier < MODIFIER_COUNT; modifier++)
        if (form_has(&form, modifier) && spelling_of(modifier))
            g_string_append_printf(text, ".%s", spelling_of(modifier));
    g_string_append(text, spaces[form.space]);
    if (form.k)
        g_string_append_printf(text, ".m%un%uk%u", form.m, form.n, form.k);
    if (form.vector)
        g_string_append_printf(text, ".%c%u", strstr(text->str, "matrix") ? 'x' : 'v', form.vector);
    for (uint32_t i = 0; i < MAX_TYPES && form.types[i]; i++)
        g_string_append_printf(text, ".%s", type_info[form.types[i]].name);
    return text_of_format(writer, "%s", text->str);
}

static bool stands_for_itself(Form form, Action action)
{
    if (opcode_info[form.opcode].order != ORDER_PURE || *opcode_info[form.opcode].mnemonic == '_' ||
        !*opcode_info[form.opcode].operands)
        return false;
    Action actions[MAX_LINE_ACTIONS];
    return action == ACTION_uniform || (actions_of_form(form, actions) == 1 && actions[0] == action);
}

/* An instruction that lowering moved to another pipe, or made of a longer one, is written as one of that
 * pipe. */
const char *arithmetic_mnemonic(Writer *writer, const Instr *instr)
{
    Form form = instr->form;
    form.opcode = instr->multiplies && type_is_float(type_of(instr)) ? OP_fma : form.opcode;
    if (instr->action == ACTION_uniform)
        form_add(&form, MOD_uni);
    if (instr->action == ACTION_mma || stands_for_itself(form, instr->action))
        return mnemonic_of(writer, form);
    switch (instr->action) {
    case ACTION_alu: return "lop3.b32";
    case ACTION_imad: return makes_long_product(instr) ? "mad.hi.s32" : "mad.lo.s32";
    case ACTION_half: return "fma.rn.f16x2";
    case ACTION_f64: return "fma.rn.f64";
    case ACTION_special: return "rcp.approx.ftz.f32";
    case ACTION_uniform: return "mov.uni.b32";
    case ACTION_control: return "nop";
    case ACTION_branch: return "bra";
    case ACTION_shuffle: return "shfl.sync.b32";
    case ACTION_clock:
    case ACTION_collective:
        return opcode_of(instr) == OP_elect || opcode_of(instr) == OP_warp_sync
                   ? opcode_info[form.opcode].mnemonic
                   : "vote.sync.b32";
    default: return "mov.b32";
    }
}
