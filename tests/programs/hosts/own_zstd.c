/* Exports traced functions under zstd's names. The tracer must neither call nor displace them. */
#include "../scenario.h"

#include <dlfcn.h>

#define IMPOSTOR(name)                                                                             \
    int name(void)                                                                                 \
    {                                                                                              \
        return puts(#name);                                                                        \
    }

IMPOSTOR(ZSTD_compress)
IMPOSTOR(ZSTD_compress2)
IMPOSTOR(ZSTD_compressBound)
IMPOSTOR(ZSTD_compressCCtx)
IMPOSTOR(ZSTD_createCCtx)
IMPOSTOR(ZSTD_initStaticCCtx)
IMPOSTOR(ZSTD_isError)

static void traced_zstd(void)
{
    ZSTD_compress();
    steps(MANY);
    REQUIRE(!dlsym(RTLD_DEFAULT, "ZSTD_versionNumber"));
    REQUIRE(!dlsym(RTLD_DEFAULT, "unw_backtrace"));
}

MAIN(CASE(traced_zstd))
