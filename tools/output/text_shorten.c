#include "output/text_shorten.h"

#include "output/text.h"

#include <string.h>

#define ELLIPSIS "..."

enum { ELLIPSIS_WIDTH = sizeof ELLIPSIS - 1, LABEL_BYTES_MAX = 12, CONTEXT_BYTES_MAX = 6 };

static const char *skip_indent(const char *text)
{
    return text + strspn(text, " ");
}

/* Returns the end of the longest prefix of `text` that fits in `room` columns. */
static const char *take_head(const char *text, int room)
{
    for (; *text && text_first_width(text) <= room; text = g_utf8_next_char(text))
        room -= text_first_width(text);
    return text;
}

/* Where the name starts, after its indent and a label such as "from ". */
static const char *find_name(const char *text, int width)
{
    const char *start = skip_indent(text);
    size_t word = strcspn(start, " :(<");

    if (start[word] == ' ' && word < LABEL_BYTES_MAX && strstr(start + word, "::"))
        start += word + 1;
    return MIN(start, take_head(text, (width - ELLIPSIS_WIDTH) * 2 / 3));
}

/* Skips the outermost C++ scope of `name`. Returns NULL if only the function is left. A lambda
 * counts as part of the function that holds it. */
static const char *skip_scope(const char *name)
{
    if (g_str_has_prefix(name, "operator") && !g_ascii_isalnum(name[strlen("operator")]))
        return NULL;
    for (int depth = 0; *name; name++) {
        depth += (*name == '(' || *name == '<') - (*name == ')' || *name == '>');
        if (depth == 0 && name[0] == ':' && name[1] == ':')
            return name[2] == '{' || name[2] == '$' ? NULL : name + 2;
    }
    return NULL;
}

/* Appends `text`, with its middle replaced by an ellipsis if `line` would exceed `width`. The end
 * of a name says more than its start, so the end gets two thirds of the room, or more if `function`
 * then fits whole. If `function` is NULL, both ends get the same room. */
static void append_ends(GString *line, const char *text, const char *function, int width)
{
    int room = MAX(width - text_width(line->str) - ELLIPSIS_WIDTH, 0), head_room = room / 3;
    const char *tail = text + strlen(text);

    if (text_width(text) <= room + ELLIPSIS_WIDTH) {
        g_string_append(line, text);
        return;
    }
    if (!function)
        head_room = (room + 1) / 2;
    else if (text_width(function) <= room)
        head_room = MIN(head_room, room - text_width(function));
    g_string_append_len(line, text, take_head(text, head_room) - text);
    g_string_append(line, ELLIPSIS);
    for (room = width - text_width(line->str); text_first_width(g_utf8_prev_char(tail)) <= room;) {
        tail = g_utf8_prev_char(tail);
        room -= text_first_width(tail);
    }
    g_string_append(line, tail + (tail[0] == ':' && tail[1] != ':'));
}

char *text_shorten(const char *printable, int width)
{
    if (text_width(printable) <= width)
        return g_strdup(printable);

    const char *name = find_name(printable, width), *function = name;
    GString *line = g_string_new_len(printable, name - printable);
    int room = width - text_width(line->str) - ELLIPSIS_WIDTH;

    /* Drop outer scopes until the name fits, or only the class and the function are left. */
    for (const char *next; (next = skip_scope(function)); function = next) {
        name = function;
        if (text_width(name) <= room) {
            g_string_append(line, ELLIPSIS);
            break;
        }
    }
    append_ends(line, name, function, width);
    return g_string_free(line, FALSE);
}

/* Shortens a name so that the place where it differs from similar names stays visible: the result
 * starts at the word that holds `difference`. */
static char *shorten_from(const char *printable, const char *difference, int width)
{
    const char *name = find_name(printable, width), *start = MAX(difference, name);
    GString *line = g_string_new_len(printable, name - printable);

    while (start > name &&
           ((*start & 0xc0) == 0x80 || (difference - start < CONTEXT_BYTES_MAX &&
                                        !g_ascii_isupper(*start) && g_ascii_isalnum(start[-1]))))
        start--;
    if (start > name && width - text_width(line->str) >= 2 * ELLIPSIS_WIDTH)
        g_string_append(line, ELLIPSIS);
    append_ends(line, start, NULL, width);
    return g_string_free(line, FALSE);
}

/* Texts that text_shorten() makes equal, ignoring their indentation. */
struct group {
    const char *first;
    size_t common_bytes;
    bool has_others;
};

static struct group *join_group(GHashTable *groups, const char *cut, const char *text)
{
    struct group *group = g_hash_table_lookup(groups, cut);
    size_t common = 0;

    if (!group) {
        group = g_memdup2(&(struct group){text, strlen(text), false}, sizeof *group);
        g_hash_table_insert(groups, g_strdup(cut), group);
    }
    while (common < group->common_bytes && text[common] == group->first[common])
        common++;
    group->common_bytes = common;
    group->has_others |= strcmp(text, group->first) != 0;
    return group;
}

struct shortener {
    GHashTable *first_texts; /* By shortened text: the first full text that gave it. */
    GHashTable *numbers;     /* By full text: its number, if its short form was taken. */
};

struct shortener *shortener_create(void)
{
    struct shortener *shortener = g_new(struct shortener, 1);

    shortener->first_texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    shortener->numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return shortener;
}

void shortener_destroy(struct shortener *shortener)
{
    g_hash_table_unref(shortener->first_texts);
    g_hash_table_unref(shortener->numbers);
    g_free(shortener);
}

/* Names can differ in more places than there is room to show. If `cut` already stands for another
 * name, frees it and returns a form that ends in a number. Otherwise returns `cut`. */
static char *number_if_taken(struct shortener *shortener, char *cut, const char *printable,
                             int width)
{
    const char *text = skip_indent(printable);
    const char *first_text = g_hash_table_lookup(shortener->first_texts, skip_indent(cut));
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(shortener->numbers, text));

    if (!first_text)
        g_hash_table_insert(shortener->first_texts, g_strdup(skip_indent(cut)), g_strdup(text));
    if (!first_text || strcmp(first_text, text) == 0)
        return cut;
    if (number == 0) {
        number = g_hash_table_size(shortener->numbers) + 2;
        g_hash_table_insert(shortener->numbers, g_strdup(text), GUINT_TO_POINTER(number));
    }
    g_free(cut);

    g_autofree char *suffix = g_strdup_printf(" #%u", number);
    g_autofree char *stem = text_shorten(printable, width - (int)strlen(suffix));

    return g_strconcat(stem, suffix, NULL);
}

GPtrArray *shortener_fit(struct shortener *shortener, const GPtrArray *printables, int width)
{
    GPtrArray *results = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GPtrArray) groups_by_row = g_ptr_array_new();

    for (guint i = 0; i < printables->len; i++) {
        const char *text = printables->pdata[i];
        char *cut = text_shorten(text, width);

        g_ptr_array_add(results, cut);
        g_ptr_array_add(groups_by_row, join_group(groups, skip_indent(cut), skip_indent(text)));
    }
    for (guint i = 0; i < printables->len; i++) {
        const struct group *group = groups_by_row->pdata[i];
        const char *text = printables->pdata[i];

        if (text_width(text) <= width)
            continue;
        if (group->has_others) {
            g_free(results->pdata[i]);
            results->pdata[i] = shorten_from(text, skip_indent(text) + group->common_bytes, width);
        }
        results->pdata[i] = number_if_taken(shortener, results->pdata[i], text, width);
    }
    return results;
}
