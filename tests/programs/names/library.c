static void internal(void)
{
}

void exported(void)
{
    internal();
}
