"""Measures dwell against its targets, beside other tracers. Run it with `./dev bench`."""
