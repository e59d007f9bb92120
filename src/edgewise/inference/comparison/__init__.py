"""Do two networks differ?"""
