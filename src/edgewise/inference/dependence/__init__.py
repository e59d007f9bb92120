"""Do edges depend on each other along an order, and what does that do to an interval?"""
