/* Built twice, with different values of NAME. */
long NAME(long value);

long NAME(long value)
{
    return value * 3 + (value >> 7);
}
