/* Tiny hot functions whose names need care in GCC's lists, beside slow ones of the same file. */
#include "../comparing/work.h"

#include <string>
#include <vector>

namespace
{

volatile long sink;

void hidden(long value)
{
    sink = value;
}

} // namespace

namespace shapes
{

template <typename First, typename Second>
struct pair {
    explicit pair(long value)
    {
        sink = value;
    }
    template <typename Value>
    void put(Value value)
    {
        sink = value;
    }
    void put_all()
    {
        work(50);
    }
};

struct point {
    void operator,(long value)
    {
        sink = value;
    }
    explicit operator unsigned long() const
    {
        return 1;
    }
    void plot()
    {
        work(50);
    }
};

long operator""_px(unsigned long long value)
{
    return static_cast<long>(value);
}

} // namespace shapes

int main()
{
    using shapes::operator""_px;
    shapes::point point;
    std::vector<std::string> words;
    auto store = [](long value) { sink = value; };

    for (long i = 0; i < 20000; i++) {
        shapes::pair<unsigned long, char>(i).put(i);
        point, 3_px;
        hidden(static_cast<long>(static_cast<unsigned long>(point)));
        store(i);
        words.push_back(std::to_string(i) + "th");
    }
    shapes::pair<unsigned long, char>(0).put_all();
    point.plot();
    return 0;
}
