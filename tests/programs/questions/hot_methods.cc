// Inlined C++ functions, with and without a linkage name.
#include <cstdint>
#include <ctime>

#define INLINE inline __attribute__((always_inline))
#define STIR(value)                                                                                \
    for (int turn = 0; turn < turns; turn++) {                                                     \
        (value) = (value)*6364136223846793005U + 1;                                                \
        __asm__ volatile("" : "+r"(value));                                                        \
    }

static volatile int unit = 20000;

namespace shapes
{
template <typename T>
struct box {
    T value;

    INLINE void shake(int turns)
    {
        T copy = value;

        STIR(copy)
        value = copy;
    }
};

static INLINE uint64_t spin(uint64_t value, int turns)
{
    STIR(value)
    return value;
}
} // namespace shapes

int main()
{
    uint64_t (*volatile out_of_line)(uint64_t, int) = shapes::spin;
    shapes::box<uint64_t> box{out_of_line(1, 1)};

    while (clock() < CLOCKS_PER_SEC / 4) {
        box.shake(10 * unit);
        box.value = shapes::spin(box.value, 10 * unit);
    }
    return box.value == 0;
}
