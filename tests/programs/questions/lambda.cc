// GCC's debug data does not say where a lambda is defined.
static volatile int sink;

static void first()
{
    sink = 1;
}

static __attribute__((noinline)) void second()
{
    sink = 2;
}

int main()
{
    auto both = [] {
        first();
        second();
    };

    both();
    return 0;
}
