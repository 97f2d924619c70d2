/* Two thousand functions whose names demangle to about 10 KB each. Usage: long_names ROUNDS. */
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "workload.h"

template <typename Value>
using Table = std::map<std::string, std::vector<Value>>;

template <typename Payload, int Index>
struct Handler {
    NOINLINE static void handle(const Payload *)
    {
        work(Index % 16);
    }
};

template <int... Indices>
static void handle_all(std::integer_sequence<int, Indices...>)
{
    using Payload = std::tuple<Table<Table<int>>, Table<std::string>>;
    static void (*const handlers[])(const Payload *) = {Handler<Payload, Indices>::handle...};
    for (auto handler : handlers)
        handler(nullptr);
}

int main(int argc, char **argv)
{
    for (long round = argument(argc, argv, 1, 1); round > 0; round--)
        handle_all(std::make_integer_sequence<int, 2000>());
    return EXIT_SUCCESS;
}
