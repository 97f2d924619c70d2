#include "symbols/name_pattern.h"
#include "symbols/names.h"

#include <glib.h>
#include <pthread.h>
#include <string.h>

static const struct {
    const char *symbol, *name;
} cases[] = {
    {"_ZN2ns5parseEv", "ns::parse"},
    {"_RNvNtCs1a_4core6option13expect_failed", "core::option::expect_failed"},
    {"_RNvMs3_NtCs1a_5alloc7raw_vecINtB5_6RawVecTOhFUKCOhEuEE8grow_oneCs2_3std",
     "alloc::raw_vec::RawVec::grow_one"},
    {"_RNvXs1g_NtCs1a_4core3fmtReNtB6_5Debug3fmt", "<&str as core::fmt::Debug>::fmt"},
    {"_RNCINvC3app3runAhj10_DNtB4_4Taskp3OutuEL_Kb1_Es_0.llvm.12", "app::run::{closure#1}"},
    {"_ZN3std2io5Write9write_all17had4d5f6a304342a8E", "std::io::Write::write_all"},
    {"_ZN3app27Map$LT$fn$LP$$RP$.$GT$K$GT$3get17had4d5f6a304342a8E.llvm.9", "app::Map::get"},
    {"_ZN42_$LT$app..Map$LT$K$GT$$u20$as$u20$Drop$GT$4drop17h7a8a7afaa1437d50E",
     "<app::Map as Drop>::drop"},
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
    {"_ZN2ns5parseEv@@NS_1.0", "ns::parse"},
    {"_Z3jobv.resume", "job.resume"},
    {"_Z3jobPZ3jobvE13_Z3jobv.Frame.actor", "job.actor"},
    {"_ZThn8_N3box3runEv", "non-virtual thunk to box::run"},
    {"_ZTch0_v0_n24_N3box4copyEv", "covariant return thunk to box::copy"},
    {"_ZTWN2ns5depthE", "TLS wrapper function for ns::depth"},
    {"_ZNK3boxcvPKcEv", "box::operator char const*"},
    {"_ZNK3boxcvPFviEEv", "box::operator void (*)(int)"},
    {"_ZNK2ns3boxIiEcvNS0_IlEEEv", "ns::box::operator ns::box"},
    {"_ZNK3boxcvT_IiEEv", "box::operator T"},
    {"_ZN2ns3derCI2NS_4baseEEi", "ns::der::der"},
    {"_ZNSoD1Ev", "std::basic_ostream::~basic_ostream"},
    {"_ZNSo3putEc", "std::ostream::put"},
    {"_ZN3boxUt0_4stepEv", "box::{unnamed type#2}::step"},
    {"_ZNK3box4hookMUlvE_clEv", "box::hook::{lambda#1}::operator()"},
    {"_ZZ4workvEN5local4stepE__12_v", "work::local::step"},
    /* A dependent name as GCC and as clang write it. */
    {"_ZZ1fI1AEN2enIXsr2isIT_E5valueE1BE4typeEvENKUlvE_clEv", "f::{lambda#1}::operator()"},
    {"_ZZ1fI1AEN2enIXsr2isIT_EE5valueE1BE4typeEvENKUlvE_clEv", "f::{lambda#1}::operator()"},
    {"__grid_MOD_relax", "grid::relax"},
    {"__grid_MOD_relax.constprop.0", "grid::relax"},
    {"__grid.impl_MOD_relax", "grid.impl::relax"},
    {"_QMgridPrelax", "grid::relax"},
    {"_QMgridFrelaxPstep", "grid::relax::step"},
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
}

static void other_symbols_stay_as_they_are(void)
{
    static const char *const symbols[] = {"main",    "f",           "i",         "",
                                          "_Z",      "_Z99x",       "app+0x1a0", "größe",
                                          "__MOD_x", "__gridMOD_x", "_QMgrid",   "_QPSort"};

    for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++)
        check_short(symbols[i], symbols[i]);
}

/* From GCC 14 and clang 19. */
static void manglings_newer_than_the_demangler_get_both_names(void)
{
    static const char *const triples[][3] = {
        {"_Z5twiceIiET_S0_Qsr3stdE8integralIS0_E", "twice", "int twice<int>(int)"},
        {"_Z5twiceIiET_S0_Q8integralIS0_E", "twice", "int twice<int>(int)"},
        {"_Z6thriceITkSt8integraliTnDaLc99ETkSt14floating_pointdEDaT_T1_", "thrice",
         "auto thrice<int, (char)99, double>(int, double)"},
        {"_ZZ5twiceIiET_S0_Qsr3stdE8integralIS0_EENKUlS0_E_clIiEEDaS0_Qgtszfp_Li1E",
         "twice::{lambda#1}::operator()",
         "auto twice<int>(int)::{lambda(auto:1)#1}::operator()<int>(int) const"},
        {"_ZNKSt6ranges4lessclIiiQ20totally_ordered_withIT_T0_EEEbOS2_OS3_",
         "std::ranges::less::operator()",
         "bool std::ranges::less::operator()<int, int>(int&&, int&&) const"},
        {"_ZN2ns3boxIiEF4sameES1_S1_", "ns::box::same",
         "ns::box<int>::same(ns::box<int>, ns::box<int>)"},
        {"_ZN2nsF3mixIiEEiNS_3boxIiEET_QrQS3_TL0___Xplfp_fp0_Xmlfp_fp0_NRSt8integral"
         "TSt6vectorIS4_SaIS4_EEQgtstS3_Li1EE",
         "ns::mix", "int ns::mix<int>(ns::box<int>, int)"},
        {"_ZNH2ns3boxIiE4selfERS1_", "ns::box::self", "ns::box<int>::self(ns::box<int>&)"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(triples); i++) {
        g_autofree char *full = name_full(triples[i][0]);

        check_short(triples[i][0], triples[i][1]);
        g_assert_cmpstr(full, ==, triples[i][2]);
    }
}

static void an_unknown_mangling_keeps_the_scopes_before_it(void)
{
    check_short("_ZN2ns4listI?E3addEv", "ns::list::...");
    check_short("_ZZ4workI?EvvEN5local4stepEv", "work::...");
    check_short("_ZN2ns3addE?", "ns::add");
}

static GString *repeated(const char *start, const char *part, int count)
{
    GString *symbol = g_string_new(start);

    while (count-- > 0)
        g_string_append(symbol, part);
    return symbol;
}

static void check_only_short(const GString *symbol, const char *expected)
{
    g_autofree char *full = name_full(symbol->str);

    check_short(symbol->str, expected);
    g_assert_cmpstr(full, ==, symbol->str);
}

static void a_full_name_of_gigabytes_is_not_made(void)
{
    /* Each argument is a pair of the one before. */
    g_autoptr(GString) pairs = g_string_new("_Z5visitI1PIiiE");
    /* Each function's argument is a class in the next, and it has two parameters of that type. */
    g_autoptr(GString) locals = repeated("_Z5visitI", "Z1fI", 40);

    for (const char *index = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *index; index++)
        g_string_append_printf(pairs, "S0_IS%c_S%c_E", *index, *index);
    check_only_short(g_string_append(pairs, "Evv"), "visit");
    g_string_append(locals, "i");
    for (int i = 0; i < 40; i++)
        g_string_append(locals, "EvT_T_E1L");
    check_only_short(g_string_append(locals, "Evv"), "visit");
}

static void *name_deep_symbols(void *unused)
{
    static const char *const shapes[][3] = {{"_ZN1acv", "P", "iEv"},  {"_ZN", "1a", "Ev"},
                                            {"_ZN1acv", "PF", "i"},   {"_Z1fI", "N1aI", ""},
                                            {"_Z1fIX", "ng", ""},     {"_Z", "Z", ""},
                                            {"_ZN1acv", "A_", "iEv"}, {"_Z1fI", "DTsr", ""}};

    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        for (int count = 1; count < 1100; count += 3) {
            g_autoptr(GString) symbol = repeated(shapes[i][0], shapes[i][1], count);

            g_free(name_short(g_string_append(symbol, shapes[i][2])->str));
        }
    }
    return unused;
}

/* An overflow ends the test. The drain has 256 KB. */
static void a_short_name_fits_the_stack_of_the_drain(void)
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    g_assert_cmpint(pthread_attr_setstacksize(&attributes, 200 << 10), ==, 0);
    g_assert_cmpint(pthread_create(&thread, &attributes, name_deep_symbols, NULL), ==, 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

static void a_long_symbol_gets_both_names(void)
{
    g_autoptr(GString) symbol = repeated("_ZN2ns4listIJ", "N5other4itemILi12EPKcEE", 500);
    g_autofree char *full = name_full(g_string_append(symbol, "EE3addIiEEvT_")->str);

    check_short(symbol->str, "ns::list::add");
    g_assert_true(g_str_has_suffix(full, ", other::item<12, char const*> >::add<int>(int)"));
}

static void a_cut_symbol_is_not_read_past_its_end(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        for (size_t length = 0; length < strlen(cases[i].symbol); length++) {
            g_autofree char *cut = g_strndup(cases[i].symbol, length);
            g_autofree char *name = name_short(cut), *full = name_full(cut);

            g_assert_cmpuint(strlen(name) + strlen(full), <, 200);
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

static void rust_names_are_full_on_request_and_bad_ones_stay_mangled(void)
{
    static const char *const pairs[][2] = {
        {"_RINvC3app3runhE.llvm.1", "app::run::<u8>"},
        {"_ZN3app12Map$LT$K$GT$3get17had4d5f6a304342a8E", "app::Map<K>::get"},
        {"_RNvB_3run", "_RNvB_3run"}, /* It refers to itself. */
        {"_RNvC3app99run", "_RNvC3app99run"},
        {"_Read", "_Read"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        g_autofree char *full = name_full(pairs[i][0]);

        g_assert_cmpstr(full, ==, pairs[i][1]);
    }
}

static void check_pattern(const char *text, const char *symbol, bool is_match)
{
    struct name_pattern *pattern = name_pattern_create(text);

    g_assert_cmpint(name_pattern_may_match(pattern, symbol), ==, is_match);
    g_assert_cmpint(name_pattern_matches(pattern, symbol), ==, is_match);
    name_pattern_destroy(pattern);
}

/* Wildcards take the place of each start, end and single character in turn. */
static void check_own_patterns(const char *symbol)
{
    g_autofree char *name = name_full(symbol);

    check_pattern(name, symbol, true);
    for (int i = 0; name[i] && g_str_is_ascii(name); i++) {
        g_autofree char *start = g_strdup_printf("%.*s*", i, name);
        g_autofree char *end = g_strconcat("*", name + i, NULL);
        g_autofree char *gap = g_strdup_printf("%.*s?%s", i, name, name + i + 1);

        check_pattern(start, symbol, true);
        check_pattern(end, symbol, true);
        check_pattern(gap, symbol, true);
    }
}

static void a_full_name_is_a_pattern_for_its_symbol(void)
{
    static const char *const symbols[] = {
        "_Z3runILi17ELm300ELin5ELb1EEvRSsRSiDsDn",
        "_Z3runIJicEE3BoxIXsZT_EEDpT_",
        "_ZN3app12Map$LT$3$GT$3get17had4d5f6a304342a8E",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++)
        check_own_patterns(symbols[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        check_own_patterns(cases[i].symbol);
}

static void a_symbol_without_a_word_of_the_pattern_is_not_demangled(void)
{
    check_pattern("void run<17>()", "_Z3runILi17EEvv", true);
    check_pattern("void run<7>()", "_Z3runILi17EEvv", false);
    check_pattern("*walk<*", "_Z3runILi17EEvv", false);
}

#define ADD(test) g_test_add_func("/names/" #test, test)

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    ADD(short_names_keep_only_the_scopes_and_the_name);
    ADD(other_symbols_stay_as_they_are);
    ADD(manglings_newer_than_the_demangler_get_both_names);
    ADD(an_unknown_mangling_keeps_the_scopes_before_it);
    ADD(a_full_name_of_gigabytes_is_not_made);
    ADD(a_short_name_fits_the_stack_of_the_drain);
    ADD(a_long_symbol_gets_both_names);
    ADD(a_cut_symbol_is_not_read_past_its_end);
    ADD(full_names_have_arguments_and_parameters);
    ADD(rust_names_are_full_on_request_and_bad_ones_stay_mangled);
    ADD(only_suffixes_of_compilers_are_dropped);
    ADD(a_full_name_is_a_pattern_for_its_symbol);
    ADD(a_symbol_without_a_word_of_the_pattern_is_not_demangled);
    return g_test_run();
}
