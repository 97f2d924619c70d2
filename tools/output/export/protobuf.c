#include "output/export/protobuf.h"

#include "output/text.h"

void protobuf_text(GString *bytes, unsigned field, const char *text)
{
    g_autofree char *printable = text_printable(text);
    size_t start = protobuf_open(bytes, field);

    bytes_add_text(bytes, printable);
    protobuf_close(bytes, start);
}
