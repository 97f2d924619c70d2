// Before version 20, clang cannot link this with -finstrument-functions: the hooks take the address
// of library functions that exist only inline.
#include "../scenario.h"

#include <string>

__attribute__((noinline)) static std::string twice(const std::string &text)
{
    return text + text;
}

static void standard_strings()
{
    puts(twice(twice("text")).c_str());
}

MAIN(CASE(standard_strings))
