#include "symbols/source_digest.h"

#include "common/base/cursor.h"
#include "symbols/elf_file.h"

#include <dwarf.h>
#include <gelf.h>
#include <glib.h>

/* libdw has decompressed the section by now. */
static struct cursor find_line_section(Elf *elf)
{
    const Elf_Data *data = elf_getdata(elf_file_find_section(elf, ".debug_line"), NULL);

    return data && data->d_buf ? cursor_over(data->d_buf, data->d_size) : cursor_over(NULL, 0);
}

static void skip(struct cursor *in, uint64_t bytes)
{
    in->failed |= bytes > cursor_left(in);
    in->next += MIN(bytes, cursor_left(in));
}

static uint8_t take_byte(struct cursor *in)
{
    uint8_t byte;

    cursor_copy(in, &byte, sizeof byte);
    return byte;
}

static void skip_form(struct cursor *in, uint64_t form, unsigned offset_bytes)
{
    if (form == DW_FORM_string)
        cursor_string(in);
    else if (form == DW_FORM_udata)
        cursor_varint(in);
    else if (form == DW_FORM_line_strp || form == DW_FORM_strp)
        skip(in, offset_bytes);
    else if (form == DW_FORM_data16)
        skip(in, SOURCE_DIGEST_BYTES);
    else
        in->failed = true; /* GCC and clang use no others here. */
}

/* Goes through a table of directories or files, and stops at the digest of entry `wanted`. */
static bool seek_digest(struct cursor *in, unsigned offset_bytes, uint64_t wanted)
{
    uint8_t field_count = take_byte(in);
    const struct cursor all_fields = *in;

    for (int i = 0; i < 2 * field_count; i++)
        cursor_varint(in);

    uint64_t count = cursor_varint(in);
    for (uint64_t entry = 0; entry < count && field_count > 0 && !in->failed; entry++) {
        struct cursor fields = all_fields;

        for (int i = 0; i < field_count; i++) {
            uint64_t content = cursor_varint(&fields), form = cursor_varint(&fields);

            if (entry == wanted && content == DW_LNCT_MD5 && form == DW_FORM_data16)
                return !in->failed;
            skip_form(in, form, offset_bytes);
        }
    }
    return false;
}

bool source_digest_find(Dwarf_Attribute *file, uint8_t digest[SOURCE_DIGEST_BYTES])
{
    enum { SIZE_FIELDS_BYTES = 2, LINE_FIELDS_BYTES = 5 };
    static const uint8_t none[SOURCE_DIGEST_BYTES];
    Dwarf_Word index, offset;
    Dwarf_Attribute lines;
    Dwarf_Die unit;
    uint32_t length;
    uint16_t version;

    if (dwarf_formudata(file, &index) != 0 ||
        !dwarf_cu_die(file->cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_formudata(dwarf_attr(&unit, DW_AT_stmt_list, &lines), &offset) != 0)
        return false;

    struct cursor in = find_line_section(dwarf_getelf(dwarf_cu_getdwarf(file->cu)));
    skip(&in, offset);
    cursor_copy(&in, &length, sizeof length);

    unsigned offset_bytes = length == UINT32_MAX ? 8 : 4;
    skip(&in, length == UINT32_MAX ? 8 : 0);
    cursor_copy(&in, &version, sizeof version);
    if (version != 5)
        return false;
    skip(&in, SIZE_FIELDS_BYTES + offset_bytes + LINE_FIELDS_BYTES);
    skip(&in, take_byte(&in) - 1U);             /* The lengths of the standard opcodes. */
    seek_digest(&in, offset_bytes, UINT64_MAX); /* The directories. */
    return seek_digest(&in, offset_bytes, index) && cursor_copy(&in, digest, SOURCE_DIGEST_BYTES) &&
           memcmp(digest, none, sizeof none) != 0;
}
