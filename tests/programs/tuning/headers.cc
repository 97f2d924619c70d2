// Hot functions of three sorts: a system header's, one to leave out first, and one for later.
#include <vector>

static volatile long sink;

static void first(long value)
{
    sink = value;
}

static void second(long value)
{
    sink = value;
}

int main()
{
    std::vector<long> values(100000, 1);

    for (std::size_t i = 0; i < values.size(); i++) {
        first(values[i]);
        second(values[i]);
    }
    return 0;
}
