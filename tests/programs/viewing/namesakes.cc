/* Three functions of one name: two overloads, and a static one in another file. */
int other(int number);

static int twice(int number)
{
    return 2 * number;
}

static long twice(long number)
{
    return 2 * number;
}

int main()
{
    return twice(0) + (int)twice(0L) + other(0);
}
