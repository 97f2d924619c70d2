#include "dwell/outline.h"
#include "symbols/names.h"

#include <glib.h>
#include <string.h>

static const struct {
    const char *symbol, *name;
} cases[] = {
    {"_ZN2ns5parseEv", "ns::parse"},
    {"_ZL6hiddeni", "hidden"},
    {"_ZN2ns4listIiE3addERKi", "ns::list::add"},
    {"_ZNKR2ns3box3getEv", "ns::box::get"},
    {"_ZN2ns3boxC2Ev", "ns::box::box"},
    {"_ZN2ns4listIiED1Ev", "ns::list::~list"},
    {"_ZN2ns4nameB5cxx11Ev", "ns::name"},
    {"_ZN12_GLOBAL__N_16helperEi", "(anonymous namespace)::helper"},
    {"_ZN12_GLOBAL__N_14makeIiEEPNS_3boxET_", "(anonymous namespace)::make"},
    {"_Z4pickIiEPFvcET_", "pick"},
    {"_Z3rowIiERA3_iv", "row"},
    {"_Z6memberIiEM3boxFivEv", "member"},
    {"_Z3sumIiEDTplfp_fp0_ET_S1_", "sum"},
    {"_Z5smallILi1EENSt9enable_ifIXltT_Li3EEvE4typeEv", "small"},
    {"_Z5largeILi5EENSt9enable_ifIXgtT_Li3EEvE4typeEv", "large"},
    {"_Z5widthI3boxENSt9enable_ifIXltsrT_5valueLi3EEvE4typeEv", "width"},
    {"_ZN3boxclEi", "box::operator()"},
    {"_ZN3boxixEm", "box::operator[]"},
    {"_ZN3boxptEv", "box::operator->"},
    {"_ZN3boxdeEv", "box::operator*"},
    {"_ZltIiEbRK3boxT_", "operator<"},
    {"_ZgtIiEbRK3boxT_", "operator>"},
    {"_ZlsIiER3boxS1_T_", "operator<<"},
    {"_ZN3boxrSEi", "box::operator>>="},
    {"_ZNK3boxssERKS_", "box::operator<=>"},
    {"_ZN3boxnaEm", "box::operator new[]"},
    {"_ZdlPv", "operator delete"},
    {"_ZNK3boxcvbEv", "box::operator bool"},
    {"_Zli3_kmy", "operator\"\" _km"},
    {"_Z9operatorsv", "operators"},
    {"_ZZ4mainENKUliE_clEi", "main::{lambda#1}::operator()"},
    {"_ZZNK3box3runEiENKUlT_E0_clIiEEDaS0_", "box::run::{lambda#2}::operator()"},
    {"_ZZ4mainENK3$_0clEv", "main::$_0::operator()"},
    {"_ZZ4workiEN5local4stepEv", "work::local::step"},
    {"_Z5applyIZ4mainEUliE_EvT_", "apply"},
    {"_ZN2ns5parseEv.isra.0", "ns::parse"},
};

static void check_short(const char *symbol, const char *expected)
{
    g_autofree char *name = name_short(symbol);

    g_assert_cmpstr(name, ==, expected);
}

static void short_names_keep_only_the_scopes_and_the_name(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        check_short(cases[i].symbol, cases[i].name);
    check_short("_ZThn8_N3box3runEv", "non-virtual thunk to box::run");
    check_short("_ZNK3boxcvPKcEv", "box::operator char const*");
    check_short("_ZNK3boxcvPFviEEv", "box::operator void (*)(int)");
}

static void other_symbols_stay_as_they_are(void)
{
    static const char *const symbols[] = {"main", "f",     "i",         "",
                                          "_Z",   "_Z99x", "app+0x1a0", "größe"};

    for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++)
        check_short(symbols[i], symbols[i]);
}

static void the_outline_is_the_short_name(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        TEXT(outline, 100);

        dwell_add_outline(&outline, cases[i].symbol);
        g_assert_cmpstr(outline.start, ==, cases[i].name);
    }
}

static void a_symbol_too_long_for_the_demangler_gets_a_short_name(void)
{
    g_autoptr(GString) symbol = g_string_new("_ZN2ns4listIJ");

    for (int i = 0; i < 500; i++)
        g_string_append(symbol, "N5other4itemILi12EPKcEE");
    check_short(g_string_append(symbol, "EE3addIiEEvT_")->str, "ns::list::add");
}

static void a_cut_symbol_is_not_read_past_its_end(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        for (size_t length = 0; length < strlen(cases[i].symbol); length++) {
            g_autofree char *cut = g_strndup(cases[i].symbol, length);
            TEXT(outline, 100);

            dwell_add_outline(&outline, cut);
            g_assert_false(outline.is_cut);
        }
    }
}

static void full_names_have_arguments_and_parameters(void)
{
    g_autofree char *name = name_full("_ZN2ns4listIiE3addERKi.constprop.0");

    g_assert_cmpstr(name, ==, "ns::list<int>::add(int const&)");
}

static void only_suffixes_of_compilers_are_dropped(void)
{
    static const char *const pairs[][2] = {
        {"step.isra.0", "step"},          {"step.constprop.1.isra.0", "step"},
        {"step.lto_priv.1", "step"},      {"step.__uniq.123.llvm.456", "step"},
        {"step.part.0.cold", "step"},     {"step.avx2", "step.avx2"},
        {"step.partner", "step.partner"}, {".omp_outlined.", ".omp_outlined."},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        g_autofree char *bare = name_without_suffix(pairs[i][0]);

        g_assert_cmpstr(bare, ==, pairs[i][1]);
    }
}

#define ADD(test) g_test_add_func("/names/" #test, test)

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    ADD(short_names_keep_only_the_scopes_and_the_name);
    ADD(other_symbols_stay_as_they_are);
    ADD(the_outline_is_the_short_name);
    ADD(a_symbol_too_long_for_the_demangler_gets_a_short_name);
    ADD(a_cut_symbol_is_not_read_past_its_end);
    ADD(full_names_have_arguments_and_parameters);
    ADD(only_suffixes_of_compilers_are_dropped);
    return g_test_run();
}
