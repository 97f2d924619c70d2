/* See namesakes.cc. */
static int twice(int number)
{
    return number + number;
}

int other(int number)
{
    return twice(number);
}
