"""Programs for several devices, in one process or in several."""
