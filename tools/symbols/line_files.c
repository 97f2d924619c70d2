#include "symbols/line_files.h"

#include "symbols/abbreviations.h"
#include "symbols/elf_file.h"

#include <dwarf.h>

struct reader {
    struct cursor in, strings;
    struct unit_header header;
};

/* libdw has decompressed the section by now. */
static struct cursor find_section(Dwarf_Die *unit, const char *name)
{
    Elf *elf = dwarf_getelf(dwarf_cu_getdwarf(unit->cu));
    const Elf_Data *data = elf_getdata(elf_file_find_section(elf, name), NULL);

    return data && data->d_buf ? cursor_over(data->d_buf, data->d_size) : cursor_over(NULL, 0);
}

/* Returns NULL unless it has one of the forms that GCC and clang use. */
static const char *read_string(const struct reader *reader, uint64_t form, struct cursor value)
{
    struct cursor string = reader->strings;

    if (form == DW_FORM_line_strp)
        cursor_take(&string, take_number(&value, cursor_left(&value)));
    else if (form == DW_FORM_string)
        string = value;
    else
        return NULL;

    const char *text = cursor_string(&string);

    return string.failed ? NULL : text;
}

/* `fields` has the content and the form of each. `directories` is NULL while those are read. */
static struct line_file take_entry(struct reader *reader, struct cursor fields,
                                   const GArray *directories)
{
    struct line_file entry = {0};

    while (cursor_left(&fields) > 0 && !fields.failed) {
        uint64_t content = cursor_varint(&fields), form = cursor_varint(&fields);
        struct cursor value = form_take(&reader->in, form_layout(form, &reader->header));

        if (content == DW_LNCT_path) {
            entry.name = read_string(reader, form, value);
        } else if (content == DW_LNCT_MD5 && form == DW_FORM_data16) {
            entry.digest = value.next;
        } else if (content == DW_LNCT_directory_index && form == DW_FORM_udata && directories) {
            uint64_t index = cursor_varint(&value);

            if (index < directories->len)
                entry.directory = g_array_index(directories, struct line_file, index).name;
        }
    }
    reader->in.failed |= !entry.name || (directories && !entry.directory);
    return entry;
}

/* Takes the table of directories, or that of files. */
static GArray *take_entries(struct reader *reader, const GArray *directories)
{
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(struct line_file));
    uint64_t field_count = take_number(&reader->in, 1);
    struct cursor fields = reader->in;

    for (uint64_t i = 0; i < 2 * field_count; i++)
        cursor_varint(&reader->in);
    fields.end = reader->in.next;
    for (uint64_t left = cursor_varint(&reader->in); left > 0 && !reader->in.failed; left--) {
        struct line_file entry = take_entry(reader, fields, directories);

        g_array_append_val(entries, entry);
    }
    return reader->in.failed ? g_array_set_size(entries, 0) : entries;
}

GArray *line_files_read(Dwarf_Die *unit)
{
    enum { SIZE_FIELDS_BYTES = 2, LINE_FIELDS_BYTES = 5 };
    struct reader reader = {
        find_section(unit, ".debug_line"), find_section(unit, ".debug_line_str"), {0}};
    struct cursor *in = &reader.in;
    Dwarf_Attribute lines;
    Dwarf_Word offset = 0;

    in->failed |= dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &lines), &offset) != 0;
    cursor_take(in, offset);
    unit_take_length(in, &reader.header.offset_bytes);
    in->failed |= take_number(in, 2) != 5;
    cursor_take(in, SIZE_FIELDS_BYTES + reader.header.offset_bytes + LINE_FIELDS_BYTES);
    cursor_take(in, take_number(in, 1) - 1); /* The lengths of the standard opcodes. */

    g_autoptr(GArray) directories = take_entries(&reader, NULL);

    return take_entries(&reader, directories);
}

char *line_file_path(const struct line_file *file)
{
    return g_path_is_absolute(file->name) ? g_strdup(file->name)
                                          : g_strconcat(file->directory, "/", file->name, NULL);
}
