/* With other.c and library.c: a function of every kind that needs a name. */
void call_other_twin(void);
void exported(void);

void (*volatile taken_address)(void);

static void twin(void)
{
}

__attribute__((always_inline)) static inline void inlined(void)
{
}

void original(void)
{
}

void second_name(void) __attribute__((alias("original")));

int main(void)
{
    twin();
    call_other_twin();
    inlined();
    original();
    second_name();
    /* Without PIE, this makes a stub in the program the function's address, for its hooks too. */
    taken_address = exported;
    taken_address();
    return 0;
}
