#include "isa/ptx/parser.h"

enum { MAX_NESTING = 200 };

const Token *advance(Parser *parser)
{
    return parser->token->kind == TOKEN_END ? parser->token : parser->token++;
}

bool looking_at(const Parser *parser, const char *text)
{
    return strcmp(parser->token->text, text) == 0;
}

bool consume(Parser *parser, const char *text)
{
    return looking_at(parser, text) && advance(parser);
}

bool expect(Parser *parser, const char *text)
{
    return consume(parser, text) ||
           syntax_error(parser, "found '%s' where '%s' belongs; check that ptxas accepts this file",
                        parser->token->text, text);
}

bool expect_word(Parser *parser, const Token **word)
{
    if (parser->token->kind != TOKEN_WORD)
        return syntax_error(parser, "found '%s' where a name belongs; check that ptxas accepts this file",
                            parser->token->text);
    *word = advance(parser);
    return true;
}

void skip_line(Parser *parser)
{
    for (const uint32_t line = parser->token->line;
         parser->token->line == line && parser->token->kind != TOKEN_END;)
        advance(parser);
}

bool skip_brackets(Parser *parser)
{
    const Token *open = parser->token;
    const char *close = looking_at(parser, "{") ? "}" : ")";
    for (uint32_t depth = 0; parser->token->kind != TOKEN_END;) {
        depth += looking_at(parser, open->text);
        depth -= looking_at(parser, close);
        advance(parser);
        if (depth == 0)
            return true;
    }
    parser->token = open;
    return syntax_error(parser, "this '%s' is never closed; check that the file is complete", open->text);
}

bool skip_statement(Parser *parser)
{
    while (parser->token->kind != TOKEN_END && !looking_at(parser, ";"))
        advance(parser);
    return expect(parser, ";");
}

bool descend(Parser *parser)
{
    return ++parser->nesting <= MAX_NESTING ||
           syntax_error(parser, "this is nested more than %d deep; flatten it", MAX_NESTING);
}

Scope scope_inside(Scope *outer)
{
    return (Scope){ g_hash_table_new(g_str_hash, g_str_equal), outer };
}

Symbol *declare(Parser *parser, const Token *name, SymbolKind kind)
{
    Symbol *symbol = g_new(Symbol, 1);
    *symbol = (Symbol){ .kind = kind, .name = name, .vector = 1 };
    g_ptr_array_add(parser->symbols, symbol);
    g_hash_table_insert(parser->scope->symbols, (char *)name->text, symbol);
    return symbol;
}

Symbol *look_up(const Parser *parser, const char *name)
{
    for (const Scope *scope = parser->scope; scope; scope = scope->outer) {
        Symbol *symbol = g_hash_table_lookup(scope->symbols, name);
        if (symbol && !symbol->range)
            return symbol;
    }
    return NULL;
}

Instr *emit(Parser *parser, Instr *instr)
{
    *guard_of(instr) = parser->guard;
    g_ptr_array_add(parser->block->instrs, instr);
    return instr;
}

void continue_in(Parser *parser, Block *block)
{
    g_ptr_array_add(parser->block->targets, block);
    g_ptr_array_add(parser->kernel->blocks, block);
    parser->block = block;
}

void jump_if(Parser *parser, Operand condition, Block *target)
{
    Block *rest = kernel_new_block(parser->kernel);
    Instr *branch = kernel_new_instr(parser->kernel, form_of(OP_bra, TYPE_none), 0, 0, parser->line);
    *guard_of(emit(parser, branch)) = condition;
    g_ptr_array_add(parser->block->targets, target);
    continue_in(parser, rest);
}
