/* Does all its work on top of a stack of two functions that call each other. */
enum { FLOORS = 20, STEPS = 1000000 };

static volatile long steps;

static void step(void)
{
    steps++;
}

static void even(int floors);

static void odd(int floors)
{
    if (floors > 1)
        even(floors - 1);
    while (steps < STEPS)
        step();
}

static void even(int floors)
{
    odd(floors - 1);
}

int main(void)
{
    even(FLOORS);
    return 0;
}
