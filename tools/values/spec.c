#include "values/spec.h"

#include "common/launch/args_spec.h"
#include "trace/trace.h"
#include "values/formal.h"
#include "values/type_words.h"

#include <string.h>

static bool is_name_byte(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || byte == '$' || (byte & 0x80);
}

static const char *skip_spaces(const char *text)
{
    while (g_ascii_isspace(*text))
        text++;
    return text;
}

static bool take(const char **rest, const char *token)
{
    const char *start = skip_spaces(*rest);

    if (!g_str_has_prefix(start, token))
        return false;
    *rest = start + strlen(token);
    return true;
}

/* Takes a name or a number. */
static char *take_word(const char **rest)
{
    const char *start = skip_spaces(*rest), *end = start;

    while (is_name_byte(*end))
        end++;
    if (end == start)
        return NULL;
    *rest = end;
    return g_strndup(start, end - start);
}

static void clear_step(void *step)
{
    g_free(((struct step *)step)->field);
}

static void destroy_expression(void *data)
{
    struct expression *expression = data;

    if (expression->length)
        destroy_expression(expression->length);
    g_array_unref(expression->steps);
    g_free(expression->formal);
    g_free(expression->text);
    g_free(expression);
}

static struct expression *create_expression(void)
{
    struct expression *expression = g_new0(struct expression, 1);

    expression->steps = g_array_new(FALSE, FALSE, sizeof(struct step));
    g_array_set_clear_func(expression->steps, clear_step);
    return expression;
}

static bool take_index(const char **rest, uint32_t *index)
{
    g_autofree char *word = take_word(rest);
    guint64 number;

    if (!word || !g_ascii_string_to_unsigned(word, 10, 0, INT32_MAX, &number, NULL))
        return false;
    *index = number;
    return take(rest, "]");
}

/* The functions that parse return what they expected and did not find, or NULL. */

static const char *parse_path(const char **rest, struct expression *expression)
{
    unsigned stars = 0;

    while (take(rest, "*"))
        stars++;
    if (g_ascii_isdigit(*skip_spaces(*rest)) || !(expression->formal = take_word(rest)))
        return "a parameter's name";
    for (;;) {
        struct step step = {.kind = take(rest, "->")  ? STEP_ARROW
                                    : take(rest, ".") ? STEP_DOT
                                                      : STEP_INDEX};

        if (step.kind == STEP_INDEX && !take(rest, "["))
            break;
        if (step.kind == STEP_INDEX && !take_index(rest, &step.index))
            return "a number and ']'";
        if (step.kind != STEP_INDEX && !(step.field = take_word(rest)))
            return "a field's name";
        g_array_append_val(expression->steps, step);
    }
    while (stars-- > 0)
        g_array_append_vals(expression->steps, &(struct step){.kind = STEP_STAR}, 1);
    return NULL;
}

static char *without_spaces(const char *start, const char *end)
{
    GString *text = g_string_new(NULL);

    for (; start < end; start++) {
        if (!g_ascii_isspace(*start))
            g_string_append_c(text, *start);
    }
    return g_string_free(text, FALSE);
}

static const char *parse_expression(const char **rest, struct expression *expression,
                                    bool may_be_text)
{
    expression->is_text = may_be_text && take(rest, "(");
    if (expression->is_text && !(take(rest, "char") && take(rest, "*") && take(rest, ")")))
        return "the one cast that there is, (char *),";

    const char *start = *rest, *expected = parse_path(rest, expression);

    expression->text = without_spaces(start, *rest);
    if (expected || !may_be_text || !take(rest, "@"))
        return expected;
    expression->length = create_expression();
    return parse_expression(rest, expression->length, false);
}

/* In an item with a type, a word or a star follows the first word. */
static bool has_type(const char *item)
{
    g_autofree char *first = take_word(&item);

    return first && (is_name_byte(*skip_spaces(item)) || take(&item, "*") || take(&item, "&"));
}

/* Leaves `rest` at the name, which is the last word. */
static const char *parse_type(const char **rest, GArray *given)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    const char *next = *rest, *name = NULL;
    struct formal formal = {0};
    unsigned stars = 0;

    for (;;) {
        const char *start = next;
        char *word = take_word(&next);

        if (!word && !take(&next, "*") && !take(&next, "&"))
            break;
        name = word ? start : NULL;
        stars += !word;
        if (word)
            g_ptr_array_add(words, word);
    }
    if (!name) {
        *rest = next;
        return "a parameter's name";
    }
    if (!type_from_words((char **)words->pdata, words->len - 1, stars, &formal.type) ||
        (formal.type.kind == TYPE_VOID && !g_str_equal(words->pdata[words->len - 1], RESULT_NAME)))
        return "an integer, floating-point or pointer type, and a name,";
    *rest = name;
    if (formals_find(given, words->pdata[words->len - 1]))
        return "a name that is not taken";
    formal.name = g_strdup(words->pdata[words->len - 1]);
    g_array_append_val(given, formal);
    return NULL;
}

static const char *parse_items(const char **rest, struct value_spec *spec)
{
    bool has_types = has_type(*rest), has_result = false;

    do {
        struct expression *expression = create_expression();
        const char *start = *rest, *expected = NULL;

        g_ptr_array_add(spec->expressions, expression);
        if (has_type(*rest) != has_types)
            return has_types ? "a type and a name, as in the first item,"
                             : "a name without a type, as in the first item,";
        if (has_types)
            expected = parse_type(rest, spec->given);
        if (expected || (expected = parse_expression(rest, expression, true)))
            return expected;
        if (g_str_equal(expression->formal, RESULT_NAME) && has_result) {
            *rest = start;
            return "no second return value";
        }
        has_result |= g_str_equal(expression->formal, RESULT_NAME);
        if (has_types &&
            g_array_index(spec->given, struct formal, spec->given->len - 1).type.kind == TYPE_VOID)
            g_ptr_array_set_size(spec->expressions, (int)spec->expressions->len - 1);
    } while (take(rest, ","));
    return *skip_spaces(*rest) ? "',' or the end" : NULL;
}

struct value_spec *value_spec_parse(const char *text, GError **error)
{
    size_t length = dwell_args_pattern_length(text, strlen(text));
    g_autoptr(ValueSpec) spec = g_new0(struct value_spec, 1);
    const char *rest = text + length, *expected = NULL;

    spec->pattern = g_strndup(text, length);
    spec->expressions = g_ptr_array_new_with_free_func(destroy_expression);
    spec->given = formals_create();
    if (length == 0)
        expected = "a function's name or a pattern";
    else if (take(&rest, ":"))
        expected = parse_items(&rest, spec);
    if (!expected)
        return g_steal_pointer(&spec);
    rest = skip_spaces(rest);

    g_autofree char *where = *rest ? g_strdup_printf("'%s'", rest) : g_strdup("the end");

    g_set_error(error, DWELL_ERROR, DWELL_ERROR_USAGE, "--args '%s': expected %s at %s", text,
                expected, where);
    return NULL;
}

void value_spec_destroy(struct value_spec *spec)
{
    g_ptr_array_unref(spec->expressions);
    g_array_unref(spec->given);
    g_free(spec->pattern);
    g_free(spec);
}

const char *expression_name(const struct expression *expression)
{
    return g_str_equal(expression->formal, RESULT_NAME) ? RESULT_NAME : expression->text;
}

bool value_spec_check(const char *text, GError **error)
{
    g_autoptr(ValueSpec) spec = value_spec_parse(text, error);

    return spec != NULL;
}
