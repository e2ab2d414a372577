/* Device functions, which are inlined as ptxas mostly does. Their parameters live in registers. */
#include "isa/ptx/parser.h"

/* Recursion is always unfolded to the first depth, and to the second while it has made few blocks and
 * instructions. Inlining stops altogether at the last size. Going deeper is an error only if the kernel does.
 */
enum { SURE_RECURSION = 8, MAX_RECURSION = 64, FEW_OBJECTS = 1 << 12, MAX_INLINED_OBJECTS = 1 << 19 };

static Operand word_of(const Symbol *parameter, uint64_t offset)
{
    return (Operand){ .reg = parameter->first + (Reg)(offset / 4), .width = 32 };
}

static void load_piece(Parser *parser, Operand result, const Symbol *parameter, uint64_t offset, Type type)
{
    const uint32_t bits = MIN(type_bits(type), 64U);
    const Operand word = word_of(parameter, offset);
    if (bits == 64)
        EMIT(parser, form_of(OP__pack, TYPE_u64), result, word, word_of(parameter, offset + 4));
    else if (bits == 32 && result.width <= 32)
        EMIT(parser, form_of(OP_mov, TYPE_b32), result, word);
    else
        EMIT(parser, form_of(OP_bfe, type_is_signed(type) ? TYPE_s32 : TYPE_u32), result, word,
             constant(offset % 4 * 8), constant(bits));
}

static void store_piece(Parser *parser, Operand value, const Symbol *parameter, uint64_t offset, Type type)
{
    const uint32_t bits = MIN(type_bits(type), 64U);
    const Operand word = word_of(parameter, offset);
    if (bits == 64) {
        for (uint32_t half = 0; half < 2; half++)
            EMIT(parser, form_of(OP_bfe, TYPE_u64), word_of(parameter, offset + 4 * half), value,
                 constant(32 * half), constant(32));
    } else if (bits == 32 || parameter->bytes == bits / 8) {
        EMIT(parser, form_of(OP_mov, TYPE_b32), word, value);
    } else {
        EMIT(parser, form_of(OP_bfi, TYPE_b32), word, value, word, constant(offset % 4 * 8), constant(bits));
    }
}

/* Narrow fields are inserted into words, which would stay unknown if they started so. */
void clear_call_parameter(Parser *parser, const Symbol *symbol)
{
    if (symbol->kind == SYMBOL_CALL_PARAMETER && parser->block)
        for (uint64_t offset = 0; offset < symbol->bytes; offset += 4)
            *guard_of(EMIT(parser, form_of(OP_mov, TYPE_b32), word_of(symbol, offset), constant(0))) =
                constant(1);
}

/* Taking a parameter's address puts a copy of it in local memory. */
bool copy_to_local(Parser *parser, const Symbol *parameter, Operand *address)
{
    Symbol copy = { .space = SPACE_LOCAL,
                    .bytes = round_up(parameter->bytes, 4),
                    .alignment = MAX(parameter->alignment, 4U) };
    if (!place_variable(parser, &copy))
        return false;
    for (uint64_t offset = 0; offset < copy.bytes; offset += 4) {
        const Form form = { OP_st, { TYPE_b32 }, .space = SPACE_LOCAL };
        Instr *store = emit(parser, kernel_new_instr(parser->kernel, form, 0, 2, parser->line));
        store->src[0] = constant(copy.address + offset);
        store->src[1] = word_of(parameter, offset);
    }
    *address = constant(copy.address);
    return true;
}

bool at_call_parameter(const Parser *parser, const Form *form)
{
    if ((form->opcode != OP_ld && form->opcode != OP_st) || form->space != SPACE_PARAMETER)
        return false;
    const Token *token = parser->token;
    while (token->kind != TOKEN_END && !g_str_equal(token->text, "["))
        token++;
    const Symbol *symbol = token->kind == TOKEN_END ? NULL : look_up(parser, token[1].text);
    return symbol && symbol->kind == SYMBOL_CALL_PARAMETER;
}

/* access = results "," "[" name ["+" constant] "]" | "[" name ["+" constant] "]" "," source */
bool parse_call_parameter_access(Parser *parser, const Form *form)
{
    const bool loads = form->opcode == OP_ld;
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(Operand));
    uint64_t offset = 0;
    if ((loads && !(parse_results(parser, values) && expect(parser, ","))) || !expect(parser, "["))
        return false;
    const Symbol *parameter = look_up(parser, advance(parser)->text);
    if ((consume(parser, "+") && !parse_constant(parser, TYPE_u64, &offset)) || !expect(parser, "]") ||
        (!loads && !(expect(parser, ",") && parse_source(parser, form->types[0], values))))
        return false;
    const uint32_t step = MIN(type_bytes(form->types[0]), 8U);
    if (!step || offset % step || offset > parameter->bytes ||
        offset + values->len * step > round_up(parameter->bytes, 4))
        return statement_error(parser, "this reaches outside '%s'; correct the offset",
                               parameter->name->text);
    FOR_EACH_ITEM (const Operand, value, values) {
        (loads ? load_piece : store_piece)(parser, *value, parameter, offset, form->types[0]);
        offset += step;
    }
    return expect(parser, ";");
}

/* actuals = "(" [actual { "," actual }] ")". Each is given as the registers that hold it. */
static bool parse_actuals(Parser *parser, GPtrArray *actuals)
{
    if (!expect(parser, "("))
        return false;
    while (!consume(parser, ")")) {
        const Symbol *symbol = look_up(parser, parser->token->text);
        GArray *words = g_array_new(false, false, sizeof(Operand));
        g_ptr_array_add(actuals, words);
        if (symbol && symbol->kind == SYMBOL_CALL_PARAMETER) {
            for (uint64_t offset = 0; offset < symbol->bytes; offset += 4)
                g_array_append_vals(words, (Operand[]){ word_of(symbol, offset) }, 1);
            advance(parser);
        } else if (!parse_source(parser, TYPE_none, words)) {
            return false;
        }
        consume(parser, ",");
    }
    return true;
}

/* Declares the formals in the current scope; true if they match the actuals in number and size. */
static bool parse_formals(Parser *parser, const Token *list, const GPtrArray *actuals, GPtrArray *formals,
                          bool *match)
{
    parser->token = list ? list + 1 : parser->token;
    while (list && !consume(parser, ")")) {
        Symbol *formal = NULL;
        if (!parse_parameter(parser, &formal))
            return false;
        const uint64_t words =
            formal->kind == SYMBOL_CALL_PARAMETER ? divide_up(formal->bytes, 4) : formal->vector;
        *match &= formal->kind != SYMBOL_VARIABLE && formals->len < actuals->len &&
                  ((const GArray *)actuals->pdata[formals->len])->len == words;
        g_ptr_array_add(formals, formal);
        consume(parser, ",");
    }
    *match &= formals->len == actuals->len;
    return true;
}

static void copy_values(Parser *parser, const GPtrArray *formals, const GPtrArray *actuals, bool inwards)
{
    for (uint32_t i = 0; i < formals->len; i++) {
        Reg reg = ((const Symbol *)formals->pdata[i])->first;
        FOR_EACH_ITEM (const Operand, actual, (const GArray *)actuals->pdata[i]) {
            const Operand formal = { .reg = reg, .width = parser->kernel->widths->data[reg] };
            EMIT(parser, form_of(OP_mov, formal.width == 64 ? TYPE_b64 : TYPE_b32),
                 inwards ? formal : *actual, inwards ? *actual : formal);
            reg++;
        }
    }
}

typedef struct {
    GPtrArray *results, *arguments; /* of GArray of Operand */
    Operand pointer;                /* for a call through a register */
    Block *done;
    uint32_t line;
} Call;

static void branch_unless_called(Parser *parser, const Call *call, const Symbol *function, Block *other)
{
    const Operand differs = kernel_new_register(parser->kernel, 1);
    Form compare = form_of(OP_setp, TYPE_u64);
    compare.relation = IF_LESS | IF_GREATER;
    EMIT(parser, compare, differs, call->pointer, constant(function_address(parser, function)));
    jump_if(parser, differs, other);
}

static bool inline_body(Parser *parser, const Call *call, Symbol *function, bool *match)
{
    g_autoptr(GPtrArray) results = g_ptr_array_new();
    g_autoptr(GPtrArray) parameters = g_ptr_array_new();
    if (!parse_formals(parser, function->results, call->results, results, match) ||
        !parse_formals(parser, function->parameters, call->arguments, parameters, match))
        return false;
    if (!*match)
        return true;
    Block *other = kernel_new_block(parser->kernel);
    if (call->pointer.reg)
        branch_unless_called(parser, call, function, other);
    copy_values(parser, parameters, call->arguments, true);
    FOR_EACH_POINTER (const Symbol, result, results)
        clear_call_parameter(parser, result);
    const Operand stack_used = kernel_new_register(parser->kernel, 64);
    const uint32_t allocas = parser->allocas;
    EMIT(parser, form_of(OP_mov, TYPE_b64), stack_used, parser->stack_used);
    parser->token = function->body;
    parser->after_call = kernel_new_block(parser->kernel);
    function->open_calls++;
    if (!parse_body(parser))
        return false;
    function->open_calls--;
    parser->guard = constant(1);
    parser->line = call->line;
    continue_in(parser, parser->after_call);
    if (parser->allocas != allocas)
        EMIT(parser, form_of(OP_mov, TYPE_b64), parser->stack_used, stack_used);
    copy_values(parser, results, call->results, false);
    jump_if(parser, constant(1), call->done);
    continue_in(parser, other);
    return true;
}

static bool may_inline(const Parser *parser, const Call *call, Symbol *function)
{
    const uint32_t objects = parser->kernel->allocations->len;
    if (function->open_calls == 0)
        function->objects_before = objects;
    const uint32_t deepest = call->pointer.reg                                  ? 1
                             : objects - function->objects_before < FEW_OBJECTS ? MAX_RECURSION
                                                                                : SURE_RECURSION;
    return function->body && !function->is_entry && function->open_calls < deepest &&
           objects <= MAX_INLINED_OBJECTS;
}

static bool inline_function(Parser *parser, const Call *call, Symbol *function)
{
    if (!may_inline(parser, call, function))
        return true;
    const Parser caller = *parser;
    Scope scope = scope_inside(parser->module);
    bool match = true;
    parser->scope = &scope;
    const bool parsed = inline_body(parser, call, function, &match);
    g_hash_table_unref(scope.symbols);
    parser->scope = caller.scope;
    parser->token = caller.token;
    parser->after_call = caller.after_call;
    return parsed && (match || call->pointer.reg ||
                      statement_error(parser, "this call does not match the parameters of '%s'; correct it",
                                      function->name->text));
}

/* Reached when no body was inlined. printf prints nothing and returns 0; any other call stops the run. */
static void emit_undefined_call(Parser *parser, const Call *call, const char *name)
{
    Kernel *kernel = parser->kernel;
    if (g_str_equal(name, "vprintf")) {
        emit(parser, kernel_new_instr(kernel, form_of(OP__printf, TYPE_none), 0, 0, call->line));
        FOR_EACH_POINTER (const GArray, words, call->results)
            FOR_EACH_ITEM (const Operand, word, words)
                EMIT(parser, form_of(OP_mov, TYPE_b32), *word, constant(0));
        return;
    }
    Instr *halt =
        emit(parser, kernel_new_instr(kernel, form_of(OP__unresolved, TYPE_none), 0, 1, call->line));
    halt->src[0] = constant(kernel->missing_functions->len);
    g_ptr_array_add(kernel->missing_functions, g_strdup(name));
}

/* call = ["(" results ")" ","] (function | register) ["," "(" arguments ")"] ["," prototype] ";" */
bool parse_call(Parser *parser)
{
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GPtrArray) arguments = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GArray) callee = g_array_new(false, false, sizeof(Operand));
    if (looking_at(parser, "(") && !(parse_actuals(parser, results) && expect(parser, ",")))
        return false;
    const Token *name = parser->token;
    if (!parse_source(parser, TYPE_u64, callee) ||
        (consume(parser, ",") && looking_at(parser, "(") && !parse_actuals(parser, arguments)) ||
        !skip_statement(parser))
        return false;

    const Call call = { results, arguments, g_array_index(callee, Operand, 0),
                        kernel_new_block(parser->kernel), parser->line };
    if (parser->guard.reg) {
        parser->guard.negated ^= true;
        jump_if(parser, parser->guard, call.done);
        parser->guard = constant(1);
    }
    FOR_EACH_POINTER (Symbol, function, parser->functions)
        if ((call.pointer.reg || call.pointer.bits == function_address(parser, function)) &&
            !inline_function(parser, &call, function))
            return false;
    emit_undefined_call(parser, &call, name->text);
    continue_in(parser, call.done);
    return true;
}
