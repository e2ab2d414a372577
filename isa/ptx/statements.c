/* The body of a function: labels, declarations and instructions. */
#include "isa/ptx/parser.h"

static bool is_label(const Token *token)
{
    return token->kind == TOKEN_WORD && g_str_equal(token[1].text, ":");
}

/* A label is known throughout its braces, so they are all declared before the statements are read. */
static void declare_labels(Parser *parser)
{
    uint32_t depth = 1;
    for (const Token *token = parser->token; depth && token->kind != TOKEN_END; token++) {
        if (token->kind == TOKEN_SIGN) {
            depth += *token->text == '{';
            depth -= *token->text == '}';
        } else if (depth == 1 && is_label(token)) {
            const bool is_list = g_str_equal(token[2].text, ".branchtargets");
            declare(parser, token, is_list ? SYMBOL_LABEL_LIST : SYMBOL_LABEL)->block =
                kernel_new_block(parser->kernel);
        }
    }
}

static bool parse_label_use(Parser *parser, SymbolKind kind, const Symbol **label)
{
    *label = look_up(parser, parser->token->text);
    if (!*label || (*label)->kind != kind)
        return syntax_error(parser, "there is no label '%s' in reach; define it", parser->token->text);
    advance(parser);
    return true;
}

/* brx = source "," list ";";  list ":" ".branchtargets" label { "," label } ";" */
static bool parse_indexed_branch(Parser *parser)
{
    g_autoptr(GArray) index = g_array_new(false, false, sizeof(Operand));
    const Symbol *list = NULL, *label = NULL;
    if (!parse_source(parser, TYPE_u32, index) || !expect(parser, ",") ||
        !parse_label_use(parser, SYMBOL_LABEL_LIST, &list))
        return false;
    Block *rest = kernel_new_block(parser->kernel);
    if (parser->guard.reg) {
        parser->guard.negated ^= true;
        jump_if(parser, parser->guard, rest);
        parser->guard = constant(1);
    }
    emit(parser, kernel_new_instr(parser->kernel, form_of(OP_brx, TYPE_none), 0, 1, parser->line))->src[0] =
        g_array_index(index, Operand, 0);
    const Token *resume = parser->token;
    parser->token = list->name + 3;
    do {
        if (!parse_label_use(parser, SYMBOL_LABEL, &label))
            return false;
        g_ptr_array_add(parser->block->targets, label->block);
    } while (consume(parser, ","));
    parser->token = resume;
    g_ptr_array_add(parser->kernel->blocks, rest);
    parser->block = rest;
    return expect(parser, ";");
}

static bool parse_jump(Parser *parser, Opcode opcode)
{
    const Symbol *label = NULL;
    Block *target = opcode == OP_ret ? parser->after_call : NULL;
    if (opcode == OP_bra && !parse_label_use(parser, SYMBOL_LABEL, &label))
        return false;
    if (!label && !target)
        g_ptr_array_add(parser->kernel->blocks, target = kernel_new_block(parser->kernel));
    jump_if(parser, parser->guard, label ? label->block : target);
    return expect(parser, ";");
}

/* The type that a real number among the sources is to have. */
static Type source_type(const Form *form, uint32_t position)
{
    const bool is_second =
        form->opcode == OP_cvt || form->opcode == OP_set || (form->opcode == OP_slct && position == 2);
    if (form->opcode == OP_selp && position == 2)
        return TYPE_pred;
    if (form->opcode == OP_vote || form->opcode == OP_bar_red)
        return TYPE_b32;
    return form->types[is_second];
}

/* operands = operand { "," operand } ";", as the opcode's row spells them out */
static bool parse_operands(Parser *parser, const Form *form, GArray *results, GArray *sources)
{
    const OpcodeInfo *info = &opcode_info[form->opcode];
    const char *kind = info->operands;
    for (bool first = true; *kind && !looking_at(parser, ";"); kind++, first = false) {
        kind += *kind == '?';
        if (!first && !expect(parser, ","))
            return false;
        const bool is_address = strchr(info->operands, '?') && kind > strchr(info->operands, '?')
                                    ? looking_at(parser, "[")
                                    : *kind == 'm';
        if (!(g_ascii_tolower(*kind) == 'd' ? parse_results(parser, results)
              : is_address                  ? parse_address(parser, form->space, sources)
                                            : parse_source(parser, source_type(form, sources->len), sources)))
            return false;
    }
    if ((*kind && !strchr(info->operands, '?')) || strchr(kind + (*kind == '?'), '?') ||
        looking_at(parser, ","))
        return statement_error(parser, "%s has too %s operands; see the PTX specification", info->mnemonic,
                               looking_at(parser, ",") ? "many" : "few");
    return expect(parser, ";");
}

/* guard = ["@" ["!"] register] */
static bool parse_guard(Parser *parser)
{
    g_autoptr(GArray) guard = g_array_new(false, false, sizeof(Operand));
    parser->guard = constant(1);
    if (!consume(parser, "@"))
        return true;
    if (!parse_source(parser, TYPE_pred, guard))
        return false;
    parser->guard = g_array_index(guard, Operand, 0);
    return parser->guard.width == 1 ||
           statement_error(parser, "the guard is no predicate; declare it as .pred");
}

/* instruction = guard mnemonic operands */
static bool parse_instruction(Parser *parser)
{
    const Token *mnemonic = NULL;
    Form form;
    parser->line = parser->token->line;
    if (!parse_guard(parser) || !expect_word(parser, &mnemonic) ||
        !parse_mnemonic(parser, mnemonic->text, &form))
        return false;
    if (form.opcode == OP_bra || form.opcode == OP_ret || form.opcode == OP_exit)
        return parse_jump(parser, form.opcode);
    if (form.opcode == OP_brx)
        return parse_indexed_branch(parser);
    if (form.opcode == OP_call)
        return parse_call(parser);
    if (form.opcode >= OP_vadd && form.opcode <= OP_vset)
        return parse_video(parser, &form);
    if (at_call_parameter(parser, &form))
        return parse_call_parameter_access(parser, &form);

    g_autoptr(GArray) results = g_array_new(false, false, sizeof(Operand));
    g_autoptr(GArray) sources = g_array_new(false, false, sizeof(Operand));
    if (!parse_operands(parser, &form, results, sources))
        return false;
    Instr *instr = kernel_new_instr(parser->kernel, form, results->len, sources->len, parser->line);
    g_array_append_vals(results, sources->data, sources->len);
    if (results->len)
        memcpy(instr->dst, results->data, results->len * sizeof(Operand));
    return emit_split(parser, instr);
}

/* label = name ":" [(".branchtargets" | ".calltargets" | ".callprototype") ... ";"] */
static bool parse_label(Parser *parser)
{
    const Symbol *label = g_hash_table_lookup(parser->scope->symbols, parser->token->text);
    if (!label || label->name != parser->token)
        return syntax_error(parser, "'%s' is defined twice; rename one", parser->token->text);
    parser->token += 2;
    if (label->kind == SYMBOL_LABEL_LIST || looking_at(parser, ".calltargets") ||
        looking_at(parser, ".callprototype"))
        return skip_statement(parser);
    continue_in(parser, label->block);
    return true;
}

static bool parse_statement(Parser *parser)
{
    if (looking_at(parser, "{"))
        return parse_body(parser);
    if (is_label(parser->token))
        return parse_label(parser);
    if (at_declaration(parser))
        return parse_declaration(parser);
    if (consume(parser, ".pragma")) {
        parser->block->no_unroll |= looking_at(parser, "\"nounroll\"");
        return skip_statement(parser);
    }
    if (looking_at(parser, ".loc") || looking_at(parser, ".file")) {
        skip_line(parser);
        return true;
    }
    return consume(parser, ";") || parse_instruction(parser);
}

/* body = "{" { statement } "}" */
bool parse_body(Parser *parser)
{
    if (!descend(parser) || !expect(parser, "{"))
        return false;
    Scope scope = scope_inside(parser->scope);
    bool parsed = true;
    parser->scope = &scope;
    declare_labels(parser);
    while (parsed && !consume(parser, "}"))
        parsed = parse_statement(parser);
    parser->scope = scope.outer;
    parser->nesting--;
    g_hash_table_unref(scope.symbols);
    return parsed;
}
