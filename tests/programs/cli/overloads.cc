// Functions that share a short name, some with very long symbols.
#include <cstdio>
#include <utility>

namespace shapes
{
int area(int side)
{
    return side * side;
}

int area(int width, int height)
{
    return width * height;
}

template <int... numbers>
int count(std::integer_sequence<int, numbers...>)
{
    return sizeof...(numbers);
}
} // namespace shapes

int main()
{
    int sum = shapes::area(2) + shapes::area(2, 3);

    sum += shapes::count(std::make_integer_sequence<int, 300>());
    sum += shapes::count(std::make_integer_sequence<int, 301>());
    std::printf("%d\n", sum);
}
