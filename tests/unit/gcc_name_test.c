#include "symbols/gcc_name.h"

#include <glib.h>

static void test_names_are_spelled_like_gccs(void)
{
    static const struct {
        const char *symbol, *whole, *certain;
    } cases[] = {
        {"parse.isra.0", "parse", "parse"},
        {"_ZN2ns1B1hEv", "ns::B::h", "ns::B::h"},
        {"_ZN12_GLOBAL__N_14anonEv", "{anonymous}::anon", "{anonymous}::anon"},
        {"_ZN2ns6taggedB5cxx11Ev", "ns::tagged", "ns::tagged"},
        {"_ZN2ns1AImiE1gEv", "ns::A<unsigned long, int>::g", ">::g"},
        {"_ZN2ns1AImiE1fIiEET_S3_", "ns::A<unsigned long, int>::f<int>", ">::f<"},
        {"_ZN2ns1AImiEC2Ev", "ns::A<unsigned long, int>::A", ">::A"},
        {"_ZN2ns1AImiED1Ev", "ns::A<unsigned long, int>::~A", ">::~A"},
        {"_ZN2ns1AImiEixEi", "ns::A<unsigned long, int>::operator[]", ">::operator[]"},
        {"_ZN2ns1BltIiEEbT_", "ns::B::operator< <int>", "ns::B::operator<"},
        {"_ZN2ns1BcvmEv", "ns::B::operator unsigned long", "ns::B::operator "},
        {"_Z5twiceIiET_S0_Qsr3stdE8integralIS0_E", "twice<int>", "twice<"},
        {"_ZN2ns3boxIiEF4sameES1_S1_", "same", "same"},
        {"ns::B::h", "ns::B::h", "ns::B::h"},
        {"__grid_MOD_relax", "relax", "relax"},
        {"_ZnamPv", "operator new[]", "operator new"},
        {"_ZZ4mainENKUliE_clEi", "main::<lambda(int)>::operator()", ">::operator()"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct gcc_name name = gcc_name_of(cases[i].symbol);

        g_assert_cmpstr(name.whole, ==, cases[i].whole);
        g_assert_cmpstr(name.certain, ==, cases[i].certain);
        gcc_name_clear(&name);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/gcc_name/names_are_spelled_like_gccs", test_names_are_spelled_like_gccs);
    return g_test_run();
}
