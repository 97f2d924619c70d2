/* Nothing that it is linked with defines these two. */
int never_defined(void);
int only_called(int value);

int run(int value)
{
    return value < 0 ? never_defined() : only_called(value) + 1;
}
