#include "modules/build_id.h"

#include <link.h>
#include <string.h>

void build_id_add_hex(struct text *key, const void *notes, size_t bytes, size_t alignment)
{
    size_t padding = alignment == 8 ? 7 : 3;

    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= bytes;) {
        const ElfW(Nhdr) *note = (const void *)((const char *)notes + at);
        size_t content = (at + sizeof *note + note->n_namesz + padding) & ~padding;

        if (content + note->n_descsz > bytes)
            return;
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 &&
            memcmp(note + 1, "GNU", 4) == 0) {
            for (size_t i = 0; i < note->n_descsz; i++)
                text_add_hex(key, ((const unsigned char *)notes)[content + i], 2);
            return;
        }
        at = (content + note->n_descsz + padding) & ~padding;
    }
}
