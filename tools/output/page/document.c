/* Fills the gaps of page.html. */
#include "output/page/parts.h"

#include <string.h>
#include <zlib.h>

/* Made by embed.sh. */
extern const unsigned char page_markup[], page_style[], page_script[];

enum { COMPRESSION_LEVEL = 4 };

/* In base64, no name can end the element that holds it. */
static char *pack(const char *json)
{
    uLong json_bytes = strlen(json), packed_bytes = compressBound(json_bytes);
    g_autofree Bytef *packed = g_malloc(packed_bytes);

    if (compress2(packed, &packed_bytes, (const Bytef *)json, json_bytes, COMPRESSION_LEVEL) !=
        Z_OK)
        g_error("out of memory");
    return g_base64_encode(packed, packed_bytes);
}

void write_document(FILE *stream, json_object *data)
{
    g_autoptr(GString) page = g_string_new((const char *)page_markup);
    g_autofree char *packed = pack(text_from_json(data));

    json_object_put(data);
    g_string_replace(page, "/* STYLE */", (const char *)page_style, 1);
    g_string_replace(page, "/* SCRIPT */", (const char *)page_script, 1);
    g_string_replace(page, "/* DATA */", packed, 1);
    fputs(page->str, stream);
}
