/* Two million different call paths, in a small trace. */
static void left(int depth);
static void right(int depth);

#define BRANCH(name)                                                                               \
    static void name(int depth)                                                                    \
    {                                                                                              \
        if (depth > 0) {                                                                           \
            left(depth - 1);                                                                       \
            right(depth - 1);                                                                      \
        }                                                                                          \
    }

BRANCH(left)
BRANCH(right)

int main(void)
{
    left(20);
    return 0;
}
