#include "libcalls/libcalls.h"

void libcalls_patch(struct module *module __attribute__((unused)))
{
}

void libcalls_call_empty_function(void)
{
}
