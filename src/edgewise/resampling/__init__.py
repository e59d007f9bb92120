"""The one resampler: a network's units, and how they are left out, thinned and shuffled."""
