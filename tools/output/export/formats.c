#include "output/export/formats.h"

#include "common/base/pattern.h"

enum { PERFETTO, CHROME, SPEEDSCOPE, PPROF, CALLGRIND, FOLDED, SVG, DOT, FORMATS };

const char *const export_format_names[FORMATS + 1] = {
    [PERFETTO] = "perfetto",
    [CHROME] = "chrome",
    [SPEEDSCOPE] = "speedscope",
    [PPROF] = "pprof",
    [CALLGRIND] = "callgrind",
    [FOLDED] = "folded",
    [SVG] = "svg",
    [DOT] = "dot",
};

const struct export_format export_formats[FORMATS] = {
    [PERFETTO] = {export_perfetto,
                  EXPORT_IS_TIMELINE | EXPORT_IS_BINARY,
                  1000000,
                  {"*.pftrace", "*.perfetto*"}},
    [CHROME] = {export_chrome, EXPORT_IS_TIMELINE, 300000, {"*.json"}},
    [SPEEDSCOPE] = {export_speedscope, EXPORT_HAS_STACKS, 100000, {"*.speedscope.json"}},
    [PPROF] = {export_pprof, EXPORT_HAS_STACKS | EXPORT_IS_BINARY, 0, {"*.pb.gz", "*.pprof"}},
    [CALLGRIND] = {export_callgrind, 0, 0, {"callgrind.out*", "*.callgrind"}},
    [FOLDED] = {export_folded, EXPORT_HAS_STACKS | EXPORT_COMPARES, 0, {"*.folded"}},
    [SVG] = {export_svg, EXPORT_HAS_STACKS | EXPORT_COMPARES, 0, {"*.svg"}},
    [DOT] = {export_dot, 0, 60, {"*.dot", "*.gv"}},
};

/* The search goes backwards, so that "*.speedscope.json" is tried before "*.json". */
int export_format_of_file(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);

    for (int i = FORMATS - 1; i >= 0; i--) {
        for (size_t k = 0; k < G_N_ELEMENTS(export_formats[i].file_names); k++) {
            if (export_formats[i].file_names[k] &&
                pattern_matches(export_formats[i].file_names[k], name))
                return i;
        }
    }
    return -1;
}
