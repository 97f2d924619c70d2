#include "values/type_words.h"

/* Sizes are the same on x86-64 and AArch64. */
static const struct {
    const char *names;
    enum type_kind kind;
    unsigned bytes;
} known[] = {
    {"void", TYPE_VOID, 0},
    {"bool,_Bool", TYPE_BOOLEAN, 1},
    {"float", TYPE_FLOAT, 4},
    {"double", TYPE_FLOAT, 8},
    {"char,signed char,int8_t", TYPE_SIGNED, 1},
    {"unsigned char,uint8_t", TYPE_UNSIGNED, 1},
    {"short,short int,int16_t", TYPE_SIGNED, 2},
    {"unsigned short,unsigned short int,uint16_t", TYPE_UNSIGNED, 2},
    {"int,signed,signed int,int32_t,pid_t,clockid_t", TYPE_SIGNED, 4},
    {"unsigned,unsigned int,uint32_t,mode_t,uid_t,gid_t,socklen_t", TYPE_UNSIGNED, 4},
    {"long,long int,long long,long long int,int64_t,ssize_t,off_t,time_t,intptr_t,ptrdiff_t",
     TYPE_SIGNED, 8},
    {"unsigned long,unsigned long int,unsigned long long,unsigned long long int,uint64_t,size_t,"
     "uintptr_t",
     TYPE_UNSIGNED, 8},
};

bool type_from_words(char *const *words, unsigned count, unsigned stars, struct type *type)
{
    static const char *const qualifiers[] = {"const", "volatile", "restrict", NULL};
    g_autoptr(GString) name = g_string_new(NULL);

    for (unsigned i = 0; i < count; i++) {
        if (!g_strv_contains(qualifiers, words[i]))
            g_string_append_printf(name, "%s%s", name->len > 0 ? " " : "", words[i]);
    }
    if (stars > 0) {
        *type = (struct type){TYPE_POINTER, .bytes = 8,
                              .is_text = stars == 1 && g_str_equal(name->str, "char")};
        return name->len > 0;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        g_auto(GStrv) names = g_strsplit(known[i].names, ",", -1);

        if (g_strv_contains((const char *const *)names, name->str)) {
            *type = (struct type){known[i].kind, .bytes = known[i].bytes};
            return true;
        }
    }
    return false;
}
