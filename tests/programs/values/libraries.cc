// Calls of libc, and strings that have the name and the layout of libc++'s. See places.h.
#include "places.h"

#include <unistd.h>

namespace std
{
inline namespace __1
{
template <typename>
struct char_traits {
};
template <typename>
struct allocator {
};
template <typename, typename, typename>
struct basic_string {
    unsigned long words[3];
};
template <typename, typename>
struct basic_string_view {
    const char *text;
    unsigned long length;
};
} // namespace __1
} // namespace std

using String = std::basic_string<char, std::char_traits<char>, std::allocator<char>>;
using View = std::basic_string_view<char, std::char_traits<char>>;

/* expect takes brief=hi lengthy=elsewhere view=vie */
CALLED void takes(const String &brief, const String *lengthy, View view)
{
    USE_POINTER(&brief), USE_POINTER(lengthy), USE_POINTER(view.text), USE(view.length);
}

/* expect pwrite fd=-1 buf@count=abc offset=7 return=-1 */
int main()
{
    const String brief = {{2 * 2 | 'h' << 8 | 'i' << 16}};
    const String lengthy = {{33, 9, (unsigned long)"elsewhere too"}};

    takes(brief, &lengthy, {"view", 3});
    return pwrite(-1, "abcdef", 3, 7) != -1;
}
