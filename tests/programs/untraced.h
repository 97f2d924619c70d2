/* Marks a function that is to be missing from the trace. */
#pragma once

#ifdef UNTRACED_APART
/* The test takes the symbols of this section away, so that its functions are not patched. */
#define UNTRACED __attribute__((section("untraced")))
#else
#define UNTRACED __attribute__((no_instrument_function))
#endif
