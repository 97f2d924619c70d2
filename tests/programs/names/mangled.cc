namespace shapes
{
struct Circle {
    int area() const
    {
        return 3;
    }
};

template <typename Number>
Number twice(Number value)
{
    return value + value;
}

int parse()
{
    return 0;
}

int parse(int value)
{
    return value;
}
} // namespace shapes

unsigned long long operator""_km(unsigned long long value)
{
    return value;
}

int main()
{
    const shapes::Circle circle{};
    return shapes::twice(circle.area()) + shapes::parse() + shapes::parse(1) - 7_km;
}
