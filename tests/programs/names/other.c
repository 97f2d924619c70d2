static void twin(void)
{
}

void call_other_twin(void)
{
    twin();
    twin();
}
